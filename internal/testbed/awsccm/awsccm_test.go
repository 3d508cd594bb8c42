package awsccm_test

import (
	"maps"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsccm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestTheRealControllerMakesAndRemovesBothTypes(t *testing.T) {
	const prefix = "service.beta.kubernetes.io/aws-load-balancer-"
	ctx := t.Context()
	cluster, err := kube.Start(ctx)
	check.Must(t, err)
	defer cluster.Stop()
	cloud, err := awsapi.Start(journal.New())
	check.Must(t, err)
	defer cloud.Close()
	controller, err := awsccm.Start(ctx, t.TempDir(), cluster, cloud)
	check.Must(t, err)
	defer controller.Kill()

	address, subnet := cloud.AllocateAddress("203.0.113.10"), cloud.Network.Public[0].ID
	services := map[string]map[string]string{
		"web/classic": nil,
		"web/network": {prefix + "type": "nlb", prefix + "subnets": subnet, prefix + "eip-allocations": address.AllocationID},
	}
	for name, annotations := range services {
		_, err := cluster.CreateService(ctx, kube.LoadBalancer(name, annotations, 80, 443))
		check.Must(t, err)
		_, err = cluster.WaitServed(ctx, name)
		check.Must(t, err)
	}
	account := cloud.Account()
	found := account.LoadBalancersTagged(awsapi.CloudProviderTags(awsapi.ClusterName, "web/network"))
	if len(found) != 1 || len(account.Classics) != 1 {
		t.Fatalf("it made %v and %v", account.LoadBalancers, account.Classics)
	}
	if got := account.PublicIPs(found[0].ARN); !maps.Equal(got, map[string]string{subnet: address.PublicIP}) {
		t.Errorf("the Network Load Balancer answers on %v", got)
	}

	check.Must(t, controller.Restart())
	for name := range services {
		check.Must(t, cluster.DeleteService(ctx, name))
		check.Must(t, cluster.WaitGone(ctx, name))
	}
	account = cloud.Account()
	if len(account.LoadBalancers)+len(account.Classics)+len(account.TargetGroups) > 0 || len(account.SecurityGroups) != 1 || len(account.Addresses) != 1 {
		t.Errorf("it left %+v", account)
	}
}
