package sweep_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const wholeStack = "load_balancer target_group rule security_group"

var stackRemovals = []string{"DeleteLoadBalancer", "DeleteTargetGroup", "RevokeSecurityGroupIngress", "DeleteSecurityGroup"}

func TestAWSSweepRemovesInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		serve    func(*vpc, string) stack
		namesake bool
		orphans  string
		removals []string
	}{
		"by UID, beside a namesake":  {(*vpc).serveByUID, true, "load_balancer target_group", stackRemovals[:2]},
		"Classic, beside a namesake": {(*vpc).serveClassic, true, "load_balancer rule security_group", append(stackRemovals[:1:1], stackRemovals[2:]...)},
		"by tags":                    {(*vpc).serveByTags, false, wholeStack, stackRemovals},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVPC(t)
			v.SetPageSize(1)
			c.serve(v, "shop/other")
			v.serveIngress()
			v.lose(c.serve(v, "shop/web"))
			if c.namesake {
				c.serve(v, "shop/web")
			}

			found := v.look(scope.Terms{})
			scopetest.WantOrphans(t, found, c.orphans)
			check.Equal(t, len(v.sweep(scopetest.AsPlanned(scope.Terms{}, found)).All()), 0)
			check.Equal(t, v.removals(), c.removals)
		})
	}
}

func TestAWSSweepRemovesOnlyWhatThePlanListed(t *testing.T) {
	v := newVPC(t)
	v.lose(v.serveByTags("shop/early"))
	planned := scopetest.AsPlanned(scope.Terms{}, v.look(scope.Terms{}))
	v.lose(v.serveByTags("shop/late"))

	v.sweep(planned)
	scopetest.WantOrphans(t, v.look(scope.Terms{}), wholeStack)
}

// awsClaims each keep a dead Service's whole stack.
var awsClaims = map[string]struct {
	arrange func(v *vpc, dead stack)
	why     string
}{
	"a namesake, which the controller gives the same load balancer": {
		func(v *vpc, dead stack) { v.cluster.Put(v.cluster.NewService(dead.Name.String())) }, "Service shop/old exists",
	},
	"a Service whose status names it": {
		func(v *vpc, dead stack) {
			renamed := v.cluster.NewService("shop/renamed")
			renamed.Hostnames = []string{strings.ToUpper(dead.Hostnames[0])}
			v.cluster.Put(renamed)
		}, "Service shop/renamed",
	},
	"a TargetGroupBinding": {
		func(v *vpc, dead stack) {
			v.cluster.Bind(map[string]workload.Name{dead.targetGroup: fakecluster.Name("shop/bound")}, nil)
		}, "Service shop/bound (through a TargetGroupBinding)",
	},
	"TargetGroupBindings that cannot be listed": {
		func(v *vpc, _ stack) { v.cluster.Bind(nil, errors.New("targetgroupbindings is forbidden")) }, "targetgroupbindings is forbidden",
	},
	"somebody's listener": {
		func(v *vpc, dead stack) {
			v.do(journal.Test, func(a *awsapi.Account) error {
				return a.Forward(awsapi.LoadBalancer{ARN: dead.id, VPCID: v.Network.VPCID}, 22)
			})
		}, "which belongs to somebody else",
	},
	"deletion protection": {
		func(v *vpc, dead stack) {
			v.do(journal.Test, func(a *awsapi.Account) error {
				return a.ModifyAttributes(dead.id, map[string]string{awsapi.DeletionProtection: "true"})
			})
		}, "deletion_protection",
	},
	"Terraform's mark": {
		func(v *vpc, dead stack) {
			v.do(journal.Test, func(a *awsapi.Account) error { return a.AddTags(dead.id, awsapi.Tags{"lbfrontend-load-balancer": "1"}) })
		}, "lbfrontend_aws_load_balancer",
	},
	"a cluster that does not answer": {func(v *vpc, _ stack) { v.cluster.Fail(fakecluster.ErrRefused) }, "connection refused"},
}

