package contract

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/smithy-go"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

const (
	pollInterval = 10 * time.Second
	maxPolls     = 90

	// absent ends an ID that nothing has.
	absent = "0123456789abcdef0"
)

// aws is three subnets of an account.
type aws struct {
	elb *elb.Client
	ec2 *ec2.Client
	// first and second are public and in different zones, and twin is in first's zone.
	first, second, twin string
	vpc                 string
	firstRange          netip.Prefix
	isReal              bool
	// pass lets time go by, which on the stand-in takes none.
	pass func(time.Duration)
}

func newAWS(t *testing.T) *aws {
	t.Helper()
	a := &aws{isReal: *awsSubnets != "", pass: time.Sleep}
	var settings sdk.Config
	subnets := strings.Fields(strings.ReplaceAll(*awsSubnets, ",", " "))
	if a.isReal {
		if len(subnets) != 3 {
			t.Fatalf("-aws-subnets needs three IDs, and has %q", subnets)
		}
		var err error
		// CreateLoadBalancer and SetSubnets are throttled to one call in five seconds.
		settings, err = config.LoadDefaultConfig(t.Context(), config.WithRetryMaxAttempts(12))
		check.Must(t, err)
	} else {
		server, err := awsapi.Start(journal.New())
		check.Must(t, err)
		t.Cleanup(server.Close)
		server.SetLags(awsapi.Lags{Visible: time.Minute, Provisioning: 3 * time.Minute, Release: 3 * time.Minute})
		keys, network := server.Credentials(journal.Test), server.Network
		settings = sdk.Config{
			Region: awsapi.Region, BaseEndpoint: &server.URL,
			Credentials: credentials.NewStaticCredentialsProvider(keys.AccessKey, keys.SecretKey, ""),
		}
		a.pass, subnets = server.Advance, []string{network.Public[0].ID, network.Public[1].ID, network.Private[0].ID}
	}
	a.elb, a.ec2 = elb.NewFromConfig(settings), ec2.NewFromConfig(settings)
	a.first, a.second, a.twin = subnets[0], subnets[1], subnets[2]
	found, err := a.ec2.DescribeSubnets(t.Context(), &ec2.DescribeSubnetsInput{SubnetIds: []string{a.first}})
	check.Must(t, err)
	a.vpc, a.firstRange = *found.Subnets[0].VpcId, netip.MustParsePrefix(*found.Subnets[0].CidrBlock)
	return a
}

func errorOf[T any](_ T, err error) error { return err }

func codeOf(err error) string {
	notTheRequest := []string{"AccessDenied", "UnauthorizedOperation", "ExpiredToken", "Throttling", "ThrottlingException", "RequestLimitExceeded", "InternalFailure"}
	if failure, ok := errors.AsType[smithy.APIError](err); ok && !slices.Contains(notTheRequest, failure.ErrorCode()) {
		return failure.ErrorCode()
	}
	return ""
}

func (a *aws) expect(t *testing.T, want answer, err error) {
	t.Helper()
	want.check(t, outcome{err: err, code: codeOf(err)}, a.isReal)
}

// eventually repeats try until it succeeds, for as long as AWS may lag.
func (a *aws) eventually(try func() error) (err error) {
	for range maxPolls {
		if err = try(); err == nil {
			return nil
		}
		a.pass(pollInterval)
	}
	return err
}

// address allocates an Elastic IP until the test ends.
func (a *aws) address(t *testing.T) string {
	t.Helper()
	out, err := a.ec2.AllocateAddress(t.Context(), &ec2.AllocateAddressInput{TagSpecifications: []ec2types.TagSpecification{
		{ResourceType: ec2types.ResourceTypeElasticIp, Tags: []ec2types.Tag{{Key: new("Name"), Value: new(prefix + "address")}}},
	}})
	check.Must(t, err)
	afterwards(t, *out.AllocationId, func(ctx context.Context) error {
		return a.eventually(func() error {
			return errorOf(a.ec2.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: out.AllocationId}))
		})
	})
	return *out.AllocationId
}

// holderOf returns the description of the interface that holds an Elastic IP, or "" if it is free.
func (a *aws) holderOf(ctx context.Context, allocation string) (string, error) {
	addresses, err := a.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{AllocationIds: []string{allocation}})
	if err != nil || addresses.Addresses[0].AssociationId == nil {
		return "", err
	}
	holders, err := a.ec2.DescribeNetworkInterfaces(ctx, &ec2.DescribeNetworkInterfacesInput{
		NetworkInterfaceIds: []string{sdk.ToString(addresses.Addresses[0].NetworkInterfaceId)},
	})
	if err != nil {
		return "", err
	}
	return sdk.ToString(holders.NetworkInterfaces[0].Description), nil
}

