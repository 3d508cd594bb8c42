package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// The defaults of the two waits on the controller.
const (
	DefaultControllerCacheTTL    = 120 * time.Second
	DefaultControllerGracePeriod = 30 * time.Second
)

// Config says which cloud to reach and how to sign in. Its fields follow azurerm's arguments.
type Config struct {
	SubscriptionID     string
	TenantID           string
	AuxiliaryTenantIDs []string
	Environment        string
	MetadataHost       string
	// APIVersion is that of Microsoft.Network. Empty means DefaultAPIVersion.
	APIVersion string

	ClientID         string
	ClientIDFilePath string

	ClientSecret         string
	ClientSecretFilePath string

	ClientCertificate         string // base64
	ClientCertificatePath     string
	ClientCertificatePassword string

	UseOIDC                bool
	OIDCToken              string
	OIDCTokenFilePath      string
	OIDCRequestURL         string
	OIDCRequestToken       string
	ADOServiceConnectionID string
	UseAKSWorkloadIdentity bool

	UseMSI        bool
	MSIEndpoint   string
	MSIAPIVersion string

	UseCLI bool

	// ControllerCacheTTL is how long the controller may act on a public IP's old tags.
	ControllerCacheTTL time.Duration

	// ControllerGracePeriod is how long a destroy gives the controller to withdraw
	// its rules when the cluster cannot be asked.
	ControllerGracePeriod time.Duration

	// ProviderVersion goes into the User-Agent.
	ProviderVersion string
}

// cloud returns the endpoints to use. With a metadata host, all of them come from it.
func (c Config) cloud(ctx context.Context, options *azcore.ClientOptions) (cloud.Configuration, error) {
	if c.MetadataHost != "" {
		return c.discoverCloud(ctx, options)
	}
	switch strings.ToLower(c.Environment) {
	case "", "public", "global", "azurecloud", "azurepubliccloud":
		return cloud.AzurePublic, nil
	case "usgovernment", "usgovernmentl4", "usgovernmentl5", "dod", "azureusgovernment", "azureusgovernmentcloud":
		return cloud.AzureGovernment, nil
	case "china", "azurechinacloud":
		return cloud.AzureChina, nil
	default:
		return cloud.Configuration{}, fmt.Errorf("the environment %q is not public, usgovernment or china. For any other cloud, set metadata_host", c.Environment)
	}
}

type cloudMetadata struct {
	Name            string `json:"name"`
	ResourceManager string `json:"resourceManager"`
	Authentication  struct {
		LoginEndpoint string   `json:"loginEndpoint"`
		Audiences     []string `json:"audiences"`
	} `json:"authentication"`
}

func (c Config) discoverCloud(ctx context.Context, options *azcore.ClientOptions) (cloud.Configuration, error) {
	origin := "https://" + strings.TrimRight(strings.TrimPrefix(c.MetadataHost, "https://"), "/")
	var answer json.RawMessage
	req, err := runtime.NewRequest(ctx, http.MethodGet, origin+"/metadata/endpoints?api-version=2022-09-01")
	if err == nil {
		err = fetchJSON(runtime.NewPipeline(moduleName, moduleVersion, runtime.PipelineOptions{}, options), req, &answer)
	}
	if err != nil {
		return cloud.Configuration{}, fmt.Errorf("reading the cloud's endpoints from metadata_host %s: %w", c.MetadataHost, err)
	}

	metadata := chooseCloud(answer, c.Environment)
	if metadata.Authentication.LoginEndpoint == "" {
		return cloud.Configuration{}, fmt.Errorf("metadata_host %s names no sign-in endpoint", c.MetadataHost)
	}
	endpoint := cmp.Or(metadata.ResourceManager, origin)
	return cloud.Configuration{
		ActiveDirectoryAuthorityHost: metadata.Authentication.LoginEndpoint,
		Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: endpoint, Audience: cmp.Or(append(metadata.Authentication.Audiences, endpoint)...)},
		},
	}, nil
}

// chooseCloud reads the one cloud that a metadata host describes, or the named
// one of the list that older hosts give.
func chooseCloud(answer json.RawMessage, environment string) cloudMetadata {
	var one cloudMetadata
	var several []cloudMetadata
	if json.Unmarshal(answer, &one) == nil || json.Unmarshal(answer, &several) != nil || len(several) == 0 {
		return one
	}
	named := slices.IndexFunc(several, func(m cloudMetadata) bool { return strings.EqualFold(m.Name, environment) })
	return several[max(named, 0)]
}

func fetchJSON[T any](pipeline runtime.Pipeline, req *policy.Request, into *T) error {
	resp, err := pipeline.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return newAPIError(resp)
	}
	payload, err := runtime.Payload(resp)
	if err != nil {
		return err
	}
	if raw, isRaw := any(into).(*json.RawMessage); isRaw {
		*raw = bytes.TrimPrefix(payload, []byte("\uFEFF")) // Its parser checks it.
		return nil
	}
	if err := runtime.UnmarshalAsJSON(resp, into); err != nil {
		return fmt.Errorf("%w: %w", errBadAnswer, err) // The answer came whole, so another try would bring the same.
	}
	return nil
}
