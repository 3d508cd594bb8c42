package gcp_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/envoy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestAServiceIsMovedToAReservedAddress(t *testing.T) {
	inEachFlavour(t, func(w *world) {
		old := w.install(web)
		first, second := w.Reserve("first", w.flavour.Address()), w.Reserve("second", w.flavour.Address())
		moved := w.apply(block(assigned, ofWeb, at(first))).OK()
		if w.flavour.Internal {
			moved.Quiet()
		} else {
			moved.Warned(on("addresses", "will be released.*"+old))
		}
		w.servedAt(web, first)
		check.Equal(w.T, w.w.State()[assigned]["controller"], string(w.flavour.Profile))
		check.Same(w.T, "the addresses that were kept for the way back", w.ownAddresses(), nil)
		w.w.Plan().Empty()

		w.apply(block(assigned, ofWeb, at(second))).Quiet()
		w.servedAt(web, second)
		check.Equal(w.T, w.Names(gcpapi.Addresses), []string{"first", "second"})

		w.w.Text("state", "rm", assigned)
		w.apply(importing(assigned, web), block(assigned, ofWeb, at(second))).Does(does(assigned, "import"))

		// Status goes on showing an address whose rule is gone.
		w.Must(w.Cloud.Delete(journal.Test, w.Cloud.All(gcpapi.Rules)[0].ID()))
		w.w.Apply().Does(does(assigned, "update")).Warned(saying("still asks for " + second + ", but it is served at no address"))
		w.servedAt(web, second)
	})
}

// ruleOn makes somebody's own forwarding rule on an address.
func (w *world) ruleOn(ip, ports string) {
	rule := gcpapi.Object{IP: ip, PortRange: ports}
	if w.flavour.Internal {
		rule = gcpapi.Object{IP: ip, Ports: []string{ports}, Scheme: "INTERNAL", Subnetwork: gcpcluster.NodeSubnet.Link()}
	}
	w.Insert(journal.Test, gcpapi.Regional(gcpapi.Region, gcpapi.Rules, "by-hand-"+ports), rule)
}

func TestAMoveThatCannotWorkIsRefusedBeforeTheWrite(t *testing.T) {
	inEachFlavour(t, func(w *world) {
		ip := w.install(web, 80, 443)
		external, internal := gcpapi.Object{}, gkeInternal.Address()
		refusals := map[string]string{
			w.Insert(journal.Test, gcpapi.Regional(gcpapi.OtherRegion, gcpapi.Addresses, "far"), external).Address: "another region.*us-east1",
			w.Insert(journal.Test, gcpapi.Global(gcpapi.Addresses, "global"), external).Address:                    "another region.*is global",
		}
		busy := w.Reserve("busy", w.flavour.Address())
		if w.flavour.Internal {
			internal.Subnetwork = gcpcluster.FrontendSubnet.Link()
			refusals[w.Reserve("beside", internal)] = `not in the Service's subnetwork.*"frontends"`
			refusals["10.99.0.5"], refusals["10.10.0.1"] = "not in the Service's subnetwork.*10.10.0.0/22", "not in the Service's subnetwork"
			refusals["10.10.0.2"] = "Node gke-blue"
			refusals[w.Reserve("public", external)] = "wrong scheme"
			w.ruleOn(busy, "222")
			refusals[busy] = "only if it is reserved with the purpose SHARED"
		} else {
			refusals[w.Reserve("cheap", gcpapi.Object{Tier: "STANDARD"})] = "another network tier"
			refusals[w.Reserve("private", internal)] = "wrong scheme"
			refusals["198.51.100.7"] = "not reserved"
			w.ruleOn(busy, "222")
			refusals[busy] = "ports are taken.*TCP 222.*TCP 80-443"
		}
		neighbour := w.install("shop/neighbour")
		refusals[neighbour] = "Service shop/neighbour"

		defer w.noWrites()()
		for target, why := range refusals {
			want := on("addresses", why)
			direct := w.Direct().Config(block(assigned, ofWeb, at(target)))
			if plan := direct.Plan(); plan.Err != nil {
				plan.Refused(want)
			} else if plan.Warned(want); target != neighbour { // That one would wait for the neighbour to move.
				direct.ApplySaved().Refused(want)
			}
		}
		w.servedAt(web, ip)
	})
}

