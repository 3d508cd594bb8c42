package gcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// neighbour adds a second cluster with the same controllers to the network.
func (w *world) neighbour() *world {
	green := w.AddCluster("green")
	return &world{GCP: green, flavour: w.flavour, controller: green.Start(w.flavour.Profile)}
}

// ids returns those of all objects.
func (w *world) ids() []string {
	var ids []string
	for _, o := range w.Cloud.All("") {
		ids = append(ids, string(o.ID()))
	}
	return ids
}

// fill gives the cluster a Service of each kind under one name, and returns the IDs of all that the controllers made meanwhile.
func (w *world) fill(prefix string) (services, made []string) {
	w.T.Helper()
	before := w.ids()
	all := []*corev1.Service{targetPool.Service(prefix+"-pool", nil), gkeInternal.Service(prefix+"-internal", nil), targetPool.Service(prefix+"-local", nil)}
	all[2].Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
	if w.flavour.Profile == gcpcluster.GKE {
		all = append(all, gkeExternal.Service(prefix+"-external", map[string]string{gcpcluster.GroupsAnnotation: `{"exposed_ports":{"80":{}}}`}))
	}
	for _, service := range all {
		w.CreateService(service)
		services = append(services, service.Namespace+"/"+service.Name)
	}
	for _, name := range services {
		w.WaitForwarded(name, w.WaitServed(name)...)
		w.WaitForGroups(name)
	}
	return services, slices.DeleteFunc(w.ids(), func(id string) bool { return slices.Contains(before, id) })
}

// abandon removes Services behind the back of the controller, which must have been stopped.
func (w *world) abandon(services, made []string) {
	for _, name := range services {
		w.AbandonService(name)
	}
	for _, id := range made {
		w.Journal.ServiceGone(journal.Selector{Object: id})
	}
}

func (w *world) orphans() []string {
	var ids []string
	for _, orphan := range w.w.State()[sweep].Items("orphans") {
		ids = append(ids, orphan["id"])
	}
	return slices.Sorted(slices.Values(ids))
}

func less(all, gone []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(id string) bool { return slices.Contains(gone, id) })
}

func inEachProfile(t *testing.T, tell func(*world)) {
	t.Parallel()
	for _, flavour := range []gcpcluster.Flavour{targetPool, gkeExternal} {
		t.Run(string(flavour.Profile), func(t *testing.T) { tell(newWorld(t, flavour)) })
	}
}

func TestTheSweepTakesOneClustersOrphansAndNothingOfTheOthers(t *testing.T) {
	inEachProfile(t, func(w *world) {
		green := w.neighbour()
		green.fill("shop/old")
		green.fill("shop/theirs")
		live, shared := w.fill("shop/live")
		old, orphans := w.fill("shop/old")
		w.controller.Kill()
		w.abandon(old, orphans)
		w.Cloud.SetPageSize(3)

		before := w.ids()
		w.apply(block(sweep, inNetwork)).Quiet()
		check.Same(w.T, "the orphans", w.orphans(), orphans)
		w.w.Apply().Does(does(sweep, "update")).Quiet()
		check.Same(w.T, "what is left", w.ids(), less(before, orphans))
		w.w.Plan().Empty()

		// What the Services share goes with the last one.
		w.abandon(live, shared)
		w.w.Apply().Does(does(sweep, "update")).Quiet()
		check.Same(w.T, "what is left", w.ids(), less(before, slices.Concat(orphans, shared)))
	})
}

func TestADeletedClusterIsSweptByTheIDsThatWereStored(t *testing.T) {
	inEachProfile(t, func(w *world) {
		w.neighbour().fill("shop/web")
		_, made := w.fill("shop/web")
		w.apply(block(sweep, inNetwork)).Quiet()
		w.controller.Kill()
		w.Cluster.Proxy.Refuse()

		deleted := block(sweep, inNetwork, "cluster_deleted = true")
		w.apply(deleted).Refused(on("cluster_deleted", "still has a machine"))
		w.Must(w.Cloud.Delete(journal.Platform, w.Home.Node))
		w.abandon(nil, made)

		// A sweep that never saw the cluster can only say which IDs there are.
		late := w.Attached().Config(deleted)
		late.Apply().OK().Warned(saying("never saw this cluster.*" + w.Home.ID))
		late.Plan().Does(nil)

		before := w.ids()
		w.w.Apply().OK()
		w.w.Apply().Does(does(sweep, "update")).Quiet()
		check.Same(w.T, "what is left", w.ids(), less(before, made))
	})
}

