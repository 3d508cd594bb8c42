package main

import (
	"fmt"
	"strings"
)

// A comparison is one piece of work, and what it cost each contender. The peer comes first.
type comparison struct {
	work  string
	costs []cost
}

func table(comparisons []comparison) string {
	var text strings.Builder
	text.WriteString("| Work | Provider | Requests | Writes | Wall time | CLI's CPU | Provider's CPU | Provider's peak memory |\n|---|---|--:|--:|--:|--:|--:|--:|\n")
	for _, c := range comparisons {
		for i, spent := range c.costs {
			work, peer := c.work, cost{}
			if i > 0 {
				work, peer = "", c.costs[0]
			}
			fmt.Fprintf(&text, "| %s | %s | %d | %d | %s | %s | %s | %s |\n", work, spent.title, spent.requests, spent.writes,
				figure("%.2f s", spent.wall.Seconds(), peer.wall.Seconds()),
				figure("%.2f s", spent.cli.Seconds(), 0),
				figure("%.2f s", spent.processor.Seconds(), peer.processor.Seconds()),
				figure("%.0f MiB", float64(spent.peak)/(1<<20), float64(peer.peak)/(1<<20)))
		}
	}
	return text.String()
}

// figure renders a value with its share of the peer's. Zero stands for none.
func figure(format string, value, peer float64) string {
	switch {
	case value == 0:
		return ""
	case peer == 0:
		return fmt.Sprintf(format, value)
	default:
		return fmt.Sprintf(format+" (%.0f%%)", value, 100*value/peer)
	}
}
