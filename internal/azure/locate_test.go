package azure_test

import (
	"context"
	"errors"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func byService(name workload.Name) azure.Query {
	return azure.Query{Group: id(publicLB).Group, Service: name, Argument: refusal.At("service")}
}

func (w *world) find(q azure.Query) (azure.Found, error) {
	return w.client().Find(w.ctx, q, snapshot.Fresh)
}

func (w *world) wantFound(q azure.Query, frontend string) {
	w.t.Helper()
	found, err := w.find(q)
	check.Must(w.t, err)
	wantEqual(w.t, "the frontend of "+q.String(), found.Frontend.Name, frontend)
}

func TestFind(t *testing.T) {
	w := newPublicWorld(t)
	w.SetPageSize(1)
	w.hand.LoadBalancer(group, "kubernetes-internal")
	web, db := w.servePublic("web"), w.servePrivate("db", "10.50.1.20")
	second := w.serve(newService("second", 81), publicLB, web.frontend)

	w.wantFound(azure.Query{Frontend: id(frontendID(publicLB, "BASE"))}, "base")
	w.wantFound(azure.Query{LoadBalancer: id(publicLB), IP: web.Addresses[0]}, web.frontend)
	w.wantFound(azure.Query{Group: id(publicLB).Group, IP: netip.MustParseAddr("10.50.1.20")}, db.frontend)
	w.wantFound(byService(db.Name), db.frontend)
	w.wantFound(byService(second.Name), web.frontend)

	w.cluster.Fail(fakecluster.ErrRefused)
	w.wantFound(byService(web.Name), web.frontend)
	_, err := w.find(byService(db.Name))
	wantRefusal(t, err, "service", "Without the cluster", "connection refused")
}

func TestFindSaysWhyThereIsNoFrontend(t *testing.T) {
	w := newPublicWorld(t)
	plain := newService("plain", 80)
	plain.Type = workload.ClusterIP
	w.cluster.Put(plain)
	for words, q := range map[string]azure.Query{
		"no such Service": byService(defaultWeb),
		"type ClusterIP":  byService(plain.Name),
		"does not exist":  {Frontend: id(frontendID(internalLB, "web"))},
		`group "missing"`: {Group: azure.Group{Subscription: arm.SubscriptionID, Name: "missing"}, Service: defaultWeb},
	} {
		_, err := w.find(q)
		check.Fails(t, err, words)
		wantEqual(t, "whether it is a plain absence", errors.Is(err, azure.ErrNoFrontend), true)
	}
}

func TestDualStackServiceNeedsAFamily(t *testing.T) {
	w := newPublicWorld(t)
	web := w.servePublic("web")
	w.ccm.Add(publicLB, arm.Frontends, arm.PublicFrontend(web.frontend+"-IPv6", w.ccm.PublicIPv6(group, "six")))
	w.serve(web.Service, publicLB, web.frontend+"-IPv6")

	q := byService(web.Name)
	_, err := w.find(q)
	wantRefusal(t, err, "service", "More than one", "ip_family")
	q.Family = address.IPv6
	w.wantFound(q, web.frontend+"-IPv6")
}

func TestForbiddenListFindsAFrontendAndNeverProvesItGone(t *testing.T) {
	w := newPublicWorld(t)
	web := w.servePublic("web")
	w.grant(arm.ObjectsOnly)
	w.wantFound(byService(web.Name), web.frontend)
	sighting, err := w.client().Follow(w.ctx, azure.Trail{Query: byService(web.Name)}, snapshot.Shared)
	check.Must(t, err)
	wantEqual(t, "the frontend", sighting.Current.Frontend.Name, web.frontend)

	elsewhere := byService(workload.Name{Namespace: "default", Name: "elsewhere"})
	_, err = w.find(elsewhere)
	wantRefusal(t, err, "service", "denied")
	_, err = w.client().Follow(w.ctx, azure.Trail{Query: elsewhere}, snapshot.Shared)
	wantRefusal(t, err, "service", "denied")
}

func TestAwait(t *testing.T) {
	w := newPublicWorld(t)
	var web served
	w.onRead(3, func() { web = w.servePublic("web") })
	found, err := w.client().Await(w.ctx, byService(defaultWeb))
	check.Must(t, err)
	wantEqual(t, "the frontend", found.Frontend.Name, web.frontend)
}

func TestAwaitThatTimesOutShowsTheServicesWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := azure.NewOver(newMemory(), newCluster()).Await(ctx, byService(defaultWeb))
		wantRefusal(t, err, "service", "Timed out", fakecluster.Warning)
	})
}

func TestOnlyProofMakesAServicesFrontendMissing(t *testing.T) {
	w := newInternalWorld(t)
	confirm := func() error { return w.client().ConfirmMissing(w.ctx, byService(defaultWeb)) }
	other := w.servePrivate("other", "")
	check.Must(t, confirm())

	becomeAnother(w.cluster)
	wantRefusal(t, confirm(), "service", other.frontend, "default/web", "configured cluster")
	w.cluster.Fail(fakecluster.ErrRefused)
	wantRefusal(t, confirm(), "service", other.frontend, "connection refused")

	// Azure alone shows it: one frontend serves nobody, and the other's tags name another Service.
	w.withdraw(other)
	w.hand.LoadBalancer(group, "kubernetes")
	w.servePublic("tagged")
	check.Must(t, confirm())
}

func TestFollow(t *testing.T) {
	w := newPublicWorld(t)
	old := w.servePublic("web")
	trail := azure.Trail{Query: byService(old.Name), Claim: azure.Claim{AdoptOnly: true, Address: azure.Address{PublicIP: id(old.publicIP)}}}
	follow := func() azure.Sighting {
		t.Helper()
		sighting, err := w.client().Follow(w.ctx, trail, snapshot.Shared)
		check.Must(t, err)
		return sighting
	}

	becomeAnother(w.cluster)
	wantEqual(t, "the frontend while the cluster is the wrong one", follow().Current.Frontend.Name, old.frontend)
	w.cluster.Put(newService("web", 80))
	if current := follow().Current; current == nil || current.Frontend.Name != old.frontend {
		t.Errorf("the frontend is %+v while the wrong cluster has a namesake, want %s", current, old.frontend)
	}

	w.withdraw(old)
	wantEqual(t, "what is left with nothing retained", follow(), azure.Sighting{})

	recreated := w.servePublic("web")
	wantEqual(t, "the frontend of the re-created Service", follow().Anchor.Status.Frontend.Name, recreated.frontend)
	wantWarning(t, follow().LeftWarning(old.Name))

	trail.Retained = id(old.publicIP)
	wantWarning(t, follow().LeftWarning(old.Name), "has left", azure.AnnotationIPv4+`: "`+old.Addresses[0].String())
}
