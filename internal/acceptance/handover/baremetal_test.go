package handover_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/dataplane"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

func TestOneWordMovesTheAddressAndOneMovesItBack(t *testing.T) {
	t.Parallel()
	// Each pool has only the two addresses that are in use.
	for name, start := range map[string]func(*story.Story) dataplane.Route{
		"MetalLB": func(s *story.Story) dataplane.Route {
			s.MetalLB("192.168.2.2/31")
			return s.WatchServices().ByStatus
		},
		"Cilium": func(s *story.Story) dataplane.Route {
			s.Cilium("192.168.2.2/31")
			return s.WatchServices().ByStatus
		},
		"kube-vip": func(s *story.Story) dataplane.Route {
			return s.WatchServices().ByInterface(s.KubeVIP(kubevip.Current, "192.168.2.2-192.168.2.3").Interface)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := story.New(t)
			w := newWorld(s, inOneCluster)
			w.plane.Follow(start(s))
			w.address = install(s, kube.LoadBalancer(nginx, nil))
			other := install(s, kube.LoadBalancer(traefik, nil))

			w.moves("traefik", nginx, traefik, withProbe)
			check.Same(t, "where nginx rests", w.w.State()[ingress].Strings("standby.nginx"), []string{other})
			back := w.moves("nginx", traefik, nginx, withProbe)
			if name != "kube-vip" { // Some versions cannot move a Service, so there each move warns.
				back.Quiet()
			}
			s.WaitServed(traefik, other)
			noHandoverIsOpen(s, nginx, traefik)

			w.w.Destroy().Quiet()
			w.answers(nginx)
			for _, entry := range s.Service(nginx).ManagedFields {
				check.Same(t, "the provider is a field manager", strings.Contains(entry.Manager, "lbfrontend"), false)
			}
		})
	}
}

func TestAnAddressMovesBetweenTwoMetalLBs(t *testing.T) {
	w := onTwoMetalLBs(t)
	w.moves("green", nginx, greenNginx, withProbe)
	w.moves("blue", greenNginx, nginx, withProbe)
	noHandoverIsOpen(w.Story, nginx)
	noHandoverIsOpen(w.Second, nginx)
}

func TestTheHolderGoesToItsStandbyAddress(t *testing.T) {
	w := onMetalLB(t)
	standby := func(address string) {
		w.candidates = fmt.Sprintf("nginx = { service = %q, standby_addresses = [%q] }\ntraefik = { service = %q }", nginx, address, traefik)
	}
	standby("10.9.9.9")
	w.refuses("traefik", saying(`10\.9\.9\.9`))
	standby("192.168.2.17")
	w.moves("traefik", nginx, traefik)
	w.WaitServed(nginx, "192.168.2.17")
}

func TestAHolderThatLeavesTheCandidatesIsStillMovedOff(t *testing.T) {
	w := onMetalLB(t)
	w.give("nginx").Quiet()
	w.candidates = fmt.Sprintf("traefik = { service = %q }", traefik)
	w.moves("traefik", nginx, traefik)
}

func TestDriftIsShownAndRepaired(t *testing.T) {
	w := onMetalLB(t)
	w.give("nginx").Quiet()
	w.DeleteService(nginx)
	w.UpdateService(traefik, func(service *corev1.Service) { service.Annotations = map[string]string{metalLBKey: w.address} })
	w.answers(traefik)
	install(w.Story, kube.LoadBalancer(nginx, nil))

	w.w.Plan().Does(updates).Warned(saying("not as the last apply left it.*traefik"), saying("would undo the handover"))
	w.moves("nginx", traefik, nginx, "force = true")
}

func TestTwoServicesExchangeTheirAddressesInOneApply(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]func(address, service string) string{
		"with two handovers": func(address, service string) string {
			active := map[string]string{nginx: "nginx", traefik: "traefik"}[service]
			return declare("at_"+strings.ReplaceAll(address, ".", "_"), address, active, inOneCluster)
		},
		"with two Service addresses": func(address, service string) string {
			return fmt.Sprintf("resource \"lbfrontend_service_address\" %q {\nservice = %q\naddresses = [%q]\n}\n", service[:3], service, address)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := story.New(t)
			s.MetalLB("192.168.2.2/31")
			first, second := install(s, kube.LoadBalancer(nginx, nil)), install(s, kube.LoadBalancer(traefik, nil))
			w := s.Workspace()
			w.Config(config(first, nginx) + config(second, traefik)).Apply().OK()
			w.Config(config(second, nginx) + config(first, traefik)).Apply().OK()
			check.Same(t, "the addresses", [][]string{kube.Served(s.Service(nginx)), kube.Served(s.Service(traefik))}, [][]string{{second}, {first}})
			w.Plan().Empty()
		})
	}
}

func TestAProbeSeesAnAddressThatOnlyTheStatusHas(t *testing.T) {
	s := story.New(t)
	w := newWorld(s, "")
	pods := s.KubeVIP(kubevip.Current, pool)
	w.plane.Follow(s.WatchServices().ByInterface(pods.Interface))
	address := install(s, kube.LoadBalancer(nginx, nil))
	config := func(probe string) *story.Workspace {
		return w.w.Config(fmt.Sprintf("resource \"lbfrontend_service_address\" \"nginx\" {\nservice = %q\naddresses = [%q]\nprobe = %s\n}\n", nginx, address, probe))
	}
	config(`{ port = 443 }`).Apply().Refused(saying("does not have the probe's port"))
	config(`{ port = 80, timeout = "1s" }`).Apply().Quiet()
	w.w.Plan().Empty()

	pods.Stop()
	s.WaitServed(nginx, address)
	w.w.Plan().Does(map[string]string{"lbfrontend_service_address.nginx": "update"}).Warned(saying("probe"))
	w.w.ApplySaved().Refused(saying("probe"))
}

func TestAServiceAddressInASecondClusterIsImported(t *testing.T) {
	const resource = "lbfrontend_service_address.nginx"
	s := story.New(t)
	green := s.AddCluster("green")
	green.MetalLB(pool)
	install(green, kube.LoadBalancer(nginx, nil))
	config := func(cluster string) string {
		return fmt.Sprintf("resource \"lbfrontend_service_address\" \"nginx\" {\nservice = %q\ncluster = %q\naddresses = [\"192.168.2.9\"]\n}\n", nginx, cluster)
	}
	w := s.Workspace()
	w.Config(config("grene")).Plan().Refused(story.Want{Attribute: "cluster", Text: `no entry "grene".*"green"`})
	w.Config(config("green")).Apply().Quiet()
	green.WaitServed(nginx, "192.168.2.9")
	check.Same(t, "requests to the first cluster", s.Cluster.Proxy.Len(), 0)

	s.Workspace().Config(config("green") + fmt.Sprintf("import {\nto = %s\nid = %q\n}\n", resource, w.State()[resource]["id"])).
		Plan().Does(map[string]string{resource: "import"})
}
