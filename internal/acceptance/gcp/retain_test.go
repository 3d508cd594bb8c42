package gcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestARetainedAddressServesTheServiceThatIsCreatedAgain(t *testing.T) {
	inEachFlavour(t, func(w *world) {
		ip := w.install(web)
		w.apply(block(frontend, ofWeb, retained, "release_on_destroy = true")).Quiet()
		state := w.w.State()[frontend]
		check.Equal(w.T, []string{state["ip_address"], state["retained_ip_address"], state["load_balancer_ip"], state["controller"], state["id"]},
			[]string{ip, ip, ip, string(w.flavour.Profile), "europe-west1/shop/web"})
		check.Same(w.T, "whether it is internal", state["scheme"] == "INTERNAL", w.flavour.Internal)
		check.Same(w.T, "whether it has a backend service", state["backend_service"] != "", w.flavour != targetPool)
		check.Contains(w.T, state["retained_address_id"], "/addresses/lbfrontend-")
		w.w.Plan().Empty()

		// A new port makes the controller delete the rule, and make another.
		w.UpdateService(web, func(s *corev1.Service) { s.Spec.Ports[0].Port = 8080 })
		w.Eventually("the new port", func() error {
			if rules := w.Cloud.All(gcpapi.Rules); len(rules) == 0 || !strings.Contains(fmt.Sprint(rules[0].PortRange, rules[0].Ports), "8080") {
				return fmt.Errorf("the rules are %+v", rules)
			}
			return nil
		})
		w.servedAt(web, ip)

		w.DeleteService(web)
		w.w.Apply().Does(nil).Warned(on("service", "has no Service.*"+ip))
		check.Equal(w.T, w.w.State()[frontend]["ip_address"], ip)

		// The annotations alone must be enough for GKE.
		again := kube.LoadBalancer(web, state.Under("service_annotations"))
		if w.flavour.Profile != gcpcluster.GKE {
			again.Spec.LoadBalancerIP = state["load_balancer_ip"]
		}
		w.serve(again, ip)
		w.w.Plan().Empty()

		w.DeleteService(web)
		other := w.install(web)
		w.w.Apply().Does(nil).Warned(on("service", "has left its retained address.*"+other+".*"+ip))
		back := block(assigned, ofWeb, "addresses = ["+frontend+".retained_ip_address]")
		w.apply(block(frontend, ofWeb, retained, "release_on_destroy = true"), back).OK()
		w.servedAt(web, ip)
		check.Same(w.T, "the reserved addresses", w.ownAddresses(), []string{ip})
		w.w.Plan().Empty()

		w.DeleteService(web)
		w.w.Destroy().OK().Warned(saying("may release the address"))
		check.Same(w.T, "the reserved addresses", w.ownAddresses(), nil)
	})
}

func TestAPromotionMeetsTheControllersOwnReservation(t *testing.T) {
	inEachFlavour(t, func(w *world) {
		ip := w.install(web)
		// The provider has read that nothing reserves the IP. Then a sync of the real controller reserves it, and is slow to release it.
		w.Cloud.Inject(gcpapi.Fault{Match: gcpapi.Match{Actor: journal.Provider, Operation: "create addresses"}, Times: 1, Before: func() {
			reserved := make(chan struct{})
			w.Cloud.Inject(gcpapi.Fault{Match: gcpapi.Match{Actor: journal.Controller, Operation: "delete addresses"}, Times: 1, Before: func() {
				close(reserved)
				time.Sleep(2 * time.Second)
			}})
			w.UpdateService(web, func(s *corev1.Service) { s.Annotations = with(s.Annotations, "chart/version", "2") })
			<-reserved
		}})
		w.apply(block(frontend, ofWeb, retained, `address_name = "web"`)).Quiet()

		refused := w.Journal.Requests().By(journal.Provider).Writes().Where(func(r journal.Request) bool { return r.Status >= 400 })
		check.Same(w.T, "the refused writes", len(refused), 1)
		w.DeleteService(web)
		check.Equal(w.T, w.Names(gcpapi.Addresses), []string{"web"})
		check.Equal(w.T, w.ownAddresses(), []string{ip})
	})
}

func with(annotations map[string]string, key, value string) map[string]string {
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	return annotations
}

