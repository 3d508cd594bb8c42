package handover_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/handover"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestThePlanTellsOfAMoveThatMayBeASlip(t *testing.T) {
	w := onMetalLB(t)
	live := w.address
	w.config("traefik").Plan().OK().Warned(saying(`new handover moves the address.*set active = "nginx"`))
	w.give("nginx").Quiet()

	w.address = kube.Served(w.Service(traefik))[0]
	w.config("nginx").Plan().OK().Warned(saying("no longer has " + live + ".*" + traefik + " gets it as its standby address"))
	w.address = "192.168.2.19"
	w.config("nginx").Plan().OK().Warned(saying("no longer has " + live + ".*Nothing may answer there"))
}

func TestThePlanTellsOfAServiceThatWouldShareTheAddressOrTurnPrivate(t *testing.T) {
	z := onAzure(t, story.AzureOptions{})
	serve(z.Story, z.blue, kube.LoadBalancer(nginx, nil))
	private := serve(z.Story, z.blue, kube.LoadBalancer(traefik, internal)).Address

	z.address = serve(z.Story, z.blue, kube.LoadBalancer("data/postgres", nil, 5432)).Address
	z.config("nginx").Plan().OK().Warned(saying("Service data/postgres is served at " + z.address))
	z.address = private
	z.config("nginx").Plan().OK().Warned(saying("stops being public"))
}

func TestARefreshSeesThatTheIdleClusterGaveTheAddressOutAgain(t *testing.T) {
	s := story.New(t)
	green := s.AddCluster("green")
	w := newWorld(s, inTwoClusters)
	s.MetalLB(pool)
	green.MetalLB(pool)
	w.address = install(s, kube.LoadBalancer(nginx, nil))
	install(green, kube.LoadBalancer(nginx, map[string]string{metalLBKey: "192.168.2.9"}))
	w.give("blue").Quiet()

	install(green, kube.LoadBalancer("shop/new", nil), w.address)
	w.w.Plan().Does(nil).Warned(saying("Two clusters use the address.*shop/new"))
}

func TestADestroyTellsOfAHandoverThatDidNotFinish(t *testing.T) {
	w := onMetalLB(t)
	w.give("nginx").Quiet()
	w.UpdateService(nginx, func(service *corev1.Service) { service.Annotations[handover.LeavingAnnotation] = w.address })
	w.w.Destroy().OK().Warned(saying("last handover did not finish"))
}
