package serviceaddress_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

// beforeNextPatch runs act between the provider's read and its next write.
func beforeNextPatch(s *story.Story, act func()) {
	var once sync.Once
	fired := s.Journal.ExpectHook()
	s.T.Cleanup(s.Cluster.Proxy.Before(func(r kube.Request) int {
		if r.Verb == "patch" {
			fired()
			once.Do(act)
		}
		return 0
	}))
}

func TestNoWriteCreatesAServiceOrReachesANamesake(t *testing.T) {
	s := story.New(t)
	d, name := directly(s), spec(dns, "").Workload.Name
	request := cluster.Fields{cluster.Annotation(metalLBKey): "192.0.2.20"}
	s.CreateService(kube.LoadBalancer(dns, nil))
	read, err := d.Cluster.Live(t.Context(), name, snapshot.Fresh)
	s.Must(err)
	read, err = d.Cluster.Apply(t.Context(), read, request)
	s.Must(err)

	allStale := func(read *cluster.Live) {
		t.Helper()
		_, applyErr := d.Cluster.Apply(t.Context(), read, request)
		_, nudgeErr := d.Cluster.Nudge(t.Context(), read)
		for i, err := range []error{applyErr, nudgeErr} {
			if !errors.Is(err, apiserver.ErrStale) {
				t.Fatalf("write %d: want ErrStale, got %v", i, err)
			}
		}
	}
	s.DeleteService(dns)
	allStale(read)
	namesake := s.CreateService(kube.LoadBalancer(dns, nil))
	allStale(read)

	// The UID protects by itself, where a restore from backup has made versions repeat.
	current, err := d.Cluster.Live(t.Context(), name, snapshot.Fresh)
	s.Must(err)
	sameVersion := *current
	sameVersion.UID, sameVersion.ManagedFields = read.UID, read.ManagedFields
	allStale(&sameVersion)
	check.Same(t, "the namesake's version", s.Service(dns).ResourceVersion, namesake.ResourceVersion)

	// A namesake that appears between read and write is checked afresh, and its chart's key respected.
	beforeNextPatch(s, func() {
		s.DeleteService(dns)
		namesake = s.CreateService(asking(dns, metalLBKey, "192.0.2.99"))
	})
	matches(t, d.start(t.Context(), spec(dns, "192.0.2.20", on("metallb")))(), "set by helm")
	check.Same(t, "the second namesake's version", s.Service(dns).ResourceVersion, namesake.ResourceVersion)

	// So is a key that the chart sets in that moment.
	s.UpdateService(dns, func(svc *corev1.Service) { svc.Annotations = nil })
	beforeNextPatch(s, func() {
		s.UpdateService(dns, func(svc *corev1.Service) { metav1.SetMetaDataAnnotation(&svc.ObjectMeta, metalLBKey, "192.0.2.98") })
	})
	matches(t, d.start(t.Context(), spec(dns, "192.0.2.20", on("metallb")))(), "set by helm")
}

func TestTheWaitOutlastsALateServiceADroppedWatchAndARestart(t *testing.T) {
	s := story.New(t)
	d := directly(s)
	d.Pace.Grace, d.Pace.Recheck = kube.Patience, time.Hour // only the watch can wake it

	ended := d.start(t.Context(), spec(dns, "192.0.2.20", on("cilium")))
	var mark int
	s.Eventually("a watch to drop", func() error {
		mark = s.Cluster.Proxy.Len()
		if s.Cluster.Proxy.DropWatches() == 0 {
			return errors.New("none is open")
		}
		return nil
	})
	awaitRequest(s, mark, "watch")

	s.CreateService(kube.LoadBalancer(dns, nil))
	awaitRequest(s, mark, "patch")
	s.Must(s.Cluster.Restart(t.Context()))
	awaitRequest(s, s.Cluster.Proxy.Len()-1, "watch")
	s.Must(s.Cluster.SetServed(t.Context(), dns, "192.0.2.20"))
	s.Must(ended())
	check.Same(t, "the request", s.Service(dns).Annotations[ciliumKey], "192.0.2.20")

	version := regexp.MustCompile(`resourceVersion=\d`)
	fromAVersion := s.Cluster.Proxy.Requests().Where(func(r kube.Request) bool { return r.Verb == "watch" && version.MatchString(r.URL) })
	check.Same(t, "a watch started from the version that was read", len(fromAVersion) > 0, true)
}

