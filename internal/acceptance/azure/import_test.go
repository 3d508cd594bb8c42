package azure_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// importAll generates the configuration for import blocks, with a principal that
// may only read, and demands that nothing but the imports is ever planned.
func (w world) importAll(sources map[string]args) cli.State {
	w.T.Helper()
	config, actions := w.Provider(w.azure.SettingWithRole(arm.Reader)), map[string]string{}
	for address, source := range sources {
		config += importBlock(address, source)
		actions[address] = "import"
	}
	workspace := w.Workspace().Config(config)
	workspace.GenerateConfig()
	workspace.Apply().Does(actions)
	workspace.Plan().Empty()
	return workspace.State()
}

func TestImportInEachForm(t *testing.T) {
	w := newWorld(t)
	byID, byAddress, byService, byIdentity := w.serve("default/a"), w.serve("default/b"), w.serve("default/c"), w.serve("default/d")
	private := w.azure.Serve(kube.LoadBalancer("default/e", map[string]string{azurecluster.InternalAnnotation: "true"}))
	defer w.azure.Unchanged()()

	name := func(service story.AzureService) string { return "lbfrontend_azure_frontend." + service.Prefix }
	services := []story.AzureService{byID, byAddress, byService, private}
	sources := map[string]args{
		name(byID):      {"id": arm.ChildID(w.public, arm.Frontends, byID.Prefix)},
		name(byAddress): {"id": w.azure.Group + "/" + byAddress.Address},
		name(byService): {"id": w.azure.Group + "/" + byService.Name},
		name(private):   {"id": w.azure.Group + "/" + private.Address},
		serviceFrontend: {"id": w.azure.Group + "/" + byService.Name},
		loadBalancer:    {"id": w.public},
	}
	if !story.IsTofu() {
		sources[name(byIdentity)] = args{"identity": args{"load_balancer_id": w.public, "address": byIdentity.Address}}
		services = append(services, byIdentity)
	}

	state := w.importAll(sources)
	for _, service := range services {
		got := state[name(service)]
		w.equal(service.Name, []string{got["frontend_name"], got["ip_address"], got["retain"], got["services.0"]},
			[]string{service.Prefix, service.Address, "none", service.Name})
	}
	w.equal("the service frontend's address", state[serviceFrontend]["ip_address"], byService.Address)
	w.equal("the load balancer's declared frontends", state[loadBalancer].Under("frontends"), cli.Attributes{})
}

func TestImportFindsWhatTerraformMade(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makePublic()
	w.azure.Hand.Add(w.public, arm.Pools, arm.Pool("nodes"))
	ip, address := w.publicIP("web")
	w.Workspace().Config(block(frontend, w.onPublicIP(ip).with(args{
		"pin_port": 60000,
		"rules":    args{"ssh": sshRule(w.public).with(args{"probe": args{"port": 22}})},
	}))).Apply().OK()

	got := w.importAll(map[string]args{frontend: {"id": fmt.Sprint(w.azure.Group, "/", address)}})[frontend]
	w.equal("what was found", []string{got["retain"], got["pin_port"], got["rules.ssh.frontend_port"], got["rules.ssh.probe.port"]},
		[]string{"frontend", "60000", "22", "22"})
}
