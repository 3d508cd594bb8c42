package handover_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestASuccessorThatCannotServeIsRefusedAndNothingMoves(t *testing.T) {
	w := onMetalLB(t)
	w.give("nginx").Quiet()

	w.Must(w.Cluster.SetPodsRunning(t.Context(), traefik, false))
	w.refuses("traefik", saying("no ready endpoint"))
	w.Must(w.Cluster.SetPodsRunning(t.Context(), traefik, true))

	w.refuses("traefik", saying("does not have the probe's port"), "probe = { port = 443 }")

	w.UpdateService(traefik, func(service *corev1.Service) { service.Spec.Type = corev1.ServiceTypeNodePort })
	w.refuses("traefik", saying("not a LoadBalancer"))

	w.DeleteService(traefik)
	w.refuses("traefik", saying("does not exist"))
	w.answers(nginx)
}

func TestASuccessorWhosePoolsLackTheAddressIsRefused(t *testing.T) {
	s := story.New(t)
	green := s.AddCluster("green")
	s.MetalLB(pool)
	green.MetalLB("192.168.3.0/24")
	w := newWorld(s, inTwoClusters)
	w.address = install(s, kube.LoadBalancer(nginx, nil))
	install(green, kube.LoadBalancer(nginx, nil))
	w.refuses("green", saying("pool"))
}

func TestAChartThatSetsTheAddressIsFoundBeforeTheMove(t *testing.T) {
	w := onMetalLB(t)
	w.UpdateService(nginx, func(service *corev1.Service) { service.Annotations = map[string]string{metalLBKey: w.address} })
	w.refuses("traefik", saying("would undo the handover.*"+metalLBKey+".*helm.*force = true"))
	w.moves("traefik", nginx, traefik, "force = true").Warned(saying("may undo the handover"))
}

func TestMissingPortsOnlyWarn(t *testing.T) {
	w := onMetalLB(t)
	w.UpdateService(nginx, func(service *corev1.Service) { service.Spec.Ports = kube.LoadBalancer(nginx, nil, 80, 8443).Spec.Ports })
	w.moves("traefik", nginx, traefik).Warned(saying("lacks some ports.*8443/TCP"))
}

func TestAnUnreachableClusterIsNotTakenForGone(t *testing.T) {
	w := onTwoMetalLBs(t)
	for _, side := range []*story.Story{w.Story, w.Second} {
		side.Cluster.Proxy.Refuse()
		w.config("blue").Plan().Does(nil).Warned(saying("Cannot refresh a handover"))
		w.refuses("green", saying("Cannot read a candidate"))
		w.Must(side.Cluster.Proxy.Accept())
		w.answers(nginx)
	}
}

func TestBadInputIsRefusedOnItsArgument(t *testing.T) {
	s := story.New(t, story.NoCluster)
	w := s.Attached()
	const address = "192.168.2.1"
	one := func(arguments string) string { return fmt.Sprintf("a = { %s }", arguments) }
	for config, want := range map[string]string{
		declare("x", address, "ngnix", inOneCluster):                                                 `"ngnix" is not a key.*"nginx" "traefik"`,
		declare("x", "192.168.2", "nginx", inOneCluster):                                             "Invalid IP address",
		declare("x", address, "a", one("")):                                                          "needs a value: service, gateway",
		declare("x", address, "a", one(`service = "a/b", gateway = "a/b"`)):                          "Both service and gateway",
		declare("x", address, "a", one(`service = "b"`)):                                             "namespace is missing",
		declare("x", address, "a", one(`service = "a/b", cluster = "a b"`)):                          "Invalid cluster name",
		declare("x", address, "a", one(`service = "a/b", cluster = "green"`)):                        "Unknown cluster",
		declare("x", address, "a", one(`service = "a/b", standby_addresses = ["`+address+`"]`)):      "standby address is handed over",
		declare("x", address, "nginx", inOneCluster+"\n"+one(`service = "`+nginx+`"`)):               "Two candidates are the same",
		declare("x", address, "nginx", inOneCluster, `probe = { port = 80, path = "healthz" }`):      "starts with a slash",
		declare("x", address, "nginx", inOneCluster, `probe = { port = 80, host = "shop.example" }`): "probe has no path",
		declare("x", address, "nginx", inOneCluster, `controller_timeout = "30"`):                    "number and a unit",
	} {
		w.Config(config).Plan().Refused(saying(want))
	}
}

func TestTwoResourcesThatWouldFightAreRefused(t *testing.T) {
	w := onMetalLB(t)
	for _, beside := range []string{
		fmt.Sprintf("resource \"lbfrontend_service_address\" \"old\" {\nservice = %q\naddresses = [%q]\n}\n", nginx, w.address),
		declare("again", w.address, "nginx", inOneCluster),
		declare("other", "192.168.2.19", "traefik", inOneCluster),
	} {
		w.beside = beside
		w.config("traefik").Plan().Refused(saying("Two resources set the same thing"))
	}
}

func TestACandidateMayBeUnknownAsAWholeButNotNull(t *testing.T) {
	w := onMetalLB(t)
	w.beside = fmt.Sprintf("resource \"terraform_data\" \"later\" {\ninput = { service = %q }\n}\n", traefik)
	holder := fmt.Sprintf("nginx = { service = %q }\n", nginx)
	w.candidates = holder + "traefik = null"
	w.config("nginx").Plan().Refused(story.Want{Attribute: "traefik", Text: "needs a value: service, gateway"})

	w.candidates = holder + "traefik = terraform_data.later.output"
	w.moves("traefik", nginx, traefik)
}