func TestAWSSweepSparesWhatIsClaimed(t *testing.T) {
	for name, c := range awsClaims {
		t.Run(name+", after the plan", func(t *testing.T) {
			v := newVPC(t)
			dead := v.lose(v.serveByTags("shop/old"))
			planned := scopetest.AsPlanned(scope.Terms{}, v.look(scope.Terms{}))
			c.arrange(v, dead)

			scopetest.WantOrphans(t, v.look(scope.Terms{}), "")
			check.Contains(t, scopetest.Reasons(v.sweep(planned)), c.why)
			check.Equal(t, v.removals(), nil)
		})
		t.Run(name+", while another orphan is deleted", func(t *testing.T) {
			v := newVPC(t)
			v.lose(v.serveByUID("shop/first"))
			dead := v.lose(v.serveByTags("shop/old"))
			v.Journal.Protect(journal.Selector{Object: dead.id}, journal.Selector{Object: dead.targetGroup}, journal.Selector{Name: "*" + dead.securityGroup + "*"})
			v.Before(awsapi.Match{Actor: journal.Provider, Writes: true}, func(awsapi.Request) { c.arrange(v, dead) })

			check.Contains(t, scopetest.Reasons(v.sweep(scopetest.AsPlanned(scope.Terms{}, v.look(scope.Terms{})))), c.why)
			check.Equal(t, v.removals()[0], "DeleteLoadBalancer")
		})
	}
}

func TestAWSSweepSparesWhatIsIgnored(t *testing.T) {
	v := newVPC(t)
	dead := v.lose(v.serveByTags("shop/old"))
	for _, c := range []struct {
		ignore  ownership.IgnoreRules
		orphans string
	}{
		{scopetest.IgnoreName(ownership.LoadBalancer, "k8s-shop-*"), ""},
		{scopetest.IgnoreAddress(ownership.LoadBalancer, v.inventory(nil).Frontends[0].Addresses[0]), ""},
		{scopetest.IgnoreAddress(ownership.Frontend, v.inventory(nil).Frontends[0].Addresses[0]), ""},
		{scopetest.IgnoreName(ownership.Listener, "80"), ""},
		{scopetest.IgnoreName(ownership.TargetGroup, "*"), ""},
		{scopetest.IgnoreName(ownership.SecurityGroup, dead.securityGroup), "load_balancer target_group"},
		{scopetest.IgnoreName(ownership.SecurityGroup, v.Network.NodeGroup), "load_balancer target_group"},
	} {
		found := v.look(scope.Terms{Ignore: c.ignore})
		t.Log(c.ignore)
		scopetest.WantOrphans(t, found, c.orphans)
		check.Contains(t, scopetest.Reasons(found), "matches")
	}
}

func TestAWSSweepSparesASecurityGroupInUse(t *testing.T) {
	for name, c := range map[string]struct {
		use func(v *vpc, a *awsapi.Account, group string) error
		why string
	}{
		"by a load balancer": {func(v *vpc, a *awsapi.Account, group string) error {
			_, err := a.CreateLoadBalancer(awsapi.LoadBalancer{Name: "edge", Mappings: v.mappings(), SecurityGroups: []string{group}})
			return err
		}, `load balancer "edge"`},
		"by an instance": {func(v *vpc, a *awsapi.Account, group string) error {
			_, err := a.AddInstance(awsapi.Interface{SubnetID: v.Network.Private[0].ID, SecurityGroups: []string{group}}, nil)
			return err
		}, "instance"},
		"by somebody's rule": {func(v *vpc, a *awsapi.Account, group string) error {
			return a.AuthorizeIngress(v.Network.NodeGroup, awsapi.Permission{Protocol: "tcp", FromPort: 22, ToPort: 22, GroupID: group})
		}, "tcp:22-22"},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVPC(t)
			dead := v.lose(v.serveByTags("shop/old"))
			v.Before(awsapi.Match{Action: "DeleteTargetGroup"}, func(awsapi.Request) {
				v.do(journal.Test, func(a *awsapi.Account) error { return c.use(v, a, dead.securityGroup) })
			})

			check.Contains(t, scopetest.Reasons(v.sweep(scope.Terms{})), c.why)
			check.Equal(t, v.removals(), stackRemovals[:2])
		})
	}
}

func TestAWSSweepSparesALoadBalancerMadeForAServiceToCome(t *testing.T) {
	v := newVPC(t)
	_, err := v.Seed(journal.Peer, awsapi.LoadBalancer{Name: "edge", Mappings: v.mappings(), Tags: awsapi.ControllerTags(awsapi.ClusterName, "shop/soon")})
	check.Must(t, err)

	check.Contains(t, scopetest.Reasons(v.sweep(scope.Terms{})), "a future Service")
	check.Equal(t, v.removals(), nil)
	check.Equal(t, scopetest.Findings(v.inventory(nil), "orphan"), nil)
}

