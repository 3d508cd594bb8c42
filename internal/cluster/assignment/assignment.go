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
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Spec is the wanted assignment.
type Spec struct {
	dialect.Request

	Service workload.Name
	// Dialect is nil if it is to be detected. Presumed then stands in where the Service shows no sign,
	// as one that was just re-created does not.
	Dialect  dialect.Dialect
	Presumed dialect.Dialect
	Verify   bool // write nothing
	Force    bool // take fields from any manager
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
	svc, err := a.Cluster.Live(ctx, spec.Service, snapshot.Shared)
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
	return observe(ctx, a.sources(snapshot.Shared), d, svc, spec.Addresses)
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
	svc, err := a.Cluster.Live(ctx, spec.Service, freshness)
	if err != nil || svc == nil || svc.Terminating {
		return err
	}
	d, err := a.dialectOf(ctx, spec, svc)
	if err != nil {
		return err
	}
	if err := checkShape(d, svc, spec.Addresses); err != nil || spec.Verify {
		return err
	}
	if d.Traits().VerifyOnly {
		return checkStaysPut(ctx, a.sources(freshness), d, svc, spec.Addresses)
	}
	_, err = prepare(ctx, a.sources(freshness), d, svc, spec)
	return err
}

// MayWrite reports whether the Spec could lead to a write, whatever controller is detected.
func (s Spec) MayWrite() bool { return !s.Verify && (s.Dialect == nil || s.writes(s.Dialect)) }

func (s Spec) writes(d dialect.Dialect) bool { return !s.Verify && !d.Traits().VerifyOnly }

// Release gives up the provider's fields on a Service and leaves their values.
func (a Assigner) Release(ctx context.Context, name workload.Name) error {
	began := time.Now()
	return wait.Until(ctx, "the fields of Service "+name.String()+" to be released", func(ctx context.Context) error {
		svc, err := a.Cluster.Live(ctx, name, snapshot.Fresh)
		if svc != nil {
			err = a.Cluster.Release(ctx, svc)
		}
		if errors.Is(err, cluster.ErrStale) || cluster.Transient(err) && time.Since(began) < a.Pace.Grace {
			return wait.Again(err)
		}
		return err
	})
}
