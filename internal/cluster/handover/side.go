package handover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// side is a candidate as it was last read, and the few things that a handover does to one Service.
type side struct {
	Candidate
	assigner  assignment.Assigner
	freshness snapshot.Freshness

	// svc is nil if there is no Service. NoService is then set for a Gateway that exists.
	svc       *cluster.Live
	noService *cluster.NoServiceError
	// served leaves out what the cloud shows to be dead.
	served []netip.Addr
}

func (s *side) read(ctx context.Context) error {
	if s.Cluster == nil {
		return s.Unconnected
	}
	svc, err := s.Cluster.Locate(ctx, s.Workload, s.freshness)
	noService, isGateway := errors.AsType[*cluster.NoServiceError](err)
	if err != nil && !isGateway {
		return err
	}
	s.svc, s.noService = svc, noService
	return nil
}

// is reports whether the candidate is that Service, under whatever name.
func (s *side) is(svc *cluster.Live) bool { return s.svc != nil && svc != nil && s.svc.UID == svc.UID }

// includes reports whether one of the candidates is that Service.
func includes(sides []*side, svc *cluster.Live) bool {
	return slices.ContainsFunc(sides, func(s *side) bool { return s.is(svc) })
}

func (s *side) isLoadBalancer() bool { return s.svc != nil && s.svc.Type == workload.LoadBalancer }

func (s *side) sources() dialect.Sources {
	return dialect.Sources{Cluster: s.Cluster, Freshness: s.freshness, Notes: s.assigner.Notes}
}

func (s *side) asSide() dialect.Side {
	if s == nil {
		return dialect.Side{}
	}
	return dialect.Side{Sources: s.sources(), Service: s.svc}
}

// asked returns what the Service asks for, in the IP families of like.
func (s *side) asked(like []netip.Addr) []netip.Addr {
	if !s.isLoadBalancer() || s.Dialect == nil {
		return nil
	}
	return s.Dialect.Traits().Concerning(like, s.Dialect.Asked(s.svc))
}

// servedLike returns where the Service is served, in the IP families of like.
func (s *side) servedLike(like []netip.Addr) []netip.Addr {
	if s.Dialect == nil {
		return s.served
	}
	return s.Dialect.Traits().Concerning(like, s.served)
}

// claims reports whether the Service has one of the addresses, or asks for one.
func (s *side) claims(addresses []netip.Addr) bool {
	return address.Overlap(s.asked(addresses), addresses) || address.Overlap(s.served, addresses)
}

func (s *side) serves(addresses []netip.Addr) bool {
	return len(address.Without(addresses, s.served)) == 0
}

// isLeaving reports whether a handover of the addresses began with this Service, and has not ended.
func (s *side) isLeaving(addresses []netip.Addr) bool {
	return address.Overlap(s.noted(LeavingAnnotation), addresses)
}

func (s *side) noted(annotation string) []netip.Addr {
	if s.svc == nil {
		return nil
	}
	return dialect.Listed(s.svc.Annotations[annotation])
}

// observe finds out where the Service is served.
func (s *side) observe(ctx context.Context) (err error) {
	switch {
	case !s.isLoadBalancer():
		s.served = nil
	case s.Dialect == nil:
		s.served = address.Sorted(s.svc.Addresses)
	default:
		s.served, err = s.Dialect.Served(ctx, s.sources(), s.svc)
	}
	// With nothing to announce, a controller leaves an address in status that the Service no longer asks for.
	announcer, announces := s.Dialect.(dialect.Announcer)
	asked := s.asked(nil)
	if announces && len(asked) > 0 && !address.Same(asked, s.served) && announcer.Diagnose(ctx, s.sources(), s.svc).Silent {
		s.served = nil
	}
	return err
}

// note writes addresses into an annotation of the provider's, or removes it.
func (s *side) note(ctx context.Context, annotation string, addresses []netip.Addr) error {
	value := strings.Join(address.Strings(addresses), ",")
	return s.assigner.Insist(ctx, "a note on "+s.String(), func(ctx context.Context) error {
		if err := s.read(ctx); err != nil || s.svc == nil {
			return err
		}
		noted, err := s.Cluster.Note(ctx, s.svc, annotation, value)
		if err == nil {
			s.svc = noted
		}
		return err
	})
}

