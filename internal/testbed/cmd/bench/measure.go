package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
)

// A contender is a workspace that does some work through one provider.
type contender struct {
	title     string
	bed       *testbed
	folder    *cli.Folder
	usageFile string // empty without a provider
}

// cost is what one command took. Sign-in to Azure is not among the requests.
type cost struct {
	title            string
	requests, writes int
	wall             time.Duration
	// processor is the sum over the provider's processes, and peak their greatest resident size in bytes.
	processor time.Duration
	peak      int64
	// cli is the processor time of the CLI itself, which no provider can go below.
	cli time.Duration
}

// childrenTime is the processor time of every descendant that has ended and been waited for.
func childrenTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &used) // It fails only for a wrong argument.
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

func (c *contender) measure(ctx context.Context, command string, flags ...string) (cost, cli.Result) {
	cloudMark, clusterMark, timeBefore, started := c.bed.journal.Len(), c.bed.cluster.Proxy.Len(), childrenTime(), time.Now()
	result := c.folder.Run(ctx, command, flags...)
	spent := cost{title: c.title, wall: time.Since(started)}
	cloud, cluster := c.bed.journal.Since(cloudMark), c.bed.cluster.Proxy.Since(clusterMark)
	spent.requests, spent.writes = len(cloud)+len(cluster), len(cloud.Writes())+len(cluster.Writes())
	if strays := c.bed.aws.Strays(); len(strays) > 0 {
		result.Err = fmt.Errorf("%s asked for %v, past the testbed", c.title, strays)
	}
	if result.Err == nil && c.usageFile != "" {
		result.Err = spent.collect(c.usageFile)
	}
	spent.cli = childrenTime() - timeBefore - spent.processor
	return spent, result
}

// collect adds up the lines that the usage command wrote, and removes them.
func (c *cost) collect(usageFile string) error {
	text, err := os.ReadFile(usageFile)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(text)) {
		var peak int64
		var processor time.Duration
		if _, err := fmt.Sscan(line, &peak, &processor); err != nil {
			return fmt.Errorf("%s: %w", usageFile, err)
		}
		c.peak, c.processor = max(c.peak, peak), c.processor+processor
	}
	if c.peak == 0 {
		return fmt.Errorf("%s: no process of the provider ended by itself", c.title)
	}
	return os.Remove(usageFile)
}

// apply applies each contender's configuration in turn.
func apply(ctx context.Context, contenders ...*contender) ([]cost, error) {
	var costs []cost
	for _, c := range contenders {
		spent, result := c.measure(ctx, "apply", "-auto-approve")
		if result.Err != nil {
			return nil, fmt.Errorf("%s: %w", c.title, result.Err)
		}
		costs = append(costs, spent)
	}
	return costs, nil
}

// plan returns the median cost of each contender's plan, which must be empty. The contenders take turns, so
// that a change in the machine's load falls on all alike.
func (b *testbed) plan(ctx context.Context, contenders ...*contender) ([]cost, error) {
	samples := make([][]cost, len(contenders))
	for range b.runs {
		for i, c := range contenders {
			spent, result := c.measure(ctx, "plan")
			if result.Err == nil && len(result.Actions) > 0 {
				result.Err = fmt.Errorf("the plan is not empty: %s", result.Summary)
			}
			if result.Err != nil {
				return nil, fmt.Errorf("%s: %w", c.title, result.Err)
			}
			samples[i] = append(samples[i], spent)
		}
	}
	costs := make([]cost, len(samples))
	for i, runs := range samples {
		costs[i] = typical(runs)
	}
	return costs, nil
}

func typical(runs []cost) cost {
	return cost{
		title:     runs[0].title,
		requests:  median(runs, func(c cost) int { return c.requests }),
		writes:    median(runs, func(c cost) int { return c.writes }),
		wall:      median(runs, func(c cost) time.Duration { return c.wall }),
		processor: median(runs, func(c cost) time.Duration { return c.processor }),
		cli:       median(runs, func(c cost) time.Duration { return c.cli }),
		peak:      median(runs, func(c cost) int64 { return c.peak }),
	}
}

func median[T cmp.Ordered](runs []cost, field func(cost) T) T {
	values := make([]T, len(runs))
	for i, run := range runs {
		values[i] = field(run)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
