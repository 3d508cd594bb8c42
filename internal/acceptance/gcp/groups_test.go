package gcp_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const (
	chart   = "kubernetes_service_v1.web"
	backend = "google_compute_backend_service.web"
)

var inNodeSubnet = fmt.Sprintf("subnetwork = %q", gcpcluster.NodeSubnet)

func groupsOfWeb(more ...string) string {
	return block(groups, append(more, ofWeb, "service_port = 80", inNodeSubnet)...)
}

var backendService = block("google_compute_health_check.web", `name = "web"`, "tcp_health_check { port = 80 }") +
	block(backend, `name = "web"`, "health_checks = [google_compute_health_check.web.id]", `dynamic "backend" {
		for_each = `+groups+`.groups
		content {
			group                 = backend.value
			balancing_mode        = "RATE"
			max_rate_per_endpoint = 100
		}
	}`)

func chartOfWeb(annotations string) string {
	return block(chart, `metadata {
		namespace   = "shop"
		name        = "web"
		annotations = `+annotations+`
	}
	spec {
		selector = { app = "web" }
		port { port = 80 }
	}
	lifecycle { ignore_changes = [metadata[0].annotations["cloud.google.com/neg-status"]] }`)
}

// withPeers gives the world a workspace that has hashicorp/google and hashicorp/kubernetes, and returns their blocks.
func (w *world) withPeers() string {
	w.Must(w.Cluster.EnsureNamespace(w.T.Context(), "shop"))
	w.w = w.Workspace(tools.GoogleProvider, tools.KubernetesProvider)
	return w.Cloud.PeerProvider(journal.Peer) + fmt.Sprintf("provider \"kubernetes\" {\nconfig_path = %q\n}\n", w.Cluster.Kubeconfig)
}

// hasGroups waits until the endpoint groups are exactly these, each as zone/name:endpoints.
func (w *world) hasGroups(want ...string) {
	w.T.Helper()
	w.Eventually("the endpoint groups", func() error {
		var got []string
		for _, group := range w.Cloud.All(gcpapi.EndpointGroups) {
			got = append(got, fmt.Sprintf("%s/%s:%d", group.Zone[len(group.Zone)-1:], group.Name, group.Size))
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("they are %q, want %q", got, want)
		}
		return nil
	})
}

func plainService(request string) *corev1.Service {
	service := kube.LoadBalancer(web, map[string]string{gcpcluster.GroupsAnnotation: request})
	service.Spec.Type = corev1.ServiceTypeClusterIP
	return service
}

const namedWeb = `{"exposed_ports":{"80":{"name":"web"}}}`

func TestGroupsFirstThenTheServiceAndOneDestroy(t *testing.T) {
	w := newWorld(t, gkeExternal)
	empty, peers := w.Names(""), w.withPeers()
	whole := peers + groupsOfWeb() + backendService + chartOfWeb(groups+".service_annotations")
	w.apply(whole).OK()
	name := w.w.State()[groups]["name"]
	check.Contains(t, name, "lbfrontend-shop-web-80-")
	filled := []string{"b/" + name + ":1", "c/" + name + ":0", "d/" + name + ":0"}
	w.hasGroups(filled...)
	check.Equal(t, len(w.Cloud.All(gcpapi.BackendServices)[0].Backends), 3)
	w.w.Apply().Empty()
	check.Equal(t, w.w.State()[groups].Strings("backend_services"), []string{"projects/acme/global/backendServices/web"})

	// The controller tries to collect the groups of the deleted Service, and the backend service holds them.
	mark := w.Journal.Len()
	w.DeleteService(web)
	w.Eventually("a collection", func() error {
		if len(w.Journal.Since(mark).Where(func(r journal.Request) bool { return r.Operation == "delete networkEndpointGroups" })) == 0 {
			return fmt.Errorf("none has been tried")
		}
		return nil
	})
	w.w.Apply().Does(does(chart, "create"))
	w.hasGroups(filled...)
	check.Same(t, "the groups that the controller made", len(w.Journal.Requests().By(journal.Controller).Where(func(r journal.Request) bool {
		return r.Operation == "create networkEndpointGroups"
	})), 0)

	w.w.Destroy().Quiet()
	check.Equal(t, w.Names(""), empty)
}

