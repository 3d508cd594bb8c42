package soak_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// dice returns the stream of random numbers that the seed gives one user.
func dice(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(*seed, stream)) }

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// A slot is a resource that a workspace declares, edits and drops at random.
type slot struct {
	address string
	draw    func(*rand.Rand) declaration
	// permanent slots are never dropped, and are applied before the trouble starts.
	permanent bool
	// unfinished, if set, says that an earlier apply warned of work which it left to a later one.
	unfinished func() bool

	current   declaration
	unprotect func()
}

// isAtRest says that a plan must leave the slot alone, unless it is edited.
func (at *slot) isAtRest() bool {
	return !at.current.drifts && (at.unfinished == nil || !at.unfinished())
}

// A declaration is one version of a slot. The zero value declares nothing.
type declaration struct {
	arguments []string
	// drifts says that a controller may take it away, or that its plans are otherwise not always empty.
	drifts bool
	// verify asks the cloud for what was declared, and returns the entries that no apply may touch until the
	// declaration changes. The journal cannot tell the two workspaces apart, so this keeps each from the other.
	verify func(cli.Attributes) ([]journal.Selector, error)
	// applied runs once, as soon as the apply has succeeded.
	applied func()
}

// A soak is two workspaces that apply and destroy beside a churning cluster.
type soak struct {
	*story.Story

	churn *churn
	// slots are each workspace's.
	slots [2][]*slot
	// injectFaults starts the trouble. The function that it returns ends it, and says how often each fault struck.
	injectFaults func() (end func() map[string]int)
	// served asks the cloud whether it serves a Service's ports at the address that its status shows.
	served func(*corev1.Service) error
	// beforeRun, if set, precedes each command.
	beforeRun func() error
	// hear, if set, gets the messages of each command.
	hear func(cli.Diagnostics)

	applies, failures atomic.Int64
}

// An operator works one workspace.
type operator struct {
	*soak

	folder *cli.Folder
	random *rand.Rand
	slots  []*slot
}

// run soaks, lets things settle, demands an empty plan, and drops all that is not permanent.
func (s *soak) run() {
	s.T.Helper()
	ctx, started := s.T.Context(), time.Now()
	var operators []*operator
	for i, slots := range s.slots {
		w, _ := trackedWorkspace(s.Story)
		operators = append(operators, &operator{soak: s, folder: w.Folder, random: dice(uint64(i)), slots: slots})
		if slices.ContainsFunc(slots, func(at *slot) bool { return at.permanent }) {
			s.Must(operators[i].round(ctx, drawPermanent))
		}
	}

	endFaults, endRefusals := s.injectFaults(), s.churn.refuseSomeReads()
	err := s.underFire(ctx, operators)
	hits := endFaults()
	hits["refused by the cluster"] = endRefusals()
	s.report(time.Since(started), hits)
	s.Must(err)
	if s.Journal.Err() != nil {
		s.T.FailNow() // The story's end prints the journal.
	}
	for fault, count := range hits {
		if count == 0 {
			s.T.Errorf("the fault %q never struck", fault)
		}
	}

	s.churn.settle(s.served)
	for _, step := range []func(*operator) error{
		func(o *operator) error { return o.round(ctx, func(*slot) fate { return kept }) },
		func(o *operator) error { return o.requireEmptyPlan(ctx) },
		func(o *operator) error { return o.round(ctx, dropAll) },
	} {
		for _, o := range operators {
			s.Must(step(o))
		}
	}
	s.churn.requireServed(s.served)
}

func (s *soak) underFire(ctx context.Context, operators []*operator) error {
	deadline := time.Now().Add(*limit)
	churning, stopChurn := context.WithCancel(ctx)
	var churner sync.WaitGroup
	var failed atomic.Bool
	var errChurn error
	churner.Go(func() {
		if errChurn = s.churn.run(churning); errChurn != nil {
			failed.Store(true)
		}
	})

	churner.Go(func() { s.logProgress(churning) })

	var working errgroup.Group
	for _, o := range operators {
		working.Go(func() (err error) {
			for err == nil && len(s.providerWrites()) < *writes && s.Journal.Err() == nil && !failed.Load() {
				if time.Now().After(deadline) {
					return fmt.Errorf("the provider has not sent %d writes within %s", *writes, *limit)
				}
				if err = o.round(ctx, o.drawFates()); err != nil {
					failed.Store(true)
				}
			}
			return err
		})
	}
	err := working.Wait()
	stopChurn()
	churner.Wait()
	return errors.Join(err, errChurn)
}

func (s *soak) logProgress(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Minute):
			s.T.Logf("%d of %d writes", len(s.providerWrites()), *writes)
		}
	}
}

func (s *soak) providerWrites() journal.Requests {
	return s.Journal.Requests().By(journal.Provider).Writes()
}

func (s *soak) report(took time.Duration, hits map[string]int) {
	s.T.Helper()
	effective := func(r journal.Request) bool { return len(r.Changes) > 0 }
	stale := func(r journal.Request) bool { return r.Status == http.StatusPreconditionFailed }
	sent := s.providerWrites()
	s.T.Logf("seed %d, %s\nprovider: %d writes sent, %d took effect, %d refused as stale; %d applies, of which %d failed\n"+
		"controllers: %d writes took effect; %s\nfaults: %v",
		*seed, took.Round(time.Second), len(sent), len(sent.Where(effective)), len(sent.Where(stale)), s.applies.Load(), s.failures.Load(),
		len(s.Journal.Requests().By(journal.Controller).Where(effective)), s.churn, hits)
}

// fate is what a round does with a slot.
type fate int

const (
	kept fate = iota
	redrawn
	dropped
)