func TestClusterIDsStandInForAClusterThatWasNeverSeen(t *testing.T) {
	w := newWorld(t, targetPool)
	green := w.neighbour()
	green.install(web)
	before := w.ids()
	w.install(web)
	w.controller.Kill()
	w.Must(w.Cloud.Delete(journal.Platform, w.Home.Node))
	w.abandon(nil, less(w.ids(), before))
	withIDs := func(id string) string {
		return w.Provider(story.Without("kubernetes")) + block(sweep, fmt.Sprintf(`gcp = { network = "main", cluster_ids = %q }`, id), "cluster_deleted = true")
	}
	w.apply(withIDs(green.Home.ID)).Refused(on("cluster_deleted", "still has a machine.*gke-green"))
	w.Attached().Config(withIDs("0123456789abcdef")).Apply().OK().Warned(saying("No name .* has the ID 0123456789abcdef.*" + w.Home.ID))
	w.apply(withIDs(w.Home.ID)).Quiet()
	w.w.Apply().Does(does(sweep, "update"))
	check.Equal(t, w.ids(), less(before, []string{string(w.Home.Node)}))
}

func TestAClusterThatWasRestoredWithTheSameIDKeepsItsLoadBalancers(t *testing.T) {
	w := newWorld(t, targetPool)
	green := w.AddCluster("green")
	_, err := green.Cluster.Client.CoreV1().ConfigMaps("kube-system").Update(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "ingress-uid"}, Data: map[string]string{"uid": w.Home.ID, "provider-uid": w.Home.ID},
	}, metav1.UpdateOptions{})
	w.Must(err)
	(&world{GCP: green, flavour: targetPool, controller: green.Start(gcpcluster.SelfManaged)}).fill("shop/theirs")
	w.apply(block(sweep, inNetwork)).OK().Warned(saying("Nothing shows which cluster"))
	w.w.Plan().Does(nil)
}

func TestTheSweepSparesWhatIsWantedIgnoredPublishedOrTakenUpAgain(t *testing.T) {
	w := newWorld(t, gkeInternal)
	w.install("shop/live")
	w.serve(targetPool.Service("shop/pool", nil))
	made := map[string][]string{}
	ips := map[string]string{}
	for name, flavour := range map[string]gcpcluster.Flavour{"wanted": targetPool, "ignored": targetPool, "published": gkeInternal, "again": gkeInternal, "left": targetPool} {
		before := w.ids()
		ips[name] = w.serve(flavour.Service("shop/"+name, nil))
		made[name] = less(w.ids(), before)
	}
	w.controller.Kill()
	ruleOf := func(name string) gcpapi.Object {
		rules := w.Cloud.All(gcpapi.Rules)
		return rules[slices.IndexFunc(rules, func(rule gcpapi.Object) bool { return rule.IP == ips[name] })]
	}
	w.Insert(journal.Test, gcpapi.Regional(gcpapi.Region, gcpapi.ServiceAttachments, "db"), gcpapi.Object{TargetService: ruleOf("published").SelfLink})
	for name := range made {
		w.AbandonService("shop/" + name)
	}
	w.abandon(nil, made["left"])
	successor := targetPool.Service("shop/wanted", nil)
	successor.Spec.LoadBalancerIP = ips["wanted"]
	w.CreateService(successor)

	ignoring := fmt.Sprintf(`ignore = [{ kind = "frontend", address = %q }]`, ips["ignored"])
	w.apply(block(sweep, inNetwork, ignoring)).OK().Warned(saying(`cannot delete.*Service shop/wanted asks for its address`), saying(`service attachment "db"`))
	check.Equal(t, w.orphans(), slices.Sorted(slices.Values(slices.Concat(made["again"], made["left"]))))

	// The Service is created again between the plan and the apply. Its load balancer is named after it, and not after its UID.
	w.w.Plan().Does(does(sweep, "update"))
	w.CreateService(gkeInternal.Service("shop/again", nil))
	before := w.ids()
	w.w.ApplySaved().OK().Warned(saying("did not delete all.*Service shop/again exists"))
	check.Equal(t, w.ids(), less(before, made["left"]))
}

