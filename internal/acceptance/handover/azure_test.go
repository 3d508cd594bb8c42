package handover_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const dnsLabelKey = "service.beta.kubernetes.io/azure-dns-label-name"

var internal = map[string]string{azurecluster.InternalAnnotation: "true"}

type azureWorld struct {
	*world
	blue, green *story.Azure
}

func onAzure(t *testing.T, options story.AzureOptions) azureWorld {
	t.Helper()
	s := story.New(t)
	z := azureWorld{blue: s.Azure(options), world: newWorld(s, inOneCluster)}
	z.plane.Follow(s.WatchServices().OnAzure(z.blue.Cloud, z.blue.Group))
	return z
}

func onTwoAzures(t *testing.T, options story.AzureOptions) azureWorld {
	t.Helper()
	z := onAzure(t, options)
	options.Group, z.candidates = "MC_clusters_green_"+arm.Location, inTwoClusters
	z.green = z.AddCluster("green").JoinAzure(z.blue.Cloud, options)
	z.plane.Follow(z.Second.WatchServices().OnAzure(z.green.Cloud, z.green.Group))
	return z
}

// serve installs a Service, and lets the provider take the controller's tags off its public IP, as a handover must.
func serve(s *story.Story, azure *story.Azure, service *corev1.Service) story.AzureService {
	s.T.Helper()
	s.Must(s.Cluster.SetPodsRunning(s.T.Context(), service.Namespace+"/"+service.Name, true))
	served := azure.Serve(service)
	azure.AllowUntagging(served.PublicIPID)
	return served
}

func (z azureWorld) publicIPs() (names []string) {
	for _, ip := range z.blue.Cloud.List(z.blue.Group, arm.PublicIPAddresses) {
		names = append(names, ip.Name()+" "+ip.Text("properties.ipAddress"))
	}
	return names
}

func (z azureWorld) serviceFrontend(service, retain string) string {
	return fmt.Sprintf("resource \"lbfrontend_azure_service_frontend\" \"nginx\" {\nresource_group_name = %q\nservice = %q\nretain = %q\n}\n", z.blue.Group, service, retain)
}

func TestTheControllersOwnPublicIPGoesToTraefikAndBackWithItsLabel(t *testing.T) {
	z := onAzure(t, story.AzureOptions{})
	held := serve(z.Story, z.blue, kube.LoadBalancer(nginx, map[string]string{dnsLabelKey: "shop"}))
	serve(z.Story, z.blue, kube.LoadBalancer(traefik, nil))
	z.address = held.Address
	before := z.publicIPs()

	for _, move := range [][3]string{{"traefik", nginx, traefik}, {"nginx", traefik, nginx}} {
		z.moves(move[0], move[1], move[2], withProbe)
		check.Same(t, "the public IPs", z.publicIPs(), before)
		check.Same(t, "the DNS label", z.blue.Cloud.Get(held.PublicIPID).Text("properties.dnsSettings.domainNameLabel"), "shop")
	}

	z.moves("traefik", nginx, traefik)
	z.blue.Delete(held)
	z.answers(traefik)
	z.w.Plan().Empty()
}

func TestAHandoverWorksBesideTheResourceThatPinsTheFrontend(t *testing.T) {
	t.Parallel()
	for name, annotations := range map[string]map[string]string{"public": nil, "private": internal} {
		t.Run(name, func(t *testing.T) {
			z := onAzure(t, story.AzureOptions{})
			z.address = serve(z.Story, z.blue, kube.LoadBalancer(nginx, annotations)).Address
			serve(z.Story, z.blue, kube.LoadBalancer(traefik, annotations))
			z.beside = z.serviceFrontend(nginx, "frontend")
			z.w.Config(z.beside).Apply().OK()

			z.moves("traefik", nginx, traefik)
			z.moves("nginx", traefik, nginx)
			z.w.Plan().Empty()
			z.DeleteService(nginx)
			z.w.Config(z.beside).Apply().OK()
			check.Same(t, "the retained address", z.w.State()["lbfrontend_azure_service_frontend.nginx"]["retained_ip_address"], z.address)
		})
	}
}

func TestAPrivateAddressThatNothingPinsMovesAndComesBack(t *testing.T) {
	z := onAzure(t, story.AzureOptions{})
	z.address = serve(z.Story, z.blue, kube.LoadBalancer(nginx, internal)).Address
	other := serve(z.Story, z.blue, kube.LoadBalancer(traefik, internal)).Address
	z.moves("traefik", nginx, traefik, withProbe)
	z.moves("nginx", traefik, nginx, withProbe)
	z.WaitServed(traefik, other)
}

func TestTerraformsOwnFrontendStaysInPlace(t *testing.T) {
	const frontend = "lbfrontend_azure_frontend.edge"
	z := onAzure(t, story.AzureOptions{})
	serve(z.Story, z.blue, kube.LoadBalancer(nginx, nil))
	serve(z.Story, z.blue, kube.LoadBalancer(traefik, nil))
	publicIP := z.blue.Hand.PublicIP(z.blue.Group, "edge")
	z.address = z.blue.Cloud.Address(publicIP)
	z.beside = fmt.Sprintf("resource \"lbfrontend_azure_frontend\" \"edge\" {\nload_balancer_id = %q\nname = \"edge\"\npublic_ip_address_id = %q\n}\n", z.blue.LoadBalancerID(), publicIP)
	z.w.Config(z.beside).Apply().OK()
	id := z.w.State()[frontend]["id"]

	z.give("nginx").OK()
	z.moves("traefik", nginx, traefik)
	z.moves("nginx", traefik, nginx)
	z.w.Plan().Empty()
	check.Same(t, "the frontend's address", z.blue.FrontendAddress(id), z.address)
}

