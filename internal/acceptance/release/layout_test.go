package release

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

var (
	// policy is written once, and knows no cloud, no Kubernetes client and no Terraform.
	policy = []string{"address", "refusal", "snapshot", "wait", "home", "siblings", "workload", "ownership", "scope", "inventory"}
	// shared are the folders that span clouds. Every other folder is a cloud, so a new cloud is covered with no edit.
	shared = slices.Concat(policy, []string{"cluster", "tf", "provider"})
	// pureInACloud are the packages of each cloud that decide and send nothing.
	pureInACloud = []string{"armid", "model", "owners", "edit"}

	// cloudClient matches what can send a request to a cloud. An SDK's data types do not match.
	cloudClient = regexp.MustCompile(`^net/http$|/azcore|/azidentity$|aws-sdk-go-v2/(config|credentials|service/[a-z0-9]+$)|^google.golang.org/api|^cloud.google.com/go`)
	cloudSDK    = regexp.MustCompile(`^github.com/(Azure|aws)/|^google.golang.org/api|^cloud.google.com/go`)
	framework   = regexp.MustCompile(`/terraform-plugin-(framework|go)`)
	kubernetes  = regexp.MustCompile(`^k8s.io/`)
)

// place is a package's path below internal/. It is empty for any other package.
type place string

func placeOf(path string) place {
	if below, ok := strings.CutPrefix(path, internal); ok {
		return place(below)
	}
	return ""
}

func (p place) folder() string {
	folder, _, _ := strings.Cut(string(p), "/")
	return folder
}

func (p place) name() string   { return filepath.Base(string(p)) }
func (p place) inCloud() bool  { return p != "" && !slices.Contains(shared, p.folder()) }
func (p place) isPolicy() bool { return slices.Contains(policy, p.folder()) }
func (p place) isPure() bool {
	return p.isPolicy() || p.inCloud() && slices.Contains(pureInACloud, p.name())
}
func (p place) isTerraform() bool { return p == "provider" || p.folder() == "tf" || p.name() == "tf" }

// brokenRule returns the rule that an import breaks, if any.
func brokenRule(from place, path string) string {
	to := placeOf(path)
	switch {
	case to.inCloud() && to.folder() != from.folder() && from != "provider":
		return "only the provider package imports a cloud"
	case cloudSDK.MatchString(path) && !from.inCloud():
		return "only a cloud imports its SDK"
	case from.inCloud() && cloudClient.MatchString(path) && from.name() != "api":
		return "only a cloud's api package sends requests"
	case (framework.MatchString(path) || to.isTerraform()) && !from.isTerraform():
		return "only the tf packages know Terraform"
	case from.isPure() && (to != "" && !to.isPure() || kubernetes.MatchString(path) || cloudClient.MatchString(path)):
		return "a pure package imports only pure packages"
	default:
		return ""
	}
}

func TestImportsFollowTheLayout(t *testing.T) {
	for importer, paths := range released(t) {
		for _, path := range paths {
			if from := placeOf(importer); from != "" && brokenRule(from, path) != "" {
				t.Errorf("%s imports %s, but %s", from, path, brokenRule(from, path))
			}
		}
	}
}

func TestTheLayoutRulesCatchWhatTheyName(t *testing.T) {
	for from, path := range map[place]string{
		"inventory":   internal + "aws/model",
		"tf/cloud":    internal + "azure/tf",
		"aws/nlb":     internal + "azure/model",
		"scope":       "github.com/aws/aws-sdk-go-v2/aws/arn",
		"aws/sweep":   "github.com/aws/aws-sdk-go-v2/service/ec2",
		"azure/edit":  internal + "azure/api",
		"workload":    "k8s.io/api/core/v1",
		"azure/sweep": "github.com/hashicorp/terraform-plugin-framework/diag",
		"aws/binding": internal + "tf/attrs",
	} {
		if brokenRule(from, path) == "" {
			t.Errorf("%s may import %s", from, path)
		}
	}
}

// Code can ask which cloud it has without an import, by a name or a string. Prose may name a cloud.
func TestSharedCodeNamesNoCloud(t *testing.T) {
	packages, clouds := released(t), map[string]bool{}
	for path := range packages {
		if at := placeOf(path); at.inCloud() {
			clouds[at.folder()] = true
		}
	}
	names := strings.Join(slices.Sorted(maps.Keys(clouds)), "|")
	// In a name, a word starts at the beginning, after an underscore, or with a capital.
	inName, asText := regexp.MustCompile(`(?:^|_)(?i:`+names+`)`), regexp.MustCompile(`(?i)^.(`+names+`).$`)
	capital := regexp.MustCompile(`[A-Z]`)
	namesCloud := func(name string) bool {
		return inName.MatchString(name) || slices.ContainsFunc(capital.FindAllStringIndex(name, -1), func(at []int) bool { return inName.MatchString(name[at[0]:]) })
	}
	for path := range packages {
		if at := placeOf(path); at == "" || at.inCloud() || at == "provider" {
			continue
		}
		for name, file := range sourceOf(t, placeOf(path)) {
			for node := range ast.Preorder(file) {
				if ident, ok := node.(*ast.Ident); ok && namesCloud(ident.Name) {
					t.Errorf("%s has the name %s", name, ident.Name)
				}
				if literal, ok := node.(*ast.BasicLit); ok && asText.MatchString(literal.Value) {
					t.Errorf("%s has the string %s", name, literal.Value)
				}
			}
		}
	}
}

// sourceOf parses a package's files, less its tests.
func sourceOf(t *testing.T, at place) map[string]*ast.File {
	t.Helper()
	names, err := filepath.Glob(filepath.Join("..", "..", string(at), "*.go"))
	if err != nil || len(names) == 0 {
		t.Fatalf("found no file of %s: %v", at, err)
	}
	files := map[string]*ast.File{}
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			files[name], err = parser.ParseFile(token.NewFileSet(), name, nil, 0)
			check.Must(t, err)
		}
	}
	return files
}
