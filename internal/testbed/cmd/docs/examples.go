package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
)

const queryExtension = ".tfquery.hcl"

// validateExamples checks the formatting of the examples, and runs terraform validate on each of their files and
// on each configuration in the README and the templates.
func validateExamples(ctx context.Context, scratch string) error {
	top, err := filepath.Abs("examples")
	if err != nil {
		return err
	}
	files, err := readFiles(checkout, "examples")
	if err != nil {
		return err
	}
	pages, err := readFiles(checkout, "README.md", "templates")
	if err != nil {
		return err
	}
	maps.Copy(files, inlineExamples(pages))
	folder, err := cli.NewBareFolder(ctx, filepath.Join(scratch, "fmt"))
	if err != nil {
		return err
	}
	_, err = folder.Text(ctx, "fmt", "-check", "-diff", "-recursive", top)
	problems := []error{err}

	for _, path := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(path, ".tf") && !strings.HasSuffix(path, queryExtension) {
			continue
		}
		content := files[path]
		// An import block needs its resource, which the page shows further up.
		if strings.HasPrefix(filepath.Base(path), "import-") && !strings.Contains(content, `resource "`) {
			content += "\n" + files[filepath.Join(filepath.Dir(path), "resource.tf")]
		}
		if err := validate(ctx, filepath.Join(scratch, path), content); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", path, err))
		}
	}
	return errors.Join(problems...)
}

// validate validates one file in dir, which is named after it.
func validate(ctx context.Context, dir, content string) error {
	name := filepath.Base(dir)
	example, err := standAlone(name, content)
	if err != nil {
		return err
	}
	folder, err := cli.NewFolder(ctx, dir, example.peers...)
	if err != nil {
		return err
	}
	if strings.Contains(content, "required_providers") {
		if err := os.Remove(filepath.Join(dir, "versions.tf")); err != nil {
			return err
		}
	}
	if err := folder.Write(name, example.content); err != nil {
		return err
	}
	args := []string{"validate"}
	if strings.HasSuffix(name, queryExtension) {
		args = append(args, "-query")
	}
	_, err = folder.Text(ctx, args...)
	return err
}
