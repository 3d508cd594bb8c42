package soak_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// A blow is a way to cut an apply short.
type blow string

const (
	// kill ends the provider after its write has taken effect and before it reads the answer.
	kill blow = "kill"
	// interrupt is Ctrl-C while the write is on its way. A cloud carries it out after the CLI has ended.
	interrupt blow = "interrupt"
)

// A stage is one apply in a resource's life.
type stage struct {
	name   string
	config string // empty to destroy
	// before, if set, prepares the world and may return the configuration instead.
	before func() (config string)
	// check demands the stage's result of the cloud or the cluster.
	check func(cli.State)
}

// A life ends with nothing left of the resource, so that it can be lived again.
type life struct {
	name string
	// start sets the world up. It tells the cutter of the provider's writes to a cloud.
	start func(*testing.T, *cutter) (*story.Story, []stage)
	// sample is the cut of the short form, if it has one.
	sample sample
}

// A sample is one blow, at the first write of a stage.
type sample struct {
	blow  blow
	stage string
}

// The resources that are missing here never write: lbfrontend_aws_service_frontend and lbfrontend_teardown_gate.
func TestAnApplyCutAtAWriteIsMadeGoodByTheNext(t *testing.T) {
	t.Parallel()
	for _, l := range slices.Concat(azureLives, awsLives, gcpLives, clusterLives, handoverLives) {
		for _, b := range []blow{kill, interrupt} {
			if *everyWrite || b == l.sample.blow {
				t.Run(l.name+"/"+string(b), func(t *testing.T) { l.live(t, b) })
			}
		}
	}
}

// live goes through the stages with a cut at the first write of each, again with a cut at the second, and so on
// until no stage has that many.
func (l life) live(t *testing.T, b blow) {
	c := &cutter{blow: b}
	s, stages := l.start(t, c)
	c.Story = s
	c.workspace, c.provider = trackedWorkspace(s)
	for _, cluster := range s.Clusters() {
		t.Cleanup(cluster.Proxy.Before(func(r kube.Request) int {
			if r.IsWrite() {
				c.onWrite()
			}
			return 0
		}))
	}

	var cuts []string
	for nth, reached := 1, true; reached; nth++ {
		reached = false
		for _, st := range stages {
			if st.before != nil {
				if config := st.before(); config != "" {
					st.config = config
				}
			}
			target := nth
			if !*everyWrite && st.name != l.sample.stage {
				target = 0
			}
			if outcome, cut := c.apply(st, target); cut {
				reached, cuts = true, append(cuts, fmt.Sprintf("%s, write %d: %s", st.name, nth, outcome))
			}
			st.check(c.workspace.State())
			if reached && !*everyWrite {
				t.Log(cuts[0])
				return
			}
		}
		if left := providersEntries(s.Journal.Requests()); len(left) > 0 {
			t.Fatalf("after %q the provider has left %v", cuts, left)
		}
	}
	if len(cuts) == 0 {
		t.Fatal("no apply was cut")
	}
	for _, cut := range cuts {
		t.Log(cut)
	}
}

// cutter deals a blow at one write of an apply.
type cutter struct {
	*story.Story

	blow      blow
	workspace *story.Workspace
	provider  cli.Tracked

	mu      sync.Mutex
	seen    int
	target  int           // counted like seen; zero for none
	reached chan struct{} // closed when the target has arrived
	proceed chan struct{} // closed to let it pass
}

// onWrite must precede each write of the provider.
func (c *cutter) onWrite() {
	c.mu.Lock()
	c.seen++
	isTarget, reached, proceed := c.seen == c.target, c.reached, c.proceed
	c.mu.Unlock()
	if isTarget {
		close(reached)
		<-proceed
	}
}

