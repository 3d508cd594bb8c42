package awsapi_test

import (
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/aws/smithy-go"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// bed is a stand-in and the real SDK's clients for it, which act as the provider and never retry.
type bed struct {
	*awsapi.Server
	t      *testing.T
	config aws.Config
	elb    *elb.Client
	ec2    *ec2.Client
}

func newBed(t *testing.T) *bed {
	t.Helper()
	server, err := awsapi.Start(journal.New())
	check.Must(t, err)
	t.Cleanup(server.Close)
	keys := server.Credentials(journal.Provider)
	config := aws.Config{
		Region: awsapi.Region, BaseEndpoint: &server.URL, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(keys.AccessKey, keys.SecretKey, ""),
	}
	return &bed{Server: server, t: t, config: config, elb: elb.NewFromConfig(config), ec2: ec2.NewFromConfig(config)}
}

func errorOf[T any](_ T, err error) error { return err }

// wantCode checks an answer's error code. An empty one means success.
func wantCode(t *testing.T, err error, want string) {
	t.Helper()
	got := ""
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		got = refusal.ErrorCode()
	} else if err != nil {
		got = "no answer"
	}
	if got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func (b *bed) zone(i int, address ...awsapi.Address) types.SubnetMapping {
	mapping := types.SubnetMapping{SubnetId: &b.Network.Public[i].ID}
	if len(address) > 0 {
		mapping.AllocationId = &address[0].AllocationID
	}
	return mapping
}

func (b *bed) tryCreate(name string, mappings ...types.SubnetMapping) (*elb.CreateLoadBalancerOutput, error) {
	return b.elb.CreateLoadBalancer(b.t.Context(), &elb.CreateLoadBalancerInput{Name: &name, Type: "network", SubnetMappings: mappings})
}

func (b *bed) create(name string, mappings ...types.SubnetMapping) *string {
	b.t.Helper()
	out, err := b.tryCreate(name, mappings...)
	check.Must(b.t, err)
	return out.LoadBalancers[0].LoadBalancerArn
}

func (b *bed) describe(arn *string) (types.LoadBalancer, error) {
	out, err := b.elb.DescribeLoadBalancers(b.t.Context(), &elb.DescribeLoadBalancersInput{LoadBalancerArns: []string{*arn}})
	if err != nil {
		return types.LoadBalancer{}, err
	}
	return out.LoadBalancers[0], nil
}

func (b *bed) delete(arn *string) error {
	return errorOf(b.elb.DeleteLoadBalancer(b.t.Context(), &elb.DeleteLoadBalancerInput{LoadBalancerArn: arn}))
}

func (b *bed) setSubnets(arn *string, mappings ...types.SubnetMapping) error {
	return errorOf(b.elb.SetSubnets(b.t.Context(), &elb.SetSubnetsInput{LoadBalancerArn: arn, SubnetMappings: mappings}))
}

func (b *bed) addTag(arn *string, key, value string) error {
	return errorOf(b.elb.AddTags(b.t.Context(), &elb.AddTagsInput{ResourceArns: []string{*arn}, Tags: []types.Tag{{Key: &key, Value: &value}}}))
}
