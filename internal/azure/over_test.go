package azure_test

import (
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// newOver returns a writer that signs in nowhere and hands every request to the transport.
func newOver(transport policy.Transporter, witness workload.Witness) *frontend.Writer {
	pipeline := runtime.NewPipeline("test", "v0.0.0", runtime.PipelineOptions{}, &policy.ClientOptions{Transport: transport})
	config := api.Config{ControllerCacheTTL: api.DefaultControllerCacheTTL, ControllerGracePeriod: api.DefaultControllerGracePeriod}
	return &frontend.Writer{Reader: read.NewReader(api.Over(pipeline, "https://arm.invalid", config), witness), Run: &frontend.Run{Siblings: &siblings.Run{}}}
}
