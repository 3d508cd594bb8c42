package api

import (
	"context"
	"fmt"
	"maps"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// writers are the Writers that reach AWS. The SDK never retries on them: a
// repeated request would be one decided on an old read.
type writers struct {
	elb     *elb.Client
	classic *classic.Client
	ec2     *ec2Calls
}

func (c *Client) writers() writers {
	return writers{
		elb:     elb.New(c.elb.Options(), func(o *elb.Options) { o.Retryer, o.RetryMaxAttempts = sdk.NopRetryer{}, 0 }),
		classic: classic.New(c.classic.Options(), func(o *classic.Options) { o.Retryer, o.RetryMaxAttempts = sdk.NopRetryer{}, 0 }),
		ec2:     callsOf(ec2.New(c.ec2.options, func(o *ec2.Options) { o.Retryer, o.RetryMaxAttempts = sdk.NopRetryer{}, 0 })),
	}
}

// CreateLoadBalancer makes a Network Load Balancer, and returns the ARN that AWS answers with.
func (w writers) CreateLoadBalancer(ctx context.Context, lb model.LoadBalancer) (model.ARN, error) {
	output, err := w.elb.CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{
		Name:           &lb.Name,
		Type:           elbtypes.LoadBalancerTypeEnumNetwork,
		Scheme:         elbtypes.LoadBalancerSchemeEnum(lb.Scheme),
		IpAddressType:  elbtypes.IpAddressType(lb.AddressType),
		SubnetMappings: encodeZones(lb),
		SecurityGroups: lb.SecurityGroups,
		Tags:           encodeTags(lb.Tags),

		EnablePrefixForIpv6SourceNat: encodeSourceNAT(lb),
	})
	if err != nil || len(output.LoadBalancers) == 0 {
		return "", err
	}
	return model.ARN(sdk.ToString(output.LoadBalancers[0].LoadBalancerArn)), nil
}

// DeleteLoadBalancer deletes a load balancer of any type.
func (w writers) DeleteLoadBalancer(ctx context.Context, lb model.LoadBalancer) error {
	if lb.Type == model.TypeClassic {
		_, err := w.classic.DeleteLoadBalancer(ctx, &classic.DeleteLoadBalancerInput{LoadBalancerName: &lb.Name})
		return err
	}
	_, err := w.elb.DeleteLoadBalancer(ctx, &elb.DeleteLoadBalancerInput{LoadBalancerArn: pointerTo(lb.ARN)})
	switch {
	case HasCode(err, "OperationNotPermitted"):
		return lb.ProtectedError()
	case HasCode(err, "ResourceInUse"):
		return &refusal.Error{
			Summary: "The load balancer is in use",
			Detail:  fmt.Sprintf("Another AWS service uses load balancer %q, such as a VPC endpoint service or an API Gateway VPC link.", lb.Name),
			Cure:    "Remove the load balancer from that service, and then destroy again.",
		}
	}
	return err
}

// AddTags sets tags on a load balancer or a target group.
func (w writers) AddTags(ctx context.Context, arn model.ARN, tags model.Tags) error {
	_, err := w.elb.AddTags(ctx, &elb.AddTagsInput{ResourceArns: []string{string(arn)}, Tags: encodeTags(tags)})
	return err
}

// RemoveTags takes tags off a load balancer or a target group.
func (w writers) RemoveTags(ctx context.Context, arn model.ARN, keys []string) error {
	_, err := w.elb.RemoveTags(ctx, &elb.RemoveTagsInput{ResourceArns: []string{string(arn)}, TagKeys: keys})
	return err
}

// SetSecurityGroups replaces the load balancer's security groups.
func (w writers) SetSecurityGroups(ctx context.Context, lb model.LoadBalancer, ids []string) error {
	_, err := w.elb.SetSecurityGroups(ctx, &elb.SetSecurityGroupsInput{
		LoadBalancerArn: pointerTo(lb.ARN),
		SecurityGroups:  ids,
		EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic: lb.PrivateLinkRules,
	})
	return err
}

// SetAddressType changes the IP versions. The zones are the load balancer's afterwards.
func (w writers) SetAddressType(ctx context.Context, lb model.LoadBalancer, to model.AddressType, zones model.Zones) (err error) {
	arn, addressType := pointerTo(lb.ARN), elbtypes.IpAddressType(to)
	if to == model.DualStack && !maps.Equal(zones, lb.Zones) {
		lb.Zones = zones
		_, err = w.elb.SetSubnets(ctx, &elb.SetSubnetsInput{LoadBalancerArn: arn, IpAddressType: addressType, SubnetMappings: encodeZones(lb)})
	} else {
		_, err = w.elb.SetIpAddressType(ctx, &elb.SetIpAddressTypeInput{LoadBalancerArn: arn, IpAddressType: addressType})
	}
	return err
}

