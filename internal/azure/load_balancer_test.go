package azure_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func creatingLB(lb string, specs ...edit.FrontendSpec) edit.Request {
	return edit.Request{LoadBalancer: id(lb), Frontends: specs, Own: &edit.LoadBalancerSpec{Create: true, Location: arm.Location, SKU: "Standard"}}
}

func updatingLB(lb string, prior []edit.FrontendSpec, specs ...edit.FrontendSpec) edit.Request {
	request := creatingLB(lb, specs...)
	request.Prior, request.Own.Create = prior, false
	return request
}

// destroyLB destroys the public load balancer, and wants the plan to foresee a refusal.
func (w *world) destroyLB(removal edit.Removal) error {
	w.t.Helper()
	removal.LoadBalancer = id(publicLB)
	warnings, foreseen := frontend.CheckDestroy(w.ctx, w.client().Reader, removal)
	defer w.Journal.BeginApply()()
	_, err := w.client().Destroy(w.ctx, removal)
	if foreseen == nil && err != nil {
		// The same run may destroy those resources, so the plan only warns.
		wantWarning(w.t, warnings, "Other resources must be destroyed first")
		return err
	}
	wantEqual(w.t, "what the plan foresaw", fmt.Sprint(foreseen), fmt.Sprint(err))
	return err
}

// newOwnWorld has Terraform's own public load balancer, with the frontend "ingress".
func newOwnWorld(t *testing.T) (*world, []edit.FrontendSpec) {
	w := newWorld(t)
	return w, established(w.apply(creatingLB(publicLB, inline(publicClaim("ingress", w.hand.PublicIP(group, "ingress"))))))
}

// survey returns each entry's owner, and the keys that a plan would list for removal.
func (w *world) survey(request edit.Request) (map[string]ownership.Owner, ownership.Set) {
	w.t.Helper()
	client := w.client()
	view := w.view(client, request.LoadBalancer.String())
	owned, removable, err := client.Survey(w.ctx, view, request, view.Entries())
	check.Must(w.t, err)
	owners := map[string]ownership.Owner{}
	for _, entry := range owned {
		owners[string(entry.Key.Kind)+" "+entry.Name] = entry.Owner
	}
	return owners, ownership.KeysOf(removable)
}

func (w *world) addPublicFrontends(names ...string) {
	for _, name := range names {
		w.hand.Add(publicLB, arm.Frontends, arm.PublicFrontend(name, w.hand.PublicIP(group, name)))
	}
}

func TestLoadBalancerIsCreatedInOneWrite(t *testing.T) {
	w := newWorld(t)
	rule := tcpRule(22)
	rule.Pool = id(arm.ChildID(internalLB, arm.Pools, "bastions"))
	request := creatingLB(internalLB,
		inline(privateClaim("a", "")), inline(withRule(privateClaim("b", ""), "ssh", rule)), inline(privateClaim("c", "10.50.1.30")))
	request.Own.Tags, request.Own.Pools = map[string]string{"env": "prod"}, []string{"bastions"}
	wantWarning(t, w.check(request))

	defer w.wantWrites(1)()
	w.apply(request)
	for name, ip := range map[string]string{"a": "10.50.1.29", "b": "10.50.1.28", "c": "10.50.1.30"} {
		wantEqual(t, "the address of "+name, w.Address(frontendID(internalLB, name)), ip)
	}
	wantEqual(t, "the tag", w.Get(internalLB).Text("tags.env"), "prod")
}

func TestLoadBalancerIsCreatedWholeOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	result := w.try(creatingLB(publicLB, inline(publicClaim("good", w.hand.PublicIP(group, "good"))), inline(onMissingPrefix("bad"))))
	wantRefusal(t, result.Err, "frontends.bad.public_ip_prefix_id", "InvalidResourceReference")
	if w.Get(publicLB) != nil || slices.Contains(result.Held, true) {
		t.Errorf("a part of the load balancer was created: %v", result.Held)
	}
}

func TestLoadBalancerInAMissingGroup(t *testing.T) {
	w := newWorld(t)
	check.Fails(t, w.try(creatingLB(arm.ID("missing", arm.LoadBalancers, "kubernetes"))).Err, "No such resource group", `"missing"`)
}

