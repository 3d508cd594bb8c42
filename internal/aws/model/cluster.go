package model

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ClusterInVPC is one cluster's share of a VPC.
type ClusterInVPC struct {
	Cluster string
	VPCID   string
}

func (c ClusterInVPC) String() string { return fmt.Sprintf("cluster %q in %s", c.Cluster, c.VPCID) }

// Made reports whether one of the cluster's controllers is the origin.
func (c ClusterInVPC) Made(origin Origin) bool {
	return !origin.IsZero() && origin.Cluster == c.Cluster
}

// ShownBy reports whether one of the cluster's load balancers is named after the UID of a Service in the census. A host
// name in a Service's status shows nothing: it stays there when the load balancer has moved to another cluster.
func (c ClusterInVPC) ShownBy(lbs []LoadBalancer, census workload.Census) bool {
	return c.Cluster != "" && slices.ContainsFunc(lbs, func(lb LoadBalancer) bool {
		return lb.VPCID == c.VPCID && c.Made(lb.Origin()) && lb.namedAfterLiveService(census)
	})
}

// namedAfterLiveService says whether the load balancer has the name that its present
// controller derives from the UID of a Service in the census. The AWS Load Balancer
// Controller ends a name with a hash of the cluster's name, the UID and the scheme.
func (lb LoadBalancer) namedAfterLiveService(census workload.Census) bool {
	origin := lb.Origin()
	if origin.Controller == CloudProvider {
		_, presence := census.LookupCloudName(lb.Name)
		return presence == workload.Present
	}
	svc, presence := census.Lookup(origin.Service)
	hash := sha256.Sum256([]byte(origin.Cluster + svc.UID + string(lb.Scheme)))
	return presence == workload.Present && strings.HasSuffix(lb.Name, fmt.Sprintf("-%.5x", hash))
}

// Instance is an EC2 instance.
type Instance struct {
	ID    string
	VPCID string
	Tags  Tags
}

// Clusters returns each cluster that the instance is tagged for.
func (i Instance) Clusters() []ClusterInVPC {
	var clusters []ClusterInVPC
	for _, key := range i.Tags.Keys() {
		name, inKey := strings.CutPrefix(key, TagClusterPrefix)
		inValue := slices.Contains([]string{"aws:eks:cluster-name", "eks:cluster-name", TagAutoModeCluster, tagLegacyCluster}, key)
		if inValue {
			name = i.Tags[key]
		}
		if (inKey || inValue) && name != "" {
			clusters = append(clusters, ClusterInVPC{Cluster: name, VPCID: i.VPCID})
		}
	}
	return clusters
}

// InstanceIDs reads the Nodes' provider IDs, which have the form aws:///<zone>/<instance>.
func InstanceIDs(nodes []workload.Node) []string {
	var ids []string
	for _, node := range nodes {
		id := node.ProviderID[strings.LastIndex(node.ProviderID, "/")+1:]
		if strings.HasPrefix(node.ProviderID, "aws://") && strings.HasPrefix(id, "i-") {
			ids = append(ids, id)
		}
	}
	return ids
}
