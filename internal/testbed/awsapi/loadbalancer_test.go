package awsapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func TestAnElasticIPIsHeldUntilItsInterfaceGoes(t *testing.T) {
	b, ctx := newBed(t), t.Context()
	b.SetLags(awsapi.Lags{Release: time.Hour})
	address := b.AllocateAddress("203.0.113.10")
	arn := b.create("edge", b.zone(0, address))

	lb, err := b.describe(arn)
	must(t, err)
	if got := lb.AvailabilityZones[0].LoadBalancerAddresses[0]; *got.IpAddress != address.PublicIP || *got.AllocationId != address.AllocationID {
		t.Errorf("the zone shows %s (%s)", *got.IpAddress, *got.AllocationId)
	}
	addresses, err := b.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{PublicIps: []string{address.PublicIP}})
	must(t, err)
	holders, err := b.ec2.DescribeNetworkInterfaces(ctx, &ec2.DescribeNetworkInterfacesInput{
		Filters: []ec2types.Filter{{Name: new("description"), Values: []string{"ELB net/edge/*"}}},
	})
	must(t, err)
	if got := holders.NetworkInterfaces; len(got) != 1 || *got[0].NetworkInterfaceId != *addresses.Addresses[0].NetworkInterfaceId {
		t.Errorf("the address and the load balancer's %d interfaces do not name each other", len(got))
	}

	must(t, b.delete(arn))
	must(t, b.delete(arn))
	wantCode(t, errorOf(b.tryCreate("next", b.zone(0, address))), "ResourceInUse")
	wantCode(t, errorOf(b.ec2.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: &address.AllocationID})), "AuthFailure")
	b.Advance(time.Hour)
	b.create("next", b.zone(0, address))
}

func TestARefusedCreateChangesNothing(t *testing.T) {
	b := newBed(t)
	free, private := b.AllocateAddress(""), &b.Network.Private[0].ID
	b.create("taken", b.zone(0))
	internal := func(ip string) elb.CreateLoadBalancerInput {
		return elb.CreateLoadBalancerInput{Scheme: "internal", SubnetMappings: []types.SubnetMapping{{SubnetId: private, PrivateIPv4Address: &ip}}}
	}
	in := func(mappings ...types.SubnetMapping) elb.CreateLoadBalancerInput {
		return elb.CreateLoadBalancerInput{SubnetMappings: mappings}
	}
	for _, c := range []struct {
		name  string
		input elb.CreateLoadBalancerInput
		code  string
	}{
		{"taken", in(b.zone(1)), "DuplicateLoadBalancerName"},
		{"internal-prefix", in(b.zone(0)), "ValidationError"},
		{"edge-", in(b.zone(0)), "ValidationError"},
		{strings.Repeat("a", 33), in(b.zone(0)), "ValidationError"},
		{"unknown-subnet", in(types.SubnetMapping{SubnetId: new("subnet-0")}), "SubnetNotFound"},
		{"one-zone-twice", in(b.zone(0), types.SubnetMapping{SubnetId: private}), "InvalidConfigurationRequest"},
		{"unknown-address", in(b.zone(0, free), b.zone(1, awsapi.Address{AllocationID: "eipalloc-0"})), "AllocationIdNotFound"},
		{"untrimmed-address", in(b.zone(0, awsapi.Address{AllocationID: " " + free.AllocationID})), "AllocationIdNotFound"},
		{"empty-address", in(b.zone(0, awsapi.Address{})), "ValidationError"},
		{"one-address-twice", in(b.zone(0, free), b.zone(1, free)), "ResourceInUse"},
		{"outside", internal("10.0.11.9"), "InvalidConfigurationRequest"},
		{"reserved-low", internal("10.0.10.3"), "InvalidConfigurationRequest"},
		{"reserved-high", internal("10.0.10.255"), "InvalidConfigurationRequest"},
		{"the-nodes-address", internal("10.0.10.4"), "ResourceInUse"},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := len(b.Account().Interfaces)
			c.input.Name, c.input.Type = &c.name, "network"
			wantCode(t, errorOf(b.elb.CreateLoadBalancer(t.Context(), &c.input)), c.code)
			if after := b.Account(); len(after.Interfaces) != before || len(after.LoadBalancers) != 1 {
				t.Error("the account changed")
			}
		})
	}
}

func TestAnEqualCreateReturnsAnothersLoadBalancer(t *testing.T) {
	b := newBed(t)
	theirs, err := b.Seed(journal.Test, awsapi.LoadBalancer{Name: "edge", Mappings: []awsapi.Mapping{{SubnetID: b.Network.Public[0].ID}}})
	must(t, err)
	if got := *b.create("edge", b.zone(0)); got != theirs.ARN {
		t.Errorf("got %s, want %s", got, theirs.ARN)
	}
}