func TestAReservationThatAFailedSyncLeftIsReplacedOnlyAtRest(t *testing.T) {
	w := newWorld(t, targetPool)
	ip := w.install(web)
	w.controller.Kill()
	rule := w.Cloud.All(gcpapi.Rules)[0]
	w.Insert(journal.Controller, addressID(rule.Name), gcpapi.Object{Address: ip, Description: rule.Description, Created: time.Now().Add(-time.Hour).Format(time.RFC3339)})

	// The controller has yet to delete the rule for this port. Then only its own reservation would hold the IP.
	w.UpdateService(web, func(s *corev1.Service) { s.Spec.Ports[0].Port = 8080 })
	w.apply(block(frontend, ofWeb, retained)).Refused(saying("has left its own reservation.*up to date"))

	w.UpdateService(web, func(s *corev1.Service) { s.Spec.Ports[0].Port = 80 })
	w.apply(block(frontend, ofWeb, retained, `ignore = [{ kind = "public_ip" }]`)).Refused(saying("has left its own reservation.*matches"))

	w.Journal.Allow(journal.Selector{Kind: gcpapi.Addresses, Name: rule.Name})
	w.apply(block(frontend, ofWeb, retained)).Quiet()
	w.Must(w.controller.Restart())
	w.DeleteService(web)
	check.Equal(t, w.ownAddresses(), []string{ip})
}

func TestADestroyKeepsAnAddressThatIsUsedUnprovedOrSomebodyElses(t *testing.T) {
	w := newWorld(t, targetPool)
	ip := w.install(web)
	releasing := block(frontend, ofWeb, retained, "release_on_destroy = true")
	stays := func(why string) {
		t.Helper()
		w.w.Destroy().OK().Warned(saying("stays reserved.*" + why))
		check.Equal(t, w.ownAddresses(), []string{ip})
	}
	w.apply(block(frontend, ofWeb, retained)).OK()
	stays("release_on_destroy is not set")

	w.apply(releasing).OK()
	stays("still needed by .*Service shop/web")

	// From here on no rule has the address, and Google would delete it.
	w.apply(releasing).OK()
	saved := w.w.Read("terraform.tfstate")
	w.DeleteService(web)
	w.controller.Kill()
	pending := w.flavour.Service("shop/next", nil)
	pending.Spec.LoadBalancerIP = ip
	w.CreateService(pending)
	stays("still needed by Service shop/next")
	w.DeleteService("shop/next")

	w.w.Write("terraform.tfstate", saved)
	w.Cluster.Proxy.Refuse()
	stays("a Service that may exist")
	w.Must(w.Cluster.Proxy.Accept())

	w.w.Write("terraform.tfstate", saved)
	w.w.Config(w.Provider(story.Setting{Name: "ignore", HCL: `[{ kind = "public_ip" }]`}) + releasing)
	stays("belongs to somebody else")

	w.Must(w.controller.Restart())
	theirs := w.flavour.Service(web, nil)
	theirs.Spec.LoadBalancerIP = w.Reserve("theirs", gcpapi.Object{})
	w.serve(theirs)
	defer w.noWrites()()
	w.apply(block(frontend, ofWeb, retained, "release_on_destroy = true", `address_name = "ours"`)).OK().Warned(on("address_name", `already, as "theirs"`))
	w.w.Plan().Empty()
	w.DeleteService(web)
	w.w.Destroy().OK().Warned(saying("somebody else reserved it"))
}

func TestADeletedReservationIsDrift(t *testing.T) {
	w := newWorld(t, targetPool)
	ip := w.install(web)
	w.apply(block(frontend, ofWeb)).Quiet()
	check.Equal(t, w.w.State()[frontend]["load_balancer_ip"], "")
	w.apply(block(frontend, ofWeb, retained, `address_name = "web"`)).Does(does(frontend, "update"))

	w.Must(w.Cloud.Delete(journal.Test, addressID("web")))
	w.w.Apply().Does(does(frontend, "update")).Warned(on("retain", "no longer reserved.*Apply now"))
	check.Equal(t, w.ownAddresses(), []string{ip})
	w.w.Plan().Empty()

	w.plan(block(frontend, ofWeb, retained, `address_name = "other"`)).Refused(on("address_name", "cannot be renamed"))
	w.apply(block(frontend, ofWeb)).OK().Warned(saying("stays reserved"))
	check.Equal(t, w.ownAddresses(), []string{ip})
	w.w.Plan().Empty()
}

func TestASavedPlanRetainsOnlyTheAddressThatItShowed(t *testing.T) {
	w := newWorld(t, targetPool)
	w.install(web)
	w.apply(block(frontend, ofWeb)).OK()
	w.plan(block(frontend, ofWeb, retained)).OK()
	w.DeleteService(web)
	w.install(web)
	w.w.ApplySaved().Refused(on("retain", "moved since the plan"))
	check.Equal(t, w.ownAddresses(), nil)
}