func TestTheServiceFirstThenGroupsAndOneDestroy(t *testing.T) {
	t.Parallel()
	for title, request := range map[string]string{"the Service's name": namedWeb, "the controller's name": `{"exposed_ports":{"80":{}}}`} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t, gkeExternal)
			empty, peers := w.Names(""), w.withPeers()
			service := chartOfWeb(fmt.Sprintf("{ %q = %q }", gcpcluster.GroupsAnnotation, request))
			// The gate stands for the network, which is destroyed last.
			service = service[:len(service)-2] + "depends_on = [" + gate + "]\n}\n"
			w.apply(peers, block(gate, inNetwork), service, groupsOfWeb("depends_on = ["+chart+"]"), backendService).Quiet()
			name := w.w.State()[groups]["name"]
			check.Same(t, "whether the name is the Service's", name == "web", request == namedWeb)
			w.hasGroups("b/"+name+":1", "c/"+name+":0", "d/"+name+":0")
			w.w.Plan().Empty()

			w.w.Destroy().OK().Warned(saying("europe-west1-b/" + name + " stays, because .*Service shop/web"))
			check.Equal(t, w.Names(""), empty)
		})
	}
}

func TestADestroyKeepsGroupsThatAreNamedHeldOrUnproved(t *testing.T) {
	w := newWorld(t, gkeExternal)
	config := groupsOfWeb(`name = "web"`)
	all := []string{"b/web:1", "c/web:0", "d/web:0"}
	stay := func(why string) {
		t.Helper()
		defer w.noWrites()()
		w.w.Destroy().OK().Warned(saying("europe-west1-d/web stays, because .*" + why))
	}
	w.apply(config).Quiet()
	w.Cluster.Proxy.Refuse()
	stay("a Service that may exist")
	w.Must(w.Cluster.Proxy.Accept())

	w.apply(groupsOfWeb(`name = "web"`, `ignore = [{ kind = "endpoint_group", name = "web" }]`)).Quiet()
	stay("belongs to somebody else")

	w.apply(config).Quiet()
	w.CreateService(plainService(namedWeb))
	w.hasGroups(all...)
	stay("Service shop/web")

	w.apply(importing(groups, "europe-west1/shop/web/80"), config).Does(does(groups, "import")).Quiet()
	var held gcpapi.Object
	for _, link := range slices.Sorted(maps.Values(w.w.State()[groups].Under("groups"))) {
		held.Backends = append(held.Backends, gcpapi.Backend{Group: link})
	}
	w.Insert(journal.Test, gcpapi.Global(gcpapi.BackendServices, "theirs"), held)
	w.DeleteService(web)
	stay(`backend service "theirs"`)
}

func TestGroupsThatTheControllerCollectedAreMadeAgain(t *testing.T) {
	w := newWorld(t, gkeExternal)
	w.apply(groupsOfWeb(`name = "web"`)).Quiet()
	w.CreateService(plainService(namedWeb))
	w.hasGroups("b/web:1", "c/web:0", "d/web:0")
	w.DeleteService(web)
	w.hasGroups("c/web:0", "d/web:0")
	w.w.Apply().Does(does(groups, "update")).Warned(saying("groups are gone.*europe-west1-b"))
	w.w.Plan().Empty()

	w.CreateService(plainService(`{"exposed_ports":{"80":{"name":"wbe"}}}`))
	w.w.Plan().Does(nil).Warned(on("service", `does not name "web"`))
}

func TestOldGroupsGoOnceTheBackendServiceHasLeftThem(t *testing.T) {
	w := newWorld(t, gkeExternal)
	peers := w.withPeers()
	w.apply(peers, groupsOfWeb(`name = "one"`, fmt.Sprintf("zones = [%q]", zones[1])), backendService).Quiet()

	// The name alone is not enough for another port: the description of a group cannot change.
	w.plan(peers, block(groups, `name = "one"`, ofWeb, "service_port = 443", inNodeSubnet), backendService).Refused(on("name", "names port 80"))

	w.apply(peers, groupsOfWeb(`name = "two"`, fmt.Sprintf("zones = [%q]", zones[2])), backendService).
		Does(map[string]string{groups: "update", backend: "update"}).Warned(saying(`europe-west1-c/one stays.*backend service "web"`))
	w.hasGroups("c/one:0", "d/two:0")
	w.w.Apply().Does(does(groups, "update")).Quiet()
	w.hasGroups("d/two:0")
	w.w.Plan().Empty()

	w.CreateService(plainService(`{"exposed_ports":{"80":{"name":"two"}}}`))
	w.hasGroups("b/two:1", "d/two:0")
	w.w.Plan().Does(nil).Warned(on("zones", "endpoints in europe-west1-b"))
}