func TestAnAddressChangesOnlyByLeavingItsZone(t *testing.T) {
	b := newBed(t)
	b.SetLags(awsapi.Lags{Release: time.Hour})
	old, next := b.AllocateAddress(""), b.AllocateAddress("")
	arn := b.create("edge", b.zone(0, old), b.zone(1))

	wantCode(t, b.setSubnets(arn, b.zone(0, next), b.zone(1)), "InvalidConfigurationRequest")
	wantCode(t, b.setSubnets(arn, b.zone(0), b.zone(1)), "InvalidConfigurationRequest")
	wantCode(t, b.setSubnets(arn), "ValidationError")
	must(t, b.setSubnets(arn, b.zone(1)))
	wantCode(t, b.setSubnets(arn, b.zone(0, next), b.zone(1)), "InvalidConfigurationRequest")
	wantCode(t, b.setSubnets(arn, b.zone(1), b.zone(2, old)), "ResourceInUse")
	b.Advance(time.Hour)
	must(t, b.setSubnets(arn, b.zone(0, next), b.zone(1)))
	if got := b.Account().PublicIPs(*arn)[b.Network.Public[0].ID]; got != next.PublicIP {
		t.Errorf("the zone answers on %s, want %s", got, next.PublicIP)
	}
}

func TestWhatIsFixedOrProtected(t *testing.T) {
	b, ctx := newBed(t), t.Context()
	arn := b.create("edge", b.zone(0))
	wantCode(t, errorOf(b.elb.SetSecurityGroups(ctx, &elb.SetSecurityGroupsInput{
		LoadBalancerArn: arn, SecurityGroups: []string{b.Network.NodeGroup},
	})), "InvalidConfigurationRequest")
	must(t, errorOf(b.elb.ModifyLoadBalancerAttributes(ctx, &elb.ModifyLoadBalancerAttributesInput{
		LoadBalancerArn: arn, Attributes: []types.LoadBalancerAttribute{{Key: new(awsapi.DeletionProtection), Value: new("true")}},
	})))
	wantCode(t, b.delete(arn), "OperationNotPermitted")
}

func TestListenersAndTargetGroups(t *testing.T) {
	b, ctx := newBed(t), t.Context()
	one, two := b.create("one", b.zone(0)), b.create("two", b.zone(0))
	web, err := b.targetGroup("web", 80)
	must(t, err)
	other, err := b.targetGroup("other", 80)
	must(t, err)
	deleteWeb := func() error {
		return errorOf(b.elb.DeleteTargetGroup(ctx, &elb.DeleteTargetGroupInput{TargetGroupArn: web}))
	}

	wantCode(t, errorOf(b.targetGroup("web", 80)), "")
	wantCode(t, errorOf(b.targetGroup("web", 81)), "DuplicateTargetGroupName")
	wantCode(t, b.listen(one, 80, "TCP", web), "")
	wantCode(t, b.listen(one, 80, "TCP", web), "")
	wantCode(t, b.listen(one, 80, "TCP", other), "DuplicateListener")
	wantCode(t, b.listen(one, 53, "UDP", other), "IncompatibleProtocols")
	wantCode(t, b.listen(two, 80, "TCP", web), "TargetGroupAssociationLimit")
	wantCode(t, errorOf(b.elb.DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{LoadBalancerArn: two})), "")
	wantCode(t, deleteWeb(), "ResourceInUse")
	must(t, b.delete(one))
	if account := b.Account(); len(account.Listeners) != 0 || len(account.TargetGroups) != 2 {
		t.Errorf("%d listeners and %d target groups are left, want 0 and 2", len(account.Listeners), len(account.TargetGroups))
	}
	wantCode(t, deleteWeb(), "")
}

func TestTagAndBatchLimits(t *testing.T) {
	b := newBed(t)
	arn, gone := b.create("edge", b.zone(0)), b.create("gone", b.zone(0))
	must(t, b.delete(gone))
	tagsOf := func(arns ...string) error {
		return errorOf(b.elb.DescribeTags(t.Context(), &elb.DescribeTagsInput{ResourceArns: arns}))
	}

	wantCode(t, tagsOf(slices.Repeat([]string{*arn}, 20)...), "")
	wantCode(t, tagsOf(slices.Repeat([]string{*arn}, 21)...), "ValidationError")
	wantCode(t, tagsOf(*arn, *gone), "LoadBalancerNotFound")
	wantCode(t, b.addTag(arn, "aws:mine", ""), "ValidationError")
	wantCode(t, b.addTag(arn, "team", "a,b"), "ValidationError")
	for i := range 50 {
		must(t, b.addTag(arn, fmt.Sprint(i), ""))
	}
	wantCode(t, b.addTag(arn, "one-more", ""), "TooManyTags")
}