// SetZones gives the load balancer the zones and the source NAT that lb has.
func (w writers) SetZones(ctx context.Context, lb model.LoadBalancer) error {
	_, err := w.elb.SetSubnets(ctx, &elb.SetSubnetsInput{
		LoadBalancerArn: pointerTo(lb.ARN), SubnetMappings: encodeZones(lb), EnablePrefixForIpv6SourceNat: encodeSourceNAT(lb),
	})
	return err
}

// SetAttributes sets some of a load balancer's attributes.
func (w writers) SetAttributes(ctx context.Context, lb model.ARN, attributes model.Attributes) error {
	input := &elb.ModifyLoadBalancerAttributesInput{LoadBalancerArn: pointerTo(lb)}
	for _, key := range attributes.Keys() {
		input.Attributes = append(input.Attributes, elbtypes.LoadBalancerAttribute{Key: &key, Value: new(attributes[key])})
	}
	_, err := w.elb.ModifyLoadBalancerAttributes(ctx, input)
	return err
}

// PutListener creates a listener that has no ARN yet, and changes one that has. It forwards to its first target group.
func (w writers) PutListener(ctx context.Context, lb model.ARN, listener model.Listener) (err error) {
	forward := []elbtypes.Action{{Type: elbtypes.ActionTypeEnumForward, TargetGroupArn: pointerTo(listener.TargetGroups[0])}}
	var certificates []elbtypes.Certificate
	if listener.CertificateARN != "" {
		certificates = []elbtypes.Certificate{{CertificateArn: &listener.CertificateARN}}
	}
	var alpn []string
	if listener.ALPNPolicy != "" {
		alpn = []string{string(listener.ALPNPolicy)}
	}
	protocol, policy := elbtypes.ProtocolEnum(listener.Protocol), optional(listener.SSLPolicy)
	if listener.ARN == "" {
		_, err = w.elb.CreateListener(ctx, &elb.CreateListenerInput{
			LoadBalancerArn: pointerTo(lb), Port: &listener.Port,
			Protocol: protocol, DefaultActions: forward, Certificates: certificates, SslPolicy: policy, AlpnPolicy: alpn,
		})
	} else {
		_, err = w.elb.ModifyListener(ctx, &elb.ModifyListenerInput{
			ListenerArn: pointerTo(listener.ARN),
			Protocol:    protocol, DefaultActions: forward, Certificates: certificates, SslPolicy: policy, AlpnPolicy: alpn,
		})
	}
	return err
}

// AddCertificate puts a certificate in a listener's list.
func (w writers) AddCertificate(ctx context.Context, listener model.ARN, certificateARN string) error {
	certificates := []elbtypes.Certificate{{CertificateArn: &certificateARN}}
	_, err := w.elb.AddListenerCertificates(ctx, &elb.AddListenerCertificatesInput{ListenerArn: pointerTo(listener), Certificates: certificates})
	return err
}

// RemoveCertificate takes a certificate out of a listener's list.
func (w writers) RemoveCertificate(ctx context.Context, listener model.ARN, certificateARN string) error {
	certificates := []elbtypes.Certificate{{CertificateArn: &certificateARN}}
	_, err := w.elb.RemoveListenerCertificates(ctx, &elb.RemoveListenerCertificatesInput{ListenerArn: pointerTo(listener), Certificates: certificates})
	return err
}

// DeleteListener deletes a listener.
func (w writers) DeleteListener(ctx context.Context, arn model.ARN) error {
	_, err := w.elb.DeleteListener(ctx, &elb.DeleteListenerInput{ListenerArn: pointerTo(arn)})
	return err
}

// CreateTargetGroup makes a target group. A controller registers each target with its own port, so the one given is never used.
func (w writers) CreateTargetGroup(ctx context.Context, group model.TargetGroup, port int32) error {
	health := encodeHealthCheck(group.HealthCheck)
	input := &elb.CreateTargetGroupInput{
		Name:       &group.Name,
		VpcId:      &group.VPCID,
		Protocol:   elbtypes.ProtocolEnum(group.Protocol),
		TargetType: elbtypes.TargetTypeEnum(group.TargetType),
		Port:       &port,
		Tags:       encodeTags(group.Tags),

		HealthCheckProtocol:        health.HealthCheckProtocol,
		HealthCheckPort:            health.HealthCheckPort,
		HealthCheckPath:            health.HealthCheckPath,
		HealthCheckIntervalSeconds: health.HealthCheckIntervalSeconds,
		HealthCheckTimeoutSeconds:  health.HealthCheckTimeoutSeconds,
		HealthyThresholdCount:      health.HealthyThresholdCount,
		UnhealthyThresholdCount:    health.UnhealthyThresholdCount,
		Matcher:                    health.Matcher,
	}
	if group.IPv6 {
		input.IpAddressType = elbtypes.TargetGroupIpAddressTypeEnumIpv6
	}
	_, err := w.elb.CreateTargetGroup(ctx, input)
	return err
}

