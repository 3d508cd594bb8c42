package azure_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func TestHighestFreeAddressIsChosenAndHeld(t *testing.T) {
	w := newInternalWorld(t)
	w.hand.Interface(group, "vm", nodeSubnet, "10.50.1.30")
	pending := newService("pending", 80)
	pending.Annotations = map[string]string{model.AnnotationInternal: "true", model.AnnotationIPv4: "10.50.1.29"}
	w.cluster.Put(pending)

	spec := w.create(internalLB, privateClaim("", ""))
	frontend := w.Get(frontendID(internalLB, "ip-10-50-1-28"))
	wantEqual(t, "the address", frontend.Text("properties.privateIPAddress"), "10.50.1.28")
	wantEqual(t, "the allocation", frontend.Text("properties.privateIPAllocationMethod"), "Static")
	wantEqual(t, "the annotations", fmt.Sprint(w.status(internalLB, spec).Annotations), fmt.Sprint(map[string]string{
		model.AnnotationInternal: "true", model.AnnotationIPv4: "10.50.1.28", model.AnnotationSubnet: "nodes",
	}))
}

func TestPrivateIPv6(t *testing.T) {
	w := newInternalWorld(t)
	spec := privateClaim("", "")
	spec.Address.Family = address.IPv6
	spec = w.create(internalLB, spec)
	wantEqual(t, "the annotation", w.status(internalLB, spec).Annotations[model.AnnotationIPv6], "fd00:1::ffff:ffff:ffff:fffe")

	w.create(internalLB, privateClaim("declared", "FD00:1:0:0:8000::0001"))
	wantEqual(t, "the address", w.Address(frontendID(internalLB, "declared")), "fd00:1::8000:0:0:1")
}

func TestChosenAddressThatIsTakenMeanwhileIsChosenAgain(t *testing.T) {
	t.Parallel()
	for name, take := range map[string]func(*world){
		"by a machine":         func(w *world) { w.hand.Interface(group, "vm", nodeSubnet, "10.50.1.30") },
		"by a Service":         func(w *world) { w.servePrivate("web", "10.50.1.30") },
		"by another workspace": func(w *world) { w.create(internalLB, privateClaim("", "")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newInternalWorld(t)
			w.BeforeNext(writesToLB, func() { take(w) })
			wantEqual(t, "the address", w.create(internalLB, privateClaim("", "")).Address.Private.String(), "10.50.1.29")
		})
	}
}

func TestPrivateAddressRefusals(t *testing.T) {
	w := newInternalWorld(t)
	w.hand.Interface(group, "vm", nodeSubnet, "10.50.1.5")
	w.hand.PrivateEndpoint(group, "vault", nodeSubnet, "10.50.1.6")
	w.hand.LoadBalancer(group, "other", arm.PrivateFrontend("theirs", nodeSubnet, "10.50.1.7"))
	for ip, test := range map[string]struct {
		why  string
		live bool
	}{
		"10.50.1.5":  {`network interface "vm"`, true},
		"10.50.1.6":  {`private endpoint "vault"`, true},
		"10.50.1.7":  {`frontend "theirs" of load balancer "other"`, true},
		"10.50.1.3":  {"reserved", false},
		"10.50.1.31": {"reserved", false},
		"10.50.1.32": {"10.50.1.0/27", false},
	} {
		refused := w.refuses(creating(internalLB, privateClaim("mine", ip)), "private_ip_address", test.why, "10.50.1.30, 10.50.1.29, 10.50.1.28")
		wantEqual(t, "whether "+ip+" only warns at plan", refused.Live, test.live)
	}

	w.hand.Interface(group, "filler", sideSubnet, "", "", "")
	spec := privateClaim("mine", "")
	spec.Address.Subnet = id(sideSubnet)
	w.refuses(creating(internalLB, spec), "subnet_id", "no free IPv4 address")
	spec.Address.Subnet = id(sideSubnet + "-not")
	w.refuses(creating(internalLB, spec), "subnet_id", "does not exist")

	spec = privateClaim("base", "10.50.1.4")
	spec.Address.Subnet = id(sideSubnet)
	w.refuses(creating(internalLB, spec), "subnet_id", "another subnet")
}

