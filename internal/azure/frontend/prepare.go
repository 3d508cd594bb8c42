package frontend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/private"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// preparation is a Request tried out on a read, before anything is written.
type preparation struct {
	edit.Request                 // with private addresses chosen
	view         *owners.View    // as read
	publicIPs    model.PublicIPs // those that the specs declare
	refusals     []error         // by spec
	warnings     []refusal.Warning
	reserved     *private.Reservations
}

// prepare settles each spec's address and applies the specs to a draft, to see which would be refused.
func (w Writer) prepare(ctx context.Context, request edit.Request, reserved *private.Reservations, freshness snapshot.Freshness) (*preparation, error) {
	request.Frontends, request.Released = slices.Clone(request.Frontends), w.ledger.releasedOn(request.LoadBalancer)
	p := &preparation{Request: request, refusals: make([]error, len(request.Frontends)), reserved: reserved}
	var err error
	if p.view, err = viewFor(ctx, w.Reader, request, freshness); err != nil {
		return nil, err
	}
	// The write judges again, but must allow for what it has itself written.
	if err := request.Own.CheckAdoption(p.view, ownership.Intent{Adopted: request.Own.Declared(), Ignore: request.Ignore}); err != nil {
		return nil, err
	}
	if len(request.Frontends) > 0 && len(request.Dropped()) > 0 {
		p.view = p.view.WithProof(w.Prove(ctx, p.view, freshness, request.Known.Names()...)) // A dropped frontend's name may be wanted.
	}
	if p.publicIPs, err = declaredPublicIPs(ctx, w.Reader, request.Frontends, freshness); err != nil {
		return nil, err
	}
	for _, spec := range request.Frontends {
		// Addresses that are declared outright go before those to be chosen.
		if spec.Address.Private.IsValid() {
			reserved.Reserve(spec.Address.Subnet, spec.Address.Private, private.Claimant(request.LoadBalancer, spec))
		}
	}
	for i := range request.Frontends {
		p.refusals[i] = settleAddress(ctx, w.Reader, p, &request.Frontends[i], freshness)
	}

	request.Released = append(request.Released, request.Repointed(p.view)...)
	p.Released = request.Released

	trial := edit.NewDraft(p.view.Knowing(p.publicIPs).Preview())
	if err := trial.Add(request.Own.Declaration(request)); err != nil {
		return nil, err
	}
	for i, spec := range request.Frontends {
		if p.refusals[i] == nil {
			p.refusals[i] = trial.Add(request.Hold(spec))
		}
	}
	return p, nil
}

func viewFor(ctx context.Context, reader *read.Reader, request edit.Request, freshness snapshot.Freshness) (*owners.View, error) {
	view, err := reader.View(ctx, request.LoadBalancer, freshness)
	switch {
	case err == nil:
		return view, nil
	case api.NotFound(err) && request.Own.Blank(request.LoadBalancer) != nil:
		return owners.NewView(request.Own.Blank(request.LoadBalancer), nil, reader.Witness.Census(ctx, freshness)), nil
	default:
		return nil, api.ExplainRead(err, request.AtLoadBalancer(), armid.LoadBalancerType, request.LoadBalancer)
	}
}

func declaredPublicIPs(ctx context.Context, reader *read.Reader, specs []edit.FrontendSpec, freshness snapshot.Freshness) (model.PublicIPs, error) {
	var ids []armid.ID
	for _, spec := range specs {
		if id := spec.Address.PublicIP; !id.IsZero() {
			ids = append(ids, id)
		}
	}
	return reader.PublicIPsByID(ctx, ids, freshness)
}

