package handover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// errNotReady is the cause of a refusal that may end within seconds, since the same apply may just have created the successor.
var errNotReady = errors.New("the successor is not ready")

// Check makes the checks of Apply, and writes nothing. It uses the reads that the run
// shares, which may predate what the run has made, so it confirms a refusal.
func (m Mover) Check(ctx context.Context, spec Spec) error {
	check := func(freshness snapshot.Freshness) error {
		seen, err := m.look(ctx, spec, freshness)
		if err != nil {
			return err
		}
		p, err := m.plan(ctx, seen)
		if err == nil {
			p.warnOfSurprises(ctx)
		}
		return err
	}
	err := check(snapshot.Shared)
	_, unread := errors.AsType[*UnreadError](err)
	if _, refused := errors.AsType[*refusal.Error](err); refused && !unread {
		return check(snapshot.Fresh)
	}
	return err
}

// plan is a handover that has passed every check.
type plan struct {
	scene
	// from gets the addresses back if the handover fails. It may be nil.
	from    *side
	passage dialect.Passage
	// departures has one for each claimant, and for from.
	departures []departure
	// request is the successor's.
	request cluster.Fields
}

func (m Mover) plan(ctx context.Context, seen scene) (plan, error) {
	p := plan{scene: seen, from: seen.holder()}
	leavers := seen.claimants()
	if p.from != nil && !slices.Contains(leavers, p.from) {
		leavers = append(leavers, p.from)
	}
	for _, s := range seen.idle {
		if err := seen.checkIdle(s); err != nil {
			return plan{}, err
		}
	}
	if err := m.checkControllers(ctx, seen.active, leavers); err != nil {
		return plan{}, err
	}
	p.passage = seen.passage(ctx, p.from, seen.active)
	var err error
	if p.request, err = p.checkSuccessor(ctx, leavers); err != nil {
		return plan{}, place(seen.active.Candidate, err)
	}
	for _, s := range leavers {
		d, err := seen.departure(ctx, s, seen.active, s.choices(seen.active))
		if err == nil {
			err = seen.checkNoOtherTool(s, d.request)
		}
		if err != nil {
			return plan{}, place(s.Candidate, err)
		}
		p.departures = append(p.departures, d)
	}
	return p, p.checkLeftBehind(ctx)
}

func (sc scene) passage(ctx context.Context, from, to *side) dialect.Passage {
	return dialect.Passage{
		Addresses: sc.Addresses, From: from.asSide(), To: to.asSide(),
		Crosses: from != nil && !from.sharesClusterWith(ctx, to), Returns: to.isLeaving(sc.Addresses),
	}
}

// checkControllers refuses a successor that is not there, and controllers between which an address cannot pass.
func (m Mover) checkControllers(ctx context.Context, successor *side, leavers []*side) error {
	if successor.svc == nil || successor.svc.Terminating {
		return missing(successor)
	}
	for _, s := range append([]*side{successor}, leavers...) {
		if s.Dialect == nil {
			_, err := m.Dialects.Detect(ctx, s.Cluster, s.svc)
			return place(s.Candidate, refusal.Map(err, func(refused *refusal.Error) { refused.Cause = errors.Join(refused.Cause, errNotReady) }))
		}
		traits := s.Dialect.Traits()
		if traits.VerifyOnly {
			return &refusal.Error{
				Summary: "This controller cannot hand an address over",
				Detail:  fmt.Sprintf("The controller of %s is %s. There an address belongs to a load balancer, and not to a Service.", s, traits.Name),
				Cure:    "Put the Service behind a binding, and change the service or the cluster of that binding.", Argument: s.argument(),
			}
		}
		if wanted := successor.Dialect.Traits(); traits.NodeScheme != wanted.NodeScheme {
			return &refusal.Error{
				Summary: "The candidates have different controllers",
				Detail:  fmt.Sprintf("The controller of %s is %s, and that of %s is %s. An address cannot pass between them.", s, traits.Name, successor, wanted.Name),
				Cure:    "Check cluster and controller of both candidates.", Argument: s.argument(),
			}
		}
	}
	return nil
}

func missing(successor *side) error {
	if successor.noService != nil {
		err := assignment.NoService(successor.Workload.Name, "")
		return place(successor.Candidate, refusal.Map(err, func(refused *refusal.Error) { refused.Cause = errNotReady }))
	}
	return &refusal.Error{
		Summary:  "The active candidate does not exist",
		Detail:   fmt.Sprintf("%s does not exist, or is being deleted. So the provider does not move the address to it.", successor),
		Unless:   "Unless this run creates it first, the apply fails.",
		Cure:     "Check its name and its cluster. If this configuration creates it, add depends_on to the handover.",
		Argument: successor.argument(), Live: true, Cause: errNotReady,
	}
}

