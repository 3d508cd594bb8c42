package azure_test

import (
	"context"
	"errors"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func byService(name workload.Name) find.Query {
	return find.Query{Group: id(publicLB).Group, Workload: workload.ServiceRef(name), Argument: refusal.At("service")}
}

func (w *world) find(q find.Query) (owners.Found, error) {
	return find.Frontend(w.ctx, w.client().Reader, q, snapshot.Fresh)
}

func (w *world) wantFound(q find.Query, frontend string) {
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

	w.wantFound(find.Query{Frontend: id(frontendID(publicLB, "BASE"))}, "base")
	w.wantFound(find.Query{LoadBalancer: id(publicLB), IP: web.Addresses[0]}, web.frontend)
	w.wantFound(find.Query{Group: id(publicLB).Group, IP: netip.MustParseAddr("10.50.1.20")}, db.frontend)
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
	for words, q := range map[string]find.Query{
		"no such Service": byService(defaultWeb),
		"type ClusterIP":  byService(plain.Name),
		"does not exist":  {Frontend: id(frontendID(internalLB, "web"))},
		`group "missing"`: {Group: armid.Group{Subscription: arm.SubscriptionID, Name: "missing"}, Workload: workload.ServiceRef(defaultWeb)},
	} {
		_, err := w.find(q)
		check.Fails(t, err, words)
		wantEqual(t, "whether it is a plain absence", errors.Is(err, find.ErrNoFrontend), true)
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
	position, err := find.Follow(w.ctx, w.client().Reader, find.LastSeen{Query: byService(web.Name)}, snapshot.Shared)
	check.Must(t, err)
	wantEqual(t, "the frontend", position.Current.Frontend.Name, web.frontend)

	elsewhere := byService(workload.Name{Namespace: "default", Name: "elsewhere"})
	_, err = w.find(elsewhere)
	wantRefusal(t, err, "service", "denied")
	_, err = find.Follow(w.ctx, w.client().Reader, find.LastSeen{Query: elsewhere}, snapshot.Shared)
	wantRefusal(t, err, "service", "denied")
}

func TestAwait(t *testing.T) {
	w := newPublicWorld(t)
	var web served
	w.onRead(3, func() { web = w.servePublic("web") })
	found, err := find.Await(w.ctx, w.client().Reader, byService(defaultWeb))
	check.Must(t, err)
	wantEqual(t, "the frontend", found.Frontend.Name, web.frontend)
}

func TestAwaitThatTimesOutShowsTheServicesWarning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := find.Await(ctx, newOver(newMemory(), newCluster()).Reader, byService(defaultWeb))
		wantRefusal(t, err, "service", "Timed out", fakecluster.Warning)
	})
}

func TestOnlyProofMakesAServicesFrontendMissing(t *testing.T) {
	w := newInternalWorld(t)
	confirm := func() error { return find.ConfirmMissing(w.ctx, w.client().Reader, byService(defaultWeb)) }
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
	last := find.LastSeen{Query: byService(old.Name), Spec: edit.FrontendSpec{AdoptOnly: true, Address: model.Address{PublicIP: id(old.publicIP)}}}
	follow := func() find.Position {
		t.Helper()
		position, err := find.Follow(w.ctx, w.client().Reader, last, snapshot.Shared)
		check.Must(t, err)
		return position
	}

	becomeAnother(w.cluster)
	wantEqual(t, "the frontend while the cluster is the wrong one", follow().Current.Frontend.Name, old.frontend)
	w.cluster.Put(newService("web", 80))
	if current := follow().Current; current == nil || current.Frontend.Name != old.frontend {
		t.Errorf("the frontend is %+v while the wrong cluster has a namesake, want %s", current, old.frontend)
	}

	w.withdraw(old)
	wantEqual(t, "what is left with nothing retained", follow(), find.Position{})

	recreated := w.servePublic("web")
	wantEqual(t, "the frontend of the re-created Service", follow().Held.Status.Frontend.Name, recreated.frontend)
	wantWarning(t, follow().LeftWarning(workload.ServiceRef(old.Name)))

	last.Retained = id(old.publicIP)
	wantWarning(t, follow().LeftWarning(workload.ServiceRef(old.Name)), "has left", model.AnnotationIPv4+`: "`+old.Addresses[0].String())
}
