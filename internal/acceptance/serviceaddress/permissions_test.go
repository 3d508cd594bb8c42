package serviceaddress_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"sync"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/kubevip"
)

// grantsInGuide returns the rules of a Role or ClusterRole that the bare-metal guide prints.
func grantsInGuide(s *story.Story, name string) []kube.Grant {
	s.T.Helper()
	guide, err := os.ReadFile("../../../templates/guides/bare-metal.md.tmpl")
	s.Must(err)
	var grants []kube.Grant
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(guide, -1) {
		var role rbacv1.Role
		if s.Must(yaml.UnmarshalStrict(block[1], &role)); role.Name != name {
			continue
		}
		for _, rule := range role.Rules {
			grants = append(grants, kube.Grant{Namespace: role.Namespace, Group: rule.APIGroups[0], Resources: rule.Resources, Verbs: rule.Verbs, Names: rule.ResourceNames})
		}
	}
	if len(grants) == 0 {
		s.T.Fatalf("the guide has no role %q", name)
	}
	return grants
}

func TestGetAndPatchOnOneServiceAreEnough(t *testing.T) {
	s, _ := kubeVIPStory(t, kubevip.Current)
	d := directly(s, grantsInGuide(s, "lbfrontend")...)

	var failures sync.Map
	fired := s.Journal.ExpectHook()
	remove := s.Cluster.Proxy.Before(func(r kube.Request) int {
		if _, failed := failures.LoadOrStore(r.Verb, true); failed || r.Verb == "get" {
			return 0
		}
		fired()
		return http.StatusInternalServerError
	})
	d.assigns(spec(dns, "192.168.2.120"))
	remove()

	outcome, err := d.Observe(t.Context(), spec(dns, ""))
	s.Must(err)
	check.Same(t, "what is in force", fmt.Sprint(outcome.InForce(false)), "[192.168.2.120]")
	s.Must(d.Release(t.Context(), spec(dns, "").Workload))
	check.Same(t, "the provider managing fields", managedByProvider(s.Service(dns)), false)

	// Another Service is forbidden, which is not the same as absent.
	if _, err := d.Observe(t.Context(), spec("dns/other", "")); !apiserver.Forbidden(err) || errors.Is(err, assignment.ErrAbsent) {
		t.Fatalf("want a 403, got %v", err)
	}
	readOnly := directly(s, kube.ReadNamespace("dns"))
	matches(t, readOnly.start(t.Context(), spec(dns, "192.168.2.121"))(), `^The cluster refused the request.*cannot patch resource "services".*has the verb patch`)
	readOnly.assigns(spec(dns, "192.168.2.120", func(spec *assignment.Spec) { spec.Verify = true }))
}

func TestWithTheGuidesRolesNothingIsForbidden(t *testing.T) {
	s := story.New(t)
	s.CreateService(kube.LoadBalancer(dns, nil))
	d := directly(s, append(grantsInGuide(s, "lbfrontend"), grantsInGuide(s, "lbfrontend-checks")...)...)
	for _, controller := range []string{"kube-vip", "metallb", "cilium"} {
		s.Must(d.Check(t.Context(), spec(dns, "192.0.2.20", on(controller))))
		d.Cautions(t.Context(), spec(dns, "192.0.2.20", on(controller)))
	}
	_, err := d.Cluster.NamespaceLabels(t.Context(), snapshot.Fresh) // as for a MetalLB pool that selects namespaces
	s.Must(err)
	ctx, interrupt := context.WithCancel(t.Context())
	ended := d.start(ctx, spec(dns, "192.0.2.20", on("cilium")))
	awaitRequest(s, 0, "watch")
	interrupt()
	matches(t, ended(), "interrupted. The Service still asks for the new address")

	requests := s.Cluster.Proxy.Requests()
	check.Same(t, "reads of events", len(requests.Where(func(r kube.Request) bool { return r.Resource == "events" })), 1)
	check.Same(t, "what was forbidden", requests.Where(func(r kube.Request) bool { return r.Status == http.StatusForbidden }).String(), "")
}

func TestACheckThatCannotBeMadeIsNamed(t *testing.T) {
	s, _ := kubeVIPStory(t, kubevip.Current)
	user, err := s.Cluster.NewUser(t.Context(), grantsInGuide(s, "lbfrontend")...)
	s.Must(err)
	w := s.Workspace().Config(s.Provider(story.Kubernetes(user)) + declare(dns, "192.168.2.120"))

	skipped := onAddresses(`checks were skipped.*list on nodes.*get on ConfigMap kube-system/kubevip.*list on services`)
	w.Plan().Does(creates).Warned(skipped, onAddresses(`checks were skipped.*list on endpointslices`))
	w.ApplySaved().OK().Warned(skipped)
	w.Plan().Empty().Quiet()

	// The cloud provider can be told to read another ConfigMap.
	s.Must(s.Cluster.Client.CoreV1().ConfigMaps("kube-system").Delete(t.Context(), "kubevip", metav1.DeleteOptions{}))
	w.Config(declare(dns, "192.168.2.121")).Plan().Does(updates).Warned(onAddresses(`checks were skipped.*kube-system/kubevip was not found`))
}