func TestGroupsThatPassToAnotherResourceAreNoLongerTheOldOnes(t *testing.T) {
	w := newWorld(t, gkeExternal)
	const second = "lbfrontend_gcp_endpoint_groups.second"
	forPort := func(address string, port int, more string) string {
		return block(address, ofWeb, inNodeSubnet, `zones = ["europe-west1-b"]`, fmt.Sprintf("service_port = %d\nname = \"port-%[1]d\"", port), more)
	}
	const createFirst, afterFirst = "lifecycle { create_before_destroy = true }", "depends_on = [" + groups + "]"
	w.apply(forPort(groups, 80, createFirst), forPort(second, 443, afterFirst)).OK()

	// The first resource takes the groups of port 443 while the second still has them.
	w.apply(forPort(groups, 443, createFirst), forPort(second, 8080, afterFirst)).OK()
	w.hasGroups("b/port-443:0", "b/port-8080:0")
	w.w.Plan().Empty()

	defer w.noWrites()()
	replaced := w.w.Apply("-replace=" + groups).OK()
	if said := replaced.Diagnostics.String(); strings.Contains(said, "groups stay") {
		t.Errorf("the old instance tells the user to delete the new one's groups:\n%s", said)
	}
	w.w.Plan().Empty()
}

func TestGroupsThatTheControllerWouldNotAdoptAreRefused(t *testing.T) {
	g := story.NewGCP(t)
	w := &world{GCP: g, w: g.Attached()}
	inNodes := gcpapi.Object{Network: gcpcluster.Network.Link(), Subnetwork: gcpcluster.NodeSubnet.Link()}
	w.Insert(journal.Test, gcpapi.Zonal(zones[2], gcpapi.EndpointGroups, "bare"), inNodes)
	inNodes.Description = `{"cluster-uid":"another","namespace":"shop","service-name":"web","port":"80"}`
	w.Insert(journal.Controller, gcpapi.Zonal(zones[2], gcpapi.EndpointGroups, "theirs"), inNodes)
	defer w.noWrites()()

	w.apply(groupsOfWeb(`name = "bare"`)).Refused(on("name", "names no cluster"))
	w.apply(groupsOfWeb(`name = "theirs"`)).Refused(on("name", "names another cluster"))
	w.apply(block(groups, ofWeb, "service_port = 80", `subnetwork = "missing"`)).Refused(on("subnetwork", "does not exist"))
	for config, want := range map[string]story.Want{
		block(groups, ofWeb, "service_port = 80", `subnetwork = "frontends"`):                          on("subnetwork", "Nodes are in .*subnetworks/nodes"),
		block(groups, ofWeb, "service_port = 80", `subnetwork = "projects/acme/global/networks/main"`): on("subnetwork", "neither a name nor an ID"),
		groupsOfWeb(`zones = ["europe-west1-a"]`):                                                      on("zones", "no zone europe-west1-a"),
		groupsOfWeb(`zones = ["us-east1-b"]`):                                                          on("zones", "no zone us-east1-b"),
		groupsOfWeb(`zones = ["europe-west1"]`):                                                        saying("must be a zone"),
	} {
		w.plan(config).Refused(want)
	}
	w.apply(w.Provider(story.Without("kubernetes")), groupsOfWeb()).Refused(saying("Cannot read the cluster's UID"))
}

func TestGroupsOfADeletedClusterGoOnlyByForce(t *testing.T) {
	g := story.NewGCP(t)
	w := &world{GCP: g, w: g.Attached()}
	w.Cloud.Inject(gcpapi.Fault{Match: gcpapi.Match{Operation: "create networkEndpointGroups"}, Times: 1, Refuse: gcpapi.ErrOutOfQuota})
	forced := groupsOfWeb(`name = "web"`, "force_destroy = true")
	w.apply(forced).Refused(saying("Quota exceeded"))
	check.Equal(t, len(w.Names(gcpapi.EndpointGroups)), 2)

	w.w.Config(w.Provider(story.Without("kubernetes")) + forced).Destroy().OK()
	w.hasGroups()
}
