package aws_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const sip, api = "lbfrontend_aws_binding.sip", "lbfrontend_aws_binding.api"

// binding renders a binding of port 8080 of service. arn is an expression.
func binding(label, arn string, port int, service, more string) string {
	return fmt.Sprintf("resource \"lbfrontend_aws_binding\" %q {\nload_balancer_arn = %s\nport = %d\nservice = %q\nservice_port = 8080\n%s\n}\n",
		label, arn, port, service, more)
}

func createBackends(a *story.AWS, names ...string) {
	a.T.Helper()
	for _, name := range names {
		service := kube.LoadBalancer(name, nil, 8080)
		service.Spec.Type = corev1.ServiceTypeClusterIP
		a.CreateService(service)
	}
}

// waitForwarded waits until a port of a load balancer leads to the Pods of exactly these Services, and a client can
// reach each.
func waitForwarded(a *story.AWS, arn string, port int, services ...string) {
	a.T.Helper()
	var want []awsapi.Target
	for _, service := range services {
		want = append(want, awsapi.Target{ID: a.PodIP(service), Port: 8080})
	}
	a.Eventually(fmt.Sprintf("port %d to lead to %v", port, services), func() error {
		account := a.Cloud.Account()
		group, err := account.TargetGroup(account.ListenersOf(arn)[port].TargetGroupARN)
		if err == nil && !slices.Equal(group.Targets, want) {
			return fmt.Errorf("it leads to %v", group.Targets)
		}
		return err
	})
	for _, service := range services {
		a.Reachable(arn, port, service)
	}
}

func wantBindings(a *story.AWS, want int) []awslbc.Binding {
	a.T.Helper()
	bindings := a.Bindings()
	if len(bindings) != want {
		a.T.Fatalf("want %d TargetGroupBindings, got %+v", want, bindings)
	}
	return bindings
}

// deleteBinding deletes the only TargetGroupBinding as kubectl would, and waits until it is gone.
func deleteBinding(a *story.AWS) {
	a.T.Helper()
	only := wantBindings(a, 1)[0]
	bindings := a.Cluster.Dynamic.Resource(awslbc.Bindings).Namespace(only.Namespace)
	a.Must(bindings.Delete(a.T.Context(), only.Name, metav1.DeleteOptions{}))
	a.Eventually("the TargetGroupBinding to go", func() error {
		if len(a.Bindings()) > 0 {
			return errors.New("it is there")
		}
		return nil
	})
}

func TestBoundServicesComeAndGoWhileTheLoadBalancerStays(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	a.OpenNodes()
	allocate(a, ipA, ipB)
	createBackends(a, "voice/sip", "web/api", "web/api-v2", "shop/api")
	ips := bySubnet{a.Public[0]: ipA, a.Public[1]: ipB}
	nlb := loadBalancer("edge", mappings(ips))
	sipBinding := binding("sip", edge+".arn", 5060, "voice/sip", "")
	apiBinding := func(service string) string { return binding("api", edge+".arn", 443, service, "") }

	w := a.Workspace().Config(nlb + sipBinding + apiBinding("web/api"))
	a.Cluster.Proxy.Refuse()
	w.Plan().OK()
	a.Must(a.Cluster.Proxy.Accept())
	w.ApplySaved().OK()
	arn, listener := w.State()[edge]["arn"], w.State()[api]["listener_arn"]
	waitForwarded(a, arn, 5060, "voice/sip")
	waitForwarded(a, arn, 443, "web/api")

	a.DeleteService("voice/sip")
	waitForwarded(a, arn, 5060)
	w.Plan().Does(nil).Warned(naming("has no targets", "no Service voice/sip"))

	w.Config(nlb + apiBinding("web/api-v2")).Apply().Does(actions{sip: "delete", api: "update"})
	waitForwarded(a, arn, 443, "web/api-v2")
	equal(t, "ports", ports(a, arn), []int{443})

	w.Config(nlb + apiBinding("shop/api")).Apply().Does(actions{api: "update"})
	waitForwarded(a, arn, 443, "shop/api")

	deleteBinding(a)
	waitForwarded(a, arn, 443)
	w.Apply().Does(actions{api: "update"})
	waitForwarded(a, arn, 443, "shop/api")

	equal(t, "the listener", a.Cloud.Account().ListenersOf(arn)[443].ARN, listener)
	equal(t, "the ARN", w.State()[edge]["arn"], arn)
	wantServedOn(a, arn, ips)

	w.Destroy().OK()
	wantBindings(a, 0)
	account := a.Cloud.Account()
	equal(t, "load balancers, target groups and Elastic IPs", []int{len(account.LoadBalancers), len(account.TargetGroups), len(account.Addresses)}, []int{0, 0, 2})
}

