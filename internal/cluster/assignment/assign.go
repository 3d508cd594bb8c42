package assignment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// maxWrites ends a contest with something that undoes the request.
const maxWrites = 4

var (
	errNotServed   = errors.New("the address is not served yet")
	errTerminating = errors.New("the Service is being deleted")
)

// attempt is one run of Assign. Every look starts again from a fresh read, so a lost answer, a
// dropped watch or a re-created Service needs no handling of its own.
type attempt struct {
	Assigner
	spec Spec

	reached      bool          // the cluster has answered
	failingSince time.Time     // of the present run of failed reads
	svc          *cluster.Live // as last seen
	waiting      workload.Name // the Service, once it has waited for another
	incarnation
}

// incarnation is what is known of one UID.
type incarnation struct {
	uid       string
	firstSeen time.Time
	result    Result
	earlier   *cluster.Live  // before the first write that changed a value
	touched   cluster.Fields // by that write
	asked     cluster.Fields // the request, once it is checked and in place
	writes    int
	prompted  time.Time // by the last write or nudge
	nudges    int
	lostSince time.Time
	kept      *dialect.Kept // by a Keeper, before the first write
	complaint string        // the latest warning event at that time
	trustFrom time.Time     // until then, status may not reflect a changed sharing key
}

// Assign makes the Service ask for the addresses and waits until it is served at them. The context
// bounds the wait, also for a Service that does not exist yet.
func (a Assigner) Assign(ctx context.Context, spec Spec) (_ Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeLeft(ctx))
	defer cancel()
	run := &attempt{Assigner: a, spec: spec}
	defer func() { run.endKeeping(ctx, err == nil) }()
	reason := run.pursue(ctx)
	ending := endingOf(ctx)
	a.Cluster.Moves.StopWaiting(run.waiting)

	// What is left to do must be done after a timeout or an interrupt too.
	recovery, cancel := context.WithTimeout(context.WithoutCancel(ctx), a.Pace.Recovery)
	defer cancel()
	if reason != nil {
		if err := run.conclude(recovery, reason, ending); err != nil {
			return Result{}, err
		}
	}
	run.result.Warnings = run.unblockWaiters(recovery)
	if err := spec.Probe.Await(ctx, spec.Addresses); err != nil {
		return Result{}, run.unreachable(recovery, err)
	}
	return run.result, nil
}

// pursue looks until the Service is served, or else returns the last reason why it was not.
func (r *attempt) pursue(ctx context.Context) (reason error) {
	for {
		again, err := r.look(ctx)
		if err == nil || ctx.Err() == nil || reason == nil {
			reason = err
		}
		if !again || ctx.Err() != nil {
			return reason
		}
		tflog.Debug(ctx, "Waiting for a Service's address", map[string]any{"service": r.spec.Workload.String(), "reason": err.Error()})
		watched := r.svc
		if held, ok := errors.AsType[heldError](err); ok {
			watched = held.holder
		}
		r.Cluster.AwaitChange(ctx, r.spec.Workload, watched, r.Pace.Recheck)
	}
}

func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return wait.Longest
}

// look returns nil once the Service is served. Otherwise it says why not, and whether to look again.
func (r *attempt) look(ctx context.Context) (again bool, err error) {
	svc, err := r.Cluster.Locate(ctx, r.spec.Workload, snapshot.Fresh)
	if awaitsService(err) {
		r.svc = nil
		return true, err
	}
	if err != nil {
		return r.toleratesReadFailure(err), err
	}
	r.svc, r.reached, r.failingSince = svc, true, time.Time{}
	switch {
	case svc == nil:
		return true, ErrAbsent
	case svc.Terminating:
		return true, errTerminating
	case svc.UID != r.uid:
		r.incarnation = incarnation{uid: svc.UID, firstSeen: time.Now()}
	}
	inGrace := time.Since(r.firstSeen) < r.Pace.Grace

	// Until the request is made, a controller may yet show itself and correct the detection.
	d := r.result.Dialect
	if r.asked == nil && r.earlier == nil {
		if d, err = r.dialectOf(ctx, r.spec, svc); err != nil {
			return inGrace && checkType(svc) == nil && len(svc.Addresses) == 0, err
		}
	}
	if err := r.spec.checkService(d, svc); err != nil {
		return false, err
	}
	err = r.converge(ctx, d)
	r.timeOutage(ctx, err)
	if r.isDownTooLong(ctx) {
		return false, errNotServed
	}
	if held, ok := errors.AsType[heldError](err); ok {
		return inGrace || held.leaving, err
	}
	return errors.Is(err, errNotServed) || apiserver.Transient(err), err
}

