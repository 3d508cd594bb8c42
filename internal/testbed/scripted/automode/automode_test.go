package automode_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsnode"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/automode"
)

const prefix = "service.beta.kubernetes.io/aws-load-balancer-"

var pool kube.Pool

func TestMain(m *testing.M) {
	code := m.Run()
	pool.Close()
	os.Exit(code)
}

func start(t *testing.T) (*kube.Cluster, *awsapi.Server) {
	t.Helper()
	cluster := pool.Lease(t)
	cloud, err := awsapi.Start(journal.New())
	check.Must(t, err)
	t.Cleanup(cloud.Close)
	check.Must(t, awsnode.Join(t.Context(), cluster, cloud.Network))
	t.Cleanup(awsnode.RunPods(cluster, cloud, cloud.Network))
	script, err := automode.Start(t.Context(), cluster, cloud)
	check.Must(t, err)
	t.Cleanup(script.Stop)
	return cluster, cloud
}

func serve(t *testing.T, cluster *kube.Cluster, name string, annotations map[string]string) {
	t.Helper()
	service := kube.LoadBalancer(name, annotations, 443)
	service.Spec.LoadBalancerClass = new(automode.Class)
	_, err := cluster.CreateService(t.Context(), service)
	check.Must(t, err)
	_, err = cluster.WaitServed(t.Context(), name)
	check.Must(t, err)
}

func TestItTakesOverATaggedLoadBalancerAndDestroysIt(t *testing.T) {
	cluster, cloud := start(t)
	ctx, subnet := t.Context(), cloud.Network.Public[0].ID
	held, asked := cloud.AllocateAddress(""), cloud.AllocateAddress("")
	lb, err := cloud.Seed(journal.Test, awsapi.LoadBalancer{
		Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: subnet, AllocationID: held.AllocationID}},
		Attributes: map[string]string{awsapi.DeletionProtection: "true"}, Tags: awsapi.Tags{"team": "voice"},
	}, 22)
	check.Must(t, err)
	tags := awsapi.AutoModeTags(awsapi.ClusterName, "web/api")
	check.Must(t, cloud.Do(journal.Test, func(a *awsapi.Account) error { return a.AddTags(lb.ARN, tags) }))

	serve(t, cluster, "web/api", map[string]string{prefix + "eip-allocations": asked.AllocationID})
	account := cloud.Account()
	if got := account.LoadBalancers[0]; got.ARN != lb.ARN || !maps.Equal(got.Tags, tags) || got.Mappings[0].AllocationID != held.AllocationID {
		t.Errorf("want the same load balancer and address with only the controller's tags, got %+v", got)
	}
	if ports := slices.Collect(maps.Keys(account.ListenersOf(lb.ARN))); !slices.Equal(ports, []int{443}) {
		t.Errorf("it listens on %v", ports)
	}

	check.Must(t, cluster.DeleteService(ctx, "web/api"))
	check.Must(t, cluster.WaitGone(ctx, "web/api"))
	if account := cloud.Account(); len(account.LoadBalancers) != 0 || len(account.TargetGroups) != 1 {
		t.Errorf("want only the untagged target group left, got %+v", account)
	}
}

func TestAServiceTerminatesUntilItsSecurityGroupsCanGo(t *testing.T) {
	cluster, cloud := start(t)
	ctx := t.Context()
	cloud.SetLags(awsapi.Lags{Release: time.Hour})
	serve(t, cluster, "web/api", nil)
	if found := cloud.Account().LoadBalancersTagged(awsapi.AutoModeTags(awsapi.ClusterName, "web/api")); len(found) != 1 || found[0].Scheme != awsapi.Internal {
		t.Fatalf("want one internal load balancer, got %+v", found)
	}

	check.Must(t, cluster.DeleteService(ctx, "web/api"))
	check.Must(t, kube.Eventually(ctx, "the load balancer to go", func(context.Context) error {
		if left := cloud.Account().LoadBalancers; len(left) > 0 {
			return fmt.Errorf("%v is left", left)
		}
		return nil
	}))
	_, err := cluster.Service(ctx, "web/api")
	if account := cloud.Account(); err != nil || len(account.LoadBalancers) != 0 || len(account.SecurityGroups) != 3 {
		t.Errorf("want the Service (%v) and the groups without the load balancer, got %+v", err, account)
	}
	cloud.Advance(time.Hour)
	check.Must(t, cluster.WaitGone(ctx, "web/api"))
	if groups := cloud.Account().SecurityGroups; len(groups) != 1 || len(groups[0].Ingress) != 0 {
		t.Errorf("it left %+v", groups)
	}
}

