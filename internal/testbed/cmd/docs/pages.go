package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/pasted"
)

const providerName = "lbfrontend"

// checkout is the working folder, which run makes the top of the checkout.
var checkout = os.DirFS(".")

var progressLine = regexp.MustCompile(`(?m)^(running |rendering |generating |.*\[DEBUG\]).*\n`)

type generator struct {
	program    string
	folder     *cli.Folder
	source     string
	schema     *tfjson.ProviderSchema
	schemaFile string
}

func newGenerator(ctx context.Context, scratch string) (g generator, err error) {
	const mainPackage = "github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs"
	if g.program, err = tools.Build(ctx, "tfplugindocs", "tools/docs", mainPackage); err != nil {
		return g, err
	}
	if g.source, err = tools.ProviderSource(); err != nil {
		return g, err
	}
	if g.folder, err = cli.NewFolder(ctx, filepath.Join(scratch, "schema")); err != nil {
		return g, err
	}
	printed, err := g.folder.Text(ctx, "providers", "schema", "-json")
	if err != nil {
		return g, err
	}
	// tfplugindocs looks for a bare name or for HashiCorp's namespace.
	printed = strings.Replace(printed, `"registry.terraform.io/`+g.source+`"`, `"`+providerName+`"`, 1)
	var schemas tfjson.ProviderSchemas
	if err := json.Unmarshal([]byte(printed), &schemas); err != nil {
		return g, err
	}
	g.schema, g.schemaFile = schemas.Schemas[providerName], filepath.Join(g.folder.Dir, "schema.json")
	hideRefused(g.schema.ConfigSchema.Block.Attributes)
	shown, err := json.Marshal(schemas)
	if err != nil {
		return g, err
	}
	return g, os.WriteFile(g.schemaFile, shown, 0o600)
}

// hideRefused keeps the settings that exist only to be refused out of the reference. The page lists them in one table.
func hideRefused(attributes map[string]*tfjson.SchemaAttribute) {
	for name, attribute := range attributes {
		switch {
		case pasted.IsRefused(attribute.Description):
			delete(attributes, name)
		case attribute.AttributeNestedType != nil:
			hideRefused(attribute.AttributeNestedType.Attributes)
		}
	}
}

func (g generator) tfplugindocs(ctx context.Context, command, providerDir string) error {
	cmd := exec.CommandContext(ctx, g.program, command,
		"-provider-name", providerName, "-providers-schema", g.schemaFile, "-provider-dir", providerDir)
	cmd.Env = g.folder.Env
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("tfplugindocs %s: %w\n%s", command, err, progressLine.ReplaceAll(output, nil))
	}
	return nil
}

func (g generator) update(ctx context.Context) error {
	stale, err := g.withOtherNamespace()
	if err != nil {
		return err
	}
	for path, content := range stale {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return g.tfplugindocs(ctx, "generate", ".")
}

func (g generator) check(ctx context.Context) error {
	stale, err := g.withOtherNamespace()
	if err != nil {
		return err
	}
	fresh, err := g.generateElsewhere(ctx)
	if err != nil {
		return err
	}
	committed, err := readFiles(checkout, "docs")
	if err != nil {
		return err
	}
	for _, pages := range []map[string]string{fresh, committed} {
		for path := range pages {
			if fresh[path] != committed[path] {
				stale[path] = ""
			}
		}
	}
	problems := append(incomplete(g.schema), checkProse(), g.tfplugindocs(ctx, "validate", "."))
	for _, path := range slices.Sorted(maps.Keys(stale)) {
		problems = append(problems, fmt.Errorf("%s is stale: run make docs", path))
	}
	return errors.Join(problems...)
}

func (g generator) generateElsewhere(ctx context.Context) (map[string]string, error) {
	dir := filepath.Join(g.folder.Dir, "copy")
	for _, input := range []string{"examples", "templates"} {
		if err := os.CopyFS(filepath.Join(dir, input), os.DirFS(input)); err != nil {
			return nil, err
		}
	}
	if err := g.tfplugindocs(ctx, "generate", dir); err != nil {
		return nil, err
	}
	return readFiles(os.DirFS(dir), "docs")
}

var sourceArgument = regexp.MustCompile(`(source\s*=\s*")[\w-]+/` + providerName + `"`)

// withOtherNamespace returns the corrected content of each file that gives a source address other than the one
// that registry-namespace sets.
func (g generator) withOtherNamespace() (map[string]string, error) {
	files, err := readFiles(checkout, "README.md", "examples", "templates")
	if err != nil {
		return nil, err
	}
	corrected := map[string]string{}
	for path, content := range files {
		if changed := sourceArgument.ReplaceAllString(content, "${1}"+g.source+`"`); changed != content {
			corrected[path] = changed
		}
	}
	return corrected, nil
}

// readFiles returns the content of every file at or below the given paths.
func readFiles(from fs.FS, tops ...string) (map[string]string, error) {
	files := map[string]string{}
	for _, top := range tops {
		err := fs.WalkDir(from, top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(from, path)
			files[path] = string(content)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