func TestLoadBalancerThatTheControllerMakesFirstIsAdopted(t *testing.T) {
	w := newWorld(t)
	var web served
	w.BeforeNext(writesToLB, func() {
		w.ccm.LoadBalancer(group, "kubernetes")
		w.ccm.Add(publicLB, arm.Pools, arm.Pool("kubernetes"))
		web = w.servePublic("web")
	})
	w.apply(creatingLB(publicLB, inline(publicClaim("ingress", w.hand.PublicIP(group, "ingress")))))
	w.wantNames(publicLB, arm.Frontends, "ingress", web.frontend)
}

func TestSomebodyElsesLoadBalancerIsNotAdopted(t *testing.T) {
	w := newPublicWorld(t)
	w.refuses(creatingLB(publicLB), "name", `frontend "base"`, "import {", publicLB)

	elsewhere := creatingLB(w.ccm.LoadBalancer(group, "kubernetes-internal"))
	elsewhere.Own.Location = "northeurope"
	w.refuses(elsewhere, "name", "westeurope", "northeurope")
}

func TestTagsAndPoolsAreOwnedOneByOne(t *testing.T) {
	w, specs := newOwnWorld(t)
	request := updatingLB(publicLB, specs, specs...)
	request.Own.Tags = map[string]string{"env": "test", "old": "1", "cost-centre": "7"}
	request.Own.Pools = []string{"empty", "used", "filled"}
	w.apply(request)
	w.hand.Edit(publicLB, func(lb arm.Doc) {
		lb.SetTag("theirs", "x")
		lb.Child(arm.Pools, "filled").Set("properties.loadBalancerBackendAddresses", []any{arm.Doc{"name": "vm"}.Set("properties.ipAddress", "10.50.1.9")})
		lb.Add(arm.Rules, arm.Rule("theirs", frontendID(publicLB, "ingress"), 81).Set("properties.backendAddressPool", arm.Ref(arm.ChildID(publicLB, arm.Pools, "used"))))
	})

	request.Own = &edit.LoadBalancerSpec{Tags: map[string]string{"env": "prod"}, PriorTags: []string{"env", "OLD", "cost-centre"}, PriorPools: request.Own.Pools}
	request.Ignore = ignoring(ownership.Tag, "cost-*")
	wantEqual(t, "the number of warnings", len(w.apply(request).Warnings), 2)
	wantEqual(t, "the tags", fmt.Sprint(w.Get(publicLB).At("tags")), "map[cost-centre:7 env:prod theirs:x]")
	w.wantNames(publicLB, arm.Pools, "used", "filled")
}

func TestInlineFrontendChangesItsAddressAndItsKey(t *testing.T) {
	w, prior := newOwnWorld(t)
	next := w.hand.PublicIP(group, "next")
	defer w.wantWrites(2)()
	prior = established(w.apply(updatingLB(publicLB, prior, inline(publicClaim("ingress", next)))))
	wantEqual(t, "the public IP", w.Get(frontendID(publicLB, "ingress")).Text("properties.publicIPAddress.id"), next)

	renamed := inline(publicClaim("edge", next))
	w.apply(updatingLB(publicLB, prior, renamed))
	w.wantNames(publicLB, arm.Frontends, "ingress")
	w.wantNames(publicLB, arm.NATRules, renamed.Token.PinName())
}

func TestClaimedInlineFrontendKeepsItsAddress(t *testing.T) {
	t.Parallel()
	for holder, claimIt := range map[string]func(*world){
		"Service default/web":       func(w *world) { w.serve(newService("web", 80), publicLB, "ingress") },
		`private link service "db"`: func(w *world) { w.hand.PrivateLinkService(group, "db", frontendID(publicLB, "ingress"), nodeSubnet) },
	} {
		t.Run(holder, func(t *testing.T) {
			w, prior := newOwnWorld(t)
			claimIt(w)
			defer w.wantWrites(0)()
			result := w.try(updatingLB(publicLB, prior, inline(publicClaim("ingress", w.hand.PublicIP(group, "next")))))
			wantRefusal(t, result.Err, "frontends.ingress", holder)
			wantWarning(t, result.Warnings)
		})
	}
}

