package azure_test

import (
	"context"
	"net/netip"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// newRetainWorld has a Service on an address that the controller manages.
func newRetainWorld(t *testing.T) (*world, served, edit.FrontendSpec) {
	w := newPublicWorld(t)
	w.allowUntagging()
	web := w.servePublic("web")
	return w, web, publicClaim("ingress", web.publicIP)
}

func (w *world) serviceTag(ip string) string { return w.Get(ip).Text("tags.k8s-azure-service") }

// afterUntagging runs f when the provider has read its own write back, and is about to confirm it.
func (w *world) afterUntagging(ip string, f func()) {
	read := arm.Match{Actor: journal.Provider, Method: "GET", Type: arm.PublicIPAddresses, Name: id(ip).Name}
	w.BeforeNext(arm.Match{Type: arm.PublicIPAddresses, Writes: true}, func() {
		w.BeforeNext(read, func() { w.BeforeNext(read, f) })
	})
}

func TestRetainNoneWritesNothing(t *testing.T) {
	w, _, spec := newRetainWorld(t)
	defer w.wantWrites(0)()
	spec = w.create(publicLB, retaining(model.RetainNone, spec))
	wantEqual(t, "retain", w.status(publicLB, spec).Retain, model.RetainNone)
	w.apply(destroying(publicLB, spec))
}

func TestRetainAddressOutwaitsTheControllersCache(t *testing.T) {
	w, web, spec := newRetainWorld(t)
	w.config.ControllerCacheTTL = 1500 * time.Millisecond
	result := w.apply(creating(publicLB, retaining(model.RetainAddress, spec)))
	if waited := time.Since(result.UntaggedAt); result.UntaggedAt.IsZero() || waited < w.config.ControllerCacheTTL {
		t.Errorf("the apply ended %v after the tags came off", waited)
	}
	wantEqual(t, "the tag", w.serviceTag(web.publicIP), "")
	w.wantNames(publicLB, arm.NATRules)
}

func TestACreateThatWasCutShortLeavesTheWaitToTheNext(t *testing.T) {
	w, web, spec := newRetainWorld(t)
	spec = retaining(model.RetainAddress, spec)
	w.config.ControllerCacheTTL = 2 * patience
	ctx, interrupt := context.WithCancel(w.ctx)
	defer interrupt()
	w.BeforeNext(arm.Match{Type: arm.PublicIPAddresses, Writes: true}, func() { w.BeforeNext(arm.Match{Actor: journal.Provider}, interrupt) })
	defer w.Journal.BeginApply()()
	check.Fails(t, w.client().Apply(ctx, creating(publicLB, spec)).Err, "")
	wantEqual(t, "the tag", w.serviceTag(web.publicIP), "")

	w.config.ControllerCacheTTL = 500 * time.Millisecond
	started := time.Now()
	result := w.apply(creating(publicLB, spec))
	if waited := time.Since(result.UntaggedAt); result.UntaggedAt.Before(started) || waited < w.config.ControllerCacheTTL {
		t.Errorf("the second create did not wait: it takes the tags to have come off at %v", result.UntaggedAt)
	}
	spec = established(result)[0]
	wantEqual(t, "whether an update waits again", !w.apply(updating(publicLB, spec, spec)).UntaggedAt.IsZero(), false)
}

func TestAddressLostWithinTheCachesLifeFailsTheApply(t *testing.T) {
	w, web, spec := newRetainWorld(t)
	w.afterUntagging(web.publicIP, func() {
		w.withdraw(web)
		w.ccm.Edit(publicLB, func(lb arm.Doc) { lb.Remove(arm.Frontends, web.frontend) })
		w.ccm.Delete(web.publicIP)
	})
	wantRefusal(t, w.try(creating(publicLB, retaining(model.RetainAddress, spec))).Err, "retain", "The controller deleted")
}

func TestTagsPutBackFailTheApply(t *testing.T) {
	w, web, spec := newRetainWorld(t)
	w.afterUntagging(web.publicIP, func() {
		w.hand.Edit(web.publicIP, func(ip arm.Doc) { ip.SetTag("k8s-azure-service", "default/web") })
	})
	wantRefusal(t, w.try(creating(publicLB, retaining(model.RetainAddress, spec))).Err, "retain", "put them back")
}

func TestRefusedUntaggingIsReportedWithoutTheWait(t *testing.T) {
	w, _, spec := newRetainWorld(t)
	w.config.ControllerCacheTTL = 2 * patience
	w.grant(arm.Except("Microsoft.Network/publicIPAddresses/write"))
	wantRefusal(t, w.try(creating(publicLB, retaining(model.RetainAddress, spec))).Err, "retain", "publicIPAddresses/write")
}

func TestPinStaysIfTheUntaggingFails(t *testing.T) {
	w, _, spec := newRetainWorld(t)
	w.grant(arm.Except("Microsoft.Network/publicIPAddresses/write"))
	result := w.try(creating(publicLB, spec))
	check.Must(t, result.Err)
	wantRefusal(t, result.Unfinished, "retain", "publicIPAddresses/write")
	w.wantNames(publicLB, arm.NATRules, spec.Token.PinName())
	wantEqual(t, "retain, which must show drift", w.status(publicLB, spec).Retain, model.RetainNone)
}

func TestTagsStayIfThePinFails(t *testing.T) {
	w, web, spec := newRetainWorld(t)
	w.grant(arm.Except("Microsoft.Network/loadBalancers/write"))
	wantRefusal(t, w.try(creating(publicLB, spec)).Err, "load_balancer_id", "loadBalancers/write")
	wantEqual(t, "the tag", w.serviceTag(web.publicIP), "default/web")
}

func TestPinOutlastsTheControllersCache(t *testing.T) {
	w, _, spec := newRetainWorld(t)
	w.config.ControllerCacheTTL = 2 * patience
	created := w.apply(creating(publicLB, spec))
	spec = established(created)[0]

	defer w.wantWrites(0)()
	client := w.client()
	for _, request := range []edit.Request{destroying(publicLB, spec), updating(publicLB, spec, retaining(model.RetainAddress, spec))} {
		ctx, cancel := context.WithTimeout(w.ctx, time.Second)
		request.UntaggedAt = created.UntaggedAt
		check.Fails(t, client.Apply(ctx, request).Err, "")
		cancel()
	}
}

func TestStatusAfterAnApplyShowsItsTagEdits(t *testing.T) {
	w, _, spec := newRetainWorld(t)
	defer w.Journal.BeginApply()()
	for _, request := range []edit.Request{creating(publicLB, retaining(model.RetainFrontend, spec)), updating(publicLB, spec, retaining(model.RetainNone, spec))} {
		client := w.client()
		result := client.Apply(w.ctx, request)
		check.Must(t, result.Err)
		status, err := client.Status(w.ctx, result.View, request.Frontends[0], nil)
		check.Must(t, err)
		wantEqual(t, "retain", status.Retain, request.Frontends[0].Retain)
		wantEqual(t, "whether the controller manages the address", status.PublicIP.Managed(), request.Frontends[0].Retain == model.RetainNone)
	}
}

func TestStatusAfterUntaggingADetachedAddress(t *testing.T) {
	w := newAKSWorld(t)
	w.allowUntagging()
	spec := publicClaim("ingress", w.ccm.PublicIP("addresses", "left", "k8s-azure-service", "default/gone"))
	defer w.Journal.BeginApply()()
	client := w.client()
	result := client.Apply(w.ctx, creating(publicLB, spec))
	check.Must(t, result.Err)
	status, err := client.Status(w.ctx, result.View, spec, nil)
	check.Must(t, err)
	wantEqual(t, "retain", status.Retain, model.RetainAddress)
}

// The controller deletes a tagged address that the Service of that name does not use.
func TestTagsGoBackOnlyForAServiceThatTheAddressServes(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		meanwhile func(*world, served)
		want      string
	}{
		"served":      {func(*world, served) {}, "default/web"},
		"shared":      {func(w *world, s served) { w.serve(newService("api", 443), publicLB, s.frontend) }, "default/api,default/web"},
		"deleted":     {(*world).withdraw, ""},
		"unreachable": {func(w *world, _ served) { w.cluster.Fail(fakecluster.ErrRefused) }, ""},
		"terminating": {func(w *world, s served) { s.Terminating = true; w.cluster.Put(s.Service) }, ""},
		"re-created elsewhere": {func(w *world, s served) {
			s.Addresses = []netip.Addr{netip.MustParseAddr("192.0.2.1")}
			w.cluster.Put(s.Service)
		}, ""},
		"about to move": {func(w *world, s served) {
			s.Annotations = map[string]string{model.AnnotationIPv4: "192.0.2.1"}
			w.cluster.Put(s.Service)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w, web, spec := newRetainWorld(t)
			spec = w.create(publicLB, spec)
			test.meanwhile(w, web)
			result := w.apply(updating(publicLB, spec, retaining(model.RetainNone, spec)))
			wantEqual(t, "the tag", w.serviceTag(web.publicIP), test.want)
			wantEqual(t, "whether it warned", len(result.Warnings) > 0, test.want == "")
			w.wantNames(publicLB, arm.NATRules)
		})
	}
}

