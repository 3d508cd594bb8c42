package azure

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// NewOver returns a client that signs in nowhere and hands every request to the transport.
func NewOver(transport policy.Transporter, witness workload.Witness) *Writer {
	client := &Client{
		Config:   Config{ControllerCacheTTL: DefaultControllerCacheTTL, ControllerGracePeriod: DefaultControllerGracePeriod},
		endpoint: "https://arm.invalid",
		pipeline: runtime.NewPipeline(moduleName, moduleVersion, runtime.PipelineOptions{}, &policy.ClientOptions{Transport: transport}),
	}
	client.snapshots = client.newSnapshots()
	return &Writer{Reader: NewReader(client, witness), Run: new(Run)}
}

// NamedCloud returns the endpoints of an environment, and contacts none of them.
func NamedCloud(environment string) (cloud.Configuration, error) {
	return Config{Environment: environment}.cloud(context.Background(), nil)
}