// apply runs a stage with a blow at its nth write, if it has one (none is the zeroth), and then does what a user would.
func (c *cutter) apply(st stage, nth int) (outcome string, cut bool) {
	c.T.Helper()
	defer c.BeginApply()()
	c.workspace.Config(st.config)
	reached, proceed := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(proceed) })
	defer release()
	c.mu.Lock()
	c.target, c.reached, c.proceed = c.seen+nth, reached, proceed
	c.mu.Unlock()

	running, err := c.workspace.Folder.Start(c.T.Context(), "apply", "-auto-approve")
	c.Must(err)
	ended := make(chan cli.Result, 1)
	go func() { ended <- running.Wait() }()
	select {
	case result := <-ended:
		c.Must(result.Err)
		return "", false
	case <-reached:
	}

	if c.blow == kill {
		c.kill(release)
		<-ended
	} else {
		c.interrupt(running, ended, release)
	}
	return c.recover(st, nth), true
}

func (c *cutter) kill(release func()) {
	pid, err := c.provider.PID()
	c.Must(err)
	c.Must(syscall.Kill(pid, syscall.SIGSTOP))
	release()
	c.awaitAnswers()
	c.Must(syscall.Kill(pid, syscall.SIGKILL))
}

func (c *cutter) interrupt(running *cli.Running, ended <-chan cli.Result, release func()) {
	c.Must(running.Process.Signal(syscall.SIGINT))
	select {
	case result := <-ended:
		if providerFault.MatchString(result.Diagnostics.String() + result.Stderr) {
			c.T.Errorf("the interrupt ended with:\n%s%s", result.Diagnostics, result.Stderr)
		}
		said := result.Diagnostics.String()
		if strings.Contains(said, "had not changed anything") && !strings.Contains(said, "had already sent") {
			c.T.Errorf("the interrupt hides the write that was on its way:\n%s", said)
		}
	case <-time.After(kube.Patience):
		c.T.Fatal("the interrupt did not end a write that gets no answer")
	}
	release()
	c.awaitAnswers()
}

// awaitAnswers waits until every write that has arrived has been dealt with.
func (c *cutter) awaitAnswers() {
	c.Eventually("the write to be answered", func() error {
		answered := len(c.Journal.Requests().By(journal.Provider).Writes())
		for _, cluster := range c.Clusters() {
			answered += len(cluster.Proxy.Requests().Writes().Where(func(r kube.Request) bool { return r.Status != 0 }))
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if answered < c.seen {
			return fmt.Errorf("%d of %d are", answered, c.seen)
		}
		return nil
	})
}

var importAdvice = regexp.MustCompile(`import \{\s+to = (\w+)\.\S+\s+id = ("[^"\n]+")\s+\}`)

// recover applies again, and follows the import block if that is refused with one. The plan must then be empty.
func (c *cutter) recover(st stage, nth int) (outcome string) {
	c.T.Helper()
	fail := func(what string, err error) {
		c.T.Helper()
		c.T.Fatalf("after the %s at write %d of %q, %s: %v", c.blow, nth, st.name, what, err)
	}
	outcome = "the next apply converged"
	result := c.workspace.Folder.Run(c.T.Context(), "apply", "-auto-approve")
	if result.Err != nil {
		imports := ""
		for _, refusal := range result.Diagnostics.Errors() {
			advice := importAdvice.FindStringSubmatch(refusal.Detail)
			if advice == nil || !regexp.MustCompile("^"+advice[1]+`\.`).MatchString(refusal.Resource) {
				fail("the next apply names no import block for the resource", result.Err)
			}
			imports += fmt.Sprintf("import {\nto = %s\nid = %s\n}\n", refusal.Resource, advice[2])
		}
		c.workspace.Config(st.config + imports)
		if err := c.workspace.Folder.Run(c.T.Context(), "apply", "-auto-approve").Err; err != nil {
			fail("the import block does not help", err)
		}
		outcome = "the import block that the next apply named converged"
	}
	if plan := c.workspace.Plan(); plan.Err != nil || len(plan.Actions) > 0 {
		fail(fmt.Sprint("the last plan is ", plan.Actions), plan.Err)
	}
	return outcome
}