// toleratesReadFailure is patient once the cluster has answered. An API server that is starting
// refuses even those it will admit a moment later.
func (r *attempt) toleratesReadFailure(err error) bool {
	if r.failingSince.IsZero() {
		r.failingSince = time.Now()
	}
	brief, transient := time.Since(r.failingSince) < r.Pace.Grace, apiserver.Transient(err)
	if !r.reached {
		return transient && brief
	}
	if transient {
		r.failingSince = time.Time{}
	}
	return transient || brief
}

func (r *attempt) converge(ctx context.Context, d dialect.Dialect) error {
	writes := r.spec.writes(d)
	r.result.Dialect = d
	if writes {
		if err := r.ask(ctx, d); err != nil {
			return err
		}
	}
	if err := r.observe(ctx); err != nil {
		return err
	}
	// A request reaches the Service a moment after it has reached the Gateway.
	onItsWay := writes && r.svc.ThroughGateway() && !address.Same(r.result.Asked, r.spec.Addresses)
	if r.served() && !onItsWay && time.Now().After(r.trustFrom) {
		return nil
	}
	if writes && !r.served() && r.nudgeIsDue(d) {
		nudged, err := r.Cluster.Nudge(ctx, r.svc)
		if err != nil {
			return r.explainWrite(err)
		}
		r.svc, r.prompted, r.nudges = nudged, time.Now(), r.nudges+1
	}
	return errNotServed
}

func (r *attempt) observe(ctx context.Context) error {
	result, err := observe(ctx, r.sources(snapshot.Fresh), r.result.Dialect, r.svc, r.spec.Addresses)
	if err == nil {
		r.result = result
	}
	return err
}

func (r *attempt) served() bool { return address.Same(r.result.Served, r.spec.Addresses) }

// ask checks and writes the request, unless the one that this attempt made is still in place.
func (r *attempt) ask(ctx context.Context, d dialect.Dialect) error {
	if r.asked != nil && !r.svc.Differs(r.asked) {
		return nil
	}
	if r.writes == maxWrites {
		return &refusal.Error{
			Summary: "The request keeps being undone",
			Detail:  fmt.Sprintf("The provider set Service %s to %s %d times. Each time, something changed it back.", r.svc.Name, address.Phrase(r.spec.Addresses), r.writes),
			Cure:    "Find what else sets the address of this Service. It may be a GitOps tool, an admission webhook or a second lbfrontend_service_address.",
		}
	}
	defer r.Cluster.Moves.LockAddresses(r.spec.Addresses)()
	fields, err := r.request(ctx, d)
	if err != nil {
		return err
	}
	changed := r.svc.Differs(fields)
	if changed {
		if err := r.keep(ctx); err != nil {
			return err
		}
	}
	if changed || !maps.Equal(r.svc.Applied(), fields) {
		if err := r.write(ctx, fields, changed); err != nil {
			return err
		}
	}
	r.asked = fields
	if changed {
		r.prompted = time.Now()
	}
	return nil
}

