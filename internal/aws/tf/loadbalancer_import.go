package tf

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (r *loadBalancerResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	const failed = "Cannot import the load balancer"
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	id := req.ID
	if id == "" && req.Identity != nil {
		var identity loadBalancerIdentity
		resp.Diagnostics.Append(req.Identity.Get(ctx, &identity)...)
		id = identity.ARN.ValueString()
	}
	query, err := find.ParseQuery(id)
	resp.Diagnostics.Append(attrs.Errors("Invalid import ID", err)...)
	client := r.client(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}

	lb, err := find.LoadBalancer(ctx, client, query, snapshot.Shared)
	var state loadBalancerModel
	if err == nil {
		state, err = r.imported(ctx, client, lb)
	}
	resp.Diagnostics.Append(attrs.Errors(failed, err)...)
	if err == nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	}
}

// imported is the state of a load balancer that no configuration describes yet.
func (r *loadBalancerResource) imported(ctx context.Context, client *api.Client, lb model.LoadBalancer) (loadBalancerModel, error) {
	ignore, err := r.importIgnore(ctx)
	if err != nil {
		return loadBalancerModel{}, err
	}
	state, _, err := r.observe(ctx, client, newLoadBalancerModel(ctx, lb, edit.DeclarationOf(lb, ignore)), lb, edit.Memory{})
	return state, err
}

// peerState is what a move needs of the state of hashicorp/aws's aws_lb.
type peerState struct {
	ARN            string            `json:"arn"`
	Name           string            `json:"name"`
	Internal       bool              `json:"internal"`
	AddressType    model.AddressType `json:"ip_address_type"`
	DNSName        string            `json:"dns_name"`
	ZoneID         string            `json:"zone_id"`
	VPCID          string            `json:"vpc_id"`
	Subnets        []string          `json:"subnets"`
	SecurityGroups []string          `json:"security_groups"`
	Tags           model.Tags        `json:"tags"`
	Mappings       []struct {
		SubnetID     string     `json:"subnet_id"`
		AllocationID string     `json:"allocation_id"`
		PrivateIP    netip.Addr `json:"private_ipv4_address"`
		IPv6         netip.Addr `json:"ipv6_address"`
	} `json:"subnet_mapping"`
}

// loadBalancer has the resource's own tags only, so that the provider's default_tags are not taken for declared.
func (s peerState) loadBalancer() model.LoadBalancer {
	lb := model.LoadBalancer{
		ARN: model.ARN(s.ARN), Name: s.Name, Scheme: model.InternetFacing, AddressType: s.AddressType,
		DNSName: s.DNSName, HostedZoneID: s.ZoneID, VPCID: s.VPCID,
		Zones: model.Zones{}, SecurityGroups: s.SecurityGroups, Tags: s.Tags,
	}
	if s.Internal {
		lb.Scheme = model.Internal
	}
	for _, id := range s.Subnets {
		lb.Zones[id] = model.Zone{SubnetID: id}
	}
	for _, m := range s.Mappings {
		lb.Zones[m.SubnetID] = model.Zone{SubnetID: m.SubnetID, AllocationID: m.AllocationID, PrivateIP: m.PrivateIP, IPv6: m.IPv6}
	}
	return lb
}

func (*loadBalancerResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: moveFromPeer}}
}

// moveFromPeer makes no request, since the provider may not be configured yet; the
// refresh that follows fills in the rest. It goes by the type's name alone, as
// OpenTofu does not send the source provider's address.
func moveFromPeer(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	if req.SourceTypeName != "aws_lb" && req.SourceTypeName != "aws_alb" || req.SourceRawState == nil {
		return
	}
	var source peerState
	err := json.Unmarshal(req.SourceRawState.JSON, &source)
	if err == nil {
		_, err = model.ParseReference(source.ARN)
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot move the load balancer", fmt.Sprintf("The provider cannot use the state of the %s: %v.", req.SourceTypeName, err))
		return
	}
	lb := source.loadBalancer()
	state := newLoadBalancerModel(ctx, lb, edit.DeclarationOf(lb, nil))
	resp.Diagnostics.Append(resp.TargetState.Set(ctx, state)...)
	if resp.TargetIdentity != nil {
		resp.Diagnostics.Append(resp.TargetIdentity.Set(ctx, state.identity())...)
	}
}
