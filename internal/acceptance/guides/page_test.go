package guides_test

import (
	"regexp"
	"strings"
	"testing"
)

var (
	fenced = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")
	// generatedName is the name of a controller's frontend, which has the Service's random UID in it.
	generatedName = regexp.MustCompile(`\ba[0-9a-f]{31}\b`)
	colour        = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// blocks returns the content of a page's fenced blocks in one language.
func blocks(page, language string) []string {
	var found []string
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		if block[1] == language {
			found = append(found, block[2])
		}
	}
	return found
}

// step is a shell block of a page, and the output that the page shows for it.
type step struct{ commands, shown string }

func steps(t *testing.T, page string) []step {
	t.Helper()
	var found []step
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		switch {
		case block[1] == "shell":
			found = append(found, step{commands: block[2]})
		case block[1] == "text" && len(found) > 0 && found[len(found)-1].shown == "":
			found[len(found)-1].shown = block[2]
		case block[1] == "text":
			t.Fatalf("this output follows no command:\n%s", block[2])
		}
	}
	if len(found) == 0 {
		t.Fatal("the page has no commands")
	}
	return found
}

// isExcerpt says whether shown consists of whole lines of output, in order. A line "..." stands for any lines.
func isExcerpt(shown, output string) bool {
	plain := func(text string) string {
		return "\n" + generatedName.ReplaceAllString(colour.ReplaceAllString(text, ""), "NAME")
	}
	rest := plain(output)
	for part := range strings.SplitSeq(plain(shown), "\n...") {
		var found bool
		if _, rest, found = strings.Cut(rest, strings.TrimSuffix(part, "\n")+"\n"); !found {
			return false
		}
		rest = "\n" + rest
	}
	return true
}

func requireExcerpt(t *testing.T, shown, output string) {
	t.Helper()
	if !isExcerpt(shown, output) {
		t.Errorf("the page shows:\n%s\nbut the output is:\n%s", shown, output)
	}
}

func TestAnExcerptHasWholeLinesInOrder(t *testing.T) {
	for shown, want := range map[string]bool{
		"one\ntwo\n": true, "one\n...\nthree\n": true, "two\n...\n": true,
		"one\nthree\n": false, "two\n...\none\n": false, "on\n": false, "ne\n": false,
	} {
		if got := isExcerpt(shown, "one\ntwo\nthree\n"); got != want {
			t.Errorf("%q: got %t", shown, got)
		}
	}
}
