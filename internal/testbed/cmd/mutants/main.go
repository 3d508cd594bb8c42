// Command mutants shows that the soak can fail. It builds providers that each lack a protection, through
// go build -overlay, and runs the soak on them. Its arguments are passed on to the soak.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// A mutation replaces text that occurs exactly once in a file.
type mutation struct {
	file, old, replacement string
}

var (
	noIfMatch = mutation{"internal/azure/api/request.go", `req.Raw().Header.Set("If-Match", etag)`, ""}
	noGuard   = mutation{"internal/ownership/guard.go", "intents ...Intent) error {\n", "intents ...Intent) error {\n\tif true {\n\t\treturn nil\n\t}\n"}
	// The guard acts only when a decision is wrong. This one takes the controller's tags and rules along with
	// whatever else is dropped.
	wrongDecision = mutation{"internal/ownership/decide.go", "\t\t\tgoing[entry.Key] = true\n", "\t\t\tgoing[entry.Key] = true\n" +
		"\t\t} else if len(in.Prior) > 0 && entry.Builtin.Owner == Controller && (entry.Key.Kind == Tag || entry.Key.Kind == Rule) {\n" +
		"\t\t\tgoing[entry.Key] = true\n"}
)

var (
	harmDone     = regexp.MustCompile(`the provider (touched what is not its own|undid another's write).*`)
	guardStopped = regexp.MustCompile(`(?i)the write was stopped because.*`)
)

// A mutant is a crippled provider. The soak must fail on it, on each cloud, and give this sign.
type mutant struct {
	name      string
	mutations []mutation
	clouds    []string
	sign      *regexp.Regexp
}

var mutants = []mutant{
	{"without If-Match", []mutation{noIfMatch}, []string{"Azure"}, harmDone},
	{"with a wrong decision and without the guard", []mutation{wrongDecision, noGuard}, []string{"Azure", "AWS"}, harmDone},
	{"with the same decision and the guard", []mutation{wrongDecision}, []string{"Azure", "AWS"}, guardStopped},
}

func main() { process.Main(run) }

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "lbfrontend-mutants-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var failures []error
	for _, m := range mutants {
		fmt.Printf("The provider %s\n", m.name)
		binary, err := m.build(ctx, dir)
		if err != nil {
			return err
		}
		for _, cloud := range m.clouds {
			failures = append(failures, m.soak(ctx, binary, cloud))
		}
	}
	return errors.Join(failures...)
}

func (m mutation) apply() (path, mutated string, err error) {
	root, err := tools.Root()
	if err != nil {
		return "", "", err
	}
	path = filepath.Join(root, m.file)
	source, err := os.ReadFile(path)
	if count := strings.Count(string(source), m.old); err == nil && count != 1 {
		err = fmt.Errorf("%s has %q %d times, not once: bring the mutation up to date", m.file, m.old, count)
	}
	return path, strings.Replace(string(source), m.old, m.replacement, 1), err
}

func (m mutant) build(ctx context.Context, dir string) (string, error) {
	replace := map[string]string{}
	for _, change := range m.mutations {
		path, mutated, err := change.apply()
		if err != nil {
			return "", err
		}
		replace[path] = filepath.Join(dir, filepath.Base(path))
		if err := os.WriteFile(replace[path], []byte(mutated), 0o600); err != nil {
			return "", err
		}
	}
	overlay, binary := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "provider")
	content, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err == nil {
		err = os.WriteFile(overlay, content, 0o600)
	}
	if err == nil {
		_, err = tools.Go(ctx, ".", "build", "-overlay", overlay, "-ldflags=-s -w", "-o", binary, ".")
	}
	return binary, err
}

func (m mutant) soak(ctx context.Context, binary, cloud string) error {
	_, red := tools.Go(ctx, ".", slices.Concat(
		[]string{"test", "-count=1", "-timeout=40m", "-run", "^TestSoak" + cloud + "$", "./internal/acceptance/soak", "-args", "-provider", binary}, os.Args[1:])...)
	if red == nil {
		return fmt.Errorf("on %s the soak passed %s", cloud, m.name)
	}
	sign := m.sign.FindString(red.Error())
	if sign == "" || m.sign != harmDone && harmDone.MatchString(red.Error()) {
		return fmt.Errorf("on %s the soak failed %s, but for another reason: %w", cloud, m.name, red)
	}
	fmt.Printf("  %s: red, as it must be: %s\n", cloud, sign)
	return nil
}
