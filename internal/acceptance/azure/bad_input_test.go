package azure_test

import (
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
)

func TestEachMistakeGetsOneDiagnostic(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makePublic()
	ip, _ := w.publicIP("web")
	busy := w.publicFrontend("busy")
	w.azure.Hand.LoadBalancer(w.azure.Group, "elsewhere", busy)
	defer w.azure.Unchanged()()

	with := func(changes args, settings ...story.Setting) *story.Direct {
		return w.Direct().Config(w.Provider(settings...) + block(frontend, w.onPublicIP(ip).with(changes)))
	}
	with(args{"load_balancer_id": "kubernetes"}).Plan().Refused(on("load_balancer_id", "kubernetes", "/subscriptions/"))
	with(args{"public_ip_address_id": w.public}).Plan().Refused(on("public_ip_address_id", "publicIPAddresses"))
	with(args{"load_balancer_id": w.public + "-not"}).Apply().Refused(on("load_balancer_id", "kubernetes-not", "lbfrontend_azure_load_balancer"))
	with(args{"public_ip_address_id": ip + "-not"}).Apply().Refused(on("public_ip_address_id", "web-not"))
	with(args{"public_ip_address_id": busy.Text("properties.publicIPAddress.id")}).Apply().Refused(on("public_ip_address_id", "elsewhere"))
	w.Direct().Config(block(loadBalancer, w.shared().with(args{"resource_group_name": "nowhere"}))).Apply().Refused(on("resource_group_name", "nowhere"))
	with(nil, w.azure.SettingWithRole(arm.Reader)).Apply().Refused(on("load_balancer_id", "loadBalancers/write"))
}

func TestWhatIsWrongInItselfFailsAtPlan(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makePublic()
	ip, _ := w.publicIP("web")
	public := w.onPublicIP(ip)
	for _, test := range []struct {
		config string
		want   story.Want
	}{
		{block(frontend, public.with(args{"subnet_id": w.subnet})), naming("subnet_id")},
		{block(frontend, public.with(args{"public_ip_address_id": ""})), naming("public_ip_address_id")},
		{block(frontend, public.with(args{"zones": []any{"1"}})), on("zones")},
		{block(frontend, public.with(args{"name": "web site"})), on("name", "web site")},
		{block(frontend, public.with(args{"retain": "forever"})), on("retain", "address")},
		{block(frontend, public.with(args{"retain": "none", "rules": args{"ssh": sshRule(w.public)}})), naming("retain")},
		{block(frontend, public.with(args{"ignore": []any{args{"kind": "frontend", "address": "10.0.0.0/33"}}})), naming("10.0.0.0/33")},
		{block(frontend, w.inSubnet("db").with(args{"private_ip_address": "10.50.1"})), on("private_ip_address", "10.50.1")},
		{block(serviceFrontend, args{"resource_group_name": w.azure.Group, "service": "web"}), on("service", "namespace")},
		{block(loadBalancer, w.shared().with(args{"tags": args{ownerTag: "default/web"}})), naming(ownerTag)},
		{block(loadBalancer, w.shared().with(args{"frontends": args{
			"public": args{"public_ip_address_id": ip}, "private": args{"subnet_id": w.subnet},
		}})), naming("public", "private")},
	} {
		w.Direct().Config(test.config).Plan().Refused(test.want)
	}

	workspace, noAccess := w.Workspace(), w.Provider(w.azure.SettingWithRole(arm.NoAccess))
	workspace.Config(noAccess + importBlock(frontend, args{"id": w.azure.Group + "/198.18.0.1"}) + block(frontend, public)).Plan().Refused(naming("/read"))
	workspace.Config(importBlock(frontend, args{"id": "web"}) + block(frontend, public)).Plan().Refused(naming("web", "resource group"))
}

func TestSloppyInputGivesTheCleanResult(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makeInternal()
	ip, address := w.publicIP("web")
	const private, private6 = frontend + "_private", frontend + "_private6"
	const portal = "https://portal.azure.com/#@example.com/resource"

	shared := w.shared().with(args{"backend_pools": []any{"nodes"}})
	web := w.onPublicIP(ip).with(args{"rules": args{"ssh": sshRule(w.public)}, "depends_on": []any{expr(loadBalancer)}})
	v4 := w.inSubnet("v4").with(args{"private_ip_address": "10.50.1.30"})
	v6 := w.inSubnet("v6").with(args{"private_ip_address": "fd00:50::ffff"})
	clean := block(loadBalancer, shared) + block(frontend, web) + block(private, v4) + block(private6, v6)
	sloppy := block(loadBalancer, shared.with(args{"location": "West Europe", "sku": "standard", "resource_group_name": strings.ToUpper(w.azure.Group)})) +
		block(frontend, web.with(args{
			"load_balancer_id": portal + w.public + "/overview", "public_ip_address_id": " " + strings.ToUpper(ip) + "/ ",
			"subnet_id": "", "private_ip_address": "",
			"rules": args{"ssh": sshRule(strings.ToLower(w.public)).with(args{"protocol": "TCP"})},
		})) +
		block(private, v4.with(args{"private_ip_address": " 10.50.1.30/32", "subnet_id": strings.ToLower(w.subnet) + "/", "public_ip_address_id": ""})) +
		block(private6, v6.with(args{"private_ip_address": "FD00:0050:0:0::FFFF"}))

	workspace := w.Workspace().Config(sloppy)
	workspace.Apply().OK()
	workspace.Plan().Empty()
	addresses := func(state cli.State) []string {
		return []string{state[frontend]["ip_address"], state[private]["ip_address"], state[private6]["ip_address"]}
	}
	w.equal("addresses", addresses(workspace.State()), []string{address, "10.50.1.30", "fd00:50::ffff"})

	// Tidying the spelling may update the state, and must neither replace nor change anything.
	defer w.azure.Unchanged()()
	for resource, action := range workspace.Config(clean).Apply().OK().Actions {
		w.equal("the action on "+resource, action, "update")
	}
	workspace.Plan().Empty()
}
