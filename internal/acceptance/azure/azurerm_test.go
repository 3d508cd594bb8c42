package azure_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const peerPublicIP = "azurerm_public_ip.web"

func (w world) peerPublicIP() string {
	return w.azure.AzureRM() + block(peerPublicIP, w.shared().with(args{"name": "web", "allocation_method": "Static", "sku": "Standard"}))
}

func TestMovingFromAzureRMDestroysNothing(t *testing.T) {
	w := newWorld(t)
	const old = "azurerm_lb.old"
	address, tags := expr(peerPublicIP+".id"), args{"env": "prod"}
	workspace := w.Workspace(tools.AzureRMProvider).Config(w.peerPublicIP() + block(old, w.shared().with(args{
		"sku": "Standard", "tags": tags, "frontend_ip_configuration": nested{"name": "web", "public_ip_address_id": address},
	})))
	workspace.Apply().OK()
	service := w.serve("default/web")
	workspace.Text("apply", "-refresh-only", "-auto-approve")
	w.equal("frontends in azurerm's state", workspace.State()[old]["frontend_ip_configuration.#"], "2")

	workspace.Config(w.peerPublicIP() +
		block(loadBalancer, w.shared().with(args{"tags": tags, "frontends": args{"web": args{"public_ip_address_id": address}}})) +
		"moved " + literal(args{"from": expr(old), "to": expr(loadBalancer)}) + "\n")
	// The update is the pin.
	workspace.Apply().Does(does(loadBalancer, "update"))
	w.requireFrontends(w.public, "web", service.Prefix)
	w.requirePinned(w.public, "web")
	w.azure.RequireServed(service)
	w.equal("the controller's frontend", w.entry(workspace.State()[loadBalancer], "frontend", service.Prefix)["owner"], "controller")
	workspace.Plan().Empty()
}

func TestOneDestroyTakesDownAMixedConfiguration(t *testing.T) {
	w := newWorld(t)
	const service, id = "kubernetes_service_v1.web", expr(loadBalancer + ".id")
	workspace := w.Workspace(tools.AzureRMProvider, tools.KubernetesProvider).Config(
		w.peerPublicIP() +
			`provider "kubernetes" ` + literal(args{"config_path": w.Cluster.Kubeconfig}) + "\n" +
			block(loadBalancer, w.shared().with(args{"frontends": args{"web": args{"public_ip_address_id": expr(peerPublicIP + ".id")}}})) +
			block("azurerm_lb_rule.ssh", args{
				"loadbalancer_id": id, "name": "ssh", "protocol": "Tcp", "frontend_port": 22, "backend_port": 22,
				"frontend_ip_configuration_name": expr(loadBalancer + ".frontends.web.frontend_name"),
			}) +
			block(service, args{
				"metadata": nested{"name": "web", "annotations": expr(loadBalancer + ".frontends.web.service_annotations")},
				"spec":     nested{"type": "LoadBalancer", "port": nested{"port": 80}},
				// azurerm sends no If-Match, so its rule would overwrite a controller's write.
				"depends_on": []any{expr("azurerm_lb_rule.ssh")},
			}))
	workspace.Apply().OK()
	state := workspace.State()
	w.equal("the Service's address", state[service]["status.0.load_balancer.0.ingress.0.ip"], state[peerPublicIP]["ip_address"])
	workspace.Plan().Does(nil).Warned(naming("no known owner", `rule "ssh"`))

	mark := w.Journal.Len()
	workspace.Destroy().OK()
	w.equal("the first to write", w.Journal.Since(mark).Writes()[0].Actor, journal.Controller)
	w.equal("load balancers", w.azure.Cloud.List(w.azure.Group, arm.LoadBalancers), []arm.Doc{})
	w.equal("public IPs", w.azure.Cloud.List(w.azure.Group, arm.PublicIPAddresses), []arm.Doc{})
}
