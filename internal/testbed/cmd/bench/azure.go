package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// azureInputs are those of the three Azure configurations.
type azureInputs struct {
	Count          int    `json:"count"`
	Range          string `json:"range"`
	Name           string `json:"name"`
	Group          string `json:"group"`
	Location       string `json:"location"`
	SubnetID       string `json:"subnet_id"`
	LoadBalancerID string `json:"load_balancer_id"`
}

// azureField gives each contender a load balancer and addresses of its own.
type azureField struct {
	field
	cluster     *azurecluster.Cluster
	theirs, own program
	entered     int
}

func newAzureField(ctx context.Context, b *testbed) (f *azureField, err error) {
	f = &azureField{field: field{bed: b}}
	if f.theirs, f.own, err = rivals(ctx, tools.AzureRMProvider); err == nil {
		f.cluster, err = azurecluster.Prepare(ctx, b.arm, b.cluster, azurecluster.Options{})
	}
	return f, err
}

func (f *azureField) inputs(count int) azureInputs {
	f.entered++
	name := fmt.Sprintf("bench%d-internal", f.entered)
	return azureInputs{
		Count: count, Range: fmt.Sprintf("10.224.%d.0/22", 200+4*f.entered), Name: name, Group: f.cluster.Group, Location: arm.Location,
		SubnetID: f.cluster.SubnetID(azurecluster.NodeSubnet), LoadBalancerID: arm.ID(f.cluster.Group, arm.LoadBalancers, name),
	}
}

func (f *azureField) enterSeparate(ctx context.Context, variant string, count int) {
	inputs := f.inputs(count)
	if f.err == nil {
		_, f.err = f.bed.arm.Do(journal.Test, http.MethodPut, inputs.LoadBalancerID, arm.Doc{"location": arm.Location, "sku": arm.Doc{"name": "Standard"}})
	}
	f.enter(ctx, f.own.as(variant), "azure_frontends", inputs)
}

func azureFrontends(ctx context.Context, b *testbed) ([]comparison, error) {
	return azureFrontendsWith(ctx, b, "", func() {})
}

// The latencies of a real cloud, as this benchmark takes them.
const (
	requestLatency = 100 * time.Millisecond
	writeLatency   = 5 * time.Second
)

func slowAzure(ctx context.Context, b *testbed) ([]comparison, error) {
	return azureFrontendsWith(ctx, b, ", with latency", func() {
		b.arm.Tap.Set(func(http.ResponseWriter, *http.Request) bool {
			time.Sleep(requestLatency)
			return false
		})
		b.cluster.Proxy.Tap.Set(func(http.ResponseWriter, *http.Request) bool {
			time.Sleep(requestLatency)
			return false
		})
		b.arm.Inject(arm.Fault{Match: arm.Match{Type: arm.LoadBalancers, Writes: true}, Failure: arm.Slow, Delay: writeLatency, Rate: 1})
	})
}

func azureFrontendsWith(ctx context.Context, b *testbed, condition string, arrange func()) ([]comparison, error) {
	f, err := newAzureField(ctx, b)
	if err != nil {
		return nil, err
	}
	f.enter(ctx, f.theirs, "azurerm", f.inputs(frontendCount))
	f.enterSeparate(ctx, "a resource each", frontendCount)
	f.enter(ctx, f.own.as("inline"), "azure_inline", f.inputs(frontendCount))
	arrange()
	applies, plans, err := f.compare(ctx, frontendCount)
	return []comparison{{fmt.Sprintf("Plan %d frontends with a rule each%s", frontendCount, condition), plans}, {"Create them" + condition, applies}}, err
}

// frontendGrowth goes up to the most frontends that a load balancer can have.
func frontendGrowth(ctx context.Context, b *testbed) ([]comparison, error) {
	const most = 600
	f, err := newAzureField(ctx, b)
	if err != nil {
		return nil, err
	}
	f.enterSeparate(ctx, fmt.Sprint(most/10, " resources"), most/10)
	f.enterSeparate(ctx, fmt.Sprint(most, " resources"), most)
	f.enter(ctx, f.own.as(fmt.Sprint(most, " inline")), "azure_inline", f.inputs(most))
	applies, plans, err := f.compare(ctx, most)
	return []comparison{{"Plan ten times the frontends", plans}, {"Create them", applies}}, err
}
