package serviceresource

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// target is the arguments that say which Service gets an address.
type target struct {
	Service, Gateway, Cluster types.String
}

func (t target) workloads() attrs.WorkloadArguments {
	return attrs.ServiceOrGateway(t.Service, t.Gateway)
}

func (t target) known() bool { return t.workloads().Known() && !t.Cluster.IsUnknown() }

func (t target) location() workload.Location {
	return workload.Location{Cluster: attrs.ClusterName.Value(t.Cluster), Ref: t.workloads().Ref()}
}

// addressClaim names what two resources may not both set.
func addressClaim(at workload.Location) string { return "the address of " + at.String() }
