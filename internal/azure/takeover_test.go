package azure_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestImportDeclaresAFrontendAsItStands(t *testing.T) {
	w, _ := newOwnWorld(t)
	held := w.create(publicLB, withRule(publicClaim("held", w.hand.PublicIP(group, "held")), "ssh", tcpRule(22)))
	web := w.servePublic("web")
	defer w.wantWrites(0)()

	for frontend, want := range map[string]struct {
		retain    model.Retain
		rules     int
		continues bool
	}{
		"held":       {model.RetainFrontend, 1, true},
		"ingress":    {model.RetainAddress, 0, false}, // Its pin stays the load balancer resource's.
		web.frontend: {model.RetainNone, 0, false},
	} {
		found, err := w.find(find.Query{Frontend: id(frontendID(publicLB, frontend))})
		check.Must(t, err)
		spec := find.Takeover(found)
		wantEqual(t, "the import of "+frontend, fmt.Sprint(spec.Retain, len(spec.Rules), spec.Token == held.Token), fmt.Sprint(want.retain, want.rules, want.continues))
		wantEqual(t, "whether a Service's resource would take the rules' token", find.ServiceTakeover(found).Token == held.Token, false)
		w.apply(updating(publicLB, spec, spec))
	}
}

func TestImportOfALoadBalancerLeavesOutWhatIsAnothers(t *testing.T) {
	w, _ := newOwnWorld(t)
	w.addPublicFrontends("by-hand", "legacy-1")
	w.create(publicLB, publicClaim("sibling", w.hand.PublicIP(group, "sibling")))
	web := w.servePublic("web")
	w.hand.Edit(publicLB, func(lb arm.Doc) {
		lb.SetTag("env", "prod").SetTag("k8s-azure-cluster-name", "kubernetes").Add(arm.Pools, arm.Pool("kubernetes"), arm.Pool("bastions"))
	})
	view, ignore := w.view(w.client(), publicLB), ignoring(ownership.Frontend, "legacy-*")

	request := find.TakeoverOf(view, ignore)
	var keys, offered []string
	for _, spec := range request.Frontends {
		keys = append(keys, spec.Key+" "+string(spec.Retain))
	}
	wantSame(t, "the frontends", keys, "ingress frontend", "by-hand address")
	wantEqual(t, "the tags and pools", fmt.Sprint(request.Own.Tags, request.Own.Pools), "map[env:prod] [bastions]")
	defer w.wantWrites(0)()
	request.Prior = request.Frontends
	w.apply(request)

	for _, found := range find.Importable([]*owners.View{view}, ignore) {
		offered = append(offered, found.Frontend.Name)
	}
	wantSame(t, "the frontends that a bulk import offers", offered, "by-hand", "sibling", web.frontend)
}

func TestLoadBalancerWithNothingPinnedIsWarnedOf(t *testing.T) {
	w := newPublicWorld(t)
	spec := inline(publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
	unpinned := updatingLB(publicLB, nil, retaining(model.RetainAddress, spec))
	wantWarning(t, w.client().DeletionRisk(w.ctx, updatingLB(publicLB, nil, spec)))
	wantWarning(t, w.client().DeletionRisk(w.ctx, unpinned), "may delete")
	wantWarning(t, w.client().DeletionRisk(w.ctx, creatingLB(internalLB)), "may delete")

	w.create(publicLB, publicClaim("sibling", w.hand.PublicIP(group, "sibling")))
	wantWarning(t, w.client().DeletionRisk(w.ctx, unpinned))
}

func TestServicesFrontendIsPinnedAndLetGo(t *testing.T) {
	w := newInternalWorld(t)
	web := w.servePrivate("web", "")
	client := w.client()
	found, err := find.Frontend(w.ctx, client.Reader, byService(web.Name), snapshot.Fresh)
	check.Must(t, err)
	spec := retaining(model.RetainFrontend, find.ServiceTakeover(found))

	defer w.Journal.BeginApply()()
	position, result := client.Retain(w.ctx, find.PositionOf(found, spec), frontend.Retention{})
	check.Must(t, result.Err)
	wantEqual(t, "retain", position.Held.Status.Retain, model.RetainFrontend)

	w.withdraw(web)
	check.Must(t, w.client().Unpin(w.ctx, find.LastSeen{Query: byService(web.Name), Spec: spec}, frontend.Retention{}).Err)
	w.wantNames(internalLB, arm.Frontends, "base")
}