// checkSuccessor returns the successor's request.
func (p plan) checkSuccessor(ctx context.Context, leavers []*side) (cluster.Fields, error) {
	successor := p.active
	spec := successor.assignment(p.Request, p.Addresses)
	spec.Probe, spec.Force = p.Probe, true
	for _, s := range leavers {
		if s.sharesClusterWith(ctx, successor) {
			spec.Leaving = append(spec.Leaving, s.svc.Name)
		}
	}
	var err error
	if spec.Also, err = successor.marks(ctx, p.Addresses); err != nil {
		return nil, err
	}
	custodian, inCloud := successor.Dialect.(dialect.Custodian)
	spec.Vouched = inCloud
	request, err := successor.assigner.Prepare(ctx, successor.svc, spec, successor.freshness)
	if err == nil && inCloud {
		err = p.checkPassages(ctx, custodian, leavers)
	}
	if err == nil && p.from != nil {
		err = p.checkReady(ctx)
	}
	if err != nil {
		return nil, err
	}
	p.warnOfRisks(ctx)
	return request, p.checkNoOtherTool(successor, request)
}

// checkPassages also checks a leaver that is served beside the successor. It may only have the same private address in another network.
func (p plan) checkPassages(ctx context.Context, custodian dialect.Custodian, leavers []*side) error {
	for _, s := range leavers {
		if s != p.from && address.Overlap(s.served, p.Addresses) {
			if err := custodian.CheckPassage(ctx, p.scene.passage(ctx, s, p.active)); err != nil {
				return err
			}
		}
	}
	return custodian.CheckPassage(ctx, p.passage)
}

func (p plan) checkReady(ctx context.Context) error {
	successor := p.active
	ready, err := successor.Cluster.HasReadyEndpoint(ctx, successor.svc.Name, successor.freshness)
	if err != nil {
		return successor.assigner.Notes.SkipIfForbidden(err, "Whether the active candidate has a ready endpoint", "list on endpointslices")
	}
	if ready {
		return nil
	}
	return &refusal.Error{
		Summary:  "The active candidate has no ready endpoint",
		Detail:   fmt.Sprintf("No pod of %s is ready. Nothing would answer at %s, so the provider does not move the address to it.", successor, address.Phrase(p.Addresses)),
		Unless:   "Unless this run starts its pods first, the apply fails.",
		Cure:     "Start its pods, and check the selector of the Service. Then apply again.",
		Argument: successor.argument(), Live: true, Cause: errNotReady,
	}
}

// checkNoOtherTool refuses a request that Helm, Argo CD or another tool would undo at its next run.
func (sc scene) checkNoOtherTool(s *side, request cluster.Fields) error {
	conflicts := assignment.Conflicts(s.Dialect, s.svc, request)
	if len(conflicts) == 0 {
		return nil
	}
	detail := fmt.Sprintf("Another tool, such as Helm or Argo CD, sets these fields of %s. Its next run would undo the handover:\n\n%s", s, refusal.List(conflicts))
	if sc.Force {
		s.assigner.Notes.Warn(refusal.Warning{
			Summary: "Another tool may undo the handover", Detail: detail,
			Cure: "Remove these settings from that tool's chart values or manifest before it runs again.", Argument: refusal.At("force"),
		})
		return nil
	}
	return &refusal.Error{
		Summary: "Another tool would undo the handover", Detail: detail,
		Unless: "Unless this run removes these settings first, the apply fails.",
		Cure: "First set force = true, and apply. The provider then overwrites these fields. " +
			"Then remove them from that tool's chart values or manifest, before it runs again.\n\n" +
			"Do not remove them first from the Service that has the address. It could lose the address before the handover.",
		Argument: s.argument(), Live: true,
	}
}

// checkLeftBehind refuses to take an address to another cluster while a Service that is no candidate keeps it in the old one.
func (p plan) checkLeftBehind(ctx context.Context) error {
	if !p.passage.Crosses {
		return nil
	}
	services, err := p.from.Cluster.Visible(ctx, p.from.svc.Name.Namespace, p.from.freshness)
	if err != nil {
		return unread(p.from.Candidate, err)
	}
	for _, svc := range services {
		if !includes(p.idle, svc) && address.Overlap(slices.Concat(svc.Addresses, svc.ExternalIPs), p.Addresses) {
			return &refusal.Error{
				Summary: "Another Service shares the address",
				Detail: fmt.Sprintf("%s shares %s with %s, and is no candidate. Two clusters would use the address at once.",
					svc.Title(), address.Phrase(p.Addresses), p.from),
				Unless: "Unless this run moves or deletes that Service first, the apply fails.",
				Cure:   "Move that Service to another address first.", Argument: p.from.argument(), Live: true,
			}
		}
	}
	return nil
}