func TestAMoveThatFailsEndsOnTheOldAddress(t *testing.T) {
	inEachFlavour(t, func(w *world) {
		old := w.install(web)
		target := w.Reserve("target", w.flavour.Address())
		// Somebody takes the port after the provider's last check.
		var once sync.Once
		w.Cluster.Proxy.Before(func(r kube.Request) int {
			if r.IsWrite() {
				once.Do(func() { w.ruleOn(target, "80") })
			}
			return 0
		})
		w.apply(block(assigned, ofWeb, at(target))).Refused(on("addresses", "not served at the requested address.*cost the Service "+old+".*served there again")).
			Warned(saying(old + " stays reserved"))
		w.servedAt(web, old)
		check.Equal(w.T, w.ownAddresses(), []string{old})
	})
}

func TestAMoveThatTimesOutIsWithdrawn(t *testing.T) {
	w := newWorld(t, targetPool)
	old := w.install(web)
	w.controller.Kill()
	w.apply(block(assigned, ofWeb, at(w.Reserve("target", gcpapi.Object{})), `timeouts { create = "2s" }`)).
		Refused(saying("undid the change, and the Service is served at " + old))
	check.Equal(t, w.Service(web).Spec.LoadBalancerIP, old)
}

func TestNothingMovesUnlessTheOldAddressIsReserved(t *testing.T) {
	w := newWorld(t, targetPool)
	old := w.install(web)
	move := block(assigned, ofWeb, at(w.Reserve("target", gcpapi.Object{})))
	w.Must(w.Cloud.Restrict(journal.Provider, gcpapi.Plan))
	w.apply(move).Refused(saying("compute.addresses.create"))
	w.plan(w.Provider(story.Without("gcp")), move).Refused(on("addresses", "Google Cloud is not configured"))
	check.Equal(t, w.Cluster.Proxy.Requests().Writes(), nil)

	w.apply(w.Provider(story.Without("gcp")), block(assigned, ofWeb, at(old), `mode = "verify"`)).OK().Warned(saying("Not checked against Google Cloud"))
}

func TestOnGKEEachServiceIsAskedInItsControllersWay(t *testing.T) {
	w := newWorld(t, gkeExternal)
	// A target pool's controller ignores the annotation, whatever the configuration calls it.
	w.serve(targetPool.Service(web, nil))
	first := w.Reserve("first", gcpapi.Object{})
	w.apply(block(assigned, ofWeb, at(first), `controller = "gke"`)).OK()
	w.servedAt(web, first)

	// A chart has misspelt a name, and the controller has skipped it.
	const api, chart = "shop/api", "lbfrontend_service_address.api"
	second := w.Reserve("second", gcpapi.Object{})
	w.serve(w.flavour.Service(api, map[string]string{gcpcluster.AddressesAnnotation: "secnod"}))
	w.apply(block(chart, `service = "shop/api"`, at(second))).Refused(on("addresses", `Another manager.*"secnod"`))
	w.apply(block(chart, `service = "shop/api"`, at(second), "force = true")).OK()
	w.servedAt(api, second)
	check.Equal(t, w.Service(api).Annotations[gcpcluster.AddressesAnnotation], "second")

	// A free internal address needs no reservation, and leaves none that would block the subnetwork.
	const db, inner = "shop/db", "lbfrontend_service_address.db"
	w.serve(gkeInternal.Service(db, nil))
	w.apply(block(inner, `service = "shop/db"`, at("10.10.3.250"))).Quiet()
	w.servedAt(db, "10.10.3.250")
	check.Equal(t, w.ownAddresses(), nil)
}

func TestTwoServicesShareAnAddressWhereTheirRangesAllow(t *testing.T) {
	w := newWorld(t, targetPool)
	shared := w.Reserve("shared", gcpapi.Object{})
	w.install(web, 80, 443)
	w.install("shop/ssh", 22)
	w.apply(block(assigned, ofWeb, at(shared)), block("lbfrontend_service_address.ssh", `service = "shop/ssh"`, at(shared))).OK()
	w.servedAt(web, shared)
	w.servedAt("shop/ssh", shared)
}

