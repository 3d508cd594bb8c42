// Command bench measures the provider beside azurerm, aws and kubernetes on one testbed, and prints a Markdown table.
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

type workload struct {
	name string
	run  func(context.Context, *testbed) ([]comparison, error)
}

var workloads = []workload{{"azure", azureFrontends}, {"aws", awsLoadBalancers}, {"kubernetes", serviceAddresses}}

func main() { process.Main(run) }

func run(ctx context.Context) error {
	runs := flag.Int("runs", 5, "how many times each plan is measured")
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
	bed, err := startTestbed(ctx, *runs)
	if err != nil {
		return err
	}
	defer bed.close()

	var comparisons []comparison
	for _, w := range chosen {
		fmt.Fprintf(os.Stderr, "Measuring %s.\n", w.name)
		more, err := w.run(ctx, bed)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		comparisons = append(comparisons, more...)
	}
	fmt.Printf("\n%s, %s, %d cores, load average %s at the start and %s at the end. Plans are the median of %d runs.\n\n%s",
		program, cli.Platform, runtime.NumCPU(), loadBefore, loadAverage(), *runs, table(comparisons))
	return nil
}

func choose(names []string) ([]workload, error) {
	if len(names) == 0 {
		return workloads, nil
	}
	var chosen []workload
	for _, name := range names {
		i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no workload %q; there are azure, aws and kubernetes", name)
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