// request returns the checked fields. Services that wait for each other's addresses exchange them, where the controller can do that.
func (r *attempt) request(ctx context.Context, d dialect.Dialect) (cluster.Fields, error) {
	if r.spec.Prepared != nil {
		return r.spec.Prepared, nil
	}
	fields, err := prepare(ctx, r.sources(snapshot.Fresh), d, r.svc, r.spec)
	held, isHeld := errors.AsType[heldError](err)
	if _, needsThirdAddress := d.(dialect.Custodian); !isHeld || needsThirdAddress {
		return fields, err
	}
	r.waiting = r.svc.Name
	inCircle := r.Cluster.Moves.Wait(r.svc.Name, held.holder.Name)
	if !inCircle {
		return nil, err
	}
	exchange := r.spec
	exchange.Leaving = []workload.Name{held.holder.Name}
	return prepare(ctx, r.sources(snapshot.Fresh), d, r.svc, exchange)
}

func (r *attempt) write(ctx context.Context, fields cluster.Fields, changesValues bool) error {
	written, err := r.Cluster.Apply(ctx, r.svc, fields)
	// A write whose answer was lost may have been made.
	if changesValues && r.earlier == nil && !errors.Is(err, apiserver.ErrStale) && !rejected(err) {
		r.earlier, r.touched = r.svc, fields
	}
	if err != nil {
		return r.explainWrite(err)
	}
	// A Service that leaves its sharing key may lose an address that status still shows.
	traits := r.result.Dialect.Traits()
	keyBefore, _ := traits.SharingKey(r.svc)
	if key, _ := traits.SharingKey(written); keyBefore != "" && key != keyBefore {
		r.trustFrom = time.Now().Add(r.Pace.Recheck)
	}
	r.svc, r.writes = written, r.writes+1
	return nil
}

// nudgeIsDue is true for a request that was in place before this attempt, since no controller
// repairs on a timer, and at growing intervals for a controller that gives up.
func (r *attempt) nudgeIsDue(d dialect.Dialect) bool {
	if _, deaf := d.(dialect.Announcer); deaf {
		return false
	}
	return r.prompted.IsZero() || d.Traits().GivesUp && time.Since(r.prompted) > r.Pace.Recheck<<r.nudges
}

func (r *attempt) diagnose(ctx context.Context) dialect.Diagnosis {
	announcer, ok := r.result.Dialect.(dialect.Announcer)
	if !ok || r.svc == nil {
		return dialect.Diagnosis{}
	}
	return announcer.Diagnose(ctx, r.sources(snapshot.Fresh), r.svc)
}

// unblockWaiters nudges the Services that have asked for an address which this one has just left.
func (r *attempt) unblockWaiters(ctx context.Context) []refusal.Warning {
	if _, deaf := r.result.Dialect.(dialect.Announcer); deaf || r.earlier == nil {
		return nil
	}
	left := address.Without(r.earlier.Addresses, r.svc.Addresses)
	if len(left) == 0 {
		return nil
	}
	others, err := r.Cluster.LoadBalancers(ctx, r.svc.Name.Namespace)
	if err != nil {
		r.Notes.Skip("Whether another Service waits for the address that this one left", err.Error())
	}
	var warnings []refusal.Warning
	for _, other := range others {
		awaited := address.Without(r.result.Dialect.Asked(other), other.Addresses)
		if !address.Overlap(awaited, left) {
			continue
		}
		// A Service that has changed since the list is being reconciled anyway.
		if _, err := r.Cluster.Nudge(ctx, other); err != nil && !errors.Is(err, apiserver.ErrStale) {
			warnings = append(warnings, refusal.Warning{
				Summary: "A Service may still wait for the freed address",
				Detail: fmt.Sprintf("Service %s has left %s. Service %s waits for that address, but the provider could not tell the controller: %v.",
					r.svc.Name, address.Phrase(left), other.Name, err),
				Cure: "Change any annotation of the waiting Service. The controller then tries again.",
			})
		}
	}
	return warnings
}
