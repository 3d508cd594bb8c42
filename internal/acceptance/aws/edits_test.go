package aws_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// late declares terraform_data.late, whose output is the value, and is unknown in the first plan that has it.
func late(value string) string {
	return fmt.Sprintf("resource \"terraform_data\" \"late\" {\ninput = %[1]s\ntriggers_replace = %[1]s\n}\n", value)
}

func onlyNLB(a *story.AWS) awsapi.LoadBalancer {
	a.T.Helper()
	all := a.Cloud.Account().LoadBalancers
	if len(all) != 1 {
		a.T.Fatalf("want one load balancer, got %v", all)
	}
	return all[0]
}

func TestUnknownMappingsThatNeedAReplacementWaitForTheNextPlan(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA)
	config := func(subnet, mapping string) string {
		return late(fmt.Sprintf("{ %q = %s }", subnet, mapping)) + loadBalancer("edge", "subnet_mappings = terraform_data.late.output")
	}
	w := a.Workspace().Config(config(a.Public[0], fmt.Sprintf("{ public_ip = %q }", ipA)))
	w.Apply().OK()

	private := a.Cloud.Network.Private[0].CIDR.Addr()
	for range 20 {
		private = private.Next()
	}
	unchanged := a.Unchanged()
	w.Config(config(a.Private[0], fmt.Sprintf("{ private_ipv4_address = %q }", private))).Apply().Refused(naming("needs a new plan"))
	unchanged()
	w.Apply().Does(actions{edge: "replace"}).Warned(naming("create_before_destroy", "the same name"))
	equal(t, "the scheme", onlyNLB(a).Scheme, awsapi.Internal)
	w.Plan().Empty()
}

func TestForEachGoesOverLiteralPublicIPs(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA, ipB, ipC)
	config := func(ips bySubnet) string {
		return loadBalancer("edge", mappings(ips)) + "resource \"terraform_data\" \"record\" {\nfor_each = toset(" + edge + ".public_ips)\n}\n"
	}
	record := func(ip string) string { return fmt.Sprintf("terraform_data.record[%q]", ip) }
	w := a.Workspace().Config(config(bySubnet{a.Public[0]: ipB, a.Public[1]: ipA}))
	w.Apply().Does(actions{edge: "create", record(ipA): "create", record(ipB): "create"})
	w.Config(config(bySubnet{a.Public[0]: ipB, a.Public[1]: ipA, a.Public[2]: ipC})).Apply().Does(actions{edge: "update", record(ipC): "create"})
	equal(t, "public_ips", w.State()[edge].Strings("public_ips"), []string{ipA, ipB, ipC})
	w.Plan().Empty()
}

// bound is a load balancer of Terraform's whose port 443 leads to web/api.
func bound(t *testing.T) (a *story.AWS, w *story.Workspace, addresses string) {
	a = story.NewAWS(t)
	a.StartController()
	a.OpenNodes()
	createBackends(a, "web/api")
	allocate(a, ipA, ipB)
	addresses = mappings(bySubnet{a.Public[0]: ipA})
	w = a.Workspace().Config(loadBalancer("edge", addresses) + binding("api", edge+".arn", 443, "web/api", ""))
	w.Apply().OK()
	waitForwarded(a, onlyNLB(a).ARN, 443, "web/api")
	return a, w, addresses
}

func TestInheritedCreateBeforeDestroyIsNamedAtPlanAndAtApply(t *testing.T) {
	a, w, addresses := bound(t)
	dependant := "resource \"terraform_data\" \"record\" {\ninput = " + edge + ".dns_name\nlifecycle { create_before_destroy = true }\n}\n"
	rest := binding("api", edge+".arn", 443, "web/api", "") + dependant
	w.Config(loadBalancer("edge", addresses) + rest).Apply().OK()
	w.Plan("-replace=" + edge).OK().Warned(on("load_balancer_arn", naming("create_before_destroy")))

	renamed := strings.Replace(loadBalancer("edge", addresses), `name = "edge"`, `name = "next"`, 1)
	w.Config(renamed+rest).Plan().OK().Warned(naming("create_before_destroy", "the same address"), naming("bindings must be destroyed", "port 443, of Service web/api"))
	failure := w.ApplySaved().Refused(naming(ipA, "remove create_before_destroy")).Diagnostics.Errors().String()
	if strings.Contains(failure, "import") {
		t.Errorf("the error advises an import of what the state has:\n%s", failure)
	}

	w.Config(renamed + binding("api", edge+".arn", 443, "web/api", "") + strings.Replace(dependant, "true", "false", 1)).Apply().OK()
	waitForwarded(a, onlyNLB(a).ARN, 443, "web/api")
}

