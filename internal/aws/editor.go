package aws

import (
	"context"
	"fmt"
	"maps"
	"strings"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// editor builds the writes to one load balancer, each with what it will leave.
type editor struct {
	lb     LoadBalancer
	tenant tenancy
	intent ownership.Intent
}

// edition is a write of an editor.
type edition struct {
	write
	// needsRest marks a write that AWS takes only while no earlier one is under way.
	needsRest bool
	// out is the zone that the write takes out of service, if any.
	out Zone
}

func (e editor) edition(what string, result LoadBalancer, send func(context.Context, writers) error) *edition {
	return &edition{write: write{
		what:   fmt.Sprintf("%s on load balancer %q", what, e.lb.Name),
		before: e.tenant.entries(e.lb), after: e.tenant.entries(result), intent: e.intent,
		send: send,
	}}
}

func (e editor) addTags(tags Tags) *edition {
	result := e.lb
	result.Tags = e.lb.Tags.with(tags)
	return e.edition(fmt.Sprintf("set the tags %q", tags.Keys()), result, addTags(e.lb.ARN, tags))
}

func (e editor) removeTags(keys []string) *edition {
	result := e.lb
	result.Tags = e.lb.Tags.without(keys)
	return e.edition(fmt.Sprintf("remove the tags %q", keys), result, removeTags(e.lb.ARN, keys))
}

func addTags(arn ARN, tags Tags) func(context.Context, writers) error {
	return func(ctx context.Context, w writers) error {
		_, err := w.elb.AddTags(ctx, &elb.AddTagsInput{ResourceArns: []string{string(arn)}, Tags: tags.encode()})
		return err
	}
}

func removeTags(arn ARN, keys []string) func(context.Context, writers) error {
	return func(ctx context.Context, w writers) error {
		_, err := w.elb.RemoveTags(ctx, &elb.RemoveTagsInput{ResourceArns: []string{string(arn)}, TagKeys: keys})
		return err
	}
}

func (e editor) setSecurityGroups(ids []string) *edition {
	result := e.lb
	result.SecurityGroups = ids
	return e.edition("set the security groups "+strings.Join(ids, ", "), result, func(ctx context.Context, w writers) error {
		_, err := w.elb.SetSecurityGroups(ctx, &elb.SetSecurityGroupsInput{
			LoadBalancerArn: e.lb.ARN.pointer(),
			SecurityGroups:  ids,
			EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic: e.lb.privateLinkRules,
		})
		return err
	})
}

// setAddressType changes every zone, also those that are not declared: the configuration asks for it by name.
func (e editor) setAddressType(to AddressType, zones Zones) *edition {
	result := e.lb
	result.AddressType, result.Zones = to, zones
	e.intent = ownership.Intent{Declared: ownership.SetOf(selfKey)}
	for id := range zones {
		e.intent.Declared[zoneKey(id)] = true
	}
	next := e.edition("set the address type "+string(to), result, func(ctx context.Context, w writers) (err error) {
		arn, addressType := e.lb.ARN.pointer(), elbtypes.IpAddressType(to)
		if to == DualStack && !maps.Equal(zones, e.lb.Zones) {
			_, err = w.elb.SetSubnets(ctx, &elb.SetSubnetsInput{LoadBalancerArn: arn, IpAddressType: addressType, SubnetMappings: zones.encode(e.lb.Scheme)})
		} else {
			_, err = w.elb.SetIpAddressType(ctx, &elb.SetIpAddressTypeInput{LoadBalancerArn: arn, IpAddressType: addressType})
		}
		return err
	})
	next.needsRest = true
	return next
}

func (e editor) setZones(step zoneStep) *edition {
	result := e.lb
	result.Zones = step.result
	if key := zoneKey(step.out); e.intent.Declared[key] {
		// A declared zone goes out only to come back with the declared addresses.
		e.intent = ownership.Intent{Prior: ownership.SetOf(key)}
	}
	next := e.edition(step.what, result, func(ctx context.Context, w writers) error {
		input := &elb.SetSubnetsInput{LoadBalancerArn: e.lb.ARN.pointer(), SubnetMappings: step.result.encode(e.lb.Scheme)}
		if e.lb.sourceNATPrefixes == elbtypes.EnablePrefixForIpv6SourceNatEnumOn {
			input.EnablePrefixForIpv6SourceNat = e.lb.sourceNATPrefixes
		}
		_, err := w.elb.SetSubnets(ctx, input)
		return err
	})
	next.needsRest, next.out = true, e.lb.Zones[step.out]
	if step.out == "" {
		next.lagCodes = []string{"ResourceInUse", "PriorRequestNotComplete"}
	}
	return next
}