func TestALostAnswerAndASlowOperationStillRetainOnce(t *testing.T) {
	w := newWorld(t, targetPool)
	ip := w.install(web)
	inserts := gcpapi.Match{Actor: journal.Provider, Operation: "create addresses"}
	w.Cloud.Inject(gcpapi.Fault{Match: inserts, Times: 1, Refuse: gcpapi.ErrOutOfQuota})
	w.Cloud.SetLatency(gcpapi.Latency{Write: 1500 * time.Millisecond})
	w.apply(block(frontend, ofWeb, retained)).Refused(saying("Quota exceeded"))

	w.Cloud.Inject(gcpapi.Fault{Match: inserts, Times: 1, Refuse: gcpapi.ErrUnavailable})
	w.Cloud.Inject(gcpapi.Fault{Match: inserts, Times: 1, LoseAnswer: true})
	w.w.Apply().Quiet()
	check.Equal(t, w.ownAddresses(), []string{ip})
}

func TestEachFamilyOfADualStackServiceIsRetained(t *testing.T) {
	w := newWorld(t, gkeExternal)
	dualStack := func(annotations map[string]string) *corev1.Service {
		service := w.flavour.Service(web, annotations)
		service.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicyRequireDualStack)
		return service
	}
	w.CreateService(dualStack(nil))
	const six = "lbfrontend_gcp_service_frontend.six"
	both := block(frontend, ofWeb, retained) + block(six, ofWeb, retained, `ip_family = "IPv6"`)
	w.apply(both).Quiet()
	v4, v6 := w.w.State()[frontend]["retained_ip_address"], w.w.State()[six]["retained_ip_address"]
	check.Contains(t, v6, "2001:db8:")

	w.DeleteService(web)
	w.Serve(dualStack(nil))
	back := block(assigned, ofWeb, fmt.Sprintf("addresses = [%q, %q]", v6, v4))
	w.apply(both, back).Refused(on("addresses", "does not move an IPv6 address"))

	// A move of the IPv4 address keeps the name of the other.
	w.DeleteService(web)
	w.Serve(dualStack(w.w.State()[six].Under("service_annotations")))
	w.apply(both, block(assigned, ofWeb, at(v4), "force = true")).OK()
	w.apply(both, back).OK()
	w.WaitForwarded(web, v4, v6)
	check.Equal(t, w.ownAddresses(), []string{v4, v6})
	w.w.Plan().Empty()
}

func TestImportFindsWhatTheDataSourceAndTheListFind(t *testing.T) {
	w := newWorld(t, gkeInternal)
	ip := w.install(web)
	w.serve(targetPool.Service("shop/old", nil))
	w.serve(targetPool.Service("gke-managed-system/own", nil))
	w.apply(block(frontend, ofWeb, retained, `address_name = "web"`)).OK()
	made := w.w.State()[frontend]
	w.w.Text("state", "rm", frontend)

	defer w.noWrites()()
	const read = "data." + frontend
	w.apply(importing(frontend, "europe-west1/shop/web"), block(frontend, ofWeb, retained, `address_name = "web"`), block(read, ofWeb)).Does(does(frontend, "import")).Quiet()
	check.Equal(t, w.w.State()[frontend], made)
	for _, name := range []string{"id", "forwarding_rule", "ip_address", "backend_service", "retained_address_id", "region", "project"} {
		check.Same(t, name, w.w.State()[read][name], made[name])
	}

	// With no cluster, the description of the rule is enough.
	alone := w.Attached().Config(w.Provider(story.Without("kubernetes")) + block(frontend, ofWeb))
	alone.Apply().Quiet()
	check.Equal(t, alone.State()[frontend]["ip_address"], ip)

	if !story.IsTofu() {
		listed := w.Attached().Config("")
		_, generated := listed.Query(`list "lbfrontend_gcp_service_frontend" "all" {` + "\nprovider = lbfrontend\ninclude_resource = true\n}\n")
		check.Same(t, "the number of resources", strings.Count(generated, "\nresource "), 2)
		listed.Plan().Does(map[string]string{"lbfrontend_gcp_service_frontend.all_0": "import", "lbfrontend_gcp_service_frontend.all_1": "import"})
	}
}