func TestRefusedChangeOfAddressKeepsTheOldOne(t *testing.T) {
	w := newInternalWorld(t)
	at := func(ip string) edit.FrontendSpec { return inline(retaining(model.RetainNone, privateClaim("api", ip))) }
	prior := established(w.apply(updatingLB(internalLB, nil, at("10.50.1.30"))))
	w.refuses(updatingLB(internalLB, prior, at("10.50.1.31")), "frontends.api.private_ip_address", "reserved")

	w.BeforeNext(writesToLB, func() { w.hand.Interface(group, "vm", nodeSubnet, "10.50.1.29") })
	wantRefusal(t, w.try(updatingLB(internalLB, prior, at("10.50.1.29"))).Err, "frontends.api.private_ip_address", "PrivateIPAddressIsAllocated")
	wantEqual(t, "the address", w.Address(frontendID(internalLB, "api")), "10.50.1.30")
}

func TestUnmanagedRemoval(t *testing.T) {
	w := newAKSWorld(t)
	w.addPublicFrontends("by-hand", "legacy-1", "by-address", "natted", "linked", "adopted-later", "served-later")
	w.hand.Edit(publicLB, func(lb arm.Doc) {
		lb.SetTag("stray", "1").Add(arm.NATRules, arm.Rule("rdp", frontendID(publicLB, "natted"), 3389))
		lb.Add(arm.Rules, arm.Rule("by-hand", frontendID(publicLB, "by-hand"), 81), arm.Rule("on-legacy", frontendID(publicLB, "legacy-1"), 81))
	})
	w.hand.PrivateLinkService(group, "db", frontendID(publicLB, "linked"), nodeSubnet)
	web := w.servePublic("web")
	pin := func(name, ip string) {
		sibling := retaining(model.RetainFrontend, publicClaim(name, ip))
		sibling.AllowAKSWrites = true
		w.create(publicLB, sibling)
	}
	pin("sibling", w.hand.PublicIP(group, "sibling"))

	request := updatingLB(publicLB, nil)
	byAddress := netip.MustParsePrefix(w.Address(arm.ID(group, arm.PublicIPAddresses, "by-address")) + "/32")
	request.Ignore = append(ignoring(ownership.Frontend, "LEGACY-?"), ownership.IgnoreRule{Kind: ownership.Frontend, Addresses: byAddress})
	owners, listed := w.survey(request)
	for entry, want := range map[string]ownership.Owner{
		"frontend by-hand": ownership.Unmanaged, "frontend legacy-1": ownership.Ignored, "frontend by-address": ownership.Ignored,
		"frontend sibling": ownership.Terraform, "frontend " + web.frontend: ownership.Controller, "pool kubernetes": ownership.Controller,
		"frontend " + arm.AKSOutboundFrontend: ownership.Platform, "outbound_rule aksOutboundRule": ownership.Platform,
		"tag aks-managed-cluster-name": ownership.Platform,
	} {
		wantEqual(t, "the owner of "+entry, owners[entry], want)
	}
	var names []string
	for key := range listed {
		names = append(names, string(key.Kind)+" "+key.ID)
	}
	wantSame(t, "the listed entries", names, "frontend by-hand", "rule by-hand", "tag stray", "frontend adopted-later", "frontend served-later")

	w.addPublicFrontends("after-the-plan")
	pin("adopted-later", arm.ID(group, arm.PublicIPAddresses, "adopted-later"))
	w.serve(newService("late", 80), publicLB, "served-later")
	w.Journal.Allow(journal.Selector{Name: "by-hand"}, journal.Selector{Name: "stray"})
	request.Listed = listed
	w.apply(request)
	w.wantNames(publicLB, arm.Frontends, arm.AKSOutboundFrontend, web.frontend,
		"legacy-1", "by-address", "natted", "linked", "sibling", "adopted-later", "served-later", "after-the-plan")
	wantEqual(t, "the stray tag", w.Get(publicLB).Text("tags.stray"), "")
}

func TestNothingIsListedOnAnAddressThatCannotBeRead(t *testing.T) {
	w, specs := newOwnWorld(t)
	w.addPublicFrontends("theirs")
	w.hand.Add(publicLB, arm.Rules, arm.Rule("theirs", frontendID(publicLB, "theirs"), 81))
	w.grant(arm.Except("Microsoft.Network/publicIPAddresses/read"))
	request := updatingLB(publicLB, specs, specs...)
	request.Ignore = ownership.IgnoreRules{{Kind: ownership.Frontend, Addresses: netip.MustParsePrefix("198.18.0.0/15")}}
	_, listed := w.survey(request)
	wantEqual(t, "the listed entries", fmt.Sprint(listed), "map[]")
}

