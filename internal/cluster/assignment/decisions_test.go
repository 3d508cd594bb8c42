package assignment

import (
	"encoding/json"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/offline"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	one, two, six = "192.0.2.1", "192.0.2.2", "2001:db8::1"

	metalLBKey = "metallb.io/loadBalancerIPs"
	sharingKey = "metallb.io/allow-shared-ip"
	kubeVIPKey = "kube-vip.io/loadbalancerIPs"
	azureIPv6  = "service.beta.kubernetes.io/azure-load-balancer-ipv6"

	us = apiserver.FieldManager
)

func controller(name string) dialect.Dialect {
	d, _ := offline.Dialects().Parse(name)
	return d
}

func list(text string) []netip.Addr {
	addresses, _ := address.ParseList(text)
	return addresses
}

type edit func(*cluster.Live)

// balancer returns an IPv4 LoadBalancer Service on port 80.
func balancer(name string, edits ...edit) *cluster.Live {
	svc := &cluster.Live{Service: workload.Service{
		Name: workload.Name{Namespace: "apps", Name: name}, UID: name, Type: workload.LoadBalancer, Annotations: map[string]string{},
		Ports: []workload.Port{{Protocol: workload.TCP, Number: 80}}, Families: []address.Family{address.IPv4},
	}}
	for _, apply := range edits {
		apply(svc)
	}
	return svc
}

func servedAt(text string) edit { return func(svc *cluster.Live) { svc.Addresses = list(text) } }

func onPort(number int32, protocol workload.Protocol) edit {
	return func(svc *cluster.Live) { svc.Ports = []workload.Port{{Protocol: protocol, Number: number}} }
}

func annotation(key, value string, managers ...string) edit {
	return func(svc *cluster.Live) {
		svc.Annotations[key] = value
		name, _ := json.Marshal("f:" + key)
		for _, manager := range managers {
			svc.ManagedFields = append(svc.ManagedFields, metav1.ManagedFieldsEntry{
				Manager: manager, Operation: metav1.ManagedFieldsOperationApply,
				FieldsV1: metav1.NewFieldsV1(`{"f:metadata": {"f:annotations": {` + string(name) + `: {}}}}`),
			})
		}
	}
}

func clusterIP(svc *cluster.Live)   { svc.Type = workload.ClusterIP }
func terminating(svc *cluster.Live) { svc.Terminating = true }

// wantError demands an error that matches the pattern, or none if the pattern is empty.
func wantError(t *testing.T, name string, err error, pattern string) {
	t.Helper()
	if (err == nil) != (pattern == "") || err != nil && !regexp.MustCompile("(?s)"+pattern).MatchString(err.Error()) {
		t.Errorf("%s: want %q, got: %v", name, pattern, err)
	}
}

func TestCheckAddresses(t *testing.T) {
	for _, test := range []struct{ controller, addresses, want string }{
		{"metallb", one + "," + six, ""},
		{"metallb", one + "," + two, "both IPv4"},
		{"azure", six + ",2001:db8::2", "both IPv6"},
		{"cilium", six + ",2001:db8::2", ""},
		{"kube-vip", one + "," + two, ""},
		{"aws", one + "," + two, ""},
		{"not known yet", one + "," + two, ""},
		{"aws", six + ",2001:DB8:0::1", "twice"},
		{"metallb", one + ",::ffff:" + one, "twice"},
		{"metallb", "", "no address"},
		{"kube-vip", "0.0.0.0", "DHCP"},
		{"metallb", "0.0.0.0", "unicast"},
		{"kube-vip", "127.0.0.1", "unicast"},
		{"kube-vip", "224.0.0.18", "unicast"},
		{"kube-vip", "169.254.10.10", ""},
	} {
		wantError(t, test.controller+" "+test.addresses, CheckAddresses(controller(test.controller), list(test.addresses)), test.want)
	}
}

func TestCheckShape(t *testing.T) {
	wantError(t, "ClusterIP", checkShape(controller("metallb"), balancer("web", clusterIP), list(one)), "has the type ClusterIP")
	wantError(t, "another family", checkShape(controller("metallb"), balancer("web"), list(six)), "wrong IP family")
	wantError(t, "another family that is served", checkShape(controller("kube-vip"), balancer("web", servedAt(six)), list(six)), "")
	wantError(t, "a dual-stack NLB", checkShape(controller("aws"), balancer("web"), list(six)), "")
}

