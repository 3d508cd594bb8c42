package inventory_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const fleetSize = 40

// importOnly applies a workspace that must do nothing but that many imports, and then plan nothing.
func importOnly(s *story.Story, workspace *story.Workspace, count int) cli.State {
	s.T.Helper()
	defer unchanged(s)()
	planned := workspace.Apply().OK().Actions
	check.Same(s.T, fmt.Sprint("the actions of ", planned), slices.Collect(maps.Values(planned)), slices.Repeat([]string{"import"}, count))
	workspace.Plan().Empty()
	check.Same(s.T, "writes to the cluster", len(s.Cluster.Proxy.Requests().Writes()), 0)
	return workspace.State()
}

// paste imports all that a scope's import_blocks hold.
func paste(s *story.Story, scope string, count int) cli.State {
	s.T.Helper()
	taken, _ := take(s, scope)
	return importOnly(s, s.Workspace().Config(taken["import_blocks"]), count)
}

// query imports all that one list block finds. OpenTofu has no query command, so there it does nothing.
func query(s *story.Story, resourceType, filter string, count int, check func(cli.State)) {
	s.T.Helper()
	if story.IsTofu() {
		return
	}
	workspace := s.Workspace().Config("")
	workspace.Query(fmt.Sprintf("list %q \"all\" {\nprovider = lbfrontend\nconfig { %s }\n}\n", resourceType, filter))
	check(importOnly(s, workspace, count))
}

// values returns, sorted, the first of the attributes that each resource has.
func values(state cli.State, attributes ...string) []string {
	var found []string
	for _, resource := range state {
		if i := slices.IndexFunc(attributes, func(name string) bool { return resource[name] != "" }); i >= 0 {
			found = append(found, resource[attributes[i]])
		}
	}
	slices.Sort(found)
	return found
}

// serveAll creates the Services at once, and returns what their status then shows, sorted.
func serveAll(s *story.Story, services []*corev1.Service) []string {
	s.T.Helper()
	var served []string
	for _, service := range services {
		s.CreateService(service)
	}
	for _, service := range services {
		served = append(served, s.WaitServed(service.Namespace+"/"+service.Name)...)
	}
	slices.Sort(served)
	return slices.Compact(served)
}

func TestFortyAzureServicesAreImportedToAnEmptyPlan(t *testing.T) {
	g := newGroup(t, story.AzureOptions{AKS: true})
	g.azure.Rights.Grant(g.azure.SubnetID(azurecluster.FrontendSubnet))
	services := make([]*corev1.Service, fleetSize)
	for i := range services {
		annotations := map[string]string{}
		if i%2 == 1 {
			annotations[azurecluster.InternalAnnotation] = "true"
		}
		switch i % 10 {
		case 0:
			annotations[azurecluster.IPv4Annotation] = g.azure.Cloud.Address(g.azure.Hand.PublicIP(g.azure.Group, fmt.Sprint("reserved-", i)))
		case 1:
			annotations[azurecluster.IPv4Annotation] = fmt.Sprint("10.224.9.", i)
		case 3:
			annotations[azurecluster.SubnetAnnotation] = azurecluster.FrontendSubnet
		}
		services[i] = kube.LoadBalancer(fmt.Sprintf("team-%d/web-%d", i%4, i), annotations)
	}
	addresses := serveAll(g.Story, services)
	g.azure.Cloud.SetPageSize(7)
	g.Set(g.azure.SettingWithRole(arm.Reader))
	check := func(state cli.State) { check.Same(t, "imported addresses", values(state, "ip_address"), addresses) }

	check(paste(g.Story, g.scope, fleetSize))
	query(g.Story, "lbfrontend_azure_frontend", fmt.Sprintf("resource_group_name = %q", g.azure.Group), fleetSize, check)
}

func TestDualStackSharedAndStrayFrontendsAreImportedToAnEmptyPlan(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	dual := kube.LoadBalancer("shop/dual", nil)
	dual.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicyRequireDualStack)
	addresses := slices.Concat(g.azure.Serve(dual).Addresses, g.serve("shop/web", nil).Addresses)
	g.serve("shop/sharer", asking(addresses[2]), 443)
	stray := g.azure.Hand.PublicIP(g.azure.Group, "stray")
	g.azure.Hand.Add(g.azure.LoadBalancerID(), arm.Frontends, arm.PublicFrontend("stray", stray))
	bastion := g.azure.Hand.LoadBalancer(g.azure.Group, "bastion", arm.PrivateFrontend("ssh", g.azure.SubnetID(azurecluster.FrontendSubnet), "10.50.1.20").Set("zones", []string{"1", "2"}))
	addresses = append(addresses, g.azure.Cloud.Address(stray), g.azure.Cloud.Address(arm.ChildID(bastion, arm.Frontends, "ssh")))
	slices.Sort(addresses)

	check.Same(t, "imported addresses", values(paste(g.Story, g.scope, len(addresses)), "ip_address"), addresses)
	g.Set(story.Without("kubernetes"))
	check.Same(t, "imported with no cluster", values(paste(g.Story, g.scope, len(addresses)), "ip_address"), addresses)
}

func TestFortyAWSServicesAreImportedToAnEmptyPlan(t *testing.T) {
	v := newVPC(t)
	v.StartCloudProvider()
	v.StartControllerBesideOthers()
	services := make([]*corev1.Service, fleetSize)
	for i := range services {
		name := fmt.Sprintf("team-%d/web-%d", i%4, i)
		switch i % 10 {
		case 0:
			services[i] = v.networkService(name, v.Cloud.AllocateAddress("").AllocationID)
		case 1:
			services[i] = story.ClassService(awslbc.Class, name, map[string]string{
				story.AWSAnnotation + "subnets": v.Private[0], story.AWSAnnotation + "private-ipv4-addresses": fmt.Sprint("10.0.10.", 200+i),
				story.AWSAnnotation + "additional-resource-tags": "team=web",
			})
		case 2:
			services[i] = story.ClassService(awslbc.Class, name, map[string]string{story.AWSAnnotation + "subnets": v.Private[1]})
		default:
			services[i] = v.networkService(name, "")
		}
	}
	hostnames := serveAll(v.Story, services)
	v.Cloud.SetPageSize(7)
	check := func(state cli.State) {
		check.Same(t, "imported names", strings.ToLower(fmt.Sprint(values(state, "dns_name"))), strings.ToLower(fmt.Sprint(hostnames)))
	}

	check(paste(v.Story, v.scope, fleetSize))
	query(v.Story, "lbfrontend_aws_service_frontend", fmt.Sprintf("cluster_name = %q", awsapi.ClusterName), fleetSize, check)
}

func TestALoadBalancerOfNoControllerIsImportedWithItsTags(t *testing.T) {
	v := newVPC(t)
	tags := awsapi.Tags{"for": "each", "null": "true", "cost center/unit": "a=b @ c"}
	v.SeedNLB(journal.Peer, awsapi.LoadBalancer{
		Name: "edge", Tags: tags, SecurityGroups: []string{v.Cloud.Network.NodeGroup}, IPAddressType: "dualstack",
		Mappings: []awsapi.Mapping{{SubnetID: v.Public[0], AllocationID: v.Cloud.AllocateAddress("").AllocationID}, {SubnetID: v.Public[1]}},
	}, 443)

	check.Same(t, "tags", paste(v.Story, v.scope, 1)["lbfrontend_aws_load_balancer.edge"].Under("tags"), cli.Attributes(tags))
}
