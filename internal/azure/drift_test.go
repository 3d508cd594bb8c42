package azure_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestPrivateAddressIsRememberedWhileItIsFree(t *testing.T) {
	w := newInternalWorld(t)
	spec := w.create(internalLB, retaining(model.RetainNone, privateClaim("ingress", "")))
	remove := func() { w.hand.Edit(internalLB, func(lb arm.Doc) { lb.Remove(arm.Frontends, "ingress") }) }

	remove()
	if status := w.status(internalLB, spec); status.Vanished || status.IP.IsValid() {
		t.Errorf("the status is %+v, want a claim that lacks its address", status)
	}
	w.apply(updating(internalLB, spec, spec))
	wantEqual(t, "the address", w.Address(frontendID(internalLB, "ingress")), "10.50.1.30")

	remove()
	rival := w.create(internalLB, privateClaim("rival", ""))
	wantEqual(t, "whether it has vanished once another resource has the address", w.status(internalLB, spec).Vanished, true)
	w.apply(destroying(internalLB, rival))
	w.hand.Interface(group, "vm", nodeSubnet, "10.50.1.30")
	wantEqual(t, "whether it has vanished once the address is taken", w.status(internalLB, spec).Vanished, true)
}

func TestPinnedFrontendThatWasGivenAnotherAddressGetsItsOwnBack(t *testing.T) {
	w := newPublicWorld(t)
	ip, other := w.hand.PublicIP(group, "ingress"), w.hand.PublicIP(group, "other")
	spec := w.create(publicLB, publicClaim("ingress", ip))
	repoint := func() {
		w.hand.Edit(publicLB, func(lb arm.Doc) { lb.Child(arm.Frontends, "ingress").Set("properties.publicIPAddress", arm.Ref(other)) })
	}

	repoint()
	w.check(updating(publicLB, spec, spec))
	w.apply(updating(publicLB, spec, spec))
	wantEqual(t, "the address", w.Get(frontendID(publicLB, "ingress")).Text("properties.publicIPAddress.id"), ip)
	wantEqual(t, "retain", w.status(publicLB, spec).Retain, model.RetainFrontend)

	repoint()
	w.serve(newService("web", 80), publicLB, "ingress")
	w.refuses(updating(publicLB, spec, spec), "name", "Service default/web")
}

func TestPinThatIsDroppedAndIgnoredIsLetGo(t *testing.T) {
	w := newPublicWorld(t)
	pinned := w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
	request := updating(publicLB, pinned, retaining(model.RetainAddress, pinned))
	request.Ignore = ignoring(ownership.NATRule, "*")
	result := w.apply(request)
	wantWarning(t, result.Warnings, "The pin stays", `name = "*"`)
	w.wantNames(publicLB, arm.NATRules, pinned.Token.PinName())

	found, err := w.client().Observe(w.ctx, result.View, request)
	check.Must(t, err)
	if status := found.Statuses[0]; status.Retain != model.RetainAddress || status.Pin != nil {
		t.Errorf("the status is %+v, want no drift", status)
	}
	wantEqual(t, "the pin's owner", found.Owned[1].Owner, ownership.Ignored)
}

func TestRetainedAddressThatIsUsedElsewhereCanBeLetGo(t *testing.T) {
	w := newPublicWorld(t)
	web, kept := w.servePublic("web"), w.hand.PublicIP(group, "kept")
	w.hand.Group("elsewhere")
	w.hand.LoadBalancer("elsewhere", "edge", arm.PublicFrontend("kept", kept))
	client := w.client()
	position, err := find.Follow(w.ctx, client.Reader, find.LastSeen{
		Query: byService(web.Name), Retained: id(kept), Spec: edit.FrontendSpec{Token: model.NewToken(), AdoptOnly: true, Retain: model.RetainNone},
	}, snapshot.Fresh)
	check.Must(t, err)
	_, result := client.Retain(w.ctx, position, frontend.Retention{Prior: new(retaining(model.RetainAddress, position.Held.Spec))})
	check.Must(t, result.Err)
}
