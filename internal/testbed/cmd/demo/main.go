// Command demo tells the provider's story through the real CLI, on the testbed, and cleans up after itself.
//
//	demo [CHAPTER...]
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/stage"
)

// chapter is a story on a testbed of its own.
type chapter struct {
	name, title string
	controller  stage.Controller
	tell        func(*show)
}

var chapters = []chapter{
	{"azure", "Azure: one frontend, two owners", stage.Azure, tellAzure},
	{"inventory", "Azure: see who owns what, clear the orphans, import the rest", stage.Azure, tellInventory},
	{"aws", "AWS: an address that customers can allow-list", stage.AWS, tellAWS},
	{"gcp", "Google Cloud: an address that outlives its Service", stage.GKE, tellGCP},
	{"metallb", "Bare metal: the Service gets the address, or the apply says why not", stage.MetalLB, tellMetalLB},
	{"handover", "Azure: a new ingress controller on the old address, with a way back", stage.Azure, tellHandover},
}

func main() {
	process.Main(func(ctx context.Context) error { return run(ctx, os.Stdout, os.Args[1:]) })
}

func run(ctx context.Context, out io.Writer, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	for _, chapter := range chosen {
		if err := perform(ctx, out, chapter); err != nil {
			return fmt.Errorf("the %s chapter failed: %w", chapter.name, err)
		}
	}
	fmt.Fprintln(out, "\nThe testbed is gone again. To try a configuration of your own on it: make sandbox")
	return nil
}

func choose(names []string) ([]chapter, error) {
	if len(names) == 0 {
		return chapters, nil
	}
	var known []string
	for _, chapter := range chapters {
		known = append(known, chapter.name)
	}
	var chosen []chapter
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no chapter %q; there are %q", name, known)
		}
		chosen = append(chosen, chapters[i])
	}
	return chosen, nil
}