func TestAnAddressThatTheControllerLeftGoesOnlyWithDeleteAddresses(t *testing.T) {
	w := newWorld(t, targetPool)
	w.install("shop/live")
	leave := func(name string) gcpapi.Object {
		before := w.ids()
		ip := w.install(name)
		w.controller.Kill()
		rules := w.Cloud.All(gcpapi.Rules)
		rule := rules[slices.IndexFunc(rules, func(rule gcpapi.Object) bool { return rule.IP == ip })]
		left := w.Insert(journal.Controller, addressID(rule.Name), gcpapi.Object{Address: ip, Description: rule.Description})
		w.abandon([]string{name}, less(w.ids(), before))
		return left
	}
	kept := leave("shop/first")
	w.apply(block(sweep, inNetwork)).Quiet()
	check.Equal(t, w.w.State()[sweep]["kept_addresses.0.address"], kept.Address)
	w.w.Apply().OK().Warned(saying(kept.Address + " stays reserved.*no later sweep lists it"))

	w.Must(w.controller.Restart())
	deleted := leave("shop/second")
	w.Journal.Allow(journal.Selector{Object: string(deleted.ID())})
	w.apply(block(sweep, inNetwork, "delete_addresses = true")).OK().Warned(saying("will delete addresses.*" + deleted.Address))
	check.Equal(t, w.Names(gcpapi.Addresses), []string{kept.Name})
}

func TestAZoneThatDoesNotAnswerIsNotEmpty(t *testing.T) {
	g := story.NewGCP(t)
	g.Cloud.SetUnreachable("zones/" + zones[0])
	g.Attached().Config(block("data.lbfrontend_inventory.all", inNetwork)).Plan().Refused(saying("lacks some regions or zones: zones/europe-west1-b"))
}

func TestTheGateWaitsForTheEndpointGroups(t *testing.T) {
	w := newWorld(t, gkeExternal)
	green := w.neighbour()
	green.fill("shop/web")
	own := plainService(`{"exposed_ports":{"80":{}}}`)
	own.Namespace, own.Name = "kube-system", "default-http-backend"
	w.CreateService(own)
	w.Eventually("GKE's own group", func() error {
		if !strings.Contains(strings.Join(w.ids(), " "), "default-http-backend") {
			return fmt.Errorf("it is not made yet")
		}
		return nil
	})
	stays := w.ids()
	services, _ := w.fill("shop/web")
	w.apply(block(gate, inNetwork, `timeouts { delete = "1s" }`)).Quiet()
	w.w.Destroy().Refused(saying("Timed out at the teardown gate.*Service shop/web-pool, which still exists"))

	// The Services go at once, and their groups only at the next collection.
	refuse := w.Cloud.Inject(gcpapi.Fault{Match: gcpapi.Match{Actor: journal.Controller, Operation: "delete networkEndpointGroups"}, Refuse: gcpapi.ErrUnavailable})
	for _, name := range services {
		w.DeleteService(name)
	}
	// By now the cluster does not answer, and the gate goes by the IDs that it has stored.
	w.Cluster.Proxy.Refuse()
	blocked := w.w.Destroy().Refused(saying(`endpoint group "europe-west1-b/k8s1-`))
	check.Same(t, "the number of things that are left", strings.Count(blocked.Diagnostics.Errors()[0].Detail, "\n  "), 2)

	w.apply(block(gate, inNetwork)).OK()
	time.AfterFunc(2*time.Second, refuse)
	w.w.Destroy().OK()
	check.Equal(t, w.ids(), stays)
}

func TestOneRunAgainstAnotherClusterDoesNotOpenTheGate(t *testing.T) {
	w := newWorld(t, targetPool)
	green := w.AddCluster("green")
	w.install(web)
	closed := block(gate, inNetwork, `timeouts { delete = "0s" }`)
	w.apply(closed).Quiet()

	w.apply(w.Provider(story.Kubernetes(green.Cluster.Provider)), closed).OK().Warned(saying("connected to another cluster"))
	w.w.Destroy().Refused(saying("Timed out at the teardown gate.*shop/web"))
}

