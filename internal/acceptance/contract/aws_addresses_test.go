package contract

import (
	"net/netip"
	"strings"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/google/go-cmp/cmp"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestAWSHoldsAnElasticIPUntilItsInterfaceGoes(t *testing.T) {
	a, ctx := newAWS(t), t.Context()
	address := a.address(t)
	arn := a.create(t, nlb("holder", on(a.first, address)))
	a.awaitHolder(t, address, arn)

	a.expect(t, refused("ResourceInUse"), errorOf(a.tryCreate(t, nlb("next", on(a.first, address)))))
	a.expect(t, refusedLike("AuthFailure"), errorOf(a.ec2.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: &address})))

	a.expect(t, accepted, a.delete(ctx, arn))
	a.expect(t, accepted, a.delete(ctx, arn))
	a.awaitHolder(t, address, "")
	a.expect(t, accepted, errorOf(a.tryCreate(t, nlb("next", on(a.first, address)))))
}

func TestAWSSwapsAnAddressOnlyByLeavingItsZone(t *testing.T) {
	a := newAWS(t)
	old, next, steady := a.address(t), a.address(t), a.address(t)
	other := on(a.second, steady)
	arn := a.create(t, nlb("swap", on(a.first, old), other))
	before := a.active(t, arn)
	set := func(mappings ...types.SubnetMapping) error {
		return errorOf(a.elb.SetSubnets(t.Context(), &elb.SetSubnetsInput{LoadBalancerArn: &arn, SubnetMappings: mappings}))
	}

	a.expect(t, refusedLike("InvalidConfigurationRequest"), set(on(a.first, next), other))
	a.expect(t, refusedLike("InvalidConfigurationRequest"), set(in(a.first), other))
	a.expect(t, refusedLike("ValidationError"), set())

	check.Must(t, set(other))
	a.awaitHolder(t, old, "")
	a.active(t, arn)
	check.Must(t, set(on(a.first, next), other))
	a.awaitHolder(t, next, arn)

	after, got := a.active(t, arn), map[string]string{}
	for _, zone := range after.AvailabilityZones {
		for _, address := range zone.LoadBalancerAddresses {
			got[*zone.SubnetId] += sdk.ToString(address.AllocationId)
		}
	}
	if diff := cmp.Diff(map[string]string{a.first: next, a.second: steady}, got); diff != "" {
		t.Errorf("the addresses by subnet (-want +got):\n%s", diff)
	}
	if *after.DNSName != *before.DNSName {
		t.Errorf("the DNS name is %s, and was %s", *after.DNSName, *before.DNSName)
	}
}

func TestAWSRefusesALoadBalancer(t *testing.T) {
	a := newAWS(t)
	free := a.address(t)
	taken := a.create(t, nlb("taken", in(a.first)))
	internal := func(mapping types.SubnetMapping) *elb.CreateLoadBalancerInput {
		input := nlb("x", mapping)
		input.Scheme = types.LoadBalancerSchemeEnumInternal
		return input
	}
	at := func(address netip.Addr) types.SubnetMapping {
		return types.SubnetMapping{SubnetId: &a.first, PrivateIPv4Address: new(address.String())}
	}
	reservedName, missingGroup := nlb("x", in(a.first)), nlb("x", in(a.first))
	reservedName.Name, missingGroup.SecurityGroups = new("internal-"+prefix+"x"), []string{"sg-" + absent}
	base := a.firstRange.Addr()

	for _, c := range []struct {
		name  string
		want  answer
		input *elb.CreateLoadBalancerInput
	}{
		{"a taken name", refused("DuplicateLoadBalancerName"), nlb("taken", in(a.second))},
		{"a reserved name", refusedLike("ValidationError"), reservedName},
		{"a hyphen at the end", refusedLike("ValidationError"), nlb("x-", in(a.first))},
		{"a name of 33", refusedLike("ValidationError"), nlb(strings.Repeat("x", 33-len(prefix)), in(a.first))},
		{"a missing subnet", refused("SubnetNotFound"), nlb("x", in("subnet-"+absent))},
		{"one zone twice", refused("InvalidConfigurationRequest"), nlb("x", in(a.first), in(a.twin))},
		{"a missing security group", refusedLike("InvalidSecurityGroup"), missingGroup},
		{"a missing address", refused("AllocationIdNotFound"), nlb("x", on(a.first, "eipalloc-"+absent))},
		{"a space before an address", refusedLike("AllocationIdNotFound"), nlb("x", on(a.first, " "+free))},
		{"an empty address", refusedLike("ValidationError"), nlb("x", on(a.first, ""))},
		{"one address twice", refusedLike("ResourceInUse"), nlb("x", on(a.first, free), on(a.second, free))},
		{"an Elastic IP on an internal one", refusedLike("ValidationError"), internal(on(a.first, free))},
		{"a private address on a public one", refusedLike("ValidationError"), nlb("x", at(base.Next().Next().Next().Next()))},
		{"an address outside", refusedLike("InvalidConfigurationRequest"), internal(at(base.Prev()))},
		{"the fourth address", refusedLike("InvalidConfigurationRequest"), internal(at(base.Next().Next().Next()))},
	} {
		t.Run(c.name, func(t *testing.T) { a.expect(t, c.want, errorOf(a.tryCreate(t, c.input))) })
	}

	t.Run("but not an equal one, so success proves no ownership", func(t *testing.T) {
		out, err := a.elb.CreateLoadBalancer(t.Context(), nlb("taken", in(a.first)))
		check.Must(t, err)
		if got := *out.LoadBalancers[0].LoadBalancerArn; got != taken {
			t.Errorf("got %s, want %s; delete it by hand", got, taken)
		}
	})
}

func TestAWSRefusesATakenPrivateAddress(t *testing.T) {
	a := newAWS(t)
	holder := nlb("private", in(a.first))
	holder.Scheme = types.LoadBalancerSchemeEnumInternal
	_, path, _ := strings.Cut(a.create(t, holder), ":loadbalancer/")
	found, err := a.ec2.DescribeNetworkInterfaces(t.Context(), &ec2.DescribeNetworkInterfacesInput{
		Filters: []ec2types.Filter{{Name: new("description"), Values: []string{"ELB " + path}}},
	})
	check.Must(t, err)
	if len(found.NetworkInterfaces) != 1 {
		t.Fatalf("a load balancer in one zone has %d interfaces", len(found.NetworkInterfaces))
	}

	rival := nlb("rival", types.SubnetMapping{SubnetId: &a.first, PrivateIPv4Address: found.NetworkInterfaces[0].PrivateIpAddress})
	rival.Scheme = holder.Scheme
	a.expect(t, refusedLike("ResourceInUse"), errorOf(a.tryCreate(t, rival)))
}
