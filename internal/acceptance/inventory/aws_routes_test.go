package inventory_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// withBackend starts the AWS Load Balancer Controller, and creates the Service shop/web, which outlives every Ingress.
func (v vpc) withBackend(options awslbc.Options) story.AWSController {
	lbc := v.StartControllerWith(options)
	backend := kube.LoadBalancer("shop/web", nil, 8080)
	backend.Spec.Type = corev1.ServiceTypeNodePort
	v.CreateService(backend)
	return lbc
}

func (v vpc) serveIngress(name, group string) awsapi.LoadBalancer {
	ingress := story.Ingress(name, "web", 8080)
	if group != "" {
		ingress.Annotations[story.IngressAnnotation+"group.name"] = group
	}
	lb, _ := v.ServeIngress(ingress)
	return lb
}

// stacks returns the workloads that the controller's load balancers, target groups and security groups are tagged for.
func (v vpc) stacks() (stacks []string) {
	v.eachTagged(func(_, stack string) { stacks = append(stacks, stack) })
	slices.Sort(stacks)
	return slices.Compact(stacks)
}

// stacksGone tells the journal that those workloads no longer exist.
func (v vpc) stacksGone(stacks ...string) {
	v.eachTagged(func(id, stack string) {
		if slices.Contains(stacks, stack) {
			v.Journal.ServiceGone(journal.Selector{Object: id})
		}
	})
}

func (v vpc) eachTagged(visit func(id, stack string)) {
	account, tagged := v.Cloud.Account(), map[string]awsapi.Tags{}
	for _, lb := range account.LoadBalancers {
		tagged[lb.ARN] = lb.Tags
	}
	for _, group := range account.TargetGroups {
		tagged[group.ARN] = group.Tags
	}
	for _, group := range account.SecurityGroups {
		tagged[group.ID] = group.Tags
	}
	for id, tags := range tagged {
		for key, stack := range tags {
			if strings.HasSuffix(key, "/stack") {
				visit(id, stack)
			}
		}
	}
}

func TestAnIngressThatLostItsFinalizerIsSweptAndAGroupWithALivingMemberIsNot(t *testing.T) {
	v := newVPC(t)
	lbc := v.withBackend(awslbc.Options{})
	sole, renamed := v.serveIngress("shop/sole", ""), v.serveIngress("shop/member", "renamed")
	living := v.serveIngress("shop/alive", "living")
	v.serveIngress("shop/lost", "living")
	lbc.Uninstall()
	for _, name := range []string{"shop/sole", "shop/member", "shop/lost"} {
		v.AbandonIngress(name)
	}

	workspace := v.Workspace().Config(block(sweep, v.scope) + block(inventory, v.scope) + block(gate, v.scope, `timeouts { delete = "3s" }`))
	workspace.Apply().Quiet()
	taken := workspace.State()[inventory]
	check.Contains(t, strings.Join(findings(taken, "orphan"), " "), renamed.Name, sole.Name)
	check.Contains(t, summary(taken), "Ingress shop/sole", "Ingress group renamed", "ingress_group/living")
	check.Contains(t, taken["import_blocks"], `ingress_group = "living"`)
	workspace.Destroy("-target=" + gate).Refused(naming("Ingress group living, which still exists", "Ingress group renamed, which the configured cluster does not have"))

	v.stacksGone("shop/sole", "renamed")
	workspace.Apply().Does(sweeps).Quiet()
	check.Same(t, "what is left", v.stacks(), []string{"living"})
	bindings, err := awslbc.ListBindings(t.Context(), v.Cluster, awslbc.Bindings)
	v.Must(err)
	for _, binding := range bindings {
		check.Same(t, binding.Name+" stays", binding.DeletionTimestamp == nil, binding.Labels["ingress.k8s.aws/stack"] == "living")
	}
	v.Reachable(living.ARN, 80, "shop/web")
	workspace.Plan().Empty()
}

func TestAFrontendNLBGoesBeforeItsALBAndAnothersKeepsIt(t *testing.T) {
	v := newVPC(t)
	lbc := v.withBackend(awslbc.Options{})
	application, frontend := v.ServeIngress(story.WithFrontendNLB(story.Ingress("shop/fixed", "web", 8080), v.Public[:1], []string{v.Cloud.AllocateAddress("").AllocationID}))
	fronted := v.serveIngress("shop/fronted", "")
	v.ByHand(func(account *awsapi.Account) error {
		group, err := account.CreateTargetGroup(awsapi.TargetGroup{Name: "by-hand", VPCID: fronted.VPCID, Protocol: "TCP", Port: 80, TargetType: "alb"})
		return errors.Join(err, account.RegisterTargets(group.ARN, awsapi.Target{ID: fronted.ARN, Port: 80}))
	})
	lbc.Uninstall()
	v.AbandonIngress("shop/fixed")
	v.AbandonIngress("shop/fronted")
	v.stacksGone("shop/fixed")

	workspace := v.Workspace().Config(block(sweep, v.scope))
	workspace.Apply().OK().Warned(naming(fronted.Name, `target group "by-hand"`))
	mark := v.Journal.Len()
	workspace.Apply().Does(sweeps)
	check.Same(t, "what is left", v.stacks(), []string{"shop/fronted"})
	var deleted []string
	for _, request := range v.Journal.Since(mark).By(journal.Provider).Writes()[:3] {
		deleted = append(deleted, request.Operation+" "+strings.NewReplacer(application.ARN, "ALB", frontend.ARN, "NLB").Replace(request.Object)[:3])
	}
	check.Same(t, "the first deletions", deleted, []string{"DeleteLoadBalancer NLB", "DeleteTargetGroup arn", "DeleteLoadBalancer ALB"})
}

func TestOnlyAListOfGatewaysProvesThatOneIsGone(t *testing.T) {
	const name = "shop/edge"
	v := newVPC(t)
	lbc := v.withBackend(awslbc.Options{Gateways: true})
	_, err := v.Cluster.CreateGateway(t.Context(), kube.Gateway(name, awslbc.GatewayClass))
	v.Must(errors.Join(err, v.Cluster.CreateRoute(t.Context(), name, "web", 8080)))
	v.Eventually("the Gateway's load balancer to have a target group", func() error {
		if groups := v.Cloud.Account().TargetGroups; len(groups) == 0 || len(v.Cloud.Account().LoadBalancersUsing(groups[0].ARN)) == 0 {
			return errors.New("it has none")
		}
		return nil
	})
	workspace := v.Workspace().Config(block(sweep, v.scope))
	workspace.Apply().Quiet()
	workspace.Plan().Empty()

	lbc.Uninstall()
	v.Must(v.Cluster.UpdateGateway(t.Context(), name, func(object *unstructured.Unstructured) { object.SetFinalizers(nil) }))
	v.Must(v.Cluster.DeleteGateway(t.Context(), name))

	// The API server answers 404 for a kind whose definition is missing.
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		remove := v.Cluster.Proxy.Before(func(r kube.Request) int { return map[bool]int{true: status}[r.Resource == "gateways"] })
		workspace.Plan().Does(nil).Warned(naming("could not confirm that Gateway " + name))
		remove()
	}
	v.stacksGone(name)
	workspace.Apply().Does(sweeps)
	check.Same(t, "what is left", len(v.stacks()), 0)
}