func dropAll(at *slot) fate {
	if at.permanent {
		return kept
	}
	return dropped
}

func drawPermanent(at *slot) fate {
	if at.permanent {
		return redrawn
	}
	return kept
}

func (o *operator) drawFates() func(*slot) fate {
	if o.applies.Load() > 3 && o.random.IntN(6) == 0 {
		return dropAll
	}
	return func(at *slot) fate { return oneOf(o.random, kept, redrawn, redrawn, redrawn, dropAll(at)) }
}

// round edits the configuration, applies it, and checks the cloud.
func (o *operator) round(ctx context.Context, fateOf func(*slot) fate) error {
	config, quiet := "", map[string]bool{}
	var replaced []string
	for _, at := range o.slots {
		what := fateOf(at)
		quiet[at.address] = what == kept && at.isAtRest()
		if what != kept {
			if at.unprotect != nil {
				at.unprotect()
			}
			at.current, at.unprotect = declaration{}, nil
		}
		if what == redrawn {
			at.current = at.draw(o.random)
		}
		if what == redrawn && at.current.arguments != nil && !at.permanent && o.random.IntN(6) == 0 {
			replaced = append(replaced, "-replace="+at.address)
		}
		if at.current.arguments != nil {
			config += block(at.address, at.current.arguments...)
		}
	}
	if err := o.folder.Write("main.tf", o.Provider()+config); err != nil {
		return err
	}
	actions, err := o.converge(ctx, append(replaced, fmt.Sprint("-destroy=", config == "")))
	if err != nil {
		return fmt.Errorf("%w\nThe configuration:\n%s", err, config)
	}
	for address, action := range actions {
		if quiet[address] {
			return fmt.Errorf("%s was not edited, and the plan was to %s it:\n%s", address, action, config)
		}
	}
	return o.verify()
}

// providerFault matches what the CLI and the guard say of a provider that is wrong in itself.
var providerFault = regexp.MustCompile(`(?i)bug in the provider|plugin did not respond|panic`)

// converge applies until that succeeds, and returns the first plan's actions. An apply may lose a race and say
// so, but not time after time.
func (o *operator) converge(ctx context.Context, planFlags []string) (actions map[string]string, err error) {
	const attempts = 5
	refresh := o.random.IntN(5) > 0 || !o.churn.running.Load()
	for attempt := range attempts {
		result := o.apply(ctx, append(planFlags, fmt.Sprint("-refresh=", refresh || attempt > 0)))
		o.applies.Add(1)
		if attempt == 0 {
			actions = result.Actions
		}
		err = result.Err
		if err == nil {
			break
		}
		o.failures.Add(1)
		if providerFault.MatchString(err.Error()) {
			break
		}
		o.T.Log(err)
	}
	return actions, err
}

// apply sometimes goes through a saved plan, which the churn has made stale by the time it is applied.
func (o *operator) apply(ctx context.Context, planFlags []string) cli.Result {
	defer o.BeginApply()()
	parallelism := fmt.Sprint("-parallelism=", oneOf(o.random, 1, 1, 3, 10))
	if o.random.IntN(4) > 0 {
		return o.command(ctx, "apply", append(planFlags, parallelism, "-auto-approve")...)
	}
	plan := o.command(ctx, "plan", append(planFlags, "-out=saved.tfplan")...)
	if plan.Err == nil {
		plan.Err = o.command(ctx, "apply", parallelism, "saved.tfplan").Err
	}
	return plan
}

func (o *operator) command(ctx context.Context, name string, flags ...string) cli.Result {
	if o.beforeRun != nil {
		if err := o.beforeRun(); err != nil {
			return cli.Result{Err: err}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, *limit)
	defer cancel()
	result := o.folder.Run(ctx, name, flags...)
	if o.hear != nil {
		o.hear(result.Diagnostics)
	}
	return result
}

func (o *operator) verify() error {
	state, err := o.folder.State()
	if err != nil {
		return err
	}
	for _, at := range o.slots {
		if at.current.verify != nil {
			entries, err := at.current.verify(state[at.address])
			if err != nil {
				return fmt.Errorf("after a successful apply of %s: %w\n%s", at.address, err, block(at.address, at.current.arguments...))
			}
			if at.unprotect == nil {
				at.unprotect = o.Journal.Protect(entries...)
			}
		}
		if applied := at.current.applied; applied != nil {
			at.current.applied = nil
			applied()
		}
	}
	return nil
}

// requireEmptyPlan allows one more apply for what nothing holds. The controller may remove that in its last pass.
func (o *operator) requireEmptyPlan(ctx context.Context) error {
	plan := o.command(ctx, "plan")
	isHeld := func(at *slot) bool { return plan.Actions[at.address] != "" && !at.current.drifts }
	if len(plan.Actions) > 0 && !slices.ContainsFunc(o.slots, isHeld) {
		if err := o.round(ctx, func(*slot) fate { return kept }); err != nil {
			return err
		}
		plan = o.command(ctx, "plan")
	}
	if plan.Err == nil && len(plan.Actions) > 0 {
		return fmt.Errorf("things have settled, and the plan is %v\n%s", plan.Actions, plan.Diagnostics)
	}
	return plan.Err
}

// providersEntries replays the journal, and returns what the provider made and nobody has removed.
func providersEntries(requests journal.Requests) map[journal.Key]bool {
	made := map[journal.Key]bool{}
	for _, request := range requests {
		for _, change := range request.Changes {
			if change.After == nil {
				delete(made, change.Key)
			} else if change.Before == nil && request.Actor == journal.Provider {
				made[change.Key] = true
			}
		}
	}
	return made
}
