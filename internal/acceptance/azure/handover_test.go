package azure_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
)

// The configuration is what the user would have written had Terraform come first.
func TestAnImportedFrontendFitsAWrittenConfiguration(t *testing.T) {
	w := newWorld(t)
	service := w.serve("default/web")
	w.azure.AllowUntagging(service.PublicIPID)
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(service.PublicIPID).with(args{"retain": "none"})))
	workspace.Text("import", frontend, w.azure.Group+"/"+service.Name)
	workspace.Plan().Empty().Quiet()

	workspace.Config(block(frontend, w.onPublicIP(service.PublicIPID))).Apply().Does(does(frontend, "update")).Quiet()
	w.requirePinned(w.public, service.Prefix)
	w.azure.Delete(service)
	workspace.Plan().Empty()
}

func TestALostStateIsImportedWithItsPinsAndRules(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	ssh := args{"protocol": "Tcp", "frontend_port": 22, "backend_port": 22, "backend_pool": "nodes"}
	config := block(loadBalancer, w.shared().with(args{
		"backend_pools": []any{"nodes"}, "tags": args{"env": "prod"},
		"frontends": args{"web": w.inline("web").with(args{"rules": args{"ssh": ssh}}), "plain": w.inline("plain").with(args{"retain": "address"})},
	}))
	w.Workspace().Config(config).Apply().OK()

	unchanged := w.azure.Unchanged()
	workspace := w.Workspace().Config(config)
	refused(workspace, on("name", "import {", w.public))
	workspace.Config(config + importBlock(loadBalancer, args{"id": w.public})).Apply().Does(does(loadBalancer, "import"))
	unchanged()
	workspace.Destroy().OK()
	w.equal("the load balancer exists", w.exists(w.public), false)
}

func TestAFrontendMovesOutOfItsLoadBalancersResource(t *testing.T) {
	w := newWorld(t)
	ip, _ := w.publicIP("web")
	api := w.inline("api")
	workspace := w.Workspace().Config(block(loadBalancer, w.shared().with(args{"frontends": args{"api": api, "web": args{"public_ip_address_id": ip}}})))
	workspace.Apply().OK()
	service := w.serveOn(workspace.State()[loadBalancer].Under("frontends.web"), "default/web")

	workspace.Config(block(loadBalancer, w.shared().with(args{"frontends": args{"api": api}})) +
		block(frontend, w.onPublicIP(ip).with(args{"load_balancer_id": expr(loadBalancer + ".id")}))).Apply().OK()
	w.azure.RequireServed(service)
	w.requirePinned(w.public, "api", "web")
	workspace.Plan().Empty()
}

func TestArgumentsThatOnlyTheApplyKnows(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	ip, address := w.publicIP("web")
	const late = "terraform_data.late"
	config := func(port int) string {
		return block(late, args{"input": args{
			"retain": "frontend", "port": port, "pools": []any{"nodes"}, "tags": args{"port": port},
			"frontends": args{"inline": args{"public_ip_address_id": arm.ID(w.azure.Group, arm.PublicIPAddresses, "inline"), "pin_port": port}},
			"rules":     args{"ssh": args{"protocol": "Tcp", "frontend_port": port, "backend_port": 22, "backend_pool": "nodes"}},
		}}) + block(loadBalancer, w.shared().with(args{
			"backend_pools": expr(late + ".output.pools"), "tags": expr(late + ".output.tags"), "frontends": expr(late + ".output.frontends"),
		})) + block(frontend, w.onPublicIP(ip).with(args{
			"load_balancer_id": expr(loadBalancer + ".id"), "retain": expr(late + ".output.retain"), "rules": expr(late + ".output.rules"),
		}))
	}
	w.publicIP("inline")
	workspace := w.Workspace()
	workspace.Config(config(22)).Apply().OK()
	workspace.Config(config(2222)).Apply().Does(map[string]string{late: "update", loadBalancer: "update", frontend: "update"})
	w.equal("the address", workspace.State()[frontend]["ip_address"], address)
	w.equal("the backend port", w.ownRule(w.public, 2222).Int("properties.backendPort"), 22)
	w.equal("the tag", w.tag(w.public, "port"), "2222")
	w.requirePinned(w.public, "inline", "web")
	workspace.Plan().Empty()
}
