// Package assignment gives a Service the addresses that are asked for, or says why it cannot. It
// checks before it writes, because on some controllers a bad request costs the working address.
package assignment

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/probe"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Spec is the wanted assignment.
type Spec struct {
	dialect.Request

	// Workload is the Service, or the Gateway for which it is generated.
	Workload workload.Ref
	// Dialect is nil if it is to be detected. Presumed then stands in where the Service shows no sign,
	// as one that was just re-created does not.
	Dialect  dialect.Dialect
	Presumed dialect.Dialect
	Verify   bool // write nothing
	Force    bool // take fields from any manager
	Probe    probe.Probe

	// The remaining fields are for a caller that moves several Services.

	// Leaving are Services whose hold on the addresses is about to end.
	Leaving []workload.Name
	// Vouched says that the caller has made the checks of the dialect.
	Vouched bool
	// Also are fields to apply together with the request.
	Also cluster.Fields
	// Prepared is the whole request, if the caller has checked it already.
	Prepared cluster.Fields
	// NoWayBack leaves it to the caller to undo a request that fails.
	NoWayBack bool
}

// Result is how a Service stands.
type Result struct {
	Dialect     dialect.Dialect
	Asked       []netip.Addr
	Served      []netip.Addr
	Hostname    string
	SharingKey  string
	Annotations map[string]string
	Warnings    []refusal.Warning
	// ProbeFailure says why the addresses do not count as served, although all else shows them.
	ProbeFailure error
}

// Pace holds the times that an Assigner allows.
type Pace struct {
	// Grace is for what the same apply, or a controller, may be about to fix: a holder that
	// has not moved yet, a new Service that shows no sign of its controller, a connection refused.
	Grace time.Duration
	// Outage is how long a Service may go without its old address before the request is withdrawn, or
	// before the wait for a stalled controller ends.
	Outage time.Duration
	// Recovery bounds that withdrawal, which runs even after a timeout or an interrupt.
	Recovery time.Duration
	// Recheck is the longest time between two looks, for what a watch on the Service cannot see.
	Recheck time.Duration
}

// DefaultPace suits real clusters.
var DefaultPace = Pace{Grace: 10 * time.Second, Outage: 20 * time.Second, Recovery: 30 * time.Second, Recheck: 3 * time.Second}

// Assigner works on the Services of one cluster.
type Assigner struct {
	Cluster  *cluster.Client
	Dialects dialect.Set
	Pace     Pace
	// Notes, if set, get the warnings of the checks, and those checks that could not be made.
	Notes *dialect.Notes
}

// What Observe may find in place of an Outcome.
var (
	ErrAbsent       = errors.New("the Service does not exist")
	ErrNoController = errors.New("the Service shows no one controller")
)

func (a Assigner) sources(freshness snapshot.Freshness) dialect.Sources {
	return dialect.Sources{Cluster: a.Cluster, Freshness: freshness, Notes: a.Notes}
}

// Observe reports how the Service stands, from the reads that the run shares.
func (a Assigner) Observe(ctx context.Context, spec Spec) (Result, error) {
	svc, err := a.Cluster.Locate(ctx, spec.Workload, snapshot.Shared)
	if awaitsService(err) {
		return Result{}, fmt.Errorf("%w: %w", ErrNoController, err)
	}
	if err != nil {
		return Result{}, err
	}
	if svc == nil {
		return Result{}, ErrAbsent
	}
	d, err := a.dialectOf(ctx, spec, svc)
	if err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrNoController, err)
	}
	result, err := observe(ctx, a.sources(snapshot.Shared), d, svc, spec.Addresses)
	if err == nil && address.Same(result.Served, spec.Addresses) {
		result.ProbeFailure = spec.Probe.Try(ctx, spec.Addresses)
	}
	return result, err
}

// awaitsService reports whether the error is that of a Gateway which has no Service yet.
func awaitsService(err error) bool {
	_, awaits := errors.AsType[*cluster.NoServiceError](err)
	return awaits
}

func observe(ctx context.Context, from dialect.Sources, d dialect.Dialect, svc *cluster.Live, wanted []netip.Addr) (Result, error) {
	traits := d.Traits()
	served, err := d.Served(ctx, from, svc)
	result := Result{
		Dialect: d, Annotations: traits.Request(svc),
		Asked: traits.Concerning(wanted, d.Asked(svc)), Served: traits.Concerning(wanted, served),
	}
	result.SharingKey, _ = traits.SharingKey(svc)
	if len(svc.Hostnames) > 0 {
		result.Hostname = svc.Hostnames[0]
	}
	return result, err
}

