package tf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	// frontendTimeout covers a controller's start and the minutes that AWS takes to provision.
	frontendTimeout = 15 * time.Minute
	// diagnosisTimeout bounds the look at the Service after a wait has run out.
	diagnosisTimeout = 10 * time.Second
)

// frontendResults is what the service frontend and the data source both report.
type frontendResults struct {
	DNSName            types.String `tfsdk:"dns_name"`
	ZoneID             types.String `tfsdk:"zone_id"`
	VPCID              types.String `tfsdk:"vpc_id"`
	Scheme             types.String `tfsdk:"scheme"`
	Controller         types.String `tfsdk:"controller"`
	Addresses          types.Map    `tfsdk:"addresses"`
	IPv6Addresses      types.Map    `tfsdk:"ipv6_addresses"`
	AllocationIDs      types.Map    `tfsdk:"allocation_ids"`
	ListenerARNs       types.Map    `tfsdk:"listener_arns"`
	SecurityGroups     types.Set    `tfsdk:"security_groups"`
	ServiceAnnotations types.Map    `tfsdk:"service_annotations"`
	Ownership          types.List   `tfsdk:"ownership"`
}

func withFrontendResults(own map[string]schema.Attribute) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{
		"dns_name":   attrs.ComputedString(describeDNSName),
		"zone_id":    attrs.ComputedString(describeZoneID),
		"vpc_id":     attrs.ComputedString(describeVPCID),
		"scheme":     attrs.ComputedString("`internet-facing` or `internal`."),
		"controller": attrs.ComputedString(describeController),
		"addresses": attrs.ComputedMap("The IPv4 address that clients use, by subnet ID. It is public for an internet-facing load balancer, " +
			"and private for an internal one. Those of an Application Load Balancer change at any time, so use `dns_name` for it."),
		"ipv6_addresses": attrs.ComputedMap("The IPv6 addresses of a dual-stack load balancer, by subnet ID."),
		"allocation_ids": attrs.ComputedMap("The allocation IDs of the Elastic IPs, by subnet ID."),
		"listener_arns":  attrs.ComputedMap("The listeners' ARNs, by port."),
		"security_groups": schema.SetAttribute{
			Computed: true, ElementType: types.StringType, MarkdownDescription: "The IDs of the load balancer's security groups.",
		},
		"service_annotations": attrs.ComputedMap("The annotations that give a new Service the same subnets and fixed addresses. " +
			"You can copy them into a chart's values. Null unless a controller owns the load balancer for a Service."),
		"ownership": attrs.OwnershipAttribute(),
	}
	maps.Copy(attributes, own)
	return attributes
}

func newFrontendResults(seen nlb.Observation) frontendResults {
	return frontendResults{
		DNSName:            types.StringValue(seen.DNSName),
		ZoneID:             types.StringValue(seen.HostedZoneID),
		VPCID:              types.StringValue(seen.VPCID),
		Scheme:             types.StringValue(string(seen.Scheme)),
		Controller:         attrs.StringOrNull(string(seen.Origin().Controller)),
		Addresses:          bySubnet(seen.Served, func(z model.Zone) string { return attrs.AddressText(z.Address()) }),
		IPv6Addresses:      bySubnet(seen.Served, func(z model.Zone) string { return attrs.AddressText(z.IPv6) }),
		AllocationIDs:      bySubnet(seen.Served, func(z model.Zone) string { return z.AllocationID }),
		ListenerARNs:       listenerARNs(seen.Listeners),
		SecurityGroups:     attrs.StringSet(seen.SecurityGroups),
		ServiceAnnotations: mapOrNull(seen.Annotations),
		Ownership:          attrs.Ownership(seen.Owned),
	}
}

// look observes a load balancer of which the caller declares nothing.
func (c configured) look(ctx context.Context, client *api.Client, lb model.LoadBalancer, freshness snapshot.Freshness) (nlb.Observation, error) {
	// Rules that are not known yet only leave an entry shown as unmanaged until the next refresh.
	ignore, _ := c.providerIgnore(ctx)
	seen, err := nlb.Observe(ctx, client, lb, edit.Request{Ignore: ignore, Witness: c.clients.Witness(ctx)}, freshness)
	for i, owned := range seen.Owned {
		if owned.Key.Kind == ownership.LoadBalancer {
			seen.Owned[i].Attribution = ownership.Intent{Ignore: ignore}.Attribute(owned.Entry)
		}
	}
	return seen, err
}

// await waits for a load balancer, and on timeout says what the cluster knows of the reason.
func await(ctx context.Context, set *clients.Set, client *api.Client, query find.Query) (model.LoadBalancer, error) {
	lb, err := find.Await(ctx, client, query, set.Witness(ctx))
	ended, ok := errors.AsType[*wait.EndedError](err)
	if !ok || !errors.Is(ended.Cause, context.DeadlineExceeded) || query.Workload.IsZero() {
		return lb, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), diagnosisTimeout)
	defer cancel()
	return lb, &refusal.Error{
		Summary:  "No load balancer for the " + string(query.Workload.Kind),
		Detail:   fmt.Sprintf("%s\n\n%s", attrs.Sentence(err.Error()), diagnose(ctx, set.Witness(ctx), query.Workload)),
		Cure:     "Check that the controller runs. To wait longer, use the timeouts block.",
		Argument: refusal.At(query.Workload.Kind.Argument()),
	}
}

func diagnose(ctx context.Context, cluster workload.Witness, ref workload.Ref) string {
	if ref.Kind == workload.KindService {
		return diagnoseService(ctx, cluster, ref.Name)
	}
	census := cluster.Census(ctx, snapshot.Fresh, ref.Kind)
	switch _, presence := census.Find(ref); presence {
	case workload.Unknown:
		return fmt.Sprintf("The provider could not read %s from the cluster: %v.", ref, census.GapOf(ref.Kind))
	case workload.Absent:
		return fmt.Sprintf("The cluster has no %s.", ref)
	default:
		return fmt.Sprintf("The cluster has %s. Check its class, and read its events with kubectl describe.", ref)
	}
}

func diagnoseService(ctx context.Context, cluster workload.Witness, name workload.Name) string {
	svc, presence, err := cluster.Service(ctx, name, snapshot.Fresh)
	switch presence {
	case workload.Unknown:
		return fmt.Sprintf("The provider could not read the Service from the cluster: %v.", err)
	case workload.Absent:
		return fmt.Sprintf("The cluster has no Service %s.", name)
	case workload.Present:
	}
	event := "The Service has no warning event."
	if latest := cluster.LatestWarning(ctx, name); latest != "" {
		event = "The Service's latest warning event is: " + latest
	}
	return strings.TrimSpace(find.WhyNoLoadBalancer(svc) + " " + event)
}
