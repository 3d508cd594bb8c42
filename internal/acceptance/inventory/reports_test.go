package inventory_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// awkward would end a string, open a template, start a line and clear the screen.
const awkward = "a\"] ${var.x} %{ if true }\nINJECTED \x1b[2J <b>"

func wantPlain(t *testing.T, what, text string) {
	t.Helper()
	if strings.Contains(text, "\nINJECTED") || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }) {
		t.Errorf("%s is not plain text: %q", what, text)
	}
}

func wantPlainReports(t *testing.T, taken cli.Attributes) {
	t.Helper()
	for _, name := range []string{"summary", "diagram", "import_blocks"} {
		wantPlain(t, name, taken[name])
	}
	wantPlain(t, "findings", strings.Join(column(taken, "findings", "subject", "cause", "cure"), " "))
}

func TestBareMetalInventoryFindsFaultsAndImportsAwkwardText(t *testing.T) {
	const request, sharing = "metallb.io/loadBalancerIPs", "metallb.io/allow-shared-ip"
	s := story.New(t)
	s.MetalLB("192.0.2.10-192.0.2.40")
	s.Serve(kube.LoadBalancer("web/nginx", nil), "192.0.2.10")
	s.Serve(kube.LoadBalancer("dns/coredns", map[string]string{request: "192.0.2.20", sharing: awkward}, 53), "192.0.2.20")
	s.CreateService(kube.LoadBalancer("dns/rival", map[string]string{request: "192.0.2.20"}, 53))
	s.CreateService(kube.LoadBalancer("web/outside", map[string]string{request: "198.51.100.1"}))

	taken, warnings := take(s, "kubernetes = {}")
	check.Same(t, "warnings", warnings, nil)
	check.Same(t, "findings", column(taken, "findings", "code", "subject"),
		[]string{"address_conflict dns/rival", "address_mismatch web/outside", "unprotected web/nginx"})
	wantPlainReports(t, taken)
	state := importOnly(s, s.Workspace().Config(taken["import_blocks"]), 2)
	check.Same(t, "the sharing key", state["lbfrontend_service_address.dns_coredns"]["sharing_key"], awkward)

	s.Set(as(s, kube.ReadNamespace("web")))
	taken, warnings = take(s, `kubernetes = { namespace = "web" }`)
	check.Same(t, "one namespace's frontends", column(taken, "frontends", "name", "address"), []string{"web/outside", "web/nginx 192.0.2.10"})
	check.Contains(t, warnings.String(), `could not check for conflicts with Services outside namespace "web"`)
	s.Workspace().Config(block(inventory, "kubernetes = {}")).Plan().Refused(naming("forbidden"))
}

func TestAwkwardAzureTagsAndAnnotationsStayPlainText(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	web := g.serve("shop/web", nil)
	g.azure.Controller.Kill()
	g.azure.Hand.Edit(web.PublicIPID, func(doc arm.Doc) { doc.SetTag("k8s-azure-service", awkward).SetTag("k8s-azure-cluster-name", awkward) })
	g.CreateService(kube.LoadBalancer("shop/odd", map[string]string{azurecluster.IPNameAnnotation: awkward}))

	taken, _ := take(g.Story, g.scope)
	check.Contains(t, summary(taken), `${var.x} %{ if true }\nINJECTED \x1b[2J`)
	wantPlainReports(t, taken)
}

// Elastic Load Balancing would refuse such a name, so it is written past the stand-in's checks. EC2 takes any tag.
func TestAwkwardAWSNamesAndTagsStayPlainText(t *testing.T) {
	v := newVPC(t)
	lb := v.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: v.Public[0]}}})
	odd := strings.ReplaceAll(awkward, "\x1b", "\u009b") // XML cannot carry an escape, but it can the control that stands for one.
	v.ByHand(func(a *awsapi.Account) error {
		a.LoadBalancerNamed(lb.Name).Name = odd
		_, err := a.CreateSecurityGroup(awsapi.SecurityGroup{
			Name: "k8s-site", Description: "managed", VPCID: lb.VPCID, Tags: awsapi.Tags{"elbv2.k8s.aws/cluster": awsapi.ClusterName, "ingress.k8s.aws/stack": odd},
		})
		return err
	})

	workspace := v.Workspace().Config(block(inventory, v.scope) + block(gate, v.scope, impatient))
	workspace.Apply().OK()
	taken := workspace.State()[inventory]
	wantPlainReports(t, taken)
	check.Contains(t, summary(taken), `a"] ${var.x} %{ if true }\nINJECTED \u009b[2J <b>`)
	check.Contains(t, taken["diagram"], `a#34;#93; #36;#123;var.x#125;`, `#60;b#62;`)
	check.Contains(t, taken["import_blocks"], `"a\"] $${var.x} %%{ if true }\nINJECTED \u009b[2J <b>"`)
	wantPlain(t, "the gate's error", workspace.Destroy().Refused(naming(timedOut, "INJECTED")).Diagnostics.String())
}

// example returns one of the data source's examples, for the group.
func (g group) example(name string) string {
	g.T.Helper()
	example, err := os.ReadFile("../../../examples/data-sources/lbfrontend_inventory/" + name)
	g.Must(err)
	return `variable "node_resource_group" { default = "` + g.azure.Group + "\" }\n" + string(example)
}

func TestTheExamplesCheckBlockWarnsOfADeadAddressAndExitsZero(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	web := g.serve("shop/web", nil)
	workspace := g.Workspace().Config(g.example("data-source-check.tf"))
	workspace.Apply().Quiet()
	workspace.Plan().Empty()
	// Text demands the exit code 0.
	check.Contains(t, workspace.Text("plan", "-detailed-exitcode"), "No changes.")

	g.azure.Controller.Kill()
	g.azure.Hand.Edit(g.azure.LoadBalancerID(), func(doc arm.Doc) { doc.Remove(arm.Rules, web.Prefix+"-TCP-80") })
	workspace.Plan().Does(nil).Warned(naming("assertion failed", "shop/web", web.Address, "Change any annotation"))
	check.Contains(t, workspace.Text("plan", "-detailed-exitcode"), "No changes.", "assertion failed")

	g.Cluster.Proxy.Refuse()
	workspace.Plan().Does(nil).Warned(naming("assertion failed", "could not compare"))
}
