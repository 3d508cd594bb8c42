package kube_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

var pool kube.Pool

func TestMain(m *testing.M) {
	_ = os.Unsetenv(kube.LenderVariable) // These tests wipe their clusters themselves.
	code := m.Run()
	pool.Close()
	os.Exit(code)
}

func servicesAs(t *testing.T, user kube.User, namespace string) typedcorev1.ServiceInterface {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", user.Kubeconfig)
	check.Must(t, err)
	return kubernetes.NewForConfigOrDie(config).CoreV1().Services(namespace)
}

func createHeldService(t *testing.T, cluster *kube.Cluster, name string) {
	t.Helper()
	service := kube.LoadBalancer(name, nil)
	service.Finalizers = []string{"example.com/hold"}
	_, err := cluster.CreateService(t.Context(), service)
	check.Must(t, err)
}

func TestEachBrokenPromiseIsAViolation(t *testing.T) {
	cluster, ctx := pool.Lease(t), t.Context()
	createHeldService(t, cluster, "web/a")
	services := servicesAs(t, cluster.Provider, "web")
	patch := func(name string, kind types.PatchType, body string) error {
		_, err := services.Patch(ctx, name, kind, []byte(body), metav1.PatchOptions{FieldManager: "test"})
		return err
	}
	annotate := func() error { return patch("a", types.MergePatchType, `{"metadata":{"annotations":{"a":"b"}}}`) }

	for _, step := range []struct {
		name, want string
		applying   bool
		act        func() error
	}{
		{"list", "", false, func() error { _, err := services.List(ctx, metav1.ListOptions{}); return err }},
		{"annotate", "", true, annotate},
		{"annotate at plan", "wrote outside an apply", false, annotate},
		{"strip", "stripped a Service of example.com/hold", true, func() error {
			return patch("a", types.JSONPatchType, `[{"op":"remove","path":"/metadata/finalizers"}]`)
		}},
		{"delete", "deleted a Service", true, func() error { return services.Delete(ctx, "a", metav1.DeleteOptions{}) }},
		{"create by apply", "created a Service", true, func() error {
			return patch("b", types.ApplyPatchType, `{"apiVersion":"v1","kind":"Service","metadata":{"name":"b"},"spec":{"ports":[{"port":80}]}}`)
		}},
	} {
		mark, end := cluster.Proxy.Len(), func() {}
		if step.applying {
			end = cluster.Proxy.BeginApply()
		}
		check.Must(t, step.act())
		end()
		got := strings.Join(cluster.Proxy.Since(mark).Violations(), "\n")
		if !strings.Contains(got, step.want) || (got == "") != (step.want == "") {
			t.Errorf("%s: violations are %q, want %q", step.name, got, step.want)
		}
	}
}

func TestUsersHaveOnlyTheirGrants(t *testing.T) {
	cluster, ctx := pool.Lease(t), t.Context()
	createHeldService(t, cluster, "web/a")
	for name, test := range map[string]struct {
		grants []kube.Grant
		want   [3]bool
	}{
		"forbidden":     {nil, [3]bool{false, false, false}},
		"one Service":   {[]kube.Grant{kube.PatchService("web/a")}, [3]bool{true, false, false}},
		"one namespace": {[]kube.Grant{kube.ReadNamespace("web")}, [3]bool{true, true, false}},
		"everywhere":    {[]kube.Grant{kube.ReadNamespace("")}, [3]bool{true, true, true}},
	} {
		user, err := cluster.NewUser(ctx, test.grants...)
		check.Must(t, err)
		_, get := servicesAs(t, user, "web").Get(ctx, "a", metav1.GetOptions{})
		_, list := servicesAs(t, user, "web").List(ctx, metav1.ListOptions{})
		_, listAll := servicesAs(t, user, "").List(ctx, metav1.ListOptions{})
		for i, err := range []error{get, list, listAll} {
			if test.want[i] && err != nil || !test.want[i] && !apierrors.IsForbidden(err) {
				t.Errorf("%s, request %d: got %v, want allowed = %v", name, i, err, test.want[i])
			}
		}
	}
}

