package frontend

import (
	"context"
	"errors"
	"slices"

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
)

// preparation is a Request tried out on a read, before anything is written.
type preparation struct {
	edit.Request                 // with private addresses chosen
	view         *owners.View    // as read
	publicIPs    model.PublicIPs // those that the specs declare
	refusals     []error         // by spec
	warnings     []refusal.Warning
	reserved     *private.Reservations
	// freed are the identities of addresses that will be free by the time of the write.
	freed []string
	// followsDestroy says that the request is made after a destroy, which a refusal cannot undo.
	followsDestroy bool
}

// prepare settles each spec's address and applies the specs to a draft, to see which would be refused.
func (w Writer) prepare(ctx context.Context, request edit.Request, reserved *private.Reservations, freshness snapshot.Freshness) (*preparation, error) {
	request.Released = w.ledger.releasedOn(request.LoadBalancer)
	view, err := viewFor(ctx, w.Reader, request, freshness)
	if err != nil {
		return nil, err
	}
	p := &preparation{Request: request, view: view, reserved: reserved}
	return p, p.tryOut(ctx, w.Reader, freshness)
}

// prepareApply reads fresh, unless the shared read admits a request that the write decides again in full.
func (w Writer) prepareApply(ctx context.Context, request edit.Request) (*preparation, error) {
	if request.OnlyCreatesAtPrivateAddresses() {
		p, err := w.prepare(ctx, request, &w.reserved, snapshot.Shared)
		if err == nil && errors.Join(p.refusals...) == nil {
			return p, nil
		}
	}
	return w.prepare(ctx, request, &w.reserved, snapshot.Fresh)
}

func (p *preparation) tryOut(ctx context.Context, reader *read.Reader, freshness snapshot.Freshness) error {
	p.Frontends, p.refusals = slices.Clone(p.Frontends), make([]error, len(p.Frontends))
	// The write judges again, but must allow for what it has itself written.
	if err := p.Own.CheckAdoption(p.view, ownership.Intent{Adopted: p.Own.Declared(), Ignore: p.Ignore}); err != nil {
		return err
	}
	if len(p.Frontends) > 0 && len(p.Dropped()) > 0 {
		p.view = p.view.WithProof(reader.Prove(ctx, p.view, freshness, p.Known.Names()...)) // A dropped frontend's name may be wanted.
	}
	var err error
	if p.publicIPs, err = declaredPublicIPs(ctx, reader, p.Frontends, freshness); err != nil {
		return err
	}
	for _, spec := range p.Frontends {
		// Addresses that are declared outright go before those to be chosen.
		if spec.Address.Private.IsValid() {
			p.reserved.Reserve(spec.Address.Subnet, spec.Address.Private, private.Claimant(p.LoadBalancer, spec))
		}
	}
	placer := &private.Placer{Client: reader.Client, Reserved: p.reserved, View: p.view, Request: p.Request, Freshness: freshness, Reversible: !p.followsDestroy}
	for i := range p.Frontends {
		p.refusals[i] = p.settleAddress(ctx, reader, placer, &p.Frontends[i])
		if obstacles := refusal.Obstacles(p.refusals[i]); len(obstacles) == 1 && slices.Contains(p.freed, obstacles[0]) {
			p.refusals[i] = nil
		}
	}
	p.Released = append(p.Released, p.Repointed(p.view)...)
	trial := edit.NewDraft(p.view.Knowing(p.publicIPs).Preview())
	if err := trial.Add(p.Own.Declaration(p.Request)); err != nil {
		return err
	}
	for i, spec := range p.Frontends {
		if p.refusals[i] == nil {
			p.refusals[i] = trial.Add(p.Hold(spec))
		}
	}
	if errors.Join(p.refusals...) == nil {
		for i, spec := range p.Frontends {
			p.refusals[i] = spec.CheckIPVersions(p.view, trial.View())
		}
	}
	return nil
}

func viewFor(ctx context.Context, reader *read.Reader, request edit.Request, freshness snapshot.Freshness) (*owners.View, error) {
	view, err := reader.ViewFor(ctx, request, freshness)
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

func (p *preparation) settleAddress(ctx context.Context, reader *read.Reader, placer *private.Placer, spec *edit.FrontendSpec) error {
	if spec.Address.IsPrivate() {
		placed, warnings, err := placer.Place(ctx, *spec)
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
	return spec.CheckPublicIP(p.view.LoadBalancer, p.publicIPs.Get(id))
}
