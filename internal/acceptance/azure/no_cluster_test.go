package azure_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

var blindSpots = map[string]func(w world) story.Setting{
	"no connection": func(world) story.Setting { return story.Without("kubernetes") },
	"unreachable": func(w world) story.Setting {
		w.Cluster.Proxy.Refuse()
		return story.Kubernetes(w.Cluster.Provider)
	},
	"forbidden": func(w world) story.Setting {
		user, err := w.Cluster.NewUser(w.T.Context())
		w.Must(err)
		return story.Kubernetes(user)
	},
	"another namespace only": func(w world) story.Setting {
		user, err := w.Cluster.NewUser(w.T.Context(), kube.ReadNamespace("elsewhere"))
		w.Must(err)
		return story.Kubernetes(user)
	},
}

func TestAClusterThatCannotBeAskedProvesNothing(t *testing.T) {
	t.Parallel()
	for name, blind := range blindSpots {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.makePublic()
			service := w.serve("default/web")
			w.azure.AllowUntagging(service.PublicIPID)
			ip, _ := w.publicIP("unused")
			w.Set(blind(w))

			w.Run(resource.TestStep{
				Config: block(frontend, w.onPublicIP(service.PublicIPID).with(args{"unmanaged": "remove"})) +
					block(frontend+"_unused", w.onPublicIP(ip).with(args{"name": "unused"})),
				Check: withState(frontend, func(got cli.Attributes) {
					w.equal("the rule's owner", w.entry(got, "rule", service.Prefix+"-TCP-80")["owner"], "controller")
					w.requirePinned(w.public, service.Prefix, "unused")
				}),
			})
			w.requireWarning(naming(service.Prefix))
			w.azure.RequireServed(service)
			left := []string{"other", service.Prefix}
			if name != "no connection" {
				left = append(left, "unused") // A Service that cannot be seen may be asking for its address.
			}
			w.requireFrontends(w.public, left...)
		})
	}
}

func TestRefreshKeepsWhatItKnewOfTheCluster(t *testing.T) {
	w := newWorld(t)
	w.makePublic()
	ip, _ := w.publicIP("web")
	resources := block(frontend, w.onPublicIP(ip))
	workspace := w.Workspace().Config(resources)
	workspace.Apply().OK()
	service := w.serveOn(workspace.State()[frontend], "default/web")
	resources += block(serviceFrontend, args{"resource_group_name": w.azure.Group, "service": service.Name})
	workspace.Config(resources).Apply().OK()
	known := workspace.State()

	// Every ambient way to a cluster leads to the proxy, which counts requests.
	kubeconfig, err := os.ReadFile(w.Cluster.Provider.Kubeconfig)
	w.Must(err)
	w.Must(os.MkdirAll(filepath.Join(workspace.Folder.Home(), ".kube"), 0o700))
	workspace.Write(filepath.Join(".home", ".kube", "config"), string(kubeconfig))
	for _, variable := range []string{"KUBECONFIG", "KUBE_CONFIG_PATH"} {
		workspace.Folder.Env = append(workspace.Folder.Env, variable+"="+w.Cluster.Provider.Kubeconfig)
	}
	requests := w.Cluster.Proxy.Len()

	const pending = "terraform_data.cluster"
	for _, setting := range []string{`{ host = "" }`, fmt.Sprintf("{ host = %s.output }", pending), fmt.Sprintf(`%s.output == "" ? null : {}`, pending)} {
		workspace.Config(w.Provider(story.Setting{Name: "kubernetes", HCL: setting}) + resources + block(pending, args{"input": expr("timestamp()")}))
		plan := workspace.Plan().Does(does(pending, "create"))
		w.equal("diagnostics about localhost", plan.Diagnostics.Where(naming("localhost").Matches), cli.Diagnostics{})
	}
	workspace.Config(w.Provider(story.Setting{Name: "kubernetes", HCL: `{ host = "" }`}) + resources).Apply().Empty()
	w.equal("requests to the ambient cluster", w.Cluster.Proxy.Len(), requests)
	w.equal("services", workspace.State()[frontend].Strings("services"), []string{service.Name})

	w.Cluster.Proxy.Refuse()
	workspace.Config(resources).Apply().Empty()
	w.equal("services", workspace.State()[frontend].Strings("services"), []string{service.Name})
	w.equal("the service frontend", workspace.State()[serviceFrontend]["id"], known[serviceFrontend]["id"])
}
