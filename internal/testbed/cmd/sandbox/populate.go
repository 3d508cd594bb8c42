package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/envoy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/stage"
)

const (
	sampleService = "shop/web"
	// addressGroup is the resource group of the reserved public IP on AKS.
	addressGroup = "addresses"
)

// populate gives the cluster a spare address and, as a rule, a Service, and returns inputs for a configuration.
var populate = map[stage.Controller]func(context.Context, *stage.Stage) ([]string, error){
	stage.Azure:            populateAzure,
	stage.AKS:              populateAKS,
	stage.AKSWithOwnEgress: populateAKS,
	stage.AWS:              populateAWS,
	stage.GCP:              populateGCP(gcpcluster.SelfManaged),
	stage.GKE:              populateGCP(gcpcluster.GKE),
	stage.MetalLB:          populateMetalLB,
}

func populateAzure(ctx context.Context, bed *stage.Stage) ([]string, error) {
	publicIP, err := bed.ReservePublicIP(bed.AzureCluster.Group, "ingress")
	if err != nil {
		return nil, err
	}
	subnet := bed.AzureCluster.SubnetID(azurecluster.FrontendSubnet)
	bed.AzureCluster.Rights.Grant(subnet)
	return []string{
		"TF_VAR_resource_group_name=" + bed.AzureCluster.Group,
		"TF_VAR_load_balancer_id=" + bed.AzureCluster.LoadBalancerID(),
		"TF_VAR_public_ip_address_id=" + publicIP,
		"TF_VAR_subnet_id=" + subnet,
	}, serve(ctx, bed, nil)
}

// populateAKS grants the cluster's identity what the AKS guide asks for. With its own egress the cluster gets
// no Service, and so has no load balancer.
func populateAKS(ctx context.Context, bed *stage.Stage) ([]string, error) {
	cluster := bed.AzureCluster
	if _, err := bed.ARM.Do(journal.Test, http.MethodPut, arm.GroupID(addressGroup), arm.Doc{"location": arm.Location}); err != nil {
		return nil, err
	}
	subnet := cluster.SubnetID(azurecluster.FrontendSubnet)
	cluster.Rights.Grant(arm.GroupID(addressGroup), subnet)
	fmt.Printf("The cluster's identity has a role on its own group, on both subnets, and on resource group %q.\n", addressGroup)

	publicIP, err := bed.ReservePublicIP(addressGroup, "reserved")
	if err == nil && cluster.Profile == azurecluster.AKS {
		err = serve(ctx, bed, nil)
	}
	return []string{
		"TF_VAR_node_resource_group=" + cluster.Group,
		"TF_VAR_node_resource_group_id=" + arm.GroupID(cluster.Group),
		"TF_VAR_location=" + arm.Location,
		"TF_VAR_public_ip_address_id=" + publicIP,
		"TF_VAR_subnet_id=" + subnet,
	}, err
}

func populateAWS(ctx context.Context, bed *stage.Stage) ([]string, error) {
	// These are the Elastic IPs of the examples.
	publicIPs := []string{"203.0.113.10", "203.0.113.11", "203.0.113.20", "203.0.113.21"}
	for _, publicIP := range publicIPs {
		bed.AWS.AllocateAddress(publicIP)
	}
	fmt.Printf("The account has the Elastic IPs %s.\n", strings.Join(publicIPs, ", "))
	peer := bed.AWS.Environment(journal.Peer)
	fmt.Printf("The environment's key has only the provider's permissions. For hashicorp/aws, set access_key = %q and secret_key = %q.\n",
		peer["AWS_ACCESS_KEY_ID"], peer["AWS_SECRET_ACCESS_KEY"])
	fmt.Printf("The real AWS Load Balancer Controller runs too, for bindings, Ingresses and Services of class %s.\n", awslbc.Class)
	fmt.Printf("Its log is %s\n", bed.AWSLBC.LogPath())
	return []string{
		"TF_VAR_cluster_name=" + awsapi.ClusterName,
		"TF_VAR_vpc_id=" + bed.AWS.Network.VPCID,
		"TF_VAR_subnet_a=" + bed.AWS.Network.Public[0].ID,
		"TF_VAR_subnet_b=" + bed.AWS.Network.Public[1].ID,
		"TF_VAR_public_ip=" + publicIPs[0],
	}, serve(ctx, bed, map[string]string{"service.beta.kubernetes.io/aws-load-balancer-type": "nlb"})
}

func populateGCP(profile gcpcluster.Profile) func(context.Context, *stage.Stage) ([]string, error) {
	return func(ctx context.Context, bed *stage.Stage) ([]string, error) {
		reserved, err := bed.GCP.Insert(journal.Test, gcpapi.Regional(gcpapi.Region, gcpapi.Addresses, "reserved"), gcpapi.Object{})
		if err != nil {
			return nil, err
		}
		fmt.Printf("The project has the reserved address %s. Its network %q has the subnetworks %q and %q.\n",
			reserved.Address, gcpcluster.Network.Name(), gcpcluster.NodeSubnet.Name(), gcpcluster.FrontendSubnet.Name())
		fmt.Printf("The environment's token has only the provider's permissions. For hashicorp/google, use this block:\n\n%s\n", bed.GCP.PeerProvider(journal.Peer))
		return []string{
			"TF_VAR_network=" + gcpcluster.Network.Name(),
			"TF_VAR_subnetwork=" + string(gcpcluster.NodeSubnet),
			"TF_VAR_address=" + reserved.Address,
		}, serve(ctx, bed, gcpcluster.Flavour{Profile: profile}.Service(sampleService, nil).Annotations)
	}
}

func populateMetalLB(ctx context.Context, bed *stage.Stage) ([]string, error) {
	_, lastAddress, _ := strings.Cut(stage.MetalLBPool, "-")
	return []string{"TF_VAR_address=" + lastAddress}, serve(ctx, bed, nil)
}

func serve(ctx context.Context, bed *stage.Stage, annotations map[string]string) error {
	if _, err := bed.Cluster.CreateService(ctx, kube.LoadBalancer(sampleService, annotations)); err != nil {
		return err
	}
	fmt.Printf("The cluster has one Service, %s.\n", sampleService)
	_, err := bed.Cluster.WaitServed(ctx, sampleService)
	return err
}

// describeExtras says how to use what the options have added, and returns the variables for that.
func describeExtras(bed *stage.Stage, chosen options) []string {
	if chosen.Gateways {
		fmt.Printf("Envoy Gateway serves the GatewayClass %q.\n", envoy.Class)
	}
	if chosen.Gateways && chosen.controller == stage.AWS {
		fmt.Printf("The AWS Load Balancer Controller serves the GatewayClass %q.\n", awslbc.GatewayClass)
	}
	if bed.Green == nil {
		return nil
	}
	fmt.Printf("The second cluster is empty. Reach it with: kubectl --kubeconfig \"$GREEN_KUBECONFIG\"\n"+
		"Give it to the provider with: clusters = { %s = { config_path = var.green_kubeconfig } }\n", stage.GreenName)
	inputs := []string{"GREEN_KUBECONFIG=" + bed.Green.Cluster.Kubeconfig, "TF_VAR_green_kubeconfig=" + bed.Green.Cluster.Provider.Kubeconfig}
	if cluster := bed.Green.AzureCluster; cluster != nil {
		cluster.Rights.Grant(cluster.SubnetID(azurecluster.FrontendSubnet), arm.GroupID(addressGroup))
		inputs = append(inputs, "TF_VAR_green_resource_group_name="+cluster.Group)
	}
	return inputs
}
