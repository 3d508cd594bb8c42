package azure_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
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
		retain    azure.Retain
		rules     int
		continues bool
	}{
		"held":       {azure.RetainFrontend, 1, true},
		"ingress":    {azure.RetainAddress, 0, false}, // Its pin stays the load balancer resource's.
		web.frontend: {azure.RetainNone, 0, false},
	} {
		found, err := w.find(azure.Query{Frontend: id(frontendID(publicLB, frontend))})
		check.Must(t, err)
		claim := found.Takeover()
		wantEqual(t, "the import of "+frontend, fmt.Sprint(claim.Retain, len(claim.Rules), claim.Token == held.Token), fmt.Sprint(want.retain, want.rules, want.continues))
		wantEqual(t, "whether a Service's resource would take the rules' token", found.ServiceTakeover().Token == held.Token, false)
		w.apply(updating(publicLB, claim, claim))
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

	u := view.Takeover(ignore)
	var keys, offered []string
	for _, claim := range u.Claims {
		keys = append(keys, claim.Key+" "+string(claim.Retain))
	}
	wantSame(t, "the frontends", keys, "ingress frontend", "by-hand address")
	wantEqual(t, "the tags and pools", fmt.Sprint(u.Shell.Tags, u.Shell.Pools), "map[env:prod] [bastions]")
	defer w.wantWrites(0)()
	u.Prior = u.Claims
	w.apply(u)

	for _, found := range azure.Importable([]*azure.View{view}, ignore) {
		offered = append(offered, found.Frontend.Name)
	}
	wantSame(t, "the frontends that a bulk import offers", offered, "by-hand", "sibling", web.frontend)
}

func TestLoadBalancerWithNothingPinnedIsWarnedOf(t *testing.T) {
	w := newPublicWorld(t)
	claim := inline(publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
	unpinned := updatingLB(publicLB, nil, retaining(azure.RetainAddress, claim))
	wantWarning(t, w.client().Exposure(w.ctx, updatingLB(publicLB, nil, claim)))
	wantWarning(t, w.client().Exposure(w.ctx, unpinned), "may delete")
	wantWarning(t, w.client().Exposure(w.ctx, creatingLB(internalLB)), "may delete")

	w.create(publicLB, publicClaim("sibling", w.hand.PublicIP(group, "sibling")))
	wantWarning(t, w.client().Exposure(w.ctx, unpinned))
}

func TestServicesFrontendIsPinnedAndLetGo(t *testing.T) {
	w := newInternalWorld(t)
	web := w.servePrivate("web", "")
	client := w.client()
	found, err := client.Find(w.ctx, byService(web.Name), snapshot.Fresh)
	check.Must(t, err)
	claim := retaining(azure.RetainFrontend, found.ServiceTakeover())

	defer w.Journal.BeginApply()()
	sighting, result := client.Retain(w.ctx, found.Sighting(claim), azure.Retention{})
	check.Must(t, result.Err)
	wantEqual(t, "retain", sighting.Anchor.Status.Retain, azure.RetainFrontend)

	w.withdraw(web)
	check.Must(t, w.client().Unpin(w.ctx, azure.Trail{Query: byService(web.Name), Claim: claim}, azure.Retention{}).Err)
	w.wantNames(internalLB, arm.Frontends, "base")
}