func TestPagesSurviveADeletionBetweenThem(t *testing.T) {
	b := newBed(t)
	b.SetPageSize(2)
	for i := range 5 {
		b.create(fmt.Sprint("lb", i), b.zone(0))
	}
	var sizes []int
	for pages := elb.NewDescribeLoadBalancersPaginator(b.elb, &elb.DescribeLoadBalancersInput{PageSize: new(int32(400))}); pages.HasMorePages(); {
		page, err := pages.NextPage(t.Context())
		must(t, err)
		sizes = append(sizes, len(page.LoadBalancers))
		must(t, b.delete(page.LoadBalancers[0].LoadBalancerArn))
	}
	if !slices.Equal(sizes, []int{2, 2, 1}) {
		t.Errorf("the pages held %v", sizes)
	}
}

// cloud-provider-aws pairs addresses with subnets in this order, so no guess at it may pass by luck.
func TestSubnetsComeInNoOrderThatCanBeGuessed(t *testing.T) {
	b := newBed(t)
	byZone := []string{b.Network.Public[0].ID, b.Network.Public[1].ID, b.Network.Public[2].ID}
	out, err := b.ec2.DescribeSubnets(t.Context(), &ec2.DescribeSubnetsInput{SubnetIds: byZone})
	must(t, err)
	var got []string
	for _, subnet := range out.Subnets {
		got = append(got, *subnet.SubnetId)
	}
	if len(got) != 3 || slices.Equal(got, byZone) || slices.IsSorted(got) {
		t.Errorf("asked for %v and got %v", byZone, got)
	}
}

func TestANewLoadBalancerIsFirstMissingAndThenProvisioning(t *testing.T) {
	b := newBed(t)
	b.SetLags(awsapi.Lags{Visible: time.Hour, Provisioning: 2 * time.Hour})
	arn := b.create("edge", b.zone(0))
	wantCode(t, errorOf(b.describe(arn)), "LoadBalancerNotFound")
	for _, want := range []types.LoadBalancerStateEnum{"provisioning", "active"} {
		b.Advance(time.Hour)
		lb, err := b.describe(arn)
		must(t, err)
		if lb.State.Code != want {
			t.Errorf("it is %s, want %s", lb.State.Code, want)
		}
	}
}

func TestClassicAndApplicationLoadBalancersHoldTheirSecurityGroup(t *testing.T) {
	b, ctx := newBed(t), t.Context()
	group, err := b.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{GroupName: new("web"), Description: new("web"), VpcId: &b.Network.VPCID})
	must(t, err)
	groups, subnets := []string{*group.GroupId}, []string{b.Network.Public[0].ID, b.Network.Public[1].ID}
	deleteGroup := func() error {
		return errorOf(b.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: group.GroupId}))
	}
	old := classic.NewFromConfig(b.config)
	must(t, errorOf(old.CreateLoadBalancer(ctx, &classic.CreateLoadBalancerInput{
		LoadBalancerName: new("web"), Subnets: subnets, SecurityGroups: groups, Tags: []classictypes.Tag{{Key: new("team"), Value: new("a")}},
		Listeners: []classictypes.Listener{{Protocol: new("TCP"), LoadBalancerPort: 80, InstancePort: new(int32(30080))}},
	})))
	tags, err := old.DescribeTags(ctx, &classic.DescribeTagsInput{LoadBalancerNames: []string{"web"}})
	must(t, err)
	if got := *tags.TagDescriptions[0].Tags[0].Key; got != "team" {
		t.Errorf("the Classic Load Balancer has the tag %q", got)
	}
	wantCode(t, deleteGroup(), "DependencyViolation")

	application, err := b.elb.CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{Name: new("web"), Subnets: subnets, SecurityGroups: groups})
	must(t, err)
	arn := application.LoadBalancers[0].LoadBalancerArn
	if !strings.Contains(*arn, ":loadbalancer/app/web/") {
		t.Errorf("the Application Load Balancer is %s", *arn)
	}
	must(t, errorOf(old.DeleteLoadBalancer(ctx, &classic.DeleteLoadBalancerInput{LoadBalancerName: new("web")})))
	wantCode(t, deleteGroup(), "DependencyViolation")
	must(t, b.delete(arn))
	wantCode(t, deleteGroup(), "")
}