// In each case the scope has a living Service's load balancer, and the configured cluster does not have that Service.
func TestAWSSweepAndDestroyNeedProof(t *testing.T) {
	moveNodes := func(v *vpc, cluster string) {
		v.do(journal.Platform, func(a *awsapi.Account) error {
			instance, err := a.AddInstance(awsapi.Interface{SubnetID: v.Network.Private[0].ID}, awsapi.Tags{"eks:cluster-name": cluster})
			v.cluster.SetNodes(workload.Node{ProviderID: "aws:///eu-west-1a/" + instance.ID})
			return err
		})
	}
	// handOver retags a load balancer of the configured cluster for the scope's controller.
	handOver := func(v *vpc, name func(workload.Service) string) {
		svc := v.cluster.NewService("shop/migrated")
		v.admit(v.build(svc, awsapi.LoadBalancer{Name: name(svc), Tags: awsapi.ControllerTags(awsapi.ClusterName, svc.Name.String())}))
	}
	formerName := func(svc workload.Service) string { return generatedName("staging", svc) }
	for name, c := range map[string]struct {
		arrange func(v *vpc)
		why     string
	}{
		"a cluster that is not on AWS":    {func(v *vpc) { v.cluster.SetNodes(workload.Node{ProviderID: "kind://docker/kind"}) }, "none of the connected cluster's"},
		"another cluster in the same VPC": {func(v *vpc) { moveNodes(v, "staging") }, `cluster "staging"`},
		"a cluster of the same name in another VPC": {func(v *vpc) {
			v.do(journal.Platform, func(a *awsapi.Account) error {
				network, err := a.AddNetwork(awsapi.ClusterName)
				v.cluster.SetNodes(workload.Node{ProviderID: network.NodeProviderID()})
				return err
			})
		}, "Nodes are tagged for"},
		"a cluster whose status still shows a load balancer that has changed hands": {func(v *vpc) {
			moveNodes(v, "staging")
			handOver(v, formerName)
		}, `cluster "staging"`},
		"the same, once that cluster has no Nodes": {func(v *vpc) {
			v.cluster.SetNodes()
			handOver(v, formerName)
		}, "none of the connected cluster's"},
		"the same, where instances may not be read": {func(v *vpc) {
			moveNodes(v, "staging")
			v.Inject(awsapi.Fault{Match: awsapi.Match{Action: "DescribeInstances"}, Trouble: awsapi.AccessDenied, Rate: 1})
			handOver(v, formerName)
		}, "DescribeInstances"},
		"the same, with a name from the cloud provider": {func(v *vpc) {
			v.cluster.SetNodes()
			handOver(v, workload.Service.CloudName)
		}, "none of the connected cluster's"},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVPC(t)
			v.cluster.Remove(v.serveByTags("theirs/web").Name)
			c.arrange(v)

			check.Contains(t, scopetest.Reasons(v.sweep(scope.Terms{})), c.why)
			check.Equal(t, v.removals(), nil)
			check.Contains(t, fmt.Sprint(v.holdings(scope.Terms{}).Proof.Doubt()), c.why)
		})
	}
}

func TestAWSServiceIsProofWithoutNodes(t *testing.T) {
	for name, serve := range map[string]func(*vpc, string) stack{"by UID": (*vpc).serveByUID, "by tags": (*vpc).serveByTags, "Classic": (*vpc).serveClassic} {
		t.Run(name, func(t *testing.T) {
			v := newVPC(t)
			v.cluster.SetNodes()
			v.lose(v.serveByTags("shop/old"))
			scopetest.WantOrphans(t, v.look(scope.Terms{}), "")
			serve(v, "shop/web")
			scopetest.WantOrphans(t, v.look(scope.Terms{}), wholeStack)
		})
	}
}

func TestAWSSweepOfADeletedClusterLeavesItsNeighbours(t *testing.T) {
	word := scope.Terms{Deleted: scopetest.Deleted}
	v := newVPC(t)
	v.lose(v.serveByTags("shop/web"))
	v.lose(v.serveIngress())
	v.build(workload.Service{}, awsapi.LoadBalancer{Name: "k8s-theirs-0123456789", Tags: awsapi.ControllerTags("staging", "shop/web")})
	v.build(workload.Service{}, awsapi.LoadBalancer{Name: v.cluster.NewService("theirs/untagged").CloudName()})
	v.build(workload.Service{}, awsapi.LoadBalancer{Name: "edge"})
	v.cluster.Fail(fakecluster.ErrRefused)

	found := v.look(word)
	scopetest.WantOrphans(t, found, "load_balancer load_balancer target_group target_group rule security_group")
	check.Contains(t, scopetest.Reasons(found), `another cluster, "staging"`, "no cluster")

	v.Before(awsapi.Match{Actor: journal.Provider, Writes: true}, func(awsapi.Request) { v.cluster.Fail(errors.New("forbidden")) })
	check.Contains(t, scopetest.Reasons(v.sweep(word)), "forbidden")
	check.Equal(t, len(v.removals()), 1)

	v.cluster.Fail(fakecluster.ErrRefused)
	v.sweep(word)
	check.Equal(t, len(v.Account().LoadBalancers), 3)
	scopetest.WantBlockers(t, v.blockers(nil), "")
}