func TestAzureIsAskedAboutAnAddressOnlyIfTheSubnetMayHideItsHolder(t *testing.T) {
	w := newInternalWorld(t)
	defer w.Journal.BeginApply()()
	requestsFor := func(text string, ips ...string) int {
		start, run := w.Journal.Len(), w.client()
		for _, ip := range ips {
			check.Must(t, run.Apply(w.ctx, creating(internalLB, privateClaim("", ip))).Err)
		}
		return len(w.Journal.Since(start).By(journal.Provider).Where(func(r journal.Request) bool { return strings.Contains(strings.ToLower(r.Operation), text) }))
	}
	wantEqual(t, "the reads of the subnet", requestsFor("subnets", "10.50.1.20", "10.50.1.21"), 1)
	wantEqual(t, "the questions", requestsFor("availability", "10.50.1.22"), 0)
	w.hand.PrivateEndpoint(group, "vault", nodeSubnet, "10.50.1.6")
	wantEqual(t, "the questions beside a private endpoint", requestsFor("availability", "10.50.1.23"), 1)
}

func TestACreateIsDecidedAgainIfTheSharedReadIsOld(t *testing.T) {
	w := newInternalWorld(t)
	defer w.Journal.BeginApply()()
	w.hand.Interface(group, "leaving", nodeSubnet, "10.50.1.21")
	run := w.client()
	check.Must(t, run.Apply(w.ctx, creating(internalLB, privateClaim("first", "10.50.1.20"))).Err)

	w.hand.Delete(arm.ID(group, arm.NetworkInterfaces, "leaving"))
	w.hand.Interface(group, "new", nodeSubnet, "10.50.1.22")
	w.create(internalLB, privateClaim("theirs", "10.50.1.23"))
	wantRefusal(t, run.Apply(w.ctx, creating(internalLB, privateClaim("mine", "10.50.1.23"))).Err, "private_ip_address", "Another resource owns")
	wantRefusal(t, run.Apply(w.ctx, creating(internalLB, privateClaim("mine", "10.50.1.22"))).Err, "private_ip_address", "10.50.1.22")
	check.Must(t, run.Apply(w.ctx, creating(internalLB, privateClaim("mine", "10.50.1.21"))).Err)
}

func TestPrivateAddressWarnings(t *testing.T) {
	w := newInternalWorld(t)
	wantWarning(t, w.check(creating(internalLB, privateClaim("low", "10.50.1.6"))), "Dynamic allocation", "static_address")
	wantWarning(t, w.check(creating(internalLB, privateClaim("high", "10.50.1.28"))))
	wantWarning(t, w.check(creating(internalLB, retaining(model.RetainAddress, privateClaim("high", "10.50.1.28")))), "kept only by its frontend")
}

func TestDynamicFrontendOfTheControllerIsAdoptedUnchanged(t *testing.T) {
	w := newInternalWorld(t)
	web := w.servePrivate("web", "")
	spec := w.create(internalLB, privateClaim("ingress", web.Addresses[0].String()))
	wantEqual(t, "the allocation", w.Get(frontendID(internalLB, web.frontend)).Text("properties.privateIPAllocationMethod"), "Dynamic")
	// Adding the subnet annotation would make the controller rename a pinned frontend, which jams it.
	wantEqual(t, "the subnet annotation", w.status(internalLB, spec).Annotations[model.AnnotationSubnet], "")
}

func TestZones(t *testing.T) {
	w := newInternalWorld(t)
	in := func(spec edit.FrontendSpec, zones ...string) edit.FrontendSpec {
		spec.Address.Zones = zones
		return spec
	}
	spec := w.create(internalLB, in(privateClaim("zonal", ""), "1", "2", "3"))
	wantSame(t, "the zones", w.Get(frontendID(internalLB, "zonal")).Texts("zones"), "1", "2", "3")

	defer w.wantWrites(0)()
	w.apply(updating(internalLB, spec, in(spec, "3", "1", "2")))
	w.refuses(updating(internalLB, spec, in(spec, "1")), "zones", "cannot change")
}