// InForce returns the addresses that are served, provided that they are exactly those asked for or
// verify is set. An address served by chance may go at the next restart. Where request and status
// differ, any part of either could be what a configuration declares, so none is in force.
func (o Result) InForce(verify bool) []netip.Addr {
	if o.ProbeFailure != nil {
		return nil
	}
	if verify || o.Dialect.Traits().VerifyOnly || address.Same(o.Served, o.Asked) {
		return o.Served
	}
	return nil
}

func (a Assigner) dialectOf(ctx context.Context, spec Spec, svc *cluster.Live) (dialect.Dialect, error) {
	if spec.Dialect != nil {
		return spec.Dialect, nil
	}
	detected, err := a.Dialects.Detect(ctx, a.Cluster, svc)
	switch {
	case err == nil:
		return detected, nil
	case spec.Presumed != nil:
		return spec.Presumed, nil
	case svc.Type != workload.LoadBalancer:
		return nil, checkType(svc)
	}
	return nil, err
}

// Check makes the checks of Assign, and writes nothing. A Service that does not exist yet passes. It
// uses the reads that the run shares, which may predate what the run has made, so it confirms a refusal.
func (a Assigner) Check(ctx context.Context, spec Spec) error {
	err := a.check(ctx, spec, snapshot.Shared)
	if _, refused := errors.AsType[*refusal.Error](err); refused {
		return a.check(ctx, spec, snapshot.Fresh)
	}
	return err
}

func (a Assigner) check(ctx context.Context, spec Spec, freshness snapshot.Freshness) error {
	svc, err := a.Cluster.Locate(ctx, spec.Workload, freshness)
	if awaitsService(err) {
		return nil
	}
	if err != nil || svc == nil || svc.Terminating {
		return err
	}
	d, err := a.dialectOf(ctx, spec, svc)
	if err != nil {
		return err
	}
	if err := spec.checkService(d, svc); err != nil || spec.Verify {
		return err
	}
	if d.Traits().VerifyOnly {
		return checkStaysPut(ctx, a.sources(freshness), d, svc, spec.Addresses)
	}
	_, err = prepare(ctx, a.sources(freshness), d, svc, spec)
	return err
}

// Prepare makes the checks of Assign on a Service that the caller has read, and returns the request. The Spec must have a Dialect.
func (a Assigner) Prepare(ctx context.Context, svc *cluster.Live, spec Spec, freshness snapshot.Freshness) (cluster.Fields, error) {
	if err := spec.checkService(spec.Dialect, svc); err != nil {
		return nil, err
	}
	return prepare(ctx, a.sources(freshness), spec.Dialect, svc, spec)
}

func (s Spec) checkService(d dialect.Dialect, svc *cluster.Live) error {
	if err := checkShape(d, svc, s.Addresses); err != nil {
		return err
	}
	return s.Probe.Check(svc.Service)
}

// MayWrite reports whether the Spec could lead to a write, whatever controller is detected.
func (s Spec) MayWrite() bool { return !s.Verify && (s.Dialect == nil || s.writes(s.Dialect)) }

// argument is the one that names the workload.
func (s Spec) argument() refusal.Path { return refusal.At(s.Workload.Kind.Argument()) }

func (s Spec) writes(d dialect.Dialect) bool { return !s.Verify && !d.Traits().VerifyOnly }

// Release gives up the provider's fields on a Service or a Gateway, and leaves their values.
func (a Assigner) Release(ctx context.Context, ref workload.Ref) error {
	return a.Insist(ctx, "the fields of "+ref.String()+" to be released", func(ctx context.Context) error { return a.Cluster.Release(ctx, ref) })
}

// Insist repeats a read and its write while somebody else writes in between, and for a short time while the cluster does not answer.
func (a Assigner) Insist(ctx context.Context, what string, write func(context.Context) error) error {
	began := time.Now()
	return wait.Until(ctx, what, func(ctx context.Context) error {
		err := write(ctx)
		if errors.Is(err, apiserver.ErrStale) || apiserver.Transient(err) && time.Since(began) < a.Pace.Grace {
			return wait.Again(err)
		}
		return err
	})
}
