package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// inventoryGrowth runs the inventory's own benchmark, which has no peer.
func inventoryGrowth(ctx context.Context, b *testbed) (string, error) {
	output, err := tools.Go(ctx, ".", "test", "-run=^$", "-bench=^BenchmarkInventory$", fmt.Sprintf("-benchtime=%dx", 2*b.runs), "./internal/azure/sweep")
	if err != nil {
		return "", err
	}
	return growthTable(output)
}

var benchmarkLine = regexp.MustCompile(`frontends=(\d+)\S*\s+\d+\s+(\d+) ns/op\s+([\d.]+) requests/op\s+(\d+) B/op`)

func growthTable(output string) (string, error) {
	type size struct{ frontends, nanoseconds, requests, bytes float64 }
	var sizes []size
	for _, match := range benchmarkLine.FindAllStringSubmatch(output, -1) {
		number := func(i int) float64 {
			value, _ := strconv.ParseFloat(match[i], 64) // The pattern admits only numbers.
			return value
		}
		sizes = append(sizes, size{number(1), number(2), number(3), number(4)})
	}
	if len(sizes) != 2 {
		return "", fmt.Errorf("want two sizes in the benchmark's output:\n%s", output)
	}
	var text strings.Builder
	text.WriteString("| Inventory of | Requests | Time | Memory allocated |\n|---|--:|--:|--:|\n")
	for _, s := range sizes {
		fmt.Fprintf(&text, "| %.0f frontends | %.0f | %.0f ms | %.1f MiB |\n", s.frontends, s.requests, s.nanoseconds/1e6, s.bytes/(1<<20))
	}
	small, large := sizes[0], sizes[1]
	fmt.Fprintf(&text, "| growth | | %.1f times | %.1f times |\n", large.nanoseconds/small.nanoseconds, large.bytes/small.bytes)
	return text.String(), nil
}