func TestUsersOwnAddressIsNeverRetagged(t *testing.T) {
	w := newPublicWorld(t)
	defer w.wantWrites(2)()
	spec := w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "mine", "service", "payments/api")))
	w.serve(newService("web", 80), publicLB, "ingress")
	wantWarning(t, w.apply(updating(publicLB, spec, retaining(model.RetainNone, spec))).Warnings)
}

func TestLegacyOwnershipTagsComeOff(t *testing.T) {
	w := newPublicWorld(t)
	w.Journal.Allow(journal.Selector{Kind: "tag"})
	ip := w.ccm.PublicIP(group, "old", "service", "default/web", "kubernetes-cluster-name", "kubernetes")
	w.create(publicLB, publicClaim("ingress", ip))
	wantEqual(t, "the number of tags", len(w.Get(ip).At("tags")), 0)
}

func TestUntaggingKeepsAWriteThatCameBetween(t *testing.T) {
	w, web, spec := newRetainWorld(t)
	w.BeforeNext(arm.Match{Type: arm.PublicIPAddresses, Writes: true}, func() {
		w.ccm.Edit(web.publicIP, func(ip arm.Doc) { ip.SetTag("late", "yes").Set("properties.futureOption", "on") })
	})
	w.create(publicLB, spec)
	wantEqual(t, "the late tag", w.Get(web.publicIP).Text("tags.late"), "yes")
	wantEqual(t, "the unknown field", w.Get(web.publicIP).Text("properties.futureOption"), "on")
	wantEqual(t, "the ownership tag", w.serviceTag(web.publicIP), "")
}