func TestFaults(t *testing.T) {
	cluster, ctx := pool.Lease(t), t.Context()
	createHeldService(t, cluster, "web/a")
	services := servicesAs(t, cluster.Provider, "web")
	get := func() error { _, err := services.Get(ctx, "a", metav1.GetOptions{}); return err }

	remove := cluster.Proxy.Before(func(kube.Request) int { return http.StatusForbidden })
	if err := get(); !apierrors.IsForbidden(err) {
		t.Errorf("with a hook: got %v, want forbidden", err)
	}
	remove()

	watch, err := services.Watch(ctx, metav1.ListOptions{})
	check.Must(t, err)
	if dropped := cluster.Proxy.DropWatches(); dropped != 1 {
		t.Errorf("dropped %d watches, want 1", dropped)
	}
	for range watch.ResultChan() {
		t.Log("an event came before the watch ended")
	}

	cluster.Proxy.Refuse()
	if err := get(); !utilnet.IsConnectionRefused(err) {
		t.Errorf("while refusing: got %v, want connection refused", err)
	}
	check.Must(t, cluster.Proxy.Accept())
	check.Must(t, cluster.Restart(ctx))
	check.Must(t, get())
}

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`

func TestWipeLeavesNothing(t *testing.T) {
	cluster, ctx := pool.Lease(t), t.Context()
	createHeldService(t, cluster, "web/a")
	check.Must(t, cluster.SetServed(ctx, "web/a", "192.0.2.1"))
	_, err := cluster.WaitServed(ctx, "web/a", "192.0.2.1")
	check.Must(t, err)
	check.Must(t, cluster.CreateNode(ctx, kube.Node("node", "10.0.0.4", "", nil)))
	check.Must(t, cluster.InstallCRDManifest([]byte(widgets)))
	widget := &unstructured.Unstructured{}
	check.Must(t, widget.UnmarshalJSON([]byte(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a","finalizers":["example.com/hold"]}}`)))
	widgetsInWeb := cluster.Dynamic.Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}).Namespace("web")
	_, err = widgetsInWeb.Create(ctx, widget, metav1.CreateOptions{})
	check.Must(t, err)

	check.Must(t, cluster.Wipe(ctx))

	_, nodeErr := cluster.Client.CoreV1().Nodes().Get(ctx, "node", metav1.GetOptions{})
	_, namespaceErr := cluster.Client.CoreV1().Namespaces().Get(ctx, "web", metav1.GetOptions{})
	_, widgetErr := widgetsInWeb.List(ctx, metav1.ListOptions{})
	for _, err := range []error{nodeErr, namespaceErr, widgetErr} {
		if !apierrors.IsNotFound(err) {
			t.Errorf("got %v, want not found", err)
		}
	}
	left, err := servicesAs(t, cluster.Provider, corev1.NamespaceAll).List(ctx, metav1.ListOptions{})
	check.Must(t, err)
	var names []string
	for _, service := range left.Items {
		names = append(names, service.Name)
	}
	if diff := cmp.Diff([]string{"kubernetes"}, names); diff != "" {
		t.Errorf("Services (-want +got):\n%s", diff)
	}
	createHeldService(t, cluster, "web/a")
}

func TestALentClusterComesBackEmptyAndCanBeRestarted(t *testing.T) {
	address, stop, err := pool.Lend(t.Context())
	check.Must(t, err)
	defer stop()
	t.Setenv(kube.LenderVariable, address)

	t.Run("first loan", func(t *testing.T) {
		cluster := new(kube.Pool).Lease(t)
		_, err := cluster.CreateService(t.Context(), kube.LoadBalancer("shop/web", nil))
		check.Must(t, err)
		check.Must(t, cluster.Restart(t.Context()))
		_, err = cluster.Service(t.Context(), "shop/web")
		check.Must(t, err)
	})
	t.Run("second loan", func(t *testing.T) {
		_, err := new(kube.Pool).Lease(t).Service(t.Context(), "shop/web")
		check.Fails(t, err, "not found")
	})
}