func TestABindingOnEKSAutoModeIsServedAndImported(t *testing.T) {
	a := story.NewAWS(t)
	a.StartAutoMode()
	a.OpenNodes()
	createBackends(a, "web/api")
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}}, 22)
	config := binding("api", strconv.Quote(lb.ARN), 443, "web/api", `tags = { "eks:eks-cluster-name" = "prod" }`)
	a.Workspace().Config(config).Apply().OK()
	waitForwarded(a, lb.ARN, 443, "web/api")

	w := a.Workspace().Config(importBlock(api, lb.ARN+":443"))
	w.GenerateConfig()
	w.Apply().Does(actions{api: "import"})
	w.Destroy().OK()
	wantBindings(a, 0)
	equal(t, "ports", ports(a, lb.ARN), []int{22})
	equal(t, "target groups", len(a.Cloud.Account().TargetGroups), 1)
}

func TestABindingThatWouldNotLastIsRefused(t *testing.T) {
	a := story.NewAWS(t)
	a.StartCloudProvider()
	a.StartControllerBesideOthers()
	createBackends(a, "web/api")
	ccm := a.ServeNLB(nlbService("web/ccm", 80))
	lbc := a.ServeNLB(story.ClassService(awslbc.Class, "web/lbc", nil, 80))
	busy := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "busy", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}}, 443)
	defer a.Unchanged()()

	w := a.Workspace()
	refused(w.Config(binding("ccm", strconv.Quote(ccm.ARN), 443, "web/api", "")+binding("lbc", strconv.Quote(lbc.ARN), 443, "web/api", "")),
		on("load_balancer_arn", naming("web/ccm", "lbfrontend_aws_load_balancer")),
		on("load_balancer_arn", naming("web/lbc", "lbfrontend_aws_load_balancer")))
	refusedAtApply(w.Config(binding("api", strconv.Quote(busy.ARN), 443, "web/api", "")), on("port", naming("443", "listener")))
	wantBindings(a, 0)
}

func TestABindingOutlastsCreateBeforeDestroyAndALostCluster(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	a.OpenNodes()
	createBackends(a, "web/api")
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}})
	config := binding("api", strconv.Quote(lb.ARN), 443, "web/api", "lifecycle { create_before_destroy = true }")
	w := a.Workspace().Config(config)
	w.Apply().OK()

	// A successor that took the listener over would lose it to the destroy of the binding that it replaces.
	w.Apply("-replace=" + api).Refused(naming("443"))
	waitForwarded(a, lb.ARN, 443, "web/api")
	wantBindings(a, 1)

	// With the listener missing nothing refuses the successor, and it has the same target group.
	a.ByHand(func(account *awsapi.Account) error { return account.DeleteListener(w.State()[api]["listener_arn"]) })
	w.Text("taint", api)
	w.Apply().OK()
	wantBindings(a, 1)
	waitForwarded(a, lb.ARN, 443, "web/api")

	nobody, err := a.Cluster.NewUser(t.Context())
	a.Must(err)
	w.Config(a.Provider(story.Kubernetes(nobody)) + config).Plan().Does(nil).Warned(naming("not checked", "forbidden"))
	a.Cluster.Proxy.Refuse()
	w.Config(config).Plan().Does(nil).Warned(naming("not checked"))
}
