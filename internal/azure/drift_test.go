package azure_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestPrivateAddressIsRememberedWhileItIsFree(t *testing.T) {
	w := newInternalWorld(t)
	claim := w.create(internalLB, retaining(azure.RetainNone, privateClaim("ingress", "")))
	remove := func() { w.hand.Edit(internalLB, func(lb arm.Doc) { lb.Remove(arm.Frontends, "ingress") }) }

	remove()
	if status := w.status(internalLB, claim); status.Vanished || status.IP.IsValid() {
		t.Errorf("the status is %+v, want a claim that lacks its address", status)
	}
	w.apply(updating(internalLB, claim, claim))
	wantEqual(t, "the address", w.Address(frontendID(internalLB, "ingress")), "10.50.1.30")

	remove()
	rival := w.create(internalLB, privateClaim("rival", ""))
	wantEqual(t, "whether it has vanished once another resource has the address", w.status(internalLB, claim).Vanished, true)
	w.apply(destroying(internalLB, rival))
	w.hand.Interface(group, "vm", nodeSubnet, "10.50.1.30")
	wantEqual(t, "whether it has vanished once the address is taken", w.status(internalLB, claim).Vanished, true)
}

func TestPinnedFrontendThatWasGivenAnotherAddressGetsItsOwnBack(t *testing.T) {
	w := newPublicWorld(t)
	ip, other := w.hand.PublicIP(group, "ingress"), w.hand.PublicIP(group, "other")
	claim := w.create(publicLB, publicClaim("ingress", ip))
	repoint := func() {
		w.hand.Edit(publicLB, func(lb arm.Doc) { lb.Child(arm.Frontends, "ingress").Set("properties.publicIPAddress", arm.Ref(other)) })
	}

	repoint()
	w.check(updating(publicLB, claim, claim))
	w.apply(updating(publicLB, claim, claim))
	wantEqual(t, "the address", w.Get(frontendID(publicLB, "ingress")).Text("properties.publicIPAddress.id"), ip)
	wantEqual(t, "retain", w.status(publicLB, claim).Retain, azure.RetainFrontend)

	repoint()
	w.serve(newService("web", 80), publicLB, "ingress")
	w.refuses(updating(publicLB, claim, claim), "name", "Service default/web")
}

func TestPinThatIsDroppedAndIgnoredIsLetGo(t *testing.T) {
	w := newPublicWorld(t)
	pinned := w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
	update := updating(publicLB, pinned, retaining(azure.RetainAddress, pinned))
	update.Ignore = ignoring(ownership.NATRule, "*")
	result := w.apply(update)
	wantWarning(t, result.Warnings, "The pin stays", `name = "*"`)
	w.wantNames(publicLB, arm.NATRules, pinned.Token.PinName())

	found, err := w.client().Observe(w.ctx, result.View, update)
	check.Must(t, err)
	if status := found.Statuses[0]; status.Retain != azure.RetainAddress || status.Pin != nil {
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
	sighting, err := client.Follow(w.ctx, azure.Trail{
		Query: byService(web.Name), Retained: id(kept), Claim: azure.Claim{Token: azure.NewToken(), AdoptOnly: true, Retain: azure.RetainNone},
	}, snapshot.Fresh)
	check.Must(t, err)
	_, result := client.Retain(w.ctx, sighting, azure.Retention{Prior: new(retaining(azure.RetainAddress, sighting.Anchor.Claim))})
	check.Must(t, result.Err)
}