func settleAddress(ctx context.Context, reader *read.Reader, p *preparation, spec *edit.FrontendSpec, freshness snapshot.Freshness) error {
	if spec.Address.IsPrivate() {
		placed, warnings, err := private.Place(ctx, reader.Client, p.reserved, p.view, p.Request, *spec, freshness)
		spec.Chosen = !spec.Address.Private.IsValid() && p.view.LoadBalancer.FrontendAt(placed) == nil
		spec.Address, p.warnings = placed, append(p.warnings, warnings...)
		return err
	}
	id := spec.Address.PublicIP
	if id.IsZero() {
		return nil
	}
	if p.publicIPs.Get(id) == nil {
		// The list leaves out why.
		ip, err := reader.PublicIP(ctx, id, snapshot.Shared)
		if err != nil {
			return api.ExplainRead(err, spec.AtAddress(), armid.PublicIPType, id)
		}
		p.publicIPs[id.Key()] = ip
	}
	if spec.AdoptOnly {
		return nil // It attaches nothing.
	}
	return spec.CheckPublicIP(p.LoadBalancer, p.publicIPs.Get(id))
}

// Check tries a Request out for a plan, and writes nothing. It works on the
// shared read, and confirms on a fresh one before it refuses.
func (w Writer) Check(ctx context.Context, request edit.Request) ([]refusal.Warning, error) {
	warnings, err := w.check(ctx, request, snapshot.Shared)
	if err != nil {
		return w.check(ctx, request, snapshot.Fresh)
	}
	return warnings, nil
}

func (w Writer) check(ctx context.Context, request edit.Request, freshness snapshot.Freshness) ([]refusal.Warning, error) {
	beingReplaced := func(err error) bool {
		pinned, ok := errors.AsType[*edit.PinnedError](err)
		return ok && w.ledger.isInState(pinned.Token)
	}
	p, err := w.prepare(ctx, request, &private.Reservations{}, freshness) // A plan keeps no address from the apply.
	if beingReplaced(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	warnings := slices.Concat(p.warnings, request.FailureRisk(p.view.LoadBalancer))
	for i, spec := range p.Frontends {
		if beingReplaced(p.refusals[i]) {
			p.refusals[i] = nil
		}
		if p.refusals[i] == nil {
			warnings = append(warnings, spec.Risks(p.view, p.publicIPs.Get(spec.Address.PublicIP))...)
		}
	}
	if i := slices.IndexFunc(p.Frontends, func(spec edit.FrontendSpec) bool { return !spec.Established }); i >= 0 && p.refusals[i] == nil {
		warnings = append(warnings, strayRisk(ctx, w.Reader, p.view.LoadBalancer, p.Frontends[i])...)
	}
	return warnings, errors.Join(p.refusals...)
}

// strayRisk warns of a frontend on a load balancer that the cluster does not use,
// in the cluster's resource group. It is advice, so a failed read gives none.
func strayRisk(ctx context.Context, reader *read.Reader, lb *model.LoadBalancer, spec edit.FrontendSpec) []refusal.Warning {
	if lb.UsedByController() || lb.ClusterName() == model.DefaultClusterName {
		return nil
	}
	group, _ := reader.LoadBalancers(ctx, lb.ID.Group, snapshot.Shared)
	clusters := map[string]bool{}
	for _, other := range group {
		if other.UsedByController() {
			clusters[other.ClusterName()] = true
		}
	}
	if clusters[lb.ClusterName()] {
		return nil
	}
	if len(clusters) == 0 {
		nodes, _ := reader.Witness.Nodes(ctx, snapshot.Shared)
		if !slices.ContainsFunc(nodes, func(node workload.Node) bool { return owners.RunsIn(node, lb.ID.Group) }) {
			return nil
		}
	}

	names := "the one named after the cluster (its --cluster-name)"
	if len(clusters) > 0 {
		names = `"` + strings.Join(slices.Sorted(maps.Keys(clusters)), `" or "`) + `"`
	}
	return []refusal.Warning{{
		Summary: "The cluster may not use this load balancer",
		Detail: fmt.Sprintf("Load balancer %q is in a cluster's resource group, and holds nothing of its controller's. The controller uses %s. "+
			"While that one does not exist, a Service that asks for this address makes the controller take the frontend off %[1]q, pin or no pin, "+
			"and delete %[1]q if that was its last.", lb.ID.Name, names),
		Cure:     "Put frontends for Services on the cluster's own load balancer, and other load balancers in another resource group.",
		Argument: spec.Argument("load_balancer_id"),
	}}
}
