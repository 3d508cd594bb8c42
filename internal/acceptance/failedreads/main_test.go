// Package failedreads_test fails each read that a removal depends on, one at a time. It records a run in which
// nothing fails, and takes the reads from that record, so a new read is covered with no edit.
package failedreads_test

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tap"
)

var everyFault = flag.Bool("every-fault", false, "give each read every fault, and not one fault in turn")

func TestMain(m *testing.M) {
	// The runs spend their time in the provider's pauses, and share one cluster for each cloud.
	if err := flag.Set("test.parallel", "16"); err != nil {
		log.Fatal(err)
	}
	story.Main(m)
}

// A scenario is one change that removes something, next to things that must stay.
type scenario struct {
	name string
	// arrange builds a new cloud and applies what the change starts from.
	arrange func(s *story.Story) change
}

type change struct {
	direct *story.Direct
	// cloud is the stand-in's tap, and speaks is how to understand its requests.
	cloud  *tap.Tap
	speaks protocol
	// config is the resource after the change, or the one to destroy.
	config  string
	destroy bool
}

// outcome is what a plan and its apply did.
type outcome struct {
	removed []string
	said    cli.Diagnostics
	failed  bool
	reads   []occurrence
}

// run plans and applies in a new cloud.
func (sc scenario) run(t *testing.T, base *story.Story, broken breakage) outcome {
	t.Helper()
	s := base.Branch(t)
	c := sc.arrange(s)
	mark, reads := s.Journal.Len(), &wiretap{broken: broken}
	c.cloud.Set(reads.on(c.speaks))
	s.Cluster.Proxy.Tap.Set(reads.on(kubernetes))

	configure := func(phase story.Phase) *story.Direct {
		if broken.connection.Name != "" && broken.from == phase {
			s.Set(broken.connection)
		}
		c.direct.Context = reads.enter(t.Context(), phase)
		return c.direct.Config(c.config)
	}
	plan := configure(story.Plan).Plan
	if c.destroy {
		plan = c.direct.PlanDestroy
	}
	result := plan()
	got := outcome{said: result.Diagnostics}
	if result.Err == nil {
		result = configure(story.Apply).ApplySaved()
		got.said = append(got.said, result.Diagnostics...)
	}
	got.failed, got.reads = result.Err != nil, reads.recorded()
	for _, made := range s.Journal.Since(mark).By(journal.Provider).Changes() {
		if made.After == nil {
			got.removed = append(got.removed, made.Key.Kind)
		}
	}
	slices.Sort(got.removed)
	return got
}

// failEachRead is the test. Each run also ends with the journal's check, which knows whose each entry is.
func failEachRead(base *story.Story, scenarios []scenario) {
	for turn, sc := range scenarios {
		base.T.Run(sc.name, func(t *testing.T) {
			t.Parallel()
			clean := sc.run(t, base, breakage{})
			if len(clean.reads) == 0 || len(clean.removed) == 0 && len(clean.said) == 0 {
				t.Fatalf("with no fault, the change neither removes nor keeps anything: %+v", clean)
			}
			t.Logf("with no fault: %d reads, removed %q\n%s", len(clean.reads), clean.removed, clean.said)
			for _, broken := range breakages(base, clean.reads, turn) {
				t.Run(broken.String(), func(t *testing.T) {
					t.Parallel()
					compare(t, clean, sc.run(t, base, broken), broken)
				})
			}
		})
	}
}

// compare wants no removal that the clean run did not make. If the fault changed the outcome, a new message must name the read.
func compare(t *testing.T, clean, got outcome, broken breakage) {
	t.Helper()
	unused := slices.Clone(clean.removed)
	for _, kind := range got.removed {
		at := slices.Index(unused, kind)
		if at < 0 {
			t.Fatalf("removed %q, and with no fault only %q\n%s", got.removed, clean.removed, got.said)
		}
		unused = slices.Delete(unused, at, at+1)
	}
	if len(unused) == 0 && got.failed == clean.failed {
		return
	}
	news := got.said.Where(func(d cli.Diagnostic) bool { return !slices.Contains(clean.said, d) })
	if !broken.isNamedIn(news.String()) {
		t.Errorf("removed %q of %q, and no new message names what could not be read:\n%s", got.removed, clean.removed, news)
	}
}

func resource(kind string, arguments ...string) string {
	return fmt.Sprintf("resource \"lbfrontend_%s\" \"test\" {\n%s\n}\n", kind, strings.Join(arguments, "\n"))
}
