package serviceaddress_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

// beforeNextPatch runs act between the provider's read and its next write.
func beforeNextPatch(s *story.Story, act func()) {
	var once sync.Once
	s.T.Cleanup(s.Cluster.Proxy.Before(func(r kube.Request) int {
		if r.Verb == "patch" {
			once.Do(act)
		}
		return 0
	}))
}

func TestNoWriteCreatesAServiceOrReachesANamesake(t *testing.T) {
	s := story.New(t)
	d, name := directly(s), spec(dns, "").Service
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
		for i, err := range []error{applyErr, nudgeErr, d.Cluster.Release(t.Context(), read)} {
			if !errors.Is(err, cluster.ErrStale) {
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
	equal(t, "the namesake's version", s.Service(dns).ResourceVersion, namesake.ResourceVersion)

	// A namesake that appears between read and write is checked afresh, and its chart's key respected.
	beforeNextPatch(s, func() {
		s.DeleteService(dns)
		namesake = s.CreateService(asking(dns, metalLBKey, "192.0.2.99"))
	})
	matches(t, d.start(t.Context(), spec(dns, "192.0.2.20", on("metallb")))(), "managed by helm")
	equal(t, "the second namesake's version", s.Service(dns).ResourceVersion, namesake.ResourceVersion)

	// So is a key that the chart sets in that moment.
	s.UpdateService(dns, func(svc *corev1.Service) { svc.Annotations = nil })
	beforeNextPatch(s, func() {
		s.UpdateService(dns, func(svc *corev1.Service) { metav1.SetMetaDataAnnotation(&svc.ObjectMeta, metalLBKey, "192.0.2.98") })
	})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	matches(t, d.start(ctx, spec(dns, "192.0.2.20", on("metallb")))(), "managed by helm")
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
	equal(t, "the request", s.Service(dns).Annotations[ciliumKey], "192.0.2.20")
}

func TestGetAndPatchOnOneServiceAreEnough(t *testing.T) {
	s, _ := kubeVIPStory(t, kubevip.Current)
	d := directly(s, kube.PatchService(dns))

	var failures sync.Map
	remove := s.Cluster.Proxy.Before(func(r kube.Request) int {
		if _, failed := failures.LoadOrStore(r.Verb, true); failed || r.Verb == "get" {
			return 0
		}
		return http.StatusInternalServerError
	})
	d.assigns(spec(dns, "192.168.2.120"))
	remove()

	outcome, err := d.Observe(t.Context(), spec(dns, ""))
	s.Must(err)
	equal(t, "what is in force", fmt.Sprint(outcome.InForce(false)), "[192.168.2.120]")
	s.Must(d.Release(t.Context(), spec(dns, "").Service))
	equal(t, "the provider managing fields", managedByProvider(s.Service(dns)), false)

	// Another Service is forbidden, which is not the same as absent.
	if _, err := d.Observe(t.Context(), spec("dns/other", "")); !cluster.Forbidden(err) || errors.Is(err, assignment.ErrAbsent) {
		t.Fatalf("want a 403, got %v", err)
	}
	readOnly := directly(s, kube.ReadNamespace("dns"))
	matches(t, readOnly.start(t.Context(), spec(dns, "192.168.2.121"))(), `cannot patch resource "services"`)
	readOnly.assigns(spec(dns, "192.168.2.120", func(spec *assignment.Spec) { spec.Verify = true }))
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

	w.Config(declare("a/malformed", "192.0.2.1 192.0.2.300")+declare("b/two", "192.0.2.1 192.0.2.2", `controller = "kube-vip"`)+
		declare("coredns", "192.0.2.1")+declare("c/empty", "")+declare("d/who", "192.0.2.1", `controller = "f5"`)).Plan().Refused(
		onAddresses(`"192.0.2.300" is not an IP address`),
		onAddresses("both IPv4 addresses"),
		onAddresses("holds no address"),
		story.Want{Attribute: "service", Text: "namespace is missing"},
		story.Want{Attribute: "controller", Text: `"f5" is not one of kube-vip, metallb`},
	)
	w.Config(declare("web/nginx", "192.0.2.1 192.0.2.2")).Plan().Refused(onAddresses("both IPv4 addresses.*On metallb"))
	w.Config(s.Provider(story.Without("kubernetes")) + declare(dns, "192.0.2.1")).Plan().Refused(story.Want{Text: "No Kubernetes connection is configured"})

	notBalancer := story.Want{Attribute: "service", Text: "db/postgres has type ClusterIP"}
	undetectable := story.Want{Text: "Cannot detect.*dns/coredns.*Set controller to one of"}
	w.Config(declare("db/postgres", "192.0.2.1")+declare(dns, "192.0.2.2")+declare("no/such", "192.0.2.3", impatient)).Apply().
		Warned(notBalancer, undetectable).
		Refused(notBalancer, undetectable, story.Want{Attribute: "service", Text: "no/such does not exist.*timed out"})
	unwritten()
	equal(t, "resources in the state", len(w.State()), 0)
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
	w.Config(s.Provider(story.Setting{Name: "kubernetes", HCL: `{ host = "" }`}) + config).Plan().Empty().Warned(story.Want{Text: "host is empty"})
	equal(t, "requests with no cluster named", s.Cluster.Proxy.Len(), mark)

	s.Cluster.Proxy.Refuse()
	w.Config(config).Plan().Empty().Warned(story.Want{Text: "keeps what was last known of Service dns/coredns.*connection refused"})
}

func TestANoChangePlanOf200AddressesIsOneRequest(t *testing.T) {
	const count = 200
	s := story.New(t)
	for i := range count {
		name, addr := fmt.Sprintf("apps/app-%d", i), fmt.Sprintf("192.0.2.%d", i+1)
		s.CreateService(asking(name, metalLBKey, addr))
		s.Must(s.Cluster.SetServed(t.Context(), name, addr))
	}
	w := s.Workspace().Config(fmt.Sprintf(`resource "lbfrontend_service_address" "app" {
	  count     = %d
	  service   = "apps/app-${count.index}"
	  addresses = ["192.0.2.${count.index + 1}"]
	}`, count))
	w.Apply().Quiet()

	mark := s.Cluster.Proxy.Len()
	w.Plan().Empty().Quiet()
	if requests := s.Cluster.Proxy.Since(mark); len(requests) != 1 || !strings.HasPrefix(requests[0].URL, "/api/v1/services?") {
		t.Fatalf("want one list of Services, got:\n%s", requests)
	}
}