func TestWhatWasMadeForAnIngressIsListedAndWaitedForButNotDeleted(t *testing.T) {
	g := story.NewGCP(t)
	w := &world{GCP: g, w: g.Attached()}
	name := "k8s-fw-shop-site--" + w.Home.ID
	w.Insert(journal.Controller, gcpapi.Global(gcpapi.Rules, name), gcpapi.Object{Description: `{"kubernetes.io/ingress-name": "shop/site"}`})
	w.Insert(journal.Controller, gcpapi.Global(gcpapi.Firewalls, "k8s-fw-l7--"+w.Home.ID), gcpapi.Object{Network: gcpcluster.Network.Link()})
	defer w.noWrites()()
	w.apply(block(sweep, inNetwork), block(gate, inNetwork, `timeouts { delete = "0s" }`)).OK().Warned(saying(name + ".*nothing that was made for an Ingress"))
	w.w.Plan().Does(nil)
	w.w.Destroy().Refused(saying("Ingress shop/site.*k8s-fw-l7"))
}

func TestAMistypedNetworkIsNamed(t *testing.T) {
	g := story.NewGCP(t)
	g.Insert(journal.Test, gcpapi.Global(gcpapi.Networks, "other"), gcpapi.Object{})
	w := g.Attached()
	w.Config(block("data.lbfrontend_inventory.all", `gcp = { network = "mian" }`)).Plan().Refused(saying("No such network"))
	w.Config(block(sweep, `gcp = { network = "other" }`) + block(gate, `gcp = { network = "other" }`)).Apply().OK().Warned(saying("Nodes are in .*networks/main"))
	w.Destroy().OK().Warned(saying("may have the wrong scope"))
}

func TestTheInventoryShowsWhatIsWrongAndItsImportsPlanNothing(t *testing.T) {
	w := newWorld(t, gkeExternal)
	w.neighbour().install(web)
	ip := w.install(web)
	w.serve(w.flavour.Service("shop/typo", map[string]string{gcpcluster.AddressesAnnotation: "missing"}))
	w.Reserve("named", gcpapi.Object{})
	w.serve(targetPool.Service("shop/pool", map[string]string{gcpcluster.AddressesAnnotation: "named"}))
	w.install("shop/idle")
	w.install("shop/kept")
	w.apply(block(frontend, "for_each = toset([\"idle\", \"kept\"])", `service = "shop/${each.key}"`, retained, "address_name = each.key")).OK()
	w.DeleteService("shop/idle")
	dead := w.serve(targetPool.Service("shop/dead", nil))
	w.serve(targetPool.Service("shop/gone", nil))
	w.controller.Kill()
	w.AbandonService("shop/gone")
	for _, rule := range w.Cloud.All(gcpapi.Rules) {
		if rule.IP == dead {
			w.Must(w.Cloud.Delete(journal.Test, rule.ID()))
		}
	}

	const inventory = "data.lbfrontend_inventory.all"
	w.Must(w.Cloud.Restrict(journal.Provider, gcpapi.Plan))
	w.w = w.Attached()
	w.apply(block(inventory, inNetwork)).Quiet()
	state := w.w.State()[inventory]
	var findings []string
	for _, finding := range state.Items("findings") {
		if finding["code"] == "orphan" {
			finding["subject"] = ""
		}
		findings = append(findings, strings.TrimSpace(finding["code"]+" "+finding["subject"]))
	}
	check.Equal(t, findings, []string{
		"dead_address shop/dead", "address_mismatch shop/pool", "address_mismatch shop/typo", "orphan", "orphan", "orphan", "idle_address idle",
		"unprotected shop/pool", "unprotected shop/typo", "unprotected shop/web",
	})
	check.Same(t, "the number of frontends", len(state.Items("frontends")), 5)
	check.Contains(t, state["summary"], ip+" controller shop/web")

	const kind = "lbfrontend_gcp_service_frontend."
	w.plan(state["import_blocks"], state["reimport_blocks"]).Quiet().
		Does(map[string]string{kind + "shop_web": "import", kind + "shop_typo": "import", kind + "shop_pool": "import", kind + "shop_kept": "import"})
}

func TestTheImportsOfAnotherClustersInventoryNameThatCluster(t *testing.T) {
	w := newWorld(t, targetPool)
	w.install(web)
	ip := w.neighbour().install(web)
	const inventory = "data.lbfrontend_inventory.all"
	for _, scope := range []string{inNetwork, "kubernetes = {}"} {
		w.w = w.Attached()
		w.apply(block(inventory, scope, `cluster = "green"`)).OK()
		blocks := w.w.State()[inventory]["import_blocks"]
		check.Contains(t, blocks, `"green:`)
		w.apply(blocks).OK()
		check.Contains(t, fmt.Sprint(w.w.State()), ip)
	}
}