func TestAnAddressThatTheSameApplyRetainsIsNotReleasedByTheMove(t *testing.T) {
	w := newWorld(t, targetPool)
	old := w.install(web)
	target := w.Reserve("target", gcpapi.Object{})
	w.apply(block(frontend, ofWeb)).OK()
	// The move reserves the address first. The other resource finds that reservation, and takes it for enough.
	moving := make(chan struct{})
	w.Cloud.Inject(gcpapi.Fault{Match: gcpapi.Match{Actor: journal.Controller, Operation: "delete forwardingRules"}, Times: 1, Before: func() {
		close(moving)
		time.Sleep(2 * time.Second)
	}})
	w.Cluster.Proxy.Before(func(r kube.Request) int {
		if r.Applying && r.Verb == "get" && r.Name == "late" {
			<-moving
		}
		return 0
	})
	w.install("shop/late")
	late := block("lbfrontend_gcp_service_frontend.late", `service = "shop/late"`)
	w.apply(late, block(frontend, ofWeb, retained, "depends_on = [lbfrontend_gcp_service_frontend.late]"), block(assigned, ofWeb, at(target))).
		OK().Warned(saying("stays reserved.*another resource of this run retains it"))
	w.servedAt(web, target)
	check.Equal(t, w.ownAddresses(), []string{old})
}

func TestTheAnnotationsPutANewServiceOnItsAddress(t *testing.T) {
	inEachFlavour(t, func(w *world) {
		const data = "data.lbfrontend_service_annotations.web"
		reserved := gcpapi.Object{Tier: "STANDARD"}
		if w.flavour.Internal {
			reserved = gcpapi.Object{AddressType: "INTERNAL", Subnetwork: gcpcluster.FrontendSubnet.Link()}
		}
		ip, controller := w.Reserve("web", reserved), fmt.Sprintf("controller = %q", w.flavour.Profile)
		w.apply(block(data, controller, at(ip))).Quiet()
		state := w.w.State()[data]
		service := kube.LoadBalancer(web, state.Under("annotations"))
		if check.Equal(w.T, state["load_balancer_ip"], ip); w.flavour.Profile != gcpcluster.GKE {
			service.Spec.LoadBalancerIP = ip
		}
		w.serve(service, ip)
		w.plan(block(data, controller, at("198.51.100.7"))).Refused(on("addresses", "No address in region europe-west1.*reserves"))
	})
}

func TestAGatewayIsAskedThroughItsAnnotations(t *testing.T) {
	w := newWorld(t, gkeInternal)
	w.EnvoyGateway()
	gateway := kube.Gateway("edge/public", envoy.Class)
	w.Must(unstructured.SetNestedField(gateway.Object, "Internal", "spec", "infrastructure", "annotations", gcpcluster.TypeAnnotation))
	_, err := w.Cluster.CreateGateway(t.Context(), gateway)
	w.Must(err)
	service, err := w.Cluster.GatewayService(t.Context(), "edge/public")
	w.Must(err)
	w.WaitServed(service)

	// Only a name passes through a Gateway, so the provider reserves the address.
	const ofGateway, ip = `gateway = "edge/public"`, "10.10.3.250"
	w.apply(block(assigned, ofGateway, at(ip)), block(frontend, ofGateway, "depends_on = ["+assigned+"]")).OK().Warned(saying(ip + " stays reserved"))
	w.servedAt(service, ip)
	check.Equal(t, w.ownAddresses(), []string{ip})
	check.Equal(t, w.w.State()[frontend]["ip_address"], ip)
	w.w.Plan().Empty()
}

func TestPrivateServiceConnectKeepsAServiceWhereItIs(t *testing.T) {
	w := newWorld(t, gcpcluster.Flavour{Profile: gcpcluster.SelfManaged, Internal: true})
	w.install(web)
	w.Insert(journal.Test, gcpapi.Regional(gcpapi.Region, gcpapi.ServiceAttachments, "published"), gcpapi.Object{TargetService: w.Cloud.All(gcpapi.Rules)[0].SelfLink})
	defer w.noWrites()()
	w.apply(block(assigned, ofWeb, at("10.10.3.250"))).Refused(on("addresses", `Private Service Connect.*"published"`))
}