// awaitHolder waits until an Elastic IP is held by that load balancer, or with no ARN until it is free.
func (a *aws) awaitHolder(t *testing.T, allocation, arn string) {
	t.Helper()
	want := ""
	if _, path, ok := strings.Cut(arn, ":loadbalancer/"); ok {
		want = "ELB " + path
	}
	check.Must(t, a.eventually(func() error {
		got, err := a.holderOf(t.Context(), allocation)
		if err == nil && got != want {
			err = fmt.Errorf("%s is held by %q, want %q", allocation, got, want)
		}
		return err
	}))
}

func in(subnet string) types.SubnetMapping { return types.SubnetMapping{SubnetId: &subnet} }

func on(subnet, allocation string) types.SubnetMapping {
	return types.SubnetMapping{SubnetId: &subnet, AllocationId: &allocation}
}

func nlb(name string, mappings ...types.SubnetMapping) *elb.CreateLoadBalancerInput {
	return &elb.CreateLoadBalancerInput{Name: new(prefix + name), Type: types.LoadBalancerTypeEnumNetwork, SubnetMappings: mappings}
}

// tryCreate makes a load balancer that lasts until the test ends.
func (a *aws) tryCreate(t *testing.T, input *elb.CreateLoadBalancerInput) (string, error) {
	out, err := a.elb.CreateLoadBalancer(t.Context(), input)
	if err != nil {
		return "", err
	}
	arn := *out.LoadBalancers[0].LoadBalancerArn
	afterwards(t, arn, func(ctx context.Context) error { return a.delete(ctx, arn) })
	return arn, nil
}

func (a *aws) create(t *testing.T, input *elb.CreateLoadBalancerInput) string {
	t.Helper()
	arn, err := a.tryCreate(t, input)
	check.Must(t, err)
	a.active(t, arn)
	return arn
}

// active waits until a load balancer can be read and is active, and returns it.
func (a *aws) active(t *testing.T, arn string) (lb types.LoadBalancer) {
	t.Helper()
	check.Must(t, a.eventually(func() error {
		out, err := a.elb.DescribeLoadBalancers(t.Context(), &elb.DescribeLoadBalancersInput{LoadBalancerArns: []string{arn}})
		if err != nil {
			return err
		}
		if lb = out.LoadBalancers[0]; lb.State.Code != types.LoadBalancerStateEnumActive {
			return fmt.Errorf("%s is %s", arn, lb.State.Code)
		}
		return nil
	}))
	return lb
}

func (a *aws) delete(ctx context.Context, arn string) error {
	return errorOf(a.elb.DeleteLoadBalancer(ctx, &elb.DeleteLoadBalancerInput{LoadBalancerArn: &arn}))
}

// tryTargetGroup makes a target group that lasts until the test ends.
func (a *aws) tryTargetGroup(t *testing.T, name string, port int32) (string, error) {
	out, err := a.elb.CreateTargetGroup(t.Context(), &elb.CreateTargetGroupInput{Name: new(prefix + name), Port: &port, Protocol: "TCP", VpcId: &a.vpc})
	if err != nil {
		return "", err
	}
	arn := *out.TargetGroups[0].TargetGroupArn
	afterwards(t, arn, func(ctx context.Context) error {
		return a.eventually(func() error { return a.deleteTargetGroup(ctx, arn) })
	})
	return arn, nil
}

func (a *aws) deleteTargetGroup(ctx context.Context, arn string) error {
	return errorOf(a.elb.DeleteTargetGroup(ctx, &elb.DeleteTargetGroupInput{TargetGroupArn: &arn}))
}

// securityGroup makes an empty group that lasts until the test ends.
func (a *aws) securityGroup(t *testing.T, name string) string {
	t.Helper()
	out, err := a.ec2.CreateSecurityGroup(t.Context(), &ec2.CreateSecurityGroupInput{GroupName: new(prefix + name), Description: &name, VpcId: &a.vpc})
	check.Must(t, err)
	afterwards(t, *out.GroupId, func(ctx context.Context) error {
		return a.eventually(func() error { return a.deleteSecurityGroup(ctx, *out.GroupId) })
	})
	return *out.GroupId
}

func (a *aws) deleteSecurityGroup(ctx context.Context, id string) error {
	return errorOf(a.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &id}))
}
