package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOnlyWholeBlocksAreInlineExamples(t *testing.T) {
	page := "```hcl\nignore = []\n```\n\n```terraform\ndata \"a\" \"b\" {}\n```\n\n```shell\nresource \"x\"\n```\n"
	want := map[string]string{"guide.md/line-5.tf": "data \"a\" \"b\" {}\n"}
	if diff := cmp.Diff(want, inlineExamples(map[string]string{"guide.md": page})); diff != "" {
		t.Errorf("examples (-want +got):\n%s", diff)
	}
}

func TestOnlyRelativeLinksToNothingAreBroken(t *testing.T) {
	page := "# Here\n[a](prose.go#top) [b](#here) [c](https://example.com/x) [d](gone.md#top)\n```go\nf[0](x)\n```"
	if got := brokenLinks(map[string]string{"page.md": page}); len(got) != 1 || !strings.Contains(got[0].Error(), "gone.md") {
		t.Errorf("got %v, want gone.md alone", got)
	}
}

func TestATitleThatOnlyATestHasIsReported(t *testing.T) {
	problems := unsaid("| **Port in use**, **Old title** | cause |", map[string]string{
		"internal/aws/bind.go":      `Summary: "Port in use"`,
		"internal/aws/bind_test.go": `want := "Old title"`,
	})
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), `"Old title"`) {
		t.Errorf("got %v", problems)
	}
}

func TestALinkNeedsItsHeading(t *testing.T) {
	problems := brokenLinks(map[string]string{
		"a.md": "[x](b.md#the-controllers-address) [x](b.md#nested--rules) [x](#own) [x](b.md#own)\n## Own\n",
		"b.md": "## The controller's address\n<a id=\"nested--rules\"></a>\n",
	})
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), "b.md#own") {
		t.Errorf("got %v", problems)
	}
}

func TestAHardWordIsFoundAcrossLinesButNotInAName(t *testing.T) {
	problems := hardWords(map[string]string{"a.md": "Read `cure`.\n\nIt may wait for\never.\n"})
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), `a.md:3: this paragraph has "for ever"`) {
		t.Errorf("got %v", problems)
	}
}
