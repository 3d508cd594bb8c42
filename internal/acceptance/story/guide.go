package story

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

// checkout is the top of the project, as seen from a package of stories.
const checkout = "../../.."

var example = regexp.MustCompile(`tffile "(.+)"|` + "```terraform")

// GuideExamples returns the text of each example of a guide, by its file. A guide is every page whose name starts
// with guide. It ends the test unless the guide has that many, or if one is written into the guide,
// where no story can run it.
func GuideExamples(t *testing.T, guide string, want int) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(checkout, "templates", "guides", guide+"*.md.tmpl"))
	check.Must(t, err)
	var pages []byte
	for _, path := range paths {
		page, err := os.ReadFile(path)
		check.Must(t, err)
		pages = append(pages, page...)
	}
	texts := map[string]string{}
	for _, match := range example.FindAllStringSubmatch(string(pages), -1) {
		if match[1] == "" {
			t.Fatal("the guide has an example that is in no file")
		}
		text, err := os.ReadFile(filepath.Join(checkout, match[1]))
		check.Must(t, err)
		texts[match[1]] = string(text)
	}
	if len(texts) != want {
		t.Fatalf("the guide has %d examples, and there are %d stories", len(texts), want)
	}
	return texts
}
