package awsapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	classictypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

// The contract suite cannot time a request on real AWS, so the refusals that pass by themselves are here.
func TestAZoneAndItsAddressAreBusyUntilItsInterfaceGoes(t *testing.T) {
	b := newBed(t)
	b.SetLags(awsapi.Lags{Release: time.Hour})
	old, next := b.AllocateAddress(""), b.AllocateAddress("")
	arn := b.create("edge", b.zone(0, old), b.zone(1))

	check.Must(t, b.setSubnets(arn, b.zone(1)))
	wantCode(t, b.setSubnets(arn, b.zone(0, next), b.zone(1)), "InvalidConfigurationRequest")
	wantCode(t, b.setSubnets(arn, b.zone(1), b.zone(2, old)), "ResourceInUse")
	b.Advance(time.Hour)
	check.Must(t, b.setSubnets(arn, b.zone(0, next), b.zone(1), b.zone(2, old)))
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
		check.Must(t, err)
		sizes = append(sizes, len(page.LoadBalancers))
		check.Must(t, b.delete(page.LoadBalancers[0].LoadBalancerArn))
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
	check.Must(t, err)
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
		check.Must(t, err)
		if lb.State.Code != want {
			t.Errorf("it is %s, want %s", lb.State.Code, want)
		}
	}
}

func TestClassicAndApplicationLoadBalancersHoldTheirSecurityGroup(t *testing.T) {
	b, ctx := newBed(t), t.Context()
	group, err := b.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{GroupName: new("web"), Description: new("web"), VpcId: &b.Network.VPCID})
	check.Must(t, err)
	groups, subnets := []string{*group.GroupId}, []string{b.Network.Public[0].ID, b.Network.Public[1].ID}
	deleteGroup := func() error {
		return errorOf(b.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: group.GroupId}))
	}
	old := classic.NewFromConfig(b.config)
	check.Must(t, errorOf(old.CreateLoadBalancer(ctx, &classic.CreateLoadBalancerInput{
		LoadBalancerName: new("web"), Subnets: subnets, SecurityGroups: groups, Tags: []classictypes.Tag{{Key: new("team"), Value: new("a")}},
		Listeners: []classictypes.Listener{{Protocol: new("TCP"), LoadBalancerPort: 80, InstancePort: new(int32(30080))}},
	})))
	tags, err := old.DescribeTags(ctx, &classic.DescribeTagsInput{LoadBalancerNames: []string{"web"}})
	check.Must(t, err)
	if got := *tags.TagDescriptions[0].Tags[0].Key; got != "team" {
		t.Errorf("the Classic Load Balancer has the tag %q", got)
	}
	wantCode(t, deleteGroup(), "DependencyViolation")

	application, err := b.elb.CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{Name: new("web"), Subnets: subnets, SecurityGroups: groups})
	check.Must(t, err)
	arn := application.LoadBalancers[0].LoadBalancerArn
	if !strings.Contains(*arn, ":loadbalancer/app/web/") {
		t.Errorf("the Application Load Balancer is %s", *arn)
	}
	check.Must(t, errorOf(old.DeleteLoadBalancer(ctx, &classic.DeleteLoadBalancerInput{LoadBalancerName: new("web")})))
	wantCode(t, deleteGroup(), "DependencyViolation")
	check.Must(t, b.delete(arn))
	wantCode(t, deleteGroup(), "")
}
