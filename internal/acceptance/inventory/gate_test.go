package inventory_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const (
	network   = "terraform_data.network"
	impatient = `timeouts { delete = "1s" }`
	timedOut  = "Timed out at the teardown gate"
)

// gated is a gate, and a stand-in for the network that it guards.
func gated(arguments ...string) string {
	return block(network) + block(gate, append(arguments, "depends_on = ["+network+"]")...)
}

// destruction is a destroy that runs while the story goes on.
type destruction struct {
	story *story.Story
	// look is the request with which the gate starts each look at the cloud.
	look   string
	done   chan struct{}
	result cli.Result
}

// startDestroy opens no apply, so the journal allows no write.
func startDestroy(s *story.Story, workspace *story.Workspace, look string) *destruction {
	d := &destruction{story: s, look: look, done: make(chan struct{})}
	go func() {
		defer close(d.done)
		d.result = workspace.Folder.Run(s.T.Context(), "destroy", "-auto-approve")
	}()
	s.T.Cleanup(func() { <-d.done })
	return d
}

// stillWaits returns once the gate has seen the cloud as it is now, and has looked again. It may be called from a hook.
func (d *destruction) stillWaits(because string) {
	d.story.T.Helper()
	mark := d.story.Journal.Len()
	err := kube.Eventually(d.story.T.Context(), "the gate to look twice", func(context.Context) error {
		select {
		case <-d.done:
			d.story.T.Errorf("the destroy did not wait for %s: %v", because, d.result.Err)
			return nil
		default:
		}
		if len(d.story.Journal.Since(mark).By(journal.Provider).Where(func(r journal.Request) bool { return r.Operation == d.look })) < 2 {
			return errors.New("it has not")
		}
		return nil
	})
	if err != nil {
		d.story.T.Error(err)
	}
}

func (d *destruction) completes() {
	d.story.T.Helper()
	<-d.done
	d.story.Must(d.result.Err)
}

func TestAzureGateWaitsForASlowControllerButNotForPinsOrAKS(t *testing.T) {
	g := newGroup(t, story.AzureOptions{AKS: true})
	public, private := g.serve("shop/web", nil), g.serve("shop/db", internal)
	g.Workspace().Config(block("lbfrontend_azure_service_frontend.db",
		fmt.Sprintf("resource_group_name = %q", g.azure.Group), `service = "shop/db"`, `retain = "frontend"`)).Apply().OK()
	g.azure.Delete(private)
	workspace, mark := g.Workspace().Config(gated(g.scope)), g.Journal.Len()
	workspace.Apply().Quiet()
	check.Same(t, "requests before the destroy", len(g.Journal.Since(mark).By(journal.Provider)), 0)

	destroy := startDestroy(g.Story, workspace, "LIST loadBalancers")
	g.azure.Cloud.BeforeNext(arm.Match{Actor: journal.Controller, Type: arm.LoadBalancers, Writes: true}, func() { destroy.stillWaits("the frontend") })
	g.azure.Cloud.BeforeNext(arm.Match{Actor: journal.Controller, Type: arm.PublicIPAddresses, Writes: true}, func() { destroy.stillWaits("the public IP") })
	g.Must(g.Cluster.DeleteService(t.Context(), public.Name))
	destroy.completes()

	check.Same(t, "the public IP exists", g.exists(public.PublicIPID), false)
	g.azure.RequireNames(g.azure.LoadBalancerID(), arm.Frontends, arm.AKSOutboundFrontend)
	g.azure.RequireNames(g.azure.InternalLoadBalancerID(), arm.Frontends, private.Prefix)
}

func TestAzureGateNamesWhatHoldsItUpAndOutlivesTheCluster(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	alive, terminating := g.serve("shop/web", nil), g.serve("shop/db", internal)
	workspace := g.Workspace().Config(gated(`azure = { resource_group_name = "another" }`))
	workspace.Apply().OK()
	workspace.Config(gated(g.scope, impatient)).Apply().Does(actions{gate: "update"})
	g.azure.Controller.Kill()
	g.Must(g.Cluster.DeleteService(t.Context(), terminating.Name))

	workspace.Destroy().Refused(naming(timedOut,
		alive.Address, "Service shop/web, which still exists", terminating.Address, "Service shop/db, which is being deleted", "load-balancer-cleanup"))
	check.Same(t, "the network is still there", workspace.State()[network] != nil, true)

	g.Cluster.Proxy.Refuse()
	workspace.Destroy().Refused(naming(timedOut, alive.Address, "Service shop/web", terminating.Address, "lbfrontend_orphan_sweep"))

	g.Journal.ServiceGone(journal.Selector{})
	g.azure.DeleteMachines()
	workspace.Config(gated(g.scope, impatient) + block(sweep, g.scope, clusterDeleted)).Apply().Quiet()
	workspace.Apply().Does(sweeps)
	workspace.Destroy().Quiet()
	check.Same(t, "the address that nobody asked to delete exists", g.exists(alive.PublicIPID), true)
}