func TestAWSReplacementsThatMustFailAreRefusedAtPlan(t *testing.T) {
	a, w, addresses := bound(t)
	lb := onlyNLB(a)
	a.ByHand(func(account *awsapi.Account) error { return account.Forward(lb, 8443) })
	a.SeedNLB(journal.Test, awsapi.LoadBalancer{Name: "taken", Mappings: []awsapi.Mapping{{SubnetID: a.Public[1]}}})
	defer a.Unchanged()()

	w.Config(loadBalancer("edge", addresses) + binding("api", edge+".arn", 8443, "web/api", "")).Plan().Refused(on("port", naming("Port in use", "destroy the old resource first")))
	w.Config(loadBalancer("edge", addresses) + binding("api", edge+".arn", 80, "web/pai", "")).Plan().Refused(on("service", naming("web/pai")))
	w.Config(strings.Replace(loadBalancer("edge", addresses), `name = "edge"`, `name = "taken"`, 1)).Plan().Refused(on("name", naming("name in use")))
	w.Config(loadBalancer("edge", addresses, `security_groups = ["sg-0123456789abcdef0"]`)).Plan().Refused(on("security_groups", naming("No such security group")))
	w.Config(loadBalancer("edge", addresses) + binding("renamed", edge+".arn", 443, "web/pai", "")).Plan().Refused(on("service", naming("web/pai")))
	w.Config(loadBalancer("edge", addresses) + binding("api", edge+".arn", 80, "web/api", `target_group_attributes = { "proxy_protocol_v2.enable" = "true" }`)).
		Plan().Refused(naming("no attribute", "proxy_protocol_v2.enable"))
}

func TestARenamedBindingKeepsItsPort(t *testing.T) {
	a, w, addresses := bound(t)
	for _, label := range []string{"a", "z"} {
		w.Config(loadBalancer("edge", addresses) + binding(label, edge+".arn", 443, "web/api", "")).Apply().OK()
		waitForwarded(a, onlyNLB(a).ARN, 443, "web/api")
	}
	w.Plan().Empty()
}

func TestABindingThatServesIsNotPointedAtATypo(t *testing.T) {
	a, w, addresses := bound(t)
	arn := onlyNLB(a).ARN
	config := func(service, port string) string {
		declared := binding("api", edge+".arn", 443, service, `timeouts { update = "8s" }`)
		return loadBalancer("edge", addresses) + strings.Replace(declared, "service_port = 8080", "service_port = "+port, 1)
	}
	unchanged := a.Unchanged()
	refusedAtApply(w.Config(config("web/pai", "8080")), on("service", naming("no Service web/pai", "still leads to Service web/api")))
	refusedAtApply(w.Config(config("web/api", "8081")), on("service_port", naming("no port 8081")))
	unchanged()
	waitForwarded(a, arn, 443, "web/api")

	// The same apply may create the Service.
	w.Config(strings.Replace(config("web/late", "8080"), "8s", "5m", 1)).Plan().OK()

	a.Cloud.Before(awsapi.Match{Actor: journal.Provider, Action: "DescribeTargetHealth", Skip: 2}, func(awsapi.Request) {
		createBackends(a, "web/late")
	})
	w.ApplySaved().OK()
	waitForwarded(a, arn, 443, "web/late")
	w.Plan().Empty().Quiet()

	a.DeleteService("web/late")
	waitForwarded(a, arn, 443)
	w.Plan().Does(nil).Warned(on("service", naming("has no targets", "no Service web/late")))
}

func TestDroppedSettingsGoBackToTheDefaultsOfAWS(t *testing.T) {
	a, w, addresses := bound(t)
	const certificate = `protocol = "TLS"
		certificate_arn = "arn:aws:acm:eu-west-1:111122223333:certificate/00000000-0000-4000-8000-000000000000"
	`
	config := func(more string) string {
		return loadBalancer("edge", addresses) + binding("api", edge+".arn", 443, "web/api", certificate+more)
	}
	settings := func() (map[string]string, string) {
		account := a.Cloud.Account()
		listener := account.ListenersOf(onlyNLB(a).ARN)[443]
		group, err := account.TargetGroup(listener.TargetGroupARN)
		a.Must(err)
		return group.Attributes, listener.SSLPolicy
	}
	w.Config(config("")).Apply().OK()
	defaults, _ := settings()
	w.Config(config(`ssl_policy = "ELBSecurityPolicy-TLS13-1-2-2021-06"
		target_group_attributes = { "proxy_protocol_v2.enabled" = "true", "preserve_client_ip.enabled" = "true", "deregistration_delay.timeout_seconds" = "30" }`)).Apply().OK()

	w.Config(config(`target_group_attributes = { "deregistration_delay.timeout_seconds" = "30" }`)).Apply().OK()
	attributes, policy := settings()
	defaults["deregistration_delay.timeout_seconds"] = "30"
	equal(t, "the attributes", attributes, defaults)
	equal(t, "the security policy", policy, "ELBSecurityPolicy-2016-08")
	w.Plan().Empty()
}