func TestAServiceThatIsBeingReinstalledIsWaitedFor(t *testing.T) {
	s := story.New(t)
	s.KubeVIP(kubevip.Current, "192.168.2.100-192.168.2.200")
	leaving := kube.LoadBalancer(dns, nil)
	leaving.Finalizers = []string{"example.com/hold"}
	s.Serve(leaving, "192.168.2.100")
	s.Must(s.Cluster.DeleteService(t.Context(), dns))
	d, unwritten := directly(s), noWrites(s)
	d.Pace.Grace = kube.Patience // for the new Service to show its controller

	ended := d.start(t.Context(), spec(dns, "192.168.2.120"))
	awaitRequest(s, 0, "watch")
	s.Must(s.Cluster.StripFinalizers(t.Context(), dns))
	s.Must(s.Cluster.WaitGone(t.Context(), dns))
	unwritten()
	s.CreateService(kube.LoadBalancer(dns, nil))
	s.Must(ended())
	servedNow(s, dns, "192.168.2.120")
}

func TestAServiceThatChangesTypeMeanwhileIsLeftAlone(t *testing.T) {
	s := story.New(t)
	s.CreateService(kube.LoadBalancer(dns, nil))
	s.Must(s.Cluster.SetServed(t.Context(), dns, "192.0.2.10"))
	ended := directly(s).start(t.Context(), spec(dns, "192.0.2.20", on("cilium")))
	awaitRequest(s, 0, "patch")
	unwritten := noWrites(s)
	s.UpdateService(dns, func(svc *corev1.Service) { svc.Spec.Type = corev1.ServiceTypeClusterIP })
	matches(t, ended(), "^Service is not a LoadBalancer")
	unwritten()
}

func TestAPlanCheckConfirmsARefusal(t *testing.T) {
	s := story.New(t)
	s.CreateService(kube.LoadBalancer(dns, nil))
	s.CreateService(asking("web/nginx", ciliumKey, "192.0.2.20"))
	d, wanted := directly(s), spec(dns, "192.0.2.20", on("cilium"))
	matches(t, d.Check(t.Context(), wanted), "web/nginx has asked for")
	s.DeleteService("web/nginx")
	s.Must(d.Check(t.Context(), wanted))
}

func TestAContestWithAnotherWriterEnds(t *testing.T) {
	s := story.New(t)
	s.CreateService(asking(dns, ciliumKey, "192.0.2.1"))
	s.T.Cleanup(s.Cluster.Proxy.Before(func(r kube.Request) int {
		if r.Verb == "get" && r.Resource == "services" {
			s.UpdateService(dns, func(svc *corev1.Service) { svc.Annotations[ciliumKey] = "192.0.2.1" })
		}
		return 0
	}))
	matches(t, directly(s).start(t.Context(), spec(dns, "192.0.2.20", forced))(), "keeps being undone")
}

