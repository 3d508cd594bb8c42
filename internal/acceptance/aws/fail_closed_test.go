package aws_test

import (
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// adoptByForce seeds a controller's load balancer with this tag for its workload, and adopts it with force_destroy.
func adoptByForce(a *story.AWS, stackTag, stack string) (*story.Workspace, awsapi.LoadBalancer) {
	a.T.Helper()
	lb := a.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "k8s-shop-site-0123456789", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: allocate(a, ipA)[ipA]}},
		Tags: awsapi.Tags{"elbv2.k8s.aws/cluster": awsapi.ClusterName, stackTag: stack},
	}, 80)
	w := a.Workspace().Config(forced(a))
	w.Apply().OK()
	return w, lb
}

func forced(a *story.AWS) string {
	return loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}), "force_destroy = true", `timeouts { delete = "8s" }`)
}

// createSite makes the Ingress shop/site.
func createSite(a *story.AWS, annotations map[string]string) {
	a.T.Helper()
	a.Must(a.Cluster.EnsureNamespace(a.T.Context(), "shop"))
	_, err := a.Cluster.Client.NetworkingV1().Ingresses("shop").Create(a.T.Context(), &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Name: "site", Annotations: annotations},
		Spec: networkingv1.IngressSpec{DefaultBackend: &networkingv1.IngressBackend{
			Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}},
		}},
	}, metav1.CreateOptions{})
	a.Must(err)
}

func TestForceDestroyLeavesTheLoadBalancerOfALiveIngress(t *testing.T) {
	a := story.NewAWS(t)
	createSite(a, nil)
	w, lb := adoptByForce(a, "ingress.k8s.aws/stack", "shop/site")
	adopted := w.Read("terraform.tfstate")

	w.Destroy().OK().Warned(naming("left in place", "shop/site"))

	// A user who may not list Ingresses learns nothing of this one.
	user, err := a.Cluster.NewUser(t.Context(), kube.Grant{Resources: []string{"services", "nodes"}, Verbs: []string{"list"}})
	a.Must(err)
	w.Write("terraform.tfstate", adopted)
	w.Config(a.Provider(story.Kubernetes(user)) + forced(a)).Destroy().OK().Warned(naming("left in place", "forbidden"))
	wantServedOn(a, lb.ARN, bySubnet{a.Public[0]: ipA})

	a.Must(a.Cluster.Client.NetworkingV1().Ingresses("shop").Delete(t.Context(), "site", metav1.DeleteOptions{}))
	a.Journal.ServiceGone(journal.Selector{Object: lb.ARN})
	w.Write("terraform.tfstate", adopted)
	w.Config(forced(a)).Destroy().OK()
	equal(t, "load balancers", len(a.Cloud.Account().LoadBalancers), 0)
}

func TestForceDestroyLeavesTheLoadBalancerOfAGroupOrAGatewayThatMayLive(t *testing.T) {
	t.Parallel()
	for name, tag := range map[string][2]string{
		"a group with a member":      {"ingress.k8s.aws/stack", "public"},
		"a Gateway, without its API": {"gateway.k8s.aws.nlb/stack", "shop/site"},
	} {
		t.Run(name, func(t *testing.T) {
			a := story.NewAWS(t)
			createSite(a, map[string]string{"alb.ingress.kubernetes.io/group.name": "public"})
			w, lb := adoptByForce(a, tag[0], tag[1])
			w.Destroy().OK().Warned(naming("left in place", tag[1]))
			wantServedOn(a, lb.ARN, bySubnet{a.Public[0]: ipA})
		})
	}
}

func TestForceDestroyLeavesTheLoadBalancerOfASilentClusterWhoseNodeRuns(t *testing.T) {
	a := story.NewAWS(t)
	a.CreateService(kube.LoadBalancer("shop/web", nil))
	w, lb := adoptByForce(a, "service.k8s.aws/stack", "shop/web")
	a.Cluster.Proxy.Refuse()

	w.Destroy().OK().Warned(naming("left in place", "shows a machine"))
	wantServedOn(a, lb.ARN, bySubnet{a.Public[0]: ipA})
}

func TestAReplacementStopsAtPlanIfDeletionProtectionCannotBeRead(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA)
	w := a.Workspace().Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA})))
	w.Apply().OK()

	a.Cloud.Inject(awsapi.Fault{Match: awsapi.Match{Action: "DescribeLoadBalancerAttributes"}, Trouble: awsapi.AccessDenied})
	w.Plan("-replace=" + edge).Refused(naming("denied", "DescribeLoadBalancerAttributes"))
}
