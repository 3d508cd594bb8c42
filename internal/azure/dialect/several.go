package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// annotationConfigurations chooses among the load balancers of a cluster that has several.
const annotationConfigurations = model.AnnotationPrefix + "load-balancer-configurations"

// checkNoChoice refuses a Service that chooses its load balancer. The controller takes the key in any letter case and with
// any value, even an empty one. So the provider cannot blank it, as it does other keys that are in the way.
func checkNoChoice(svc workload.Service) error {
	for key := range svc.Annotations {
		if strings.EqualFold(key, annotationConfigurations) {
			return &refusal.Error{
				Summary: "The Service chooses its load balancer",
				Detail: fmt.Sprintf("Service %s has the annotation %s. In a cluster with several load balancers, "+
					"the controller ignores a Service that has this annotation and also asks for an address.", svc.Name, key),
				Unless: "Unless this run removes the annotation first, the apply fails.",
				Cure: "Remove the annotation where the Service is defined. The Service then goes to the load balancer that has the address. " +
					"In a cluster with one load balancer, the annotation does nothing.",
				Argument: refusal.At("service"), Live: true,
			}
		}
	}
	return nil
}

// clusterPools returns the pools to which the cluster's Services send traffic, on the load balancers in the group of lb.
func (m serviceMove) clusterPools(lb *model.LoadBalancer) []*model.Part {
	var pools []*model.Part
	for _, other := range m.LoadBalancers {
		if other.ID.Group.Equal(lb.ID.Group) && slices.ContainsFunc(other.AllParts(), m.liveOwner) {
			pools = append(pools, slices.DeleteFunc(slices.Clone(other.Parts(ownership.Pool)), func(pool *model.Part) bool { return !other.IsControllersPool(pool) })...)
		}
	}
	return pools
}

// standsBy reports whether a load balancer with no Service is a further one of the cluster's. The controller
// gives the cluster's pool the same name on each of them, and puts only the cluster's Nodes in it.
func (m serviceMove) standsBy(lb *model.LoadBalancer) bool {
	return !lb.UsedByController() && slices.ContainsFunc(m.clusterPools(lb), func(known *model.Part) bool {
		pool := lb.Part(known.Key)
		return pool != nil && !owners.Surroundings{Nodes: m.nodes}.HasStranger(pool)
	})
}

// howToStandBy says how to show that a load balancer is the cluster's, if it could be.
func (m serviceMove) howToStandBy(lb *model.LoadBalancer) string {
	if lb == nil || lb.UsedByController() {
		return ""
	}
	pools := m.clusterPools(lb)
	if len(pools) == 0 || lb.Part(pools[0].Key) != nil {
		return ""
	}
	return fmt.Sprintf(" If the controller is set up for several load balancers and %q is one of them, give it a backend pool named %q.", lb.ID.Name, pools[0].Name)
}