func TestBadInputIsRefusedOnItsArgument(t *testing.T) {
	w := newWorld(t, targetPool)
	w.install(web)
	w.Reserve("taken", gcpapi.Object{})
	plain := w.flavour.Service("shop/plain", nil)
	plain.Spec.Type = corev1.ServiceTypeClusterIP
	w.CreateService(plain)
	defer w.noWrites()()
	for arguments, want := range map[string]story.Want{
		ofWeb + "\n" + `address_name = "k8s-web"`:                          on("address_name", "a controller deletes"),
		ofWeb + "\n" + `address_name = "a0123456789abcdef0123456789abcde"`: on("address_name", "a controller deletes"),
		ofWeb + "\n" + `address_name = "Web_1"`:                            on("address_name", "lower-case"),
		ofWeb + "\n" + `retain = "frontend"`:                               on("retain", `"none", "address"`),
		ofWeb + "\n" + `region = "europe-west1-b"`:                         on("region", "not a zone"),
		ofWeb + "\n" + `project = "123456789012"`:                          on("project", "not its name or number"),
		ofWeb + "\n" + `cluster = "green"`:                                 on("cluster", "Unknown cluster"),
		`service = "web"`:                                                  on("service", "namespace is missing"),
	} {
		w.Direct().Config(block(frontend, arguments)).Plan().Refused(want)
	}
	for arguments, want := range map[string]story.Want{
		ofWeb + "\n" + `region = "us-east1"`:                         on("region", "Nodes are in region europe-west1"),
		ofWeb + "\n" + `ip_family = "IPv6"`:                          on("ip_family", "does not have the IP family"),
		ofWeb + "\n" + retained + "\n" + `address_name = "taken"`:    on("address_name", "name is taken"),
		`service = "shop/plain"`:                                     on("service", "type ClusterIP"),
		`service = "shop/wbe"` + "\n" + `timeouts { create = "1s" }`: on("service", "Service not found.*timed out"),
	} {
		w.apply(block(frontend, arguments)).Refused(want)
	}
	for _, id := range []string{"shop/web", "europe-west1-b/shop/web", "europe-west1/shop/web/80"} {
		w.plan(importing(frontend, id), block(frontend, ofWeb)).Refused(saying("Invalid import ID.*<region>/<namespace>/<service>"))
	}
}

func TestAPlanOfFiftyFrontendsMakesTwoRequests(t *testing.T) {
	w := newWorld(t, targetPool)
	const count = 50
	for i := range count {
		w.CreateService(w.flavour.Service(fmt.Sprint("shop/web-", i), nil))
	}
	w.apply(block(frontend, fmt.Sprint("count = ", count), `service = "shop/web-${count.index}"`, retained)).Quiet()
	check.Equal(t, len(w.ownAddresses()), count)

	w.Must(w.Cloud.Restrict(journal.Provider, gcpapi.Plan))
	mark := w.Journal.Len()
	w.w.Plan().Empty()
	check.Same(t, "the number of requests", len(w.Journal.Since(mark).By(journal.Provider)), 2)

	w.Cloud.SetPageSize(7)
	w.w.Plan().Empty()
}

func TestAReplacementReleasesNothing(t *testing.T) {
	w := newWorld(t, targetPool)
	ip := w.install(web)
	w.apply(block(frontend, ofWeb, retained, "release_on_destroy = true")).Quiet()
	w.DeleteService(web)
	other := w.install(web)
	w.w.Apply("-replace=" + frontend).OK().Warned(saying(ip + " stays reserved.*a replacement releases nothing"))
	check.Equal(t, slices.Sorted(slices.Values(w.ownAddresses())), slices.Sorted(slices.Values([]string{ip, other})))
}

func TestThePlanSaysWhetherAnotherServiceMeansAnotherAddress(t *testing.T) {
	w := newWorld(t, targetPool)
	ip := w.install(web)
	w.install("shop/other")
	w.apply(block(frontend, ofWeb, retained)).Quiet()
	w.plan(block(frontend, `service = "shop/other"`, retained)).Warned(on("retain", "retained address changes.*"+ip))

	w.DeleteService(web)
	successor := targetPool.Service("shop/next", nil)
	successor.Spec.LoadBalancerIP = ip
	w.serve(successor, ip)
	w.apply(block(frontend, ofWeb, retained)).Warned(on("service", `Another Service has the retained address.*service = "shop/next"`))
	w.w.Config(block(frontend, `service = "shop/next"`, retained)).Apply("-refresh=false").Quiet()
	check.Equal(t, w.w.State()[frontend]["retained_ip_address"], ip)
	w.w.Plan().Empty()
}
