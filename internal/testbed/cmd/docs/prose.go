package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const troubleshootingPage = "docs/guides/troubleshooting.md"

var (
	fencedConfig = regexp.MustCompile("(?ms)^```(?:terraform|hcl)\n(.*?)^```")
	fencedCode   = regexp.MustCompile("(?s)```.*?```")
	wholeBlock   = regexp.MustCompile(`(?m)^(resource|data|provider) "`)
	quotedTitle  = regexp.MustCompile(`\*\*(.+?)\*\*`)
	relativeLink = regexp.MustCompile(`\]\(([^):#]*)(#[^):]*)?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.+)|<a id="([^"]+)"`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
)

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
