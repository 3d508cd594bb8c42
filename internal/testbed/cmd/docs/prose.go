package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/messages"
)

const troubleshootingPage = "docs/guides/troubleshooting.md"

var (
	fencedConfig = regexp.MustCompile("(?ms)^```(?:terraform|hcl)\n(.*?)^```")
	fencedCode   = regexp.MustCompile("(?s)```.*?```")
	inlineCode   = regexp.MustCompile("`[^`\n]+`")
	wholeBlock   = regexp.MustCompile(`(?m)^(resource|data|provider) "`)
	quotedTitle  = regexp.MustCompile(`\*\*(.+?)\*\*`)
	relativeLink = regexp.MustCompile(`\]\(([^):#]*)(#[^):]*)?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.+)|<a id="([^"]+)"`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
)

// checkProse checks the links, the quoted titles and the words of the checkout's pages.
func checkProse() error {
	published, err := readPages("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "contributing", "docs")
	if err != nil {
		return err
	}
	written, err := readPages("README.md", "CONTRIBUTING.md", "contributing", "templates")
	if err != nil {
		return err
	}
	sources, err := readFiles(checkout, "internal")
	if err != nil {
		return err
	}
	return errors.Join(slices.Concat(brokenLinks(published), unsaid(published[troubleshootingPage], sources), hardWords(written))...)
}

// readPages returns the Markdown files and their templates at or below the given paths.
func readPages(tops ...string) (map[string]string, error) {
	pages, err := readFiles(checkout, tops...)
	maps.DeleteFunc(pages, func(path, _ string) bool { return filepath.Ext(strings.TrimSuffix(path, ".tmpl")) != ".md" })
	return pages, err
}

// hardWords reports the words that the provider's messages may not have either. A name in backquotes is not a word.
func hardWords(pages map[string]string) []error {
	var problems []error
	for _, path := range slices.Sorted(maps.Keys(pages)) {
		line := 1
		for paragraph := range strings.SplitSeq(pages[path], "\n\n") {
			unwrapped := strings.Join(strings.Fields(inlineCode.ReplaceAllString(paragraph, "X")), " ")
			for _, word := range messages.HardWords(unwrapped) {
				problems = append(problems, fmt.Errorf("%s:%d: this paragraph has %q, which is not a plain word", path, line, word))
			}
			line += strings.Count(paragraph, "\n") + 2
		}
	}
	return problems
}

// inlineExamples returns the configurations written out in the pages, by made-up file names. A fragment with no
// resource, data or provider block is left out.
func inlineExamples(pages map[string]string) map[string]string {
	examples := map[string]string{}
	for path, page := range pages {
		for _, match := range fencedConfig.FindAllStringSubmatchIndex(page, -1) {
			if config := page[match[2]:match[3]]; wholeBlock.MatchString(config) {
				examples[fmt.Sprintf("%s/line-%d.tf", path, strings.Count(page[:match[0]], "\n")+1)] = config
			}
		}
	}
	return examples
}

// brokenLinks reports the relative links that lead to no file, or to no heading in one of the pages.
func brokenLinks(pages map[string]string) []error {
	var problems []error
	for _, path := range slices.Sorted(maps.Keys(pages)) {
		for _, link := range relativeLink.FindAllStringSubmatch(fencedCode.ReplaceAllString(pages[path], ""), -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			page, isPage := pages[target]
			if _, err := os.Stat(target); err != nil && !isPage || isPage && link[2] != "" && !hasAnchor(page, link[2][1:]) {
				problems = append(problems, fmt.Errorf("%s links to %s%s, which does not exist", path, link[1], link[2]))
			}
		}
	}
	return problems
}

func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(page, -1), func(match []string) bool {
		return anchor == match[2] || anchor == strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(match[1], "")), " ", "-")
	})
}

// unsaid reports the titles, which the troubleshooting page has in bold, that none of the provider's sources has.
func unsaid(page string, sources map[string]string) []error {
	var code strings.Builder
	for path, content := range sources {
		if !strings.HasSuffix(path, "_test.go") && !strings.Contains(path, "testbed/") && !strings.Contains(path, "acceptance/") {
			code.WriteString(content)
		}
	}
	var problems []error
	for _, title := range quotedTitle.FindAllStringSubmatch(page, -1) {
		if !strings.Contains(code.String(), `"`+title[1]) {
			problems = append(problems, fmt.Errorf("%s quotes %q, which the provider does not say", troubleshootingPage, title[1]))
		}
	}
	return problems
}