// ask writes a request. It reports whether that was in place already.
func (s *side) ask(ctx context.Context, fields cluster.Fields) (inPlace bool, err error) {
	err = s.assigner.Insist(ctx, "the request of "+s.String(), func(ctx context.Context) error {
		if err := s.read(ctx); err != nil || s.svc == nil {
			return err
		}
		inPlace = !s.svc.Differs(fields)
		if inPlace && maps.Equal(s.svc.Applied(), fields) {
			return nil
		}
		_, err := s.Cluster.Apply(ctx, s.svc, fields)
		return err
	})
	return inPlace, err
}

// leave writes the request by which the Service leaves the addresses, and waits until it has.
func (s *side) leave(ctx context.Context, addresses []netip.Addr, fields cluster.Fields) error {
	mustNudge, err := s.ask(ctx, fields)
	if err != nil {
		return err
	}
	for {
		left, err := s.hasLeft(ctx, addresses)
		if left {
			return nil
		}
		if ctx.Err() != nil {
			return &wait.EndedError{For: fmt.Sprintf("%s to leave %s", s, address.Phrase(addresses)), Cause: ctx.Err(), Last: s.lastWord(ctx, err)}
		}
		// No controller acts on a timer, so it may have forgotten a request of an earlier run.
		if mustNudge && err == nil {
			_, err := s.Cluster.Nudge(ctx, s.svc)
			mustNudge = err != nil
		}
		s.Cluster.AwaitChange(ctx, s.Workload, s.svc, s.recheck())
	}
}

// cloudRecheck is the time between two looks at a cloud, while nobody is served.
const cloudRecheck = 250 * time.Millisecond

// recheck is short where a Service can leave an address with no change that a watch would see.
func (s *side) recheck() time.Duration {
	if _, leavesUnseen := s.Dialect.(dialect.Keeper); leavesUnseen {
		return cloudRecheck
	}
	return s.assigner.Pace.Recheck
}

// hasLeft asks the cloud only while status still shows an address, since each read adds to the time in which nobody is served.
func (s *side) hasLeft(ctx context.Context, addresses []netip.Addr) (bool, error) {
	if err := s.read(ctx); err != nil {
		return false, err
	}
	switch {
	case address.Overlap(s.asked(addresses), addresses):
		return false, nil
	case !s.isLoadBalancer():
		s.served = nil
	case !address.Overlap(s.svc.Addresses, addresses):
		s.served = slices.Clone(s.svc.Addresses)
	default:
		if err := s.observe(ctx); err != nil {
			return false, err
		}
	}
	return !address.Overlap(s.served, addresses), nil
}

// lastWord returns the best reason why a wait was in vain, if there is one.
func (s *side) lastWord(ctx context.Context, failure error) error {
	if failure != nil && !errors.Is(failure, ctx.Err()) || s.svc == nil {
		return failure
	}
	if event := s.Cluster.LatestWarning(ctx, s.svc.Name); event != "" {
		return fmt.Errorf("its latest warning event is %s", event)
	}
	return nil
}

// assignment returns what moves this Service to the addresses. The Service keeps the sharing key that it has.
func (s *side) assignment(request dialect.Request, addresses []netip.Addr) assignment.Spec {
	request.Addresses = addresses
	if s.svc != nil && s.Dialect != nil {
		request.SharingKey, _ = s.Dialect.Traits().SharingKey(s.svc)
	}
	return assignment.Spec{Request: request, Workload: s.Workload, Dialect: s.Dialect}
}

// assign moves the Service, and lets it go without an address for no longer than patience.
func (s *side) assign(ctx context.Context, spec assignment.Spec, patience time.Duration) error {
	assigner := s.assigner
	assigner.Pace.Outage = patience
	result, err := assigner.Assign(ctx, spec)
	if err != nil {
		return err
	}
	s.served = result.Served
	for _, warning := range result.Warnings {
		assigner.Notes.Warn(warning)
	}
	return nil
}

// marks returns what the Service needs at the addresses besides its request.
func (s *side) marks(ctx context.Context, addresses []netip.Addr) (cluster.Fields, error) {
	if custodian, ok := s.Dialect.(dialect.Custodian); ok {
		return custodian.Marks(ctx, s.asSide(), addresses)
	}
	return nil, nil
}

// sharesClusterWith also recognises one cluster under two names. If it cannot tell, the answer is no.
func (s *side) sharesClusterWith(ctx context.Context, other *side) bool {
	if s.Cluster == other.Cluster || other.svc == nil {
		return s.Cluster == other.Cluster
	}
	same, _ := s.Cluster.Live(ctx, other.svc.Name, snapshot.Shared)
	return other.is(same)
}
