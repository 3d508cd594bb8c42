package tf

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// otherKinds are the workloads besides Services that a controller makes load balancers for.
var otherKinds = []workload.Kind{workload.KindGateway, workload.KindIngress, workload.KindIngressGroup}

var kindDescriptions = map[workload.Kind]string{
	workload.KindGateway: "A Gateway of the AWS Load Balancer Controller, as `namespace/name`, in place of `service`. " +
		"Its load balancer may be of either type, and has no listener until the Gateway has a route. " +
		"If another controller generates a Service for the Gateway, the provider finds that through the cluster.",
	workload.KindIngress: "An Ingress, as `namespace/name`, in place of `service`. " +
		"If it is in a group, the provider needs a cluster connection to learn that. Without one, use `ingress_group`.",
	workload.KindIngressGroup: "The name of an Ingress group, in place of `service`.",
}

const describeFrontendNLB = "With `ingress` or `ingress_group`: whether to find the Network Load Balancer that the annotation `enable-frontend-nlb` adds, " +
	"and not the Application Load Balancer behind it. Defaults to `false`."

// workloadModel is the arguments that say what a controller made a load balancer for.
type workloadModel struct {
	Service      types.String `tfsdk:"service"`
	Gateway      types.String `tfsdk:"gateway"`
	Ingress      types.String `tfsdk:"ingress"`
	IngressGroup types.String `tfsdk:"ingress_group"`
	FrontendNLB  types.Bool   `tfsdk:"frontend_nlb"`
}

func newWorkloadModel(query find.Query) workloadModel {
	m := workloadModel{
		Service: attrs.NameIn(query.Workload, workload.KindService), Gateway: attrs.NameIn(query.Workload, workload.KindGateway),
		Ingress: attrs.NameIn(query.Workload, workload.KindIngress), IngressGroup: attrs.NameIn(query.Workload, workload.KindIngressGroup),
	}
	if query.FrontendNLB {
		m.FrontendNLB = types.BoolValue(true)
	}
	return m
}

func (m workloadModel) workloads() attrs.WorkloadArguments {
	return attrs.WorkloadArguments{
		workload.KindService: m.Service, workload.KindGateway: m.Gateway, workload.KindIngress: m.Ingress, workload.KindIngressGroup: m.IngressGroup,
	}
}

func (m workloadModel) workloadQuery() find.Query {
	return find.Query{Workload: m.workloads().Ref(), FrontendNLB: m.FrontendNLB.ValueBool()}
}

func (m workloadModel) checkFrontendNLB() diag.Diagnostics {
	var diags diag.Diagnostics
	if m.FrontendNLB.ValueBool() && attrs.IsUnset(m.Ingress) && attrs.IsUnset(m.IngressGroup) {
		diags.AddAttributeError(path.Root("frontend_nlb"), "Only an Ingress has a frontend NLB",
			"The argument frontend_nlb needs ingress or ingress_group.\n\nSet one of them, or remove frontend_nlb.")
	}
	return diags
}
