package awslbc

import (
	"errors"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
)

// backendTags mark the one group that all of a cluster's load balancers share, and that the nodes let in.
func (s *Script) backendTags() awsapi.Tags {
	return awsapi.Tags{s.flavor.clusterTag: s.network.ClusterName, "elbv2.k8s.aws/resource": "backend-sg"}
}

func backendRule(groupID string) awsapi.Permission {
	return awsapi.Permission{Protocol: "tcp", FromPort: 0, ToPort: 65535, GroupID: groupID, Description: "elbv2.k8s.aws/targetGroupBinding=shared"}
}

func groupTagged(a *awsapi.Account, tags awsapi.Tags) string {
	for _, group := range a.SecurityGroups {
		if group.Tags.Has(tags) {
			return group.ID
		}
	}
	return ""
}

// ensureGroups makes the controller's own groups, unless the Service names some or the load balancer has none.
func (k *stack) ensureGroups(a *awsapi.Account) error {
	if existing, err := a.LoadBalancer(k.want.ARN); len(k.want.SecurityGroups) > 0 || err == nil && len(existing.SecurityGroups) == 0 {
		return nil
	}
	frontend, backend := groupTagged(a, k.selector()), groupTagged(a, k.backendTags())
	if frontend == "" {
		group := awsapi.SecurityGroup{
			Name: k.name("group"), Description: "[k8s] Managed SecurityGroup for LoadBalancer", VPCID: k.network.VPCID,
			Tags: k.tags("ManagedLBSecurityGroup"),
		}
		for _, port := range k.service.Spec.Ports {
			group.Ingress = append(group.Ingress, awsapi.Permission{
				Protocol: strings.ToLower(string(port.Protocol)), FromPort: int(port.Port), ToPort: int(port.Port), CIDR: "0.0.0.0/0",
			})
		}
		group, err := a.CreateSecurityGroup(group)
		if err != nil {
			return err
		}
		frontend = group.ID
	}
	if backend == "" {
		group, err := a.CreateSecurityGroup(awsapi.SecurityGroup{
			Name: "k8s-traffic-" + k.network.ClusterName + "-" + k.flavor.Bindings.Group, VPCID: k.network.VPCID,
			Description: "[k8s] Shared Backend SecurityGroup for LoadBalancer", Tags: k.backendTags(),
		})
		if err := errors.Join(err, a.AuthorizeIngress(k.network.NodeGroup, backendRule(group.ID))); err != nil {
			return err
		}
		backend = group.ID
	}
	k.want.SecurityGroups = []string{frontend, backend}
	return nil
}

// deleteGroups fails while the load balancer's interfaces linger, which keeps the Service terminating.
func (k *stack) deleteGroups(a *awsapi.Account) error {
	if frontend := groupTagged(a, k.selector()); frontend != "" {
		if err := a.DeleteSecurityGroup(frontend); err != nil {
			return err
		}
	}
	backend := groupTagged(a, k.backendTags())
	if backend == "" || slices.ContainsFunc(a.LoadBalancers, func(lb awsapi.LoadBalancer) bool { return slices.Contains(lb.SecurityGroups, backend) }) {
		return nil
	}
	return errors.Join(a.RevokeIngress(k.network.NodeGroup, backendRule(backend)), a.DeleteSecurityGroup(backend))
}