func TestTwoPublicIPsAreExchangedInOneApply(t *testing.T) {
	z := onAzure(t, story.AzureOptions{})
	first, second := serve(z.Story, z.blue, kube.LoadBalancer(nginx, nil)), serve(z.Story, z.blue, kube.LoadBalancer(traefik, nil))
	before := z.publicIPs()
	z.address, z.beside = first.Address, declare("other", second.Address, "nginx", inOneCluster)
	z.moves("traefik", nginx, traefik)
	z.address = second.Address
	z.answers(nginx)
	check.Same(t, "the public IPs", z.publicIPs(), before)
}

func TestAPublicIPMovesBetweenTwoResourceGroups(t *testing.T) {
	z := onTwoAzures(t, story.AzureOptions{AKS: true})
	held := serve(z.Story, z.blue, kube.LoadBalancer(nginx, map[string]string{dnsLabelKey: "shop"}))
	serve(z.Second, z.green, kube.LoadBalancer(nginx, nil))
	z.address = held.Address

	// The identity of green has no role on the public IP yet. No check can see that.
	z.give("green", `controller_timeout = "15s"`).Refused(saying(undone))
	z.answers(nginx)

	z.green.Rights.Grant(arm.GroupID(z.blue.Group))
	z.moves("green", nginx, greenNginx, withProbe).Warned(saying("public IP is in the holder's resource group"))
	check.Same(t, "the DNS label", z.blue.Cloud.Get(held.PublicIPID).Text("properties.dnsSettings.domainNameLabel"), "shop")
	z.moves("blue", greenNginx, nginx, withProbe)
	check.Same(t, "the address", z.blue.Cloud.Address(held.PublicIPID), held.Address)
}

func TestAPrivateAddressMovesBetweenTwoClustersOfOneNetwork(t *testing.T) {
	z := onTwoAzures(t, story.AzureOptions{AKS: true})
	z.address = serve(z.Story, z.blue, kube.LoadBalancer(nginx, internal)).Address
	serve(z.Second, z.green, kube.LoadBalancer(nginx, internal))
	z.moves("green", nginx, greenNginx, withProbe)
	z.moves("blue", greenNginx, nginx, withProbe)
}

func TestAnAddressThatCannotLeaveItsClusterIsRefused(t *testing.T) {
	z := onTwoAzures(t, story.AzureOptions{})
	z.address = serve(z.Story, z.blue, kube.LoadBalancer(nginx, internal)).Address
	serve(z.Second, z.green, kube.LoadBalancer(nginx, internal))
	z.refuses("green", saying("other cluster cannot use the address.*virtual network"))

	z.DeleteService(nginx)
	z.address = serve(z.Story, z.blue, kube.LoadBalancer(nginx, nil)).Address
	z.beside = z.serviceFrontend(nginx, "frontend")
	z.w.Config(z.beside).Apply().OK()
	z.refuses("green", saying("cannot leave its load balancer.*pin"))
}

func TestAPrivateLinkServiceGoesAlong(t *testing.T) {
	z := onAzure(t, story.AzureOptions{})
	serve(z.Story, z.blue, kube.LoadBalancer(nginx, internal))
	serve(z.Story, z.blue, kube.LoadBalancer(traefik, internal))
	const frontend = "lbfrontend_azure_frontend.edge"
	z.address = "10.224.0.99"
	z.beside = fmt.Sprintf("resource \"lbfrontend_azure_frontend\" \"edge\" {\nload_balancer_id = %q\nname = \"edge\"\nsubnet_id = %q\nprivate_ip_address = %q\n}\n",
		z.blue.InternalLoadBalancerID(), z.blue.SubnetID(azurecluster.NodeSubnet), z.address)
	z.w.Config(z.beside).Apply().OK()
	z.give("nginx").OK()
	link := z.blue.Hand.PrivateLinkService(z.blue.Group, "pls-edge", z.w.State()[frontend]["id"], z.blue.SubnetID(azurecluster.NodeSubnet))
	z.blue.Hand.Edit(link, func(doc arm.Doc) {
		doc.SetTag("k8s-azure-owner-service", nginx).SetTag("k8s-azure-cluster-name", z.blue.Name)
	})
	z.Journal.Allow(journal.Selector{Object: link, Kind: "tag", Name: "k8s-azure-owner-service"})
	z.UpdateService(traefik, func(service *corev1.Service) {
		service.Annotations["service.beta.kubernetes.io/azure-pls-create"] = "true"
	})

	// The link has also taken the address that nginx had before, so nginx must go to another.
	z.moves("traefik", nginx, traefik, `controller_timeout = "60s"`)
	check.Same(t, "the owner of the private link service", z.blue.Cloud.Get(link).Text("tags.k8s-azure-owner-service"), traefik)
}