func TestAWSGateWaitsForEveryKindOfLoadBalancerButNotForTheNodes(t *testing.T) {
	v := newVPC(t)
	v.StartCloudProvider()
	v.StartControllerBesideOthers()
	byUID, classic := v.ServeNLB(v.networkService("voice/trunk", "")), v.serveClassic("shop/classic")
	byTags, ingress := v.ServeNLB(story.ClassService(awslbc.Class, "shop/api", nil)), v.seedIngress("shop/site")
	v.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: v.Public[0]}}}, 80)
	workspace := v.Workspace().Config(gated(v.scope, impatient))
	workspace.Apply().Quiet()

	detail := workspace.Destroy().Refused(naming(timedOut)).Diagnostics.Errors()[0].Detail
	for name, whose := range map[string]string{
		byUID.Name: "Service voice/trunk, which still exists", classic.Name: "Service shop/classic, which still exists",
		byTags.Name: "Service shop/api, which still exists", ingress.Name: "Ingress shop/site",
	} {
		if !regexp.MustCompile(`load balancer "` + name + `".* of ` + whose).MatchString(detail) {
			t.Errorf("%s is not named with %s in:\n%s", name, whose, detail)
		}
	}
	check.Same(t, "target groups named", strings.Count(detail, "target group"), 3)
	check.Same(t, "security groups named", strings.Count(detail, "security group"), 3)
	check.Contains(t, detail, "k8s-elb-"+classic.Name, "k8s-traffic-")

	workspace.Config(gated(v.scope)).Apply().Does(actions{gate: "update"})
	destroy := startDestroy(v.Story, workspace, "DescribeTargetGroups")
	destroy.stillWaits("the Services' load balancers")
	for _, name := range []string{"voice/trunk", "shop/classic", "shop/api"} {
		v.DeleteService(name)
	}
	v.Cluster.Proxy.Refuse()
	v.Cloud.SetLags(awsapi.Lags{Release: time.Hour})
	targetGroup := v.Cloud.Account().ListenersOf(ingress.ARN)[80].TargetGroupARN
	v.Must(v.Cloud.Do(journal.Controller, func(a *awsapi.Account) error {
		return errors.Join(a.DeleteLoadBalancer(ingress.ARN), a.DeleteTargetGroup(targetGroup))
	}))
	destroy.stillWaits("the network interfaces")
	v.Cloud.Advance(2 * time.Hour)
	destroy.completes()
}

func TestAGateWithAMistypedScopeSaysSo(t *testing.T) {
	s := story.New(t)
	azure, aws := s.Azure(story.AzureOptions{}), s.WithAWS()
	azure.Serve(kube.LoadBalancer("default/web", nil))
	azure.Hand.Group("control-plane")
	onAzure := func(group, cluster string) string {
		return fmt.Sprintf("azure = { resource_group_name = %q, cluster_name = %q }", group, cluster)
	}
	onAWS := func(vpc, cluster string) string {
		return fmt.Sprintf("aws = { vpc_id = %q, cluster_name = %q }", vpc, cluster)
	}
	vpc := aws.Cloud.Network.Public[0].VPCID

	workspace := s.Workspace()
	planDestroy := func(scope string) story.Result {
		workspace.Config(gated(scope)).Apply().Quiet()
		return workspace.Plan("-destroy").OK()
	}
	planDestroy(onAzure(azure.Group, azure.Name)).Quiet()
	planDestroy(onAWS(vpc, awsapi.ClusterName)).Quiet()
	for scope, words := range map[string]string{
		onAzure("clustre", azure.Name):                     `has no resource group "clustre"`,
		onAzure(azure.Group, "kubernets"):                  `it has one of cluster "kubernetes"`,
		onAzure("control-plane", azure.Name):               "none of its Nodes runs there",
		onAWS(vpc, "mian"):                                 `Nothing in ` + vpc,
		onAWS("vpc-0123456789abcdef0", awsapi.ClusterName): "no VPC vpc-0123456789abcdef0",
	} {
		planDestroy(scope).Warned(naming("wrong scope", words))
	}
	workspace.ApplySaved().OK().Warned(naming("wrong scope"))
}
