package aws_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const frontendOfShop = "lbfrontend_aws_service_frontend.shop"

func followed(arguments string) string {
	return fmt.Sprintf("resource \"lbfrontend_aws_service_frontend\" \"shop\" {\ncluster_name = %q\n%s\n}\n", awsapi.ClusterName, arguments)
}

func inGroup(ingress *networkingv1.Ingress, group string) *networkingv1.Ingress {
	ingress.Annotations[story.IngressAnnotation+"group.name"] = group
	return ingress
}

// whileWaiting runs create when the provider first looks for a load balancer in an apply.
func whileWaiting(a *story.AWS, w *story.Workspace, create func()) {
	a.T.Helper()
	w.Plan().OK()
	once := sync.OnceFunc(create)
	defer a.Cloud.BeforeEach(awsapi.Match{Actor: journal.Provider}, func(awsapi.Request) { once() })()
	w.ApplySaved().Quiet()
}

func wantResults(a *story.AWS, w *story.Workspace, address string, wantType string) {
	a.T.Helper()
	got := w.State()[address]
	lb := a.NLB(got["arn"])
	equal(a.T, "the results", []string{lb.Type, got["dns_name"], got["listener_arns.80"]}, []string{wantType, lb.DNSName, a.Cloud.Account().ListenersOf(lb.ARN)[80].ARN})
	equal(a.T, "there are a zone ID and a listener", got["zone_id"] != "" && got["listener_arns.80"] != "", true)
}

func TestAnIngressAGroupAndAGatewayGiveTheirLoadBalancerInTheSameApply(t *testing.T) {
	a := story.NewAWS(t)
	a.StartControllerWith(awslbc.Options{Gateways: true})
	backend := kube.LoadBalancer("shop/web", nil, 8080)
	backend.Spec.Type = corev1.ServiceTypeNodePort
	a.CreateService(backend)

	for _, test := range []struct {
		argument, id string
		create       func()
	}{
		{`ingress = "shop/shop.example.com"`, "ingress/shop/shop.example.com", func() { a.CreateIngress(story.Ingress("shop/shop.example.com", "web", 8080)) }},
		{`ingress_group = "public"`, "ingress_group/public", func() { a.CreateIngress(inGroup(story.Ingress("shop/member", "web", 8080), "public")) }},
		{`gateway = "shop/edge"`, "gateway/shop/edge", func() {
			_, err := a.Cluster.CreateGateway(t.Context(), kube.Gateway("shop/edge", awslbc.GatewayClass))
			a.Must(errors.Join(err, a.Cluster.CreateRoute(t.Context(), "shop/edge", "web", 8080)))
		}},
	} {
		w := a.Attached().Config(followed(test.argument))
		whileWaiting(a, w, test.create)
		wantResults(a, w, frontendOfShop, awsapi.TypeApplication)
		w.Plan().Empty()

		const lookup = "data.lbfrontend_aws_load_balancer.shop"
		unconnected := a.Attached().Config(a.Provider(story.Without("kubernetes")) + followed(test.argument) + importBlock(frontendOfShop, awsapi.ClusterName+"/"+test.id) +
			"data \"lbfrontend_aws_load_balancer\" \"shop\" {\nwait = true\n" + test.argument + "\n}\n")
		unconnected.Apply().Does(actions{frontendOfShop: "import"})
		wantResults(a, unconnected, lookup, awsapi.TypeApplication)
	}

	// Only the cluster knows that this Ingress is in a group. Without it, the resource keeps what it has.
	member := a.Attached().Config(followed(`ingress = "shop/member"`))
	member.Apply().Quiet()
	wantResults(a, member, frontendOfShop, awsapi.TypeApplication)
	member.Config(a.Provider(story.Without("kubernetes")) + followed(`ingress = "shop/member"`)).Plan().Empty()
}

func TestAnIngressWithAFrontendNLBHasTwoLoadBalancers(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "shop/web")
	a.ServeIngress(story.WithFrontendNLB(story.Ingress("shop/web", "web", 8080), a.Public[:1], []string{allocate(a, ipA)[ipA]}))
	w := a.Attached()
	w.Config(followed(`ingress = "shop/web"`)).Apply().Quiet()
	wantResults(a, w, frontendOfShop, awsapi.TypeApplication)
	w.Config(followed("ingress = \"shop/web\"\nfrontend_nlb = true")).Apply().Quiet()
	wantResults(a, w, frontendOfShop, awsapi.TypeNetwork)
	equal(t, "the address", w.State()[frontendOfShop]["addresses."+a.Public[0]], ipA)

	w.Config(followed("service = \"shop/web\"\nfrontend_nlb = true")).Plan().Refused(on("frontend_nlb", naming("needs ingress")))
	w.Config(followed("service = \"shop/web\"\ningress = \"shop/web\"")).Plan().Refused(on("ingress", naming("Both service and ingress")))
	w.Config(followed(`ingress_group = "shop/web"`)).Plan().Refused(on("ingress_group", naming("without a namespace")))
}

func TestTheLoadBalancerOfAnIngressThatIsGoneIsNotGivenInSilence(t *testing.T) {
	a := story.NewAWS(t)
	controller := a.StartController()
	createBackends(a, "shop/web")
	a.ServeIngress(story.Ingress("shop/web", "web", 8080))
	w := a.Attached().Config(followed(`ingress = "shop/web"`))
	w.Apply().Quiet()
	controller.Uninstall()
	a.AbandonIngress("shop/web")
	w.Plan().Does(nil).Warned(naming("may be left over", "Ingress shop/web"))
}
