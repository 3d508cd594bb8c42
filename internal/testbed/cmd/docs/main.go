// Command docs generates docs/ with tfplugindocs. With -check it changes nothing, and fails if the pages are
// stale or invalid, a page has a hard word, or an example does not validate.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

func main() {
	check := flag.Bool("check", false, "change nothing, and fail if anything is stale or invalid")
	flag.Parse()
	process.Main(func(ctx context.Context) error { return run(ctx, *check) })
}

func run(ctx context.Context, check bool) error {
	root, err := tools.Root()
	if err != nil {
		return err
	}
	// OpenTofu's schema has neither identities nor list resources.
	if err := errors.Join(os.Chdir(root), os.Unsetenv(cli.ChoiceVariable)); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "lbfrontend-docs-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	generator, err := newGenerator(ctx, scratch)
	if err != nil {
		return err
	}
	if !check {
		return generator.update(ctx)
	}
	fmt.Println("Checking the pages")
	pagesErr := generator.check(ctx)
	fmt.Println("Validating the examples")
	return errors.Join(pagesErr, validateExamples(ctx, scratch))
}
