package awsapi

import (
	"fmt"
	"net/netip"
	"strconv"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// ClusterName is the cluster that a new Server's Network is for.
const ClusterName = "prod"

// Network is a cluster's VPC, with one node.
type Network struct {
	ClusterName, VPCID string
	// Public holds a subnet for each zone, 10.0.0.0/24 to 10.0.2.0/24, and Private 10.0.10.0/24 to 10.0.12.0/24.
	// Each also has 2001:db8:0:<the same number>::/64.
	Public, Private []Subnet
	// NodeGroup is the ID of the nodes' security group, which carries the cluster's tag.
	NodeGroup string
	Node      Instance
}

// NodeProviderID is the spec.providerID of the cluster's Node.
func (n Network) NodeProviderID() string { return "aws:///" + n.Private[0].Zone + "/" + n.Node.ID }

// AddNetwork makes a VPC that is laid out and tagged as both controllers expect.
func (a *Account) AddNetwork(clusterName string) (Network, error) {
	clusterTag := "kubernetes.io/cluster/" + clusterName
	n := Network{ClusterName: clusterName, VPCID: a.AddVPC(netip.MustParsePrefix("10.0.0.0/16"))}
	a.VPC(n.VPCID).IPv6CIDR = netip.MustParsePrefix("2001:db8::/56")
	subnet := func(number int, zone, role string) Subnet {
		return a.AddSubnet(Subnet{
			VPCID: n.VPCID, Zone: zone, Public: role == "elb",
			CIDR:     netip.MustParsePrefix(fmt.Sprintf("10.0.%d.0/24", number)),
			IPv6CIDR: netip.MustParsePrefix(fmt.Sprintf("2001:db8:0:%d::/64", number)),
			Tags:     Tags{clusterTag: "shared", "kubernetes.io/role/" + role: "1"},
		})
	}
	for i, zone := range Zones {
		n.Public = append(n.Public, subnet(i, zone, "elb"))
		n.Private = append(n.Private, subnet(10+i, zone, "internal-elb"))
	}
	return a.AddCluster(n, clusterName, 0)
}

// AddCluster returns the network with a cluster of its own in it: a security group and one node. Each cluster of a VPC needs another number.
func (a *Account) AddCluster(n Network, clusterName string, number int) (Network, error) {
	clusterTag := "kubernetes.io/cluster/" + clusterName
	n.ClusterName = clusterName
	group, err := a.CreateSecurityGroup(SecurityGroup{
		Name: "eks-cluster-sg-" + clusterName, Description: "The cluster's nodes", VPCID: n.VPCID,
		Tags: Tags{clusterTag: "owned", "aws:eks:cluster-name": clusterName},
	})
	if err != nil {
		return n, err
	}
	n.NodeGroup = group.ID
	eni := Interface{
		SubnetID: n.Private[0].ID, SecurityGroups: []string{group.ID},
		IPv6: fmt.Sprintf("2001:db8:0:10::%x", 0x1004+number), IPv6Prefix: netip.MustParsePrefix(fmt.Sprintf("2001:db8:0:10:%x::/80", 0xffff-number)),
	}
	n.Node, err = a.AddInstance(eni, Tags{clusterTag: "owned"})
	return n, err
}

// AddNeighbour puts a second cluster in the VPC of the server's Network.
func (s *Server) AddNeighbour(clusterName string) (network Network, err error) {
	err = s.Do(journal.Platform, func(a *Account) (err error) {
		network, err = a.AddCluster(s.Network, clusterName, 1)
		return err
	})
	return network, err
}

// AllocateAddress makes an Elastic IP in the test's name. An empty publicIP lets the stand-in choose.
func (s *Server) AllocateAddress(publicIP string) (address Address) {
	_ = s.Do(journal.Test, func(a *Account) error { // the change cannot fail
		address = a.AllocateAddress(publicIP)
		return nil
	})
	return address
}

// Seed makes a load balancer in actor's name, with a listener and a target group for each port, all tagged alike.
func (s *Server) Seed(actor journal.Actor, lb LoadBalancer, ports ...int) (LoadBalancer, error) {
	err := s.Do(actor, func(a *Account) (err error) {
		if lb, err = a.CreateLoadBalancer(lb); err != nil {
			return err
		}
		for _, port := range ports {
			if err := a.Forward(lb, port); err != nil {
				return err
			}
		}
		return nil
	})
	return lb, err
}

// Forward gives a load balancer a listener on port, with a target group of its own, both tagged as it is.
func (a *Account) Forward(lb LoadBalancer, port int) error {
	protocol := "TCP"
	if lb.Type == TypeApplication {
		protocol = "HTTP"
	}
	group, err := a.CreateTargetGroup(TargetGroup{
		Name: "tg-" + strconv.Itoa(port) + "-" + digest(lb.ARN)[:10], VPCID: lb.VPCID, Protocol: protocol, Port: port, Tags: lb.Tags,
	})
	if err != nil {
		return err
	}
	_, err = a.CreateListener(Listener{LoadBalancerARN: lb.ARN, Port: port, Protocol: protocol, TargetGroupARN: group.ARN, Tags: lb.Tags})
	return err
}

// CloudProviderTags are what cloud-provider-aws puts on the load balancer of a Service, given as "namespace/name".
func CloudProviderTags(cluster, service string) Tags {
	return Tags{"kubernetes.io/cluster/" + cluster: "owned", "kubernetes.io/service-name": service}
}

// ControllerTags are the AWS Load Balancer Controller's.
func ControllerTags(cluster, service string) Tags {
	return Tags{"elbv2.k8s.aws/cluster": cluster, "service.k8s.aws/stack": service, "service.k8s.aws/resource": "LoadBalancer"}
}

// AutoModeTags are EKS Auto Mode's.
func AutoModeTags(cluster, service string) Tags {
	return Tags{"eks:eks-cluster-name": cluster, "service.eks.amazonaws.com/stack": service, "service.eks.amazonaws.com/resource": "LoadBalancer"}
}
