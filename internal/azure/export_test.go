package azure

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// NewOver returns a client that signs in nowhere and hands every request to the transport.
func NewOver(transport policy.Transporter, cluster Cluster) *Client {
	client := &Client{
		config:   Config{ControllerCacheTTL: DefaultControllerCacheTTL, ControllerGracePeriod: DefaultControllerGracePeriod},
		endpoint: "https://arm.invalid", cluster: cluster,
		pipeline: runtime.NewPipeline(moduleName, moduleVersion, runtime.PipelineOptions{}, &policy.ClientOptions{Transport: transport}),
	}
	client.snapshots = client.newSnapshots()
	return client
}

// NamedCloud returns the endpoints of an environment, and contacts none of them.
func NamedCloud(environment string) (cloud.Configuration, error) {
	return Config{Environment: environment}.cloud(context.Background(), nil)
}
