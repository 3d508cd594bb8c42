// Command bench measures the provider beside azurerm, aws, google and kubernetes on one testbed, and prints Markdown tables.
//
//	bench [-runs N] [WORKLOAD...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

// A workload adds its figures to the report.
type workload struct {
	name string
	run  func(context.Context, *testbed, *report) error
}

type report struct {
	comparisons []comparison
	inventory   string
	gaps        string
}

var workloads = []workload{
	{"azure", beside(azureFrontends)}, {"aws", beside(awsLoadBalancers)}, {"gcp", beside(gcpAddresses)}, {"kubernetes", beside(serviceAddresses)},
	{"latency", beside(slowAzure)}, {"growth", beside(frontendGrowth)}, {"cluster", beside(clusterGrowth)},
	{"inventory", func(ctx context.Context, b *testbed, r *report) (err error) {
		r.inventory, err = inventoryGrowth(ctx, b)
		return err
	}},
	{"handover", func(ctx context.Context, b *testbed, r *report) (err error) {
		r.gaps, err = handoverGaps(ctx, b.runs)
		return err
	}},
}

func beside(compare func(context.Context, *testbed) ([]comparison, error)) func(context.Context, *testbed, *report) error {
	return func(ctx context.Context, b *testbed, r *report) error {
		more, err := compare(ctx, b)
		r.comparisons = append(r.comparisons, more...)
		return err
	}
}

func main() { process.Main(run) }

func run(ctx context.Context) error {
	runs := flag.Int("runs", 5, "how many times each plan and each handover is measured")
	flag.Parse()
	if *runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	program, err := cli.Chosen()
	if err != nil {
		return err
	}
	loadBefore := loadAverage()
	var r report
	for _, w := range chosen {
		fmt.Fprintf(os.Stderr, "Measuring %s.\n", w.name)
		if err := w.runAlone(ctx, *runs, &r); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	fmt.Printf("\n%s on %s with %d cores. The load average was %s at the start and %s at the end.\n",
		program, cli.Platform, runtime.NumCPU(), loadBefore, loadAverage())
	if len(r.comparisons) > 0 {
		fmt.Printf("Plans are the median of %d runs.\n\n%s", *runs, table(r.comparisons))
	}
	fmt.Print("\n", r.inventory, "\n", r.gaps)
	return nil
}

// runAlone gives the workload a testbed of its own, so that it pays for nothing that another has left.
func (w workload) runAlone(ctx context.Context, runs int, r *report) error {
	bed, err := startTestbed(ctx, runs)
	if err != nil {
		return err
	}
	defer bed.close()
	return w.run(ctx, bed, r)
}

func choose(names []string) ([]workload, error) {
	if len(names) == 0 {
		return workloads, nil
	}
	var chosen []workload
	var known []string
	for _, w := range workloads {
		known = append(known, w.name)
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no workload %q; there are %q", name, known)
		}
		chosen = append(chosen, workloads[i])
	}
	return chosen, nil
}

func loadAverage() string {
	text, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return "unknown"
	}
	lastMinute, _, _ := strings.Cut(string(text), " ")
	return lastMinute
}
