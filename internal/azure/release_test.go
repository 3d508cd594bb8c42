package azure_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// newHeldWorld has the frontend "ingress", with a pin and a rule.
func newHeldWorld(t *testing.T) (*world, edit.FrontendSpec) {
	w := newPublicWorld(t)
	return w, w.create(publicLB, withRule(publicClaim("ingress", w.hand.PublicIP(group, "ingress")), "ssh", tcpRule(22)))
}

func TestUnclaimedFrontendGoesInOneWrite(t *testing.T) {
	w, spec := newHeldWorld(t)
	defer w.wantWrites(1)()
	for range 2 {
		wantWarning(t, w.apply(destroying(publicLB, spec)).Warnings)
	}
	w.wantNames(publicLB, arm.Frontends, "base")
	w.wantNames(publicLB, arm.Rules)
	w.wantNames(publicLB, arm.NATRules)

	w.hand.Delete(publicLB)
	w.apply(destroying(publicLB, spec))
}

func TestClaimKeepsTheFrontend(t *testing.T) {
	t.Parallel()
	ingress := frontendID(publicLB, "ingress")
	for holder, claimIt := range map[string]func(*world){
		"Service default/web": func(w *world) { w.serve(newService("web", 80), publicLB, "ingress") },
		"Service default/by-address": func(w *world) {
			svc := newService("by-address", 80)
			svc.LoadBalancerIP = w.Address(arm.ID(group, arm.PublicIPAddresses, "ingress"))
			w.cluster.Put(svc)
		},
		"Service default/by-name": func(w *world) {
			svc := newService("by-name", 80)
			svc.Annotations = map[string]string{model.AnnotationPublicIPName: "ingress"}
			w.cluster.Put(svc)
		},
		`rule "by-hand"`: func(w *world) { w.hand.Add(publicLB, arm.Rules, arm.Rule("by-hand", ingress, 81)) },
		`NAT rule "rdp"`: func(w *world) { w.hand.Add(publicLB, arm.NATRules, arm.Rule("rdp", ingress, 3389)) },
		`NAT pool "vms"`: func(w *world) { w.hand.Add(publicLB, arm.NATPools, arm.NATPool("vms", ingress, 5000, 5010)) },
		`outbound rule "egress"`: func(w *world) {
			w.hand.Add(publicLB, arm.OutboundRules, arm.OutboundRule("egress", ingress, arm.ChildID(publicLB, arm.Pools, "kubernetes")))
		},
		`private link service "db"`: func(w *world) {
			w.hand.Group("links")
			w.hand.PrivateLinkService("links", "db", ingress, nodeSubnet)
		},
		`cross-region load balancer "global"`: func(w *world) { w.hand.CrossRegionLoadBalancer(group, "global", ingress) },
		"privateLinkServices/read":            func(w *world) { w.grant(arm.Except("Microsoft.Network/privateLinkServices/read")) },
		"it could not be read":                func(w *world) { w.grant(arm.Except("Microsoft.Network/publicIPAddresses/read")) },
		"InUseResourceCannotBeDeleted": func(w *world) {
			w.hand.CrossRegionLoadBalancer(group, "unseen", ingress)
			w.grant(func(action, scope string) bool {
				return action != "Microsoft.Network/loadBalancers/read" || strings.HasSuffix(scope, "/kubernetes")
			})
		},
	} {
		t.Run(holder, func(t *testing.T) {
			w := newPublicWorld(t)
			spec := w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
			claimIt(w)
			wantWarning(t, w.apply(destroying(publicLB, spec)).Warnings, "The frontend stays", holder)
			w.wantNames(publicLB, arm.Frontends, "base", "ingress")
			if w.Get(publicLB).Child(arm.NATRules, spec.Token.PinName()) != nil {
				t.Error("the pin is still there")
			}
		})
	}
}

func TestIgnoreRulesHoldDuringDestroy(t *testing.T) {
	w, spec := newHeldWorld(t)
	request := destroying(publicLB, spec)
	request.Ignore = ownership.IgnoreRules{{Kind: ownership.Frontend, Addresses: netip.MustParsePrefix("198.18.0.0/15")}}
	wantWarning(t, w.apply(request).Warnings, "stays because", "(matches {", "198.18.0.0/15")
	w.wantNames(publicLB, arm.Frontends, "base", "ingress")
}

func TestServiceThatArrivesDuringADestroyKeepsTheFrontend(t *testing.T) {
	w, spec := newHeldWorld(t)
	w.BeforeNext(writesToLB, func() { w.serve(newService("late", 80), publicLB, "ingress") })
	wantWarning(t, w.apply(destroying(publicLB, spec)).Warnings, "default/late")
	w.wantNames(publicLB, arm.Frontends, "base", "ingress")
}

func TestDestroyWaitsForATerminatingService(t *testing.T) {
	w, spec := newHeldWorld(t)
	web := w.serve(newService("web", 80), publicLB, "ingress")
	web.Terminating = true
	w.cluster.Put(web.Service)
	counted := w.wantWrites(0)
	w.onRead(3, func() { counted(); w.withdraw(web) })
	wantWarning(t, w.apply(destroying(publicLB, spec)).Warnings)
	w.wantNames(publicLB, arm.Frontends, "base")
}

func TestDestroyWithNoClusterGivesTheControllerAWhile(t *testing.T) {
	w, spec := newHeldWorld(t)
	web := w.serve(newService("web", 80), publicLB, "ingress")
	w.cluster.Fail(workload.ErrNoCluster)
	w.config.ControllerGracePeriod = patience
	w.onRead(3, func() { w.withdraw(web) })
	wantWarning(t, w.apply(destroying(publicLB, spec)).Warnings)
	w.wantNames(publicLB, arm.Frontends, "base")
}

func TestDestroyRemovesWhatAServiceProvedGoneLeft(t *testing.T) {
	w, web, spec := newRetainWorld(t)
	spec = w.create(publicLB, spec)
	other := w.servePublic("other")
	w.vanish(web)
	w.vanish(other)
	wantWarning(t, w.apply(destroying(publicLB, spec)).Warnings)
	w.wantNames(publicLB, arm.Frontends, "base", other.frontend)
	w.wantNames(publicLB, arm.Probes, other.rule)
	wantEqual(t, "the address", w.Address(web.publicIP), web.Addresses[0].String())
}

func TestUnknownIsNotAbsent(t *testing.T) {
	t.Parallel()
	for name, blind := range map[string]func(*world){
		"unreachable cluster": func(w *world) { w.cluster.Fail(fakecluster.ErrRefused) },
		"wrong cluster":       func(w *world) { becomeAnother(w.cluster) },
		"wrong cluster with the same manifests": func(w *world) {
			becomeAnother(w.cluster)
			twin := newService("web", 80)
			twin.LoadBalancerIP = w.Address(arm.ID(group, arm.PublicIPAddresses, "base"))
			w.cluster.Put(twin)
		},
		"another cluster in the resource group": func(w *world) {
			w.cluster.Has()
			theirs := w.As(t, journal.Controller).LoadBalancer(group, "second", arm.PublicFrontend("theirs", w.hand.PublicIP(group, "theirs")))
			w.serve(newService("theirs", 80), theirs, "theirs")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, spec := newHeldWorld(t)
			web := w.serve(newService("web", 80), publicLB, "ingress")
			blind(w)
			wantWarning(t, w.apply(destroying(publicLB, spec)).Warnings, "could not confirm that its Service is gone")
			w.wantNames(publicLB, arm.Rules, web.rule)
			wantRefusal(t, w.destroyLB(edit.Removal{}), "", "may still exist", "force_destroy")
		})
	}
}
