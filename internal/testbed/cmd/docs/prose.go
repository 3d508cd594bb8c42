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

var (
	fencedConfig = regexp.MustCompile("(?ms)^```(?:terraform|hcl)\n(.*?)^```")
	fencedCode   = regexp.MustCompile("(?s)```.*?```")
	wholeBlock   = regexp.MustCompile(`(?m)^(resource|data|provider) "`)
	relativeLink = regexp.MustCompile(`\]\(([^):#]+)[^):]*\)`)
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

// brokenLinks reports the relative links that lead to no file.
func brokenLinks(pages map[string]string) []error {
	var problems []error
	for _, path := range slices.Sorted(maps.Keys(pages)) {
		for _, link := range relativeLink.FindAllStringSubmatch(fencedCode.ReplaceAllString(pages[path], ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				problems = append(problems, fmt.Errorf("%s links to %s, which does not exist", path, link[1]))
			}
		}
	}
	return problems
}