func TestBadInputAndUnsuitableServices(t *testing.T) {
	s := story.New(t)
	internal := kube.LoadBalancer("db/postgres", nil)
	internal.Spec.Type = corev1.ServiceTypeClusterIP
	s.CreateService(internal)
	s.CreateService(kube.LoadBalancer(dns, nil))
	s.Must(s.Cluster.SetServed(t.Context(), dns, "192.0.2.10"))
	s.CreateService(asking("web/nginx", metalLBKey, "192.0.2.11"))
	unwritten, w := noWrites(s), s.Workspace()

	w.Config(declare("a/malformed", "192.0.2.1 192.0.2.300")+declare("b/two", "192.0.2.1 192.0.2.2", `controller = "metallb"`)+
		declare("coredns", "192.0.2.1")+declare("c/empty", "")+declare("d/who", "192.0.2.1", `controller = "f5"`)).Plan().Refused(
		onAddresses(`"192.0.2.300" is not an IP address`),
		onAddresses("both IPv4 addresses"),
		onAddresses("has no address"),
		story.Want{Attribute: "service", Text: "namespace is missing"},
		story.Want{Attribute: "controller", Text: `"f5" is not one of kube-vip, metallb`},
	)
	w.Config(declare("web/nginx", "192.0.2.1 192.0.2.2")).Plan().Refused(onAddresses("both IPv4 addresses.*On metallb"))
	w.Config(s.Provider(story.Without("kubernetes")) + declare(dns, "192.0.2.1")).Plan().Refused(story.Want{Text: "No Kubernetes connection is configured"})

	notBalancer := story.Want{Attribute: "service", Text: "db/postgres has the type ClusterIP"}
	undetectable := story.Want{Text: "Cannot detect.*dns/coredns.*Set controller to one of"}
	timesOut(w, func(timeouts string) string {
		return declare("db/postgres", "192.0.2.1") + declare(dns, "192.0.2.2") + declare("no/such", "192.0.2.3", timeouts)
	}, notBalancer, undetectable, story.Want{Attribute: "service", Text: "no/such does not exist.*timed out"}).Warned(notBalancer, undetectable)
	unwritten()
	check.Same(t, "resources in the state", len(w.State()), 0)
}

func TestAClusterThatCannotBeAskedKeepsTheState(t *testing.T) {
	s, _ := kubeVIPStory(t, kubevip.Current)
	config := declare(dns, "192.168.2.120")
	w := s.Workspace().Config(config)
	w.Apply().OK()

	mark := s.Cluster.Proxy.Len()
	w.Config(s.Provider(story.Setting{Name: "kubernetes", HCL: "{ host = terraform_data.cluster.id }"}) + config + `resource "terraform_data" "cluster" {}`).
		Plan().Does(map[string]string{"terraform_data.cluster": "create"}).Quiet()
	w.Folder.Env = append(w.Folder.Env, "KUBE_CONFIG_PATH="+s.Cluster.Provider.Kubeconfig)
	w.Config(s.Provider(story.Setting{Name: "kubernetes", HCL: `{ host = "" }`}) + config).Plan().Does(nil).Warned(story.Want{Text: "host is empty"})
	check.Same(t, "requests with no cluster named", s.Cluster.Proxy.Len(), mark)

	s.Cluster.Proxy.Refuse()
	w.Config(config).Plan().Does(nil).Warned(story.Want{Text: "read Service dns/coredns.*connection refused.*keeps what was last known"})
}

func TestANoChangePlanOf200AddressesIsOneRequest(t *testing.T) {
	const count = 200
	s := story.New(t)
	for i := range count {
		name, addr := fmt.Sprintf("apps/app-%d", i), fmt.Sprintf("192.0.2.%d", i+1)
		s.CreateService(asking(name, metalLBKey, addr))
		s.Must(s.Cluster.SetServed(t.Context(), name, addr))
	}
	config := fmt.Sprintf(`resource "lbfrontend_service_address" "app" {
	  count     = %d
	  service   = "apps/app-${count.index}"
	  addresses = ["192.0.2.${count.index + 1}"]
	}`, count)
	w := s.Workspace().Config(config)
	w.Apply().Quiet()
	lists := s.Cluster.Proxy.Requests().Where(func(r kube.Request) bool { return r.Verb == "list" })
	check.Same(t, "lists in the plan and the apply that adopt them", len(lists), 2)

	mark := s.Cluster.Proxy.Len()
	w.Plan().Empty().Quiet()
	if requests := s.Cluster.Proxy.Since(mark); len(requests) != 1 || !strings.HasPrefix(requests[0].URL, "/api/v1/services?") {
		t.Fatalf("want one list of Services, got:\n%s", requests)
	}

	// With a Role for the namespace alone, the list of the whole cluster is refused first.
	reader, err := s.Cluster.NewUser(t.Context(), kube.ReadNamespace("apps"))
	s.Must(err)
	mark = s.Cluster.Proxy.Len()
	w.Config(s.Provider(story.Kubernetes(reader)) + config).Plan().Empty().Quiet()
	check.Same(t, "requests with a Role", len(s.Cluster.Proxy.Since(mark)), 2)
}
