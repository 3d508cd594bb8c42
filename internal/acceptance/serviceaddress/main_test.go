// Package serviceaddress_test tells the stories of lbfrontend_service_address and
// lbfrontend_service_annotations. Those that need no CLI call the assignment directly, at a faster pace.
package serviceaddress_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/access"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/assignment"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/offline"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func TestMain(m *testing.M) { story.Main(m) }

const (
	dns         = "dns/coredns"
	resourceDNS = "lbfrontend_service_address.dns"

	kubeVIPKey = "kube-vip.io/loadbalancerIPs"
	metalLBKey = "metallb.io/loadBalancerIPs"
	ciliumKey  = "lbipam.cilium.io/ips"
)

var (
	creates = map[string]string{resourceDNS: "create"}
	updates = map[string]string{resourceDNS: "update"}
)

// declare returns a resource named after the Service's namespace.
func declare(name, addresses string, more ...string) string {
	label, _, _ := strings.Cut(name, "/")
	return fmt.Sprintf("resource \"lbfrontend_service_address\" %q {\n  service = %q\n  addresses = [\"%s\"]\n  %s\n}\n",
		label, name, strings.ReplaceAll(addresses, " ", `", "`), strings.Join(more, "\n  "))
}

// timesOut applies a configuration that is meant to wait in vain, and demands those errors. The
// timeout is short, and grows for as long as a busy machine does not get far enough within it.
func timesOut(w *story.Workspace, config func(timeouts string) string, wants ...story.Want) story.Result {
	for limit := time.Second; ; limit *= 4 {
		result := w.Config(config(fmt.Sprintf("timeouts {\ncreate = %[1]q\nupdate = %[1]q\n}", limit))).Apply()
		unmet := func(want story.Want) bool { return len(result.Diagnostics.Errors().Where(want.Matches)) == 0 }
		if result.Err == nil || limit > time.Minute || !slices.ContainsFunc(wants, unmet) {
			return result.Refused(wants...)
		}
	}
}

func onAddresses(text string) story.Want { return story.Want{Attribute: "addresses", Text: text} }

func asking(name, key, value string, ports ...int32) *corev1.Service {
	return kube.LoadBalancer(name, map[string]string{key: value}, ports...)
}

func dualStack(svc *corev1.Service) *corev1.Service {
	svc.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicyRequireDualStack)
	return svc
}

// servedNow demands that status shows the addresses, given in sorted order, without waiting.
func servedNow(s *story.Story, name, want string) {
	s.T.Helper()
	check.Same(s.T, name+"'s status", strings.Join(slices.Sorted(slices.Values(kube.Served(s.Service(name)))), " "), want)
}

// noWrites returns a check that the provider has written nothing to the cluster since this call.
func noWrites(s *story.Story) func() {
	mark := s.Cluster.Proxy.Len()
	return func() {
		s.T.Helper()
		if writes := s.Cluster.Proxy.Since(mark).Writes(); len(writes) > 0 {
			s.T.Fatalf("want no write, got:\n%s", writes)
		}
	}
}

func managedByProvider(svc *corev1.Service) bool {
	for _, entry := range svc.ManagedFields {
		if entry.Manager == apiserver.FieldManager {
			return true
		}
	}
	return false
}

// direct is an Assigner for one user, which may write for the rest of the story.
type direct struct {
	assignment.Assigner
	s *story.Story
}

func directly(s *story.Story, grants ...kube.Grant) direct {
	s.T.Helper()
	user := s.Cluster.Provider
	if len(grants) > 0 {
		var err error
		user, err = s.Cluster.NewUser(s.T.Context(), grants...)
		s.Must(err)
	}
	client, err := cluster.New(access.Config{ConfigPaths: []string{user.Kubeconfig}})
	s.Must(err)
	s.T.Cleanup(s.BeginApply())
	pace := assignment.Pace{Outage: time.Minute, Recovery: kube.Patience, Recheck: 500 * time.Millisecond}
	return direct{Assigner: assignment.Assigner{Cluster: client, Pace: pace, Dialects: offline.Dialects()}, s: s}
}

func spec(name, addresses string, edits ...func(*assignment.Spec)) assignment.Spec {
	parsedName, nameErr := workload.ParseName(name)
	parsed, addressErr := address.ParseList(strings.ReplaceAll(addresses, " ", ","))
	if err := errors.Join(nameErr, addressErr); err != nil {
		panic(err)
	}
	made := assignment.Spec{Workload: workload.ServiceRef(parsedName), Request: dialect.Request{Addresses: parsed}}
	for _, edit := range edits {
		edit(&made)
	}
	return made
}

func forced(spec *assignment.Spec) { spec.Force = true }

func sharing(key string) func(*assignment.Spec) {
	return func(spec *assignment.Spec) { spec.SharingKey = key }
}

func on(controller string) func(*assignment.Spec) {
	return func(spec *assignment.Spec) { spec.Dialect, _ = offline.Dialects().Parse(controller) }
}

// start runs the assignment in the background, and returns a function that waits for its error.
func (d direct) start(ctx context.Context, spec assignment.Spec) func() error {
	done := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, kube.Patience)
		defer cancel()
		_, err := d.Assign(ctx, spec)
		done <- err
	}()
	return func() error { return <-done }
}

func (d direct) assigns(spec assignment.Spec) {
	d.s.T.Helper()
	d.s.Must(d.start(d.s.T.Context(), spec)())
	servedNow(d.s, spec.Workload.Name.String(), strings.Join(address.Strings(spec.Addresses), " "))
}

// refuses demands an error that matches the pattern, with nothing written and the Service still served.
func (d direct) refuses(spec assignment.Spec, pattern string) {
	d.s.T.Helper()
	before, unwritten := kube.Served(d.s.Service(spec.Workload.Name.String())), noWrites(d.s)
	matches(d.s.T, d.start(d.s.T.Context(), spec)(), pattern)
	unwritten()
	servedNow(d.s, spec.Workload.Name.String(), strings.Join(slices.Sorted(slices.Values(before)), " "))
}

func matches(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile("(?s)"+pattern).MatchString(err.Error()) {
		t.Fatalf("want an error like %q, got: %v", pattern, err)
	}
}

// awaitRequest waits until the provider has made a request with that verb since the mark.
func awaitRequest(s *story.Story, mark int, verb string) {
	s.T.Helper()
	s.Eventually("a "+verb+" by the provider", func() error {
		if !slices.ContainsFunc(s.Cluster.Proxy.Since(mark), func(r kube.Request) bool { return r.Verb == verb && r.Status != 0 }) {
			return errors.New("none yet")
		}
		return nil
	})
}
