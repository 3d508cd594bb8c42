package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestTheTableShowsMediansAndSharesOfThePeer(t *testing.T) {
	usageFile := filepath.Join(t.TempDir(), "usage")
	if err := os.WriteFile(usageFile, []byte("209715200 1000000000\n104857600 500000000\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	theirs := cost{title: "peer", requests: 51, wall: 2 * time.Second, cli: time.Second}
	if err := theirs.collect(usageFile); err != nil {
		t.Fatal(err)
	}
	run := func(wall time.Duration, mebibytes int64) cost {
		return cost{title: "ours", requests: 2, wall: wall, cli: wall / 2, processor: 150 * time.Millisecond, peak: mebibytes << 20}
	}
	own := typical([]cost{run(9*time.Second, 50), run(400*time.Millisecond, 60), run(500*time.Millisecond, 40)})

	rows := strings.Split(table([]comparison{{"Plan", []cost{theirs, own, {title: "floor", wall: 100 * time.Millisecond}}}}), "\n")
	if diff := cmp.Diff([]string{
		"| Plan | peer | 51 | 0 | 2.00 s | 1.00 s | 1.50 s | 200 MiB |",
		"|  | ours | 2 | 0 | 0.50 s (25%) | 0.25 s | 0.15 s (10%) | 50 MiB (25%) |",
		"|  | floor | 0 | 0 | 0.10 s (5%) |  |  |  |",
		"",
	}, rows[2:]); diff != "" {
		t.Error(diff)
	}
}

func TestTheInventoryTableShowsGrowth(t *testing.T) {
	got, err := growthTable(`BenchmarkInventory/frontends=60-2    10   20000000 ns/op    4.000 requests/op   10485760 B/op   9 allocs/op
BenchmarkInventory/frontends=600-2   10  210000000 ns/op    17.00 requests/op   99614720 B/op  90 allocs/op`)
	if err != nil || !strings.HasSuffix(got, "| 600 frontends | 17 | 210 ms | 95.0 MiB |\n| growth | | 10.5 times | 9.5 times |\n") {
		t.Errorf("got %v and:\n%s", err, got)
	}
	if _, err := growthTable("PASS"); err == nil {
		t.Error("output without figures gave a table")
	}
}
