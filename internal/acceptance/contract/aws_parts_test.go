package contract

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestAWSListenersAndTargetGroups(t *testing.T) {
	a, ctx := newAWS(t), t.Context()
	web, err := a.tryTargetGroup(t, "web", 80)
	check.Must(t, err)
	spare, err := a.tryTargetGroup(t, "spare", 80)
	check.Must(t, err)
	one, two := a.create(t, nlb("one", in(a.first))), a.create(t, nlb("two", in(a.first)))
	listen := func(arn string, port int32, protocol types.ProtocolEnum, group string) (*elb.CreateListenerOutput, error) {
		return a.elb.CreateListener(ctx, &elb.CreateListenerInput{
			LoadBalancerArn: &arn, Port: &port, Protocol: protocol, DefaultActions: []types.Action{{Type: "forward", TargetGroupArn: &group}},
		})
	}

	a.expect(t, accepted, errorOf(a.tryTargetGroup(t, "web", 80)))
	a.expect(t, refused("DuplicateTargetGroupName"), errorOf(a.tryTargetGroup(t, "web", 81)))

	listener, err := listen(one, 80, "TCP", web)
	check.Must(t, err)
	a.expect(t, accepted, errorOf(listen(one, 80, "TCP", web)))
	a.expect(t, refused("DuplicateListener"), errorOf(listen(one, 80, "TCP", spare)))
	a.expect(t, refusedLike("IncompatibleProtocols"), errorOf(listen(one, 53, "UDP", spare)))
	a.expect(t, refusedLike("ValidationError"), errorOf(listen(one, 443, "TLS", spare)))
	a.expect(t, refused("TargetGroupAssociationLimit"), errorOf(listen(two, 80, "TCP", web)))
	a.expect(t, accepted, errorOf(a.elb.DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{LoadBalancerArn: &two})))
	a.expect(t, refused("ResourceInUse"), a.deleteTargetGroup(ctx, web))

	// Listeners go with their load balancer, and target groups stay.
	check.Must(t, a.delete(ctx, one))
	describeWeb := func() error {
		return errorOf(a.elb.DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{TargetGroupArns: []string{web}}))
	}
	a.expect(t, accepted, describeWeb())
	check.Must(t, a.eventually(func() error { return a.deleteTargetGroup(ctx, web) }))
	a.expect(t, refused("TargetGroupNotFound"), describeWeb())
	a.expect(t, refused("ListenerNotFound"), errorOf(a.elb.DeleteListener(ctx, &elb.DeleteListenerInput{ListenerArn: listener.Listeners[0].ListenerArn})))
}

func TestAWSKeepsWhatIsFixedOrProtected(t *testing.T) {
	a, ctx := newAWS(t), t.Context()
	group := a.securityGroup(t, "guard")
	guarded := nlb("guarded", in(a.first))
	guarded.SecurityGroups = []string{group}
	a.create(t, guarded)
	a.expect(t, refused("DependencyViolation"), a.deleteSecurityGroup(ctx, group))
	a.expect(t, refused("InvalidPermission.NotFound"), errorOf(a.ec2.RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{
		GroupId: &group, IpPermissions: []ec2types.IpPermission{{
			IpProtocol: new("tcp"), FromPort: new(int32(80)), ToPort: new(int32(80)), IpRanges: []ec2types.IpRange{{CidrIp: new("192.0.2.0/24")}},
		}},
	})))

	bare := a.create(t, nlb("bare", in(a.first)))
	a.expect(t, refusedLike("InvalidConfigurationRequest"),
		errorOf(a.elb.SetSecurityGroups(ctx, &elb.SetSecurityGroupsInput{LoadBalancerArn: &bare, SecurityGroups: []string{group}})))

	protect := func(ctx context.Context, on bool) error {
		return errorOf(a.elb.ModifyLoadBalancerAttributes(ctx, &elb.ModifyLoadBalancerAttributesInput{
			LoadBalancerArn: &bare, Attributes: []types.LoadBalancerAttribute{{Key: new(awsapi.DeletionProtection), Value: new(strconv.FormatBool(on))}},
		}))
	}
	check.Must(t, protect(ctx, true))
	afterwards(t, "the protection of "+bare, func(ctx context.Context) error { return protect(ctx, false) })
	a.expect(t, refused("OperationNotPermitted"), a.delete(ctx, bare))
}

func TestAWSLimitsTagsAndBatches(t *testing.T) {
	a, ctx := newAWS(t), t.Context()
	gone := a.create(t, nlb("gone", in(a.first)))
	check.Must(t, a.delete(ctx, gone))
	arn := a.create(t, nlb("tagged", in(a.first)))
	read := func(arns ...string) error {
		return errorOf(a.elb.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: arns}))
	}
	add := func(key, value string) error {
		return errorOf(a.elb.AddTags(ctx, &elb.AddTagsInput{ResourceArns: []string{arn}, Tags: []types.Tag{{Key: &key, Value: &value}}}))
	}

	a.expect(t, accepted, read(slices.Repeat([]string{arn}, 20)...))
	a.expect(t, refusedLike("ValidationError"), read(slices.Repeat([]string{arn}, 21)...))
	a.expect(t, refused("LoadBalancerNotFound"), read(arn, gone))
	a.expect(t, refusedLike("ValidationError"), add("aws:mine", ""))
	a.expect(t, refusedLike("ValidationError"), add("team", "a,b"))
	twice := types.Tag{Key: new("team"), Value: new("web")}
	a.expect(t, refused("DuplicateTagKeys"), errorOf(a.elb.AddTags(ctx, &elb.AddTagsInput{ResourceArns: []string{arn}, Tags: []types.Tag{twice, twice}})))
	a.expect(t, accepted, errorOf(a.elb.RemoveTags(ctx, &elb.RemoveTagsInput{ResourceArns: []string{arn}, TagKeys: []string{"absent"}})))
	for i := range 50 {
		check.Must(t, add(fmt.Sprint("tag", i), ""))
	}
	a.expect(t, refusedLike("TooManyTags"), add("one-more", ""))
}

func TestAWSFailsAReadByIDButNotByFilter(t *testing.T) {
	a, ctx := newAWS(t), t.Context()
	groups := func(input ec2.DescribeSecurityGroupsInput) error {
		return errorOf(a.ec2.DescribeSecurityGroups(ctx, &input))
	}
	filter := func(count int) []ec2types.Filter {
		ids := make([]string, count)
		for i := range ids {
			ids[i] = fmt.Sprintf("sg-%017x", i)
		}
		return []ec2types.Filter{{Name: new("group-id"), Values: ids}}
	}

	a.expect(t, refused("InvalidGroup.NotFound"), groups(ec2.DescribeSecurityGroupsInput{GroupIds: []string{"sg-" + absent}}))
	a.expect(t, refused("InvalidGroup.NotFound"), a.deleteSecurityGroup(ctx, "sg-"+absent))
	a.expect(t, refused("InvalidAllocationID.NotFound"), errorOf(a.holderOf(ctx, "eipalloc-"+absent)))
	a.expect(t, accepted, groups(ec2.DescribeSecurityGroupsInput{Filters: filter(200)}))
	a.expect(t, refused("FilterLimitExceeded"), groups(ec2.DescribeSecurityGroupsInput{Filters: filter(201)}))
}