// SetHealthCheck changes how a target group probes its targets.
func (w writers) SetHealthCheck(ctx context.Context, group model.ARN, health model.HealthCheck) error {
	input := encodeHealthCheck(health)
	input.TargetGroupArn = pointerTo(group)
	_, err := w.elb.ModifyTargetGroup(ctx, input)
	return err
}

// SetGroupAttributes sets some of a target group's attributes.
func (w writers) SetGroupAttributes(ctx context.Context, group model.ARN, attributes model.Attributes) error {
	input := &elb.ModifyTargetGroupAttributesInput{TargetGroupArn: pointerTo(group)}
	for _, key := range attributes.Keys() {
		input.Attributes = append(input.Attributes, elbtypes.TargetGroupAttribute{Key: &key, Value: new(attributes[key])})
	}
	_, err := w.elb.ModifyTargetGroupAttributes(ctx, input)
	return err
}

// DeleteTargetGroup deletes a target group.
func (w writers) DeleteTargetGroup(ctx context.Context, group model.ARN) error {
	_, err := w.elb.DeleteTargetGroup(ctx, &elb.DeleteTargetGroupInput{TargetGroupArn: pointerTo(group)})
	return err
}

// RevokeRule removes an inbound rule from the security group that holds it.
func (w writers) RevokeRule(ctx context.Context, holderID string, rule model.GroupReference) error {
	_, err := w.ec2.revokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &holderID, IpPermissions: []ec2types.IpPermission{rule.Permission}})
	return err
}

// DeleteSecurityGroup deletes a security group.
func (w writers) DeleteSecurityGroup(ctx context.Context, id string) error {
	_, err := w.ec2.deleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &id})
	return err
}

// encodeZones repeats every zone as it is, since SetSubnets replaces the whole list.
func encodeZones(lb model.LoadBalancer) []elbtypes.SubnetMapping {
	mappings := make([]elbtypes.SubnetMapping, 0, len(lb.Zones))
	for _, zone := range lb.Zones.Sorted() {
		mapping := elbtypes.SubnetMapping{SubnetId: &zone.SubnetID, AllocationId: optional(zone.AllocationID)}
		if lb.SourceNAT {
			mapping.SourceNatIpv6Prefix = new(zone.SourceNATText())
		}
		if zone.PrivateIP.IsValid() && lb.Scheme == model.Internal {
			mapping.PrivateIPv4Address = new(zone.PrivateIP.String())
		}
		if zone.IPv6.IsValid() {
			mapping.IPv6Address = new(zone.IPv6.String())
		}
		mappings = append(mappings, mapping)
	}
	return mappings
}

// encodeSourceNAT leaves the setting out for an IPv4 load balancer, which has none.
func encodeSourceNAT(lb model.LoadBalancer) elbtypes.EnablePrefixForIpv6SourceNatEnum {
	switch {
	case lb.SourceNAT:
		return elbtypes.EnablePrefixForIpv6SourceNatEnumOn
	case lb.AddressType == model.DualStack:
		return elbtypes.EnablePrefixForIpv6SourceNatEnumOff
	default:
		return ""
	}
}

func encodeTags(t model.Tags) []elbtypes.Tag {
	var encoded []elbtypes.Tag
	for _, key := range t.Keys() {
		encoded = append(encoded, elbtypes.Tag{Key: &key, Value: new(t[key])})
	}
	return encoded
}

func encodeHealthCheck(h model.HealthCheck) *elb.ModifyTargetGroupInput {
	input := &elb.ModifyTargetGroupInput{
		HealthCheckProtocol:        elbtypes.ProtocolEnum(h.Protocol),
		HealthCheckPort:            &h.Port,
		HealthCheckPath:            optional(h.Path),
		HealthCheckIntervalSeconds: &h.IntervalSeconds,
		HealthCheckTimeoutSeconds:  &h.TimeoutSeconds,
		HealthyThresholdCount:      &h.HealthyThreshold,
		UnhealthyThresholdCount:    &h.UnhealthyThreshold,
	}
	if h.Matcher != "" {
		input.Matcher = &elbtypes.Matcher{HttpCode: &h.Matcher}
	}
	return input
}
