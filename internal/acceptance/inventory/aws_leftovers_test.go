package inventory_test

import (
	"errors"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// serveWithNoGroup has the AWS Load Balancer Controller serve a Service on a load balancer that has no security group.
func (v vpc) serveWithNoGroup(name string) awsapi.LoadBalancer {
	v.T.Helper()
	return v.ServeNLB(story.ClassService(awslbc.Class, name, map[string]string{
		story.AWSAnnotation + "scheme": awsapi.InternetFacing, story.AWSAnnotation + "disable-nlb-sg": "true",
	}))
}

// openTCPPorts returns the node ports that are open to the world.
func (v vpc) openTCPPorts() (ports []int32) {
	nodes, err := v.Cloud.Account().SecurityGroup(v.Cloud.Network.NodeGroup)
	v.Must(err)
	for _, rule := range nodes.Ingress {
		if rule.CIDR == "0.0.0.0/0" && rule.Protocol == "tcp" {
			ports = append(ports, int32(rule.FromPort))
		}
	}
	return ports
}

func TestASweepClosesTheNodePortsOfDeadServicesAndNoOthers(t *testing.T) {
	v := newVPC(t)
	controller, lbc := v.StartCloudProvider(), v.StartControllerBesideOthers()
	alive := v.ServeNLB(v.networkService("voice/alive", ""))
	network, tagged := v.ServeNLB(v.networkService("voice/trunk", "")), v.serveWithNoGroup("shop/api")
	check.Same(t, "open ports", len(v.openTCPPorts()), 3)
	controller.Kill()
	lbc.Uninstall()
	v.abandon("voice/trunk", network)
	v.abandon("shop/api", tagged)

	workspace := v.Workspace().Config(block(sweep, v.scope))
	workspace.Apply().Quiet()
	workspace.Apply().Does(sweeps).Quiet()

	lbc.Restart()
	v.Eventually("the controller to close its port", func() error {
		if len(v.openTCPPorts()) > 1 {
			return errors.New("it is open")
		}
		return nil
	})
	check.Same(t, "open ports after the sweep", v.openTCPPorts(), []int32{v.Service("voice/alive").Spec.Ports[0].NodePort})
	v.Reachable(alive.ARN, 80, "voice/alive")
	workspace.Plan().Empty()
}

func TestTheSweepOfADeletedClusterLeavesNoNodePortOpen(t *testing.T) {
	v := newVPC(t)
	lbc := v.StartController()
	lb := v.serveWithNoGroup("shop/api")
	own := awsapi.Permission{Protocol: "tcp", FromPort: 22, ToPort: 22, CIDR: "0.0.0.0/0", Description: "ssh"}
	v.ByHand(func(account *awsapi.Account) error { return account.AuthorizeIngress(v.Cloud.Network.NodeGroup, own) })
	lbc.Stop()
	v.DeleteMachines()
	v.gone(lb.ARN)
	v.Journal.ServiceGone(journal.Selector{Kind: awsapi.KindRule})

	workspace := v.Workspace().Config(v.Provider(story.Without("kubernetes")) + block(sweep, v.scope, "cluster_deleted = true"))
	workspace.Apply().OK()
	workspace.Apply().Does(sweeps)
	nodes, err := v.Cloud.Account().SecurityGroup(v.Cloud.Network.NodeGroup)
	v.Must(err)
	check.Same(t, "the nodes' rules", nodes.Ingress, []awsapi.Permission{own})
}

func TestTheHiddenNodesOfEKSAutoModeProveTheCluster(t *testing.T) {
	v := newVPC(t)
	v.ByHand(func(account *awsapi.Account) error {
		account.ManageInstances()
		return nil
	})
	orphan := v.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "k8s-shop-api-0123456789", Mappings: []awsapi.Mapping{{SubnetID: v.Public[0]}}, Tags: awsapi.AutoModeTags(awsapi.ClusterName, "shop/api"),
	}, 80)
	taken, _ := take(v.Story, v.scope)
	check.Contains(t, summary(taken), orphan.Name, "which is gone")
}