func TestCheckManagers(t *testing.T) {
	for name, test := range map[string]struct {
		now  edit
		want string
	}{
		"the controller's":        {annotation(kubeVIPKey, one, "kube-vip-cloud-provider"), ""},
		"ours":                    {annotation(kubeVIPKey, one, us), ""},
		"released":                {annotation(kubeVIPKey, one), ""},
		"a chart's, and the same": {annotation(kubeVIPKey, two, "helm"), ""},
		"a chart's other key":     {annotation(metalLBKey, one, "helm"), ""},
		"a chart's":               {annotation(kubeVIPKey, one, "helm"), "set by helm."},
		"a chart's, and empty":    {annotation(kubeVIPKey, "", "helm"), "set by helm."},
		"shared":                  {annotation(kubeVIPKey, one, us, "argocd-controller", "kubectl"), "set by argocd-controller and kubectl."},
	} {
		err := checkManagers(controller("kube-vip"), balancer("web", test.now), cluster.Fields{cluster.Annotation(kubeVIPKey): two})
		wantError(t, name, err, test.want)
	}
}

func TestChangesIsAboutValuesNotHolders(t *testing.T) {
	asking := annotation(metalLBKey, one, "helm")
	for name, test := range map[string]struct {
		svc  *cluster.Live
		want bool
	}{
		"a new key":                      {balancer("web"), true},
		"another value":                  {balancer("web", annotation(metalLBKey, two, us)), true},
		"the same value":                 {balancer("web", asking), false},
		"dropping a key of ours":         {balancer("web", asking, annotation(sharingKey, "k", us)), true},
		"dropping a key that we share":   {balancer("web", asking, annotation(sharingKey, "k", us, "helm")), false},
		"dropping a key that we blanked": {balancer("web", asking, annotation(sharingKey, "", us)), false},
	} {
		if got := test.svc.Differs(cluster.Fields{cluster.Annotation(metalLBKey): one}); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAnUndeclaredSharingKeyGoesOnlyIfItIsOursAlone(t *testing.T) {
	for _, test := range []struct {
		managers       []string
		declared, want string
	}{
		{[]string{us}, "", ""},
		{[]string{"helm"}, "", "old"},
		{[]string{us, "helm"}, "", "old"},
		{nil, "", "old"},
		{[]string{"helm"}, "new", "new"},
	} {
		if got := sharingKeyAfter(controller("metallb"), balancer("web", annotation(sharingKey, "old", test.managers...)), test.declared); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestCheckHolders(t *testing.T) {
	holds, keyed := servedAt(one), annotation(sharingKey, "k")
	for name, test := range map[string]struct {
		controller string
		own, other []edit
		want       string
		leaving    bool
	}{
		"elsewhere":                 {"metallb", nil, []edit{servedAt(two)}, "", false},
		"held":                      {"metallb", nil, []edit{holds}, "apps/other holds.*port 80/TCP", false},
		"asked for":                 {"metallb", nil, []edit{annotation(metalLBKey, one)}, "has asked for", false},
		"asked for by both":         {"metallb", []edit{annotation(metalLBKey, one)}, []edit{annotation(metalLBKey, one)}, "", false},
		"being deleted":             {"metallb", nil, []edit{holds, terminating}, "holds", true},
		"moving away":               {"metallb", nil, []edit{holds, annotation(metalLBKey, two)}, "holds", true},
		"asking in another family":  {"azure", nil, []edit{holds, annotation(azureIPv6, six)}, "holds", false},
		"shared on another port":    {"metallb", nil, []edit{holds, keyed, onPort(443, workload.TCP)}, "", false},
		"shared by protocol":        {"metallb", nil, []edit{holds, keyed, onPort(80, workload.UDP)}, "", false},
		"held with no key":          {"metallb", nil, []edit{holds, onPort(443, workload.TCP)}, "same sharing_key", false},
		"shared on Azure":           {"azure", nil, []edit{holds, onPort(443, workload.TCP)}, "", false},
		"a lease on kube-vip":       {"kube-vip", nil, []edit{holds, annotation(kubeVIPKey, "0.0.0.0")}, "holds", false},
		"a leftover key":            {"metallb", nil, []edit{clusterIP, annotation(metalLBKey, one)}, "", false},
		"a reservation on kube-vip": {"kube-vip", nil, []edit{clusterIP, annotation(kubeVIPKey, one)}, "has asked for", false},
	} {
		svc := balancer("web", test.own...)
		err := checkHolders(controller(test.controller), svc, "k", list(one)[0], []*cluster.Live{balancer("web", holds), balancer("other", test.other...)})
		wantError(t, name, err, test.want)
		if held, _ := errors.AsType[heldError](err); held.leaving != test.leaving {
			t.Errorf("%s: leaving is %t", name, held.leaving)
		}
	}
}

func TestInForce(t *testing.T) {
	both := one + "," + six
	for _, test := range []struct {
		controller, asked, served string
		verify                    bool
		want                      string
	}{
		{"metallb", one, one, false, one},
		{"metallb", "", one, false, ""},
		{"metallb", "", one, true, one},
		{"kube-vip", two, one, false, ""},
		{"kube-vip", one, both, false, ""},
		{"kube-vip", both, one, false, ""},
		{"aws", "", one, false, one},
	} {
		result := Result{Dialect: controller(test.controller), Asked: list(test.asked), Served: list(test.served)}
		if got := result.InForce(test.verify); !slices.Equal(got, list(test.want)) {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestAnAddressIsLostOnlyToTheRequest(t *testing.T) {
	for name, test := range map[string]struct {
		now  *cluster.Live
		want bool
	}{
		"status emptied":     {balancer("web"), true},
		"a third address":    {balancer("web", servedAt("192.0.2.3")), true},
		"not moved yet":      {balancer("web", servedAt(one)), false},
		"moved":              {balancer("web", servedAt(two)), false},
		"re-created":         {balancer("another UID"), false},
		"deleted":            {nil, false},
		"being deleted":      {balancer("web", terminating), false},
		"no longer balanced": {balancer("web", clusterIP), false},
	} {
		run := attempt{spec: Spec{Request: dialect.Request{Addresses: list(two)}}, svc: test.now}
		if run.earlier = balancer("web", servedAt(one)); run.lostAddress() != test.want {
			t.Errorf("%s: got %t", name, !test.want)
		}
	}
}

func TestNudgesBackOff(t *testing.T) {
	for _, test := range []struct {
		controller string
		ago        time.Duration
		nudges     int
		want       bool
	}{
		{"metallb", time.Minute, 0, false},
		{"metallb", 3 * time.Hour, 1, true},
		{"metallb", 3 * time.Hour, 2, false},
		{"azure", 3 * time.Hour, 0, false},
	} {
		run := attempt{Assigner: Assigner{Pace: Pace{Recheck: time.Hour}}}
		if !run.nudgeIsDue(controller(test.controller)) {
			t.Errorf("%s: a request from an earlier run needs a nudge at once", test.controller)
		}
		if run.prompted, run.nudges = time.Now().Add(-test.ago), test.nudges; run.nudgeIsDue(controller(test.controller)) != test.want {
			t.Errorf("%+v: got %t", test, !test.want)
		}
	}
}

func TestPatienceWithFailedReads(t *testing.T) {
	down, denied := apierrors.NewServiceUnavailable("starting"), apierrors.NewUnauthorized("who?")
	for name, test := range map[string]struct {
		err           error
		reached, long bool
		want          bool
	}{
		"wrong credentials":        {denied, false, false, false},
		"down for a moment":        {down, false, false, true},
		"never up":                 {down, false, true, false},
		"a long restart":           {down, true, true, true},
		"denied while it restarts": {denied, true, false, true},
		"denied from then on":      {denied, true, true, false},
	} {
		run := attempt{Assigner: Assigner{Pace: Pace{Grace: time.Hour}}, reached: test.reached}
		if test.long {
			run.failingSince = time.Now().Add(-2 * time.Hour)
		}
		if run.toleratesReadFailure(test.err) != test.want {
			t.Errorf("%s: got %t", name, !test.want)
		}
	}
}