func TestLoadBalancerDestroy(t *testing.T) {
	w, specs := newOwnWorld(t)
	w.ccm.Add(publicLB, arm.Pools, arm.Pool("kubernetes"))
	w.hand.Edit(publicLB, func(lb arm.Doc) { lb.SetTag("cost-centre", "7") })
	w.vanish(w.servePublic("gone"))
	defer w.wantWrites(1)()
	for range 2 {
		check.Must(t, w.destroyLB(edit.Removal{Prior: specs, Ignore: ignoring(ownership.Tag, "cost-*")}))
	}
	wantEqual(t, "whether it is gone", w.Get(publicLB) == nil, true)
	wantEqual(t, "the number of public IPs", len(w.List(group, arm.PublicIPAddresses)), 2)
}

func TestLoadBalancerInUseIsNotDestroyedEvenByForce(t *testing.T) {
	t.Parallel()
	for blocker, block := range map[string]func(*world){
		"Service default/web":         func(w *world) { w.serve(newService("web", 80), publicLB, "ingress") },
		`name = "legacy-*"`:           func(w *world) { w.addPublicFrontends("legacy-1") },
		"another lbfrontend resource": func(w *world) { w.create(publicLB, publicClaim("sibling", w.hand.PublicIP(group, "sibling"))) },
		`private link service "db"`:   func(w *world) { w.hand.PrivateLinkService(group, "db", frontendID(publicLB, "ingress"), nodeSubnet) },
	} {
		t.Run(blocker, func(t *testing.T) {
			w, specs := newOwnWorld(t)
			block(w)
			defer w.wantWrites(0)()
			for _, force := range []bool{false, true} {
				wantRefusal(t, w.destroyLB(edit.Removal{Prior: specs, Ignore: ignoring(ownership.Frontend, "legacy-*"), Force: force}), "", blocker)
			}
		})
	}
}

func TestForceDestroyIsForAClusterThatIsGone(t *testing.T) {
	w := newAKSWorld(t)
	w.servePublic("web")
	w.cluster.Fail(fakecluster.ErrRefused)
	wantRefusal(t, w.destroyLB(edit.Removal{}), "", "belongs to AKS", "Service default/web", "force_destroy")

	w.Journal.Allow(journal.Selector{Object: publicLB})
	check.Must(t, w.destroyLB(edit.Removal{Force: true}))
	wantEqual(t, "whether it is gone", w.Get(publicLB) == nil, true)
}

func TestServiceThatArrivesJustBeforeTheDeleteStopsIt(t *testing.T) {
	w, specs := newOwnWorld(t)
	w.BeforeNext(writesToLB, func() { w.servePublic("late") })
	defer w.Journal.BeginApply()()
	_, err := w.client().Destroy(w.ctx, edit.Removal{LoadBalancer: id(publicLB), Prior: specs})
	wantRefusal(t, err, "", "default/late")
}

func TestLoadBalancerDestroyWaitsForATerminatingService(t *testing.T) {
	w, specs := newOwnWorld(t)
	web := w.serve(newService("web", 80), publicLB, "ingress")
	web.Terminating = true
	w.cluster.Put(web.Service)
	w.onRead(3, func() { w.withdraw(web) })
	defer w.Journal.BeginApply()()
	_, err := w.client().Destroy(w.ctx, edit.Removal{LoadBalancer: id(publicLB), Prior: specs})
	check.Must(t, err)
	wantEqual(t, "whether it is gone", w.Get(publicLB) == nil, true)
}

func TestPlanGivesEachInlineFrontendAnAddressOfItsOwn(t *testing.T) {
	w := newWorld(t)
	var specs []edit.FrontendSpec
	for _, name := range []string{"a", "b", "c", "d"} {
		spec := inline(retaining(model.RetainNone, privateClaim(name, "")))
		spec.Address.Subnet = id(sideSubnet)
		specs = append(specs, spec)
	}
	wantWarning(t, w.check(creatingLB(internalLB, specs[:3]...)))
	w.refuses(creatingLB(internalLB, specs...), "frontends.d.subnet_id", "No free address")
}

func TestMoveOntoSomebodyElsesFrontendKeepsTheOldOne(t *testing.T) {
	w := newInternalWorld(t)
	at := func(ip string) edit.FrontendSpec { return inline(retaining(model.RetainNone, privateClaim("api", ip))) }
	prior := established(w.apply(updatingLB(internalLB, nil, at("10.50.1.30"))))
	w.refuses(updatingLB(internalLB, prior, at("10.50.1.4")), "frontends.api.private_ip_address", "another name")
}