// The cloud is read before the cluster. The other way round, this Service would be an orphan.
func TestAWSServiceMadeDuringTheLookIsNoOrphan(t *testing.T) {
	v := newVPC(t)
	v.Before(awsapi.Match{Actor: journal.Provider, Service: awsapi.ELBv2, Action: "DescribeLoadBalancers"}, func(awsapi.Request) { v.serveByUID("shop/new") })
	picture := v.holdings(scope.Terms{})
	check.Equal(t, len(picture.LoadBalancers), 1)
	check.Equal(t, len(picture.Leftovers().All()), 0)
}

func TestAWSSweepWaitsForInterfacesToGo(t *testing.T) {
	v := newVPC(t)
	v.SetLags(awsapi.Lags{Release: time.Hour})
	v.lose(v.serveByTags("shop/old"))
	v.Before(awsapi.Match{Action: "DeleteTargetGroup"}, func(awsapi.Request) {
		v.Before(awsapi.Match{Action: "DescribeNetworkInterfaces", Skip: 2}, func(awsapi.Request) {
			check.Equal(t, v.removals(), stackRemovals[:2])
			v.Advance(2 * time.Hour)
		})
	})

	v.sweep(scope.Terms{})
	check.Equal(t, v.removals(), stackRemovals)
}

func TestAWSSweepOutlastsTrouble(t *testing.T) {
	for _, trouble := range []awsapi.Trouble{awsapi.Throttled, awsapi.ServerError, awsapi.LostAnswer} {
		t.Run(string(trouble), func(t *testing.T) {
			v := newVPC(t)
			v.lose(v.serveByTags("shop/old"))
			for _, action := range stackRemovals {
				v.Inject(awsapi.Fault{Match: awsapi.Match{Action: action}, Trouble: trouble})
			}

			check.Equal(t, len(v.sweep(scope.Terms{}).All()), 0)
			check.Equal(t, v.removals(), stackRemovals)
		})
	}
}

// The failed request had no effect, and by the second try the proof is gone.
func TestAWSSweepDoesNotTakeAFailedDeleteForDone(t *testing.T) {
	v := newVPC(t)
	v.lose(v.serveByTags("shop/old"))
	deletion := awsapi.Match{Action: "DeleteLoadBalancer"}
	v.Inject(awsapi.Fault{Match: deletion, Trouble: awsapi.ServerError})
	v.Before(deletion, func(awsapi.Request) { v.cluster.Bind(nil, errors.New("forbidden")) })
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	defer v.Journal.BeginApply()()

	_, err := v.scope().Sweep(ctx, v.cluster, scope.Terms{})
	check.Must(t, err)
	check.Equal(t, len(v.removals()), 0)
}

func TestAWSSweepReportsOnlyTheRefusalThatStopsIt(t *testing.T) {
	for i, action := range stackRemovals {
		t.Run(action, func(t *testing.T) {
			v := newVPC(t)
			v.lose(v.serveByTags("shop/old"))
			v.Inject(awsapi.Fault{Match: awsapi.Match{Action: action}, Trouble: awsapi.AccessDenied, Rate: 1})

			_, err := v.trySweep(scope.Terms{})
			check.Contains(t, fmt.Sprint(err), action)
			if _, trespass := errors.AsType[*ownership.TrespassError](err); trespass || len(v.removals()) < i {
				t.Errorf("after %v: %v", v.removals(), err)
			}
		})
	}
}

func TestAWSSweepOfWhatVanishes(t *testing.T) {
	for _, moment := range []awsapi.Match{
		{Service: awsapi.ELBv2, Action: "DescribeTags"}, {Action: "DescribeListeners"}, {Action: "DescribeLoadBalancerAttributes"},
		{Action: "DescribeListeners", Skip: 1}, {Writes: true},
	} {
		t.Run(fmt.Sprint(moment.Action, moment.Skip), func(t *testing.T) {
			v := newVPC(t)
			v.serveByUID("shop/web")
			dead := v.lose(v.serveByUID("shop/old"))
			v.Before(moment, func(awsapi.Request) {
				v.do(journal.Controller, func(a *awsapi.Account) error {
					return errors.Join(a.DeleteLoadBalancer(dead.id), a.DeleteTargetGroup(dead.targetGroup))
				})
			})

			check.Equal(t, len(v.sweep(scope.Terms{}).All()), 0)
			check.Equal(t, len(v.Account().LoadBalancers), 1)
		})
	}
}
