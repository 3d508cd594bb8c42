package azure

import (
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// NewOver returns a writer that signs in nowhere and hands every request to the transport.
func NewOver(transport policy.Transporter, witness workload.Witness) *Writer {
	pipeline := runtime.NewPipeline("test", "v0.0.0", runtime.PipelineOptions{}, &policy.ClientOptions{Transport: transport})
	config := Config{ControllerCacheTTL: DefaultControllerCacheTTL, ControllerGracePeriod: DefaultControllerGracePeriod}
	return &Writer{Reader: NewReader(Over(pipeline, "https://arm.invalid", config), witness), Run: new(Run)}
}
