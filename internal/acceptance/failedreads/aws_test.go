package failedreads_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// account is an AWS account in which the test plays the controller.
type account struct{ *story.AWS }

func newAccount(s *story.Story) account {
	cluster := s.Cluster
	s.Cluster = nil // Its Node is there already.
	a := account{s.WithAWS()}
	s.Cluster = cluster
	s.Set(a.SignIn(a.Keys(journal.Provider) + "max_retries = 0"))
	a.Cloud.SetPageSize(2)
	return a
}

// serve makes a load balancer with a listener and a target group for a Service.
func (a account) serve(name, service string, mapping awsapi.Mapping) awsapi.LoadBalancer {
	mapping.SubnetID = a.Public[0]
	return a.SeedNLB(journal.Controller, awsapi.LoadBalancer{Name: name, Mappings: []awsapi.Mapping{mapping}, Tags: awsapi.ControllerTags(awsapi.ClusterName, service)}, 80)
}

func (a account) groupOf(lb awsapi.LoadBalancer) string {
	return a.Cloud.Account().ListenersOf(lb.ARN)[80].TargetGroupARN
}

func (a account) gone(lb awsapi.LoadBalancer) {
	a.Journal.ServiceGone(journal.Selector{Object: lb.ARN}, journal.Selector{Object: a.groupOf(lb)})
}

// apply returns the runner and the configuration of a resource that it has applied.
func (a account) apply(kind string, arguments ...string) change {
	config := resource(kind, arguments...)
	direct := a.Direct().Config(config)
	direct.Apply().OK()
	return change{direct: direct, cloud: &a.Cloud.Tap, speaks: aws, config: config, destroy: true}
}

// adopt applies an lbfrontend_aws_load_balancer on the Elastic IP of a Service's load balancer.
func (a account) adopt(service string, arguments ...string) (change, awsapi.LoadBalancer) {
	const ip = "203.0.113.10"
	lb := a.serve("k8s-adopted-0123456789", service, awsapi.Mapping{AllocationID: a.Cloud.AllocateAddress(ip).AllocationID})
	mappings := fmt.Sprintf("subnet_mappings = { %q = { public_ip = %q } }", a.Public[0], ip)
	return a.apply("aws_load_balancer", append(arguments, `name = "edge"`, mappings)...), lb
}

// bind makes a TargetGroupBinding, as a person would who sends a Service's traffic through a group that a controller left.
func (a account) bind(groupARN, namespace, service string) {
	binding := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "elbv2.k8s.aws/v1beta1", "kind": "TargetGroupBinding", "metadata": map[string]any{"generateName": "by-hand-"},
		"spec": map[string]any{"targetGroupARN": groupARN, "serviceRef": map[string]any{"name": service, "port": int64(80)}},
	}}
	bindings := a.Cluster.Dynamic.Resource(targetgroupbinding.ControllerAPI).Namespace(namespace)
	made, err := bindings.Create(a.T.Context(), binding, metav1.CreateOptions{})
	a.Must(err)
	a.T.Cleanup(func() { a.Must(bindings.Delete(context.Background(), made.GetName(), metav1.DeleteOptions{})) })
}

func TestAWS(t *testing.T) {
	base := story.NewAWS(t)
	base.Must(awslbc.InstallCRDs(base.Cluster))
	base.CreateService(story.ClassService(awslbc.Class, "shop/web", nil))
	var ports atomic.Int32

	failEachRead(base.Story, []scenario{
		{"a load balancer whose Service is gone is destroyed", func(s *story.Story) change {
			a := newAccount(s)
			destroy, lb := a.adopt("shop/old")
			a.gone(lb)
			return destroy
		}},
		{"a live Service's load balancer is destroyed by force", func(s *story.Story) change {
			destroy, _ := newAccount(s).adopt("shop/web", "force_destroy = true")
			return destroy
		}},
		{"a sweep takes a cluster for deleted while its node runs", func(s *story.Story) change {
			a := newAccount(s)
			s.Set(story.Without("kubernetes"))
			scope := fmt.Sprintf("aws = { cluster_name = %q, vpc_id = %q }", awsapi.ClusterName, a.Cloud.Network.VPCID)
			sweep := a.apply("orphan_sweep", scope)
			sweep.config, sweep.destroy = resource("orphan_sweep", scope, "cluster_deleted = true"), false
			a.serve("k8s-shop-web-0123456789", "shop/web", awsapi.Mapping{})
			return sweep
		}},
		{"a load balancer with somebody's listener is destroyed", func(s *story.Story) change {
			a := newAccount(s)
			destroy := a.apply("aws_load_balancer", `name = "edge"`, fmt.Sprintf("subnet_mappings = { %q = {} }", a.Public[0]))
			a.ByHand(func(account *awsapi.Account) error {
				return account.Forward(awsapi.LoadBalancer{ARN: account.LoadBalancers[0].ARN, VPCID: a.Cloud.Network.VPCID}, 22)
			})
			return destroy
		}},
		{"a binding is destroyed", func(s *story.Story) change {
			a := newAccount(s)
			lb := a.SeedNLB(journal.Test, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}}, 22)
			// The runs share the cluster, so each needs a TargetGroupBinding of another name.
			port := fmt.Sprintf("port = %d", 1000+ports.Add(1))
			return a.apply("aws_binding", fmt.Sprintf("load_balancer_arn = %q", lb.ARN), port, `service = "shop/web"`, "service_port = 80")
		}},
		{"a sweep", func(s *story.Story) change {
			a := newAccount(s)
			sweep := a.apply("orphan_sweep", fmt.Sprintf("aws = { cluster_name = %q, vpc_id = %q }", awsapi.ClusterName, a.Cloud.Network.VPCID))
			sweep.destroy = false
			a.gone(a.serve("k8s-shop-old-0123456789", "shop/old", awsapi.Mapping{}))
			a.bind(a.groupOf(a.serve("k8s-shop-moved-0123456789", "shop/moved", awsapi.Mapping{})), "shop", "web")
			a.serve("k8s-shop-web-0123456789", "shop/web", awsapi.Mapping{})
			return sweep
		}},
	})
}