func TestABindingIsServedAndTakesItsTargetGroupAlongOnceNoListenerUsesIt(t *testing.T) {
	cluster, cloud := start(t)
	ctx, bindings := t.Context(), cluster.Dynamic.Resource(automode.Bindings).Namespace("web")
	service := kube.LoadBalancer("web/api", nil, 443)
	service.Spec.Type = corev1.ServiceTypeNodePort
	_, err := cluster.CreateService(ctx, service)
	check.Must(t, err)
	lb, err := cloud.Seed(journal.Test, awsapi.LoadBalancer{
		Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: cloud.Network.Public[0].ID}}, Tags: awsapi.Tags{"eks:eks-cluster-name": awsapi.ClusterName},
	}, 443)
	check.Must(t, err)
	listener := cloud.Account().ListenersOf(lb.ARN)[443]
	bind := func(name, group string) error {
		object := &unstructured.Unstructured{}
		check.Must(t, object.UnmarshalJSON(fmt.Appendf(nil, `{
			"apiVersion": "eks.amazonaws.com/v1", "kind": "TargetGroupBinding", "metadata": {"name": %q},
			"spec": {
				"targetGroupARN": %q, "targetType": "instance", "serviceRef": {"name": "api", "port": "tcp-443"},
				"networking": {"ingress": [{"from": [{"ipBlock": {"cidr": "10.0.0.0/16"}}]}]}
			}
		}`, name, group)))
		_, err := bindings.Create(ctx, object, metav1.CreateOptions{})
		return err
	}
	waitFor := func(want string) {
		t.Helper()
		check.Must(t, kube.Eventually(ctx, want, func(ctx context.Context) error {
			account, targets := cloud.Account(), 0
			for _, group := range account.TargetGroups {
				targets += len(group.Targets)
			}
			left, err := awslbc.ListBindings(ctx, cluster, automode.Bindings)
			got := fmt.Sprintf("%d bindings, %d groups, %d targets, %d rules", len(left), len(account.TargetGroups), targets, len(account.SecurityGroups[0].Ingress))
			if got != want {
				return errors.Join(errors.New(got), err)
			}
			return nil
		}))
	}

	check.Contains(t, fmt.Sprint(bind("early", listener.TargetGroupARN+"0")), "unable to get target group")
	check.Must(t, bind("api", listener.TargetGroupARN))
	check.Contains(t, fmt.Sprint(bind("second", listener.TargetGroupARN)), "already bound")
	waitFor("1 bindings, 1 groups, 1 targets, 1 rules")
	_, err = bindings.Patch(ctx, "api", types.MergePatchType, []byte(`{"spec":{"vpcID":null}}`), metav1.PatchOptions{})
	check.Contains(t, fmt.Sprint(err), "may not change")

	check.Must(t, bindings.Delete(ctx, "api", metav1.DeleteOptions{}))
	check.Must(t, kube.Eventually(ctx, "a warning that the group is in use", func(ctx context.Context) error {
		events, err := cluster.Client.CoreV1().Events("web").List(ctx, metav1.ListOptions{})
		if err == nil && !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, "ResourceInUse") }) {
			return errors.New("there is none")
		}
		return err
	}))
	waitFor("1 bindings, 1 groups, 0 targets, 0 rules")
	check.Must(t, cloud.Do(journal.Test, func(a *awsapi.Account) error { return a.DeleteListener(listener.ARN) }))
	waitFor("0 bindings, 0 groups, 0 targets, 0 rules")
}
