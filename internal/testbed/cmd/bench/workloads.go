package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const (
	frontendCount     = 50
	loadBalancerCount = 20
)

//go:embed configs
var configs embed.FS

// A field is the contenders for one piece of work, in the table's order. It keeps its first error.
type field struct {
	bed        *testbed
	contenders []*contender
	err        error
}

// enter adds a contender with the configuration configs/<name>.tf, which finds inputs as local.inputs.
func (f *field) enter(ctx context.Context, p program, name string, inputs any) {
	config, errConfig := configs.ReadFile("configs/" + name + ".tf")
	encoded, errInputs := json.Marshal(inputs)
	if f.err = errors.Join(f.err, errConfig, errInputs); f.err == nil {
		f.add(f.bed.contender(ctx, p, fmt.Sprintf("locals {\n  inputs = %s\n}\n%s", encoded, config)))
	}
}

func (f *field) add(c *contender, err error) {
	f.contenders, f.err = append(f.contenders, c), errors.Join(f.err, err)
}

// compare applies every configuration that has been entered and then measures the plans, with the CLI's floor last.
func (f *field) compare(ctx context.Context, resources int) (applies, plans []cost, err error) {
	if f.add(f.bed.floor(ctx, resources)); f.err != nil {
		return nil, nil, f.err
	}
	if applies, err = apply(ctx, f.contenders...); err != nil {
		return nil, nil, err
	}
	plans, err = f.bed.plan(ctx, f.contenders...)
	return applies[:len(applies)-1], plans, err
}

func rivals(ctx context.Context, tool tools.Tool) (theirs, own program, err error) {
	if theirs, err = peer(ctx, tool); err == nil {
		own, err = ours(ctx)
	}
	return theirs, own, err
}

// awsLoadBalancers has both providers import the same load balancers, since aws_lb sleeps through a create.
func awsLoadBalancers(ctx context.Context, b *testbed) ([]comparison, error) {
	theirs, own, err := rivals(ctx, tools.AWSProvider)
	if err != nil {
		return nil, err
	}
	subnet := b.aws.Network.Public[0].ID
	inputs := map[string]map[string]string{}
	for i := range loadBalancerCount {
		name, address := fmt.Sprint("edge-", i), b.aws.AllocateAddress("")
		lb, err := b.aws.Seed(journal.Test, awsapi.LoadBalancer{
			Name: name, Mappings: []awsapi.Mapping{{SubnetID: subnet, AllocationID: address.AllocationID}},
		}, 443)
		if err != nil {
			return nil, err
		}
		inputs[name] = map[string]string{"arn": lb.ARN, "subnet_id": subnet, "allocation_id": address.AllocationID}
	}
	f := field{bed: b}
	f.enter(ctx, theirs, "aws", inputs)
	f.enter(ctx, own, "aws_load_balancers", inputs)
	_, plans, err := f.compare(ctx, loadBalancerCount)
	return []comparison{{fmt.Sprintf("Plan %d Network Load Balancers", loadBalancerCount), plans}}, err
}
