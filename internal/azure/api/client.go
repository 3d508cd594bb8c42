package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
)

const (
	moduleName     = "terraform-provider-lbfrontend"
	moduleVersion  = "v0.0.0" // The SDK insists on a semantic version; the real one follows it in the User-Agent.
	requestTimeout = 2 * time.Minute
	// signInTimeout bounds the steps of a sign-in that no request's timeout covers.
	signInTimeout = 30 * time.Second
)

// ErrNoSubscription means that a resource group was named with no subscription to find it in.
var ErrNoSubscription = errors.New("no Azure subscription is set. Add `azure = { subscription_id = ... " +
	"}` to the provider block, or set ARM_SUBSCRIPTION_ID")

// Client reaches one Azure cloud as one identity. It is safe for concurrent
// use, and its shared reads last as long as it does.
type Client struct {
	Config Config

	endpoint  string
	pipeline  runtime.Pipeline
	snapshots snapshots

	credential azcore.TokenCredential
	audience   string
	// account is the Azure CLI's, if that signs in and no subscription is set. AccountErr says why the CLI gave none.
	account    cliAccount
	accountErr error
}

// New builds a client. It sends a request only to ask a metadata host for the cloud's endpoints.
func New(ctx context.Context, config Config) (*Client, error) {
	options := azcore.ClientOptions{
		Transport: newHTTPClient(),
		Retry:     policy.RetryOptions{MaxRetries: 5, RetryDelay: 200 * time.Millisecond, TryTimeout: requestTimeout, MaxRetryDelay: 5 * time.Minute},
		Telemetry: policy.TelemetryOptions{ApplicationID: "lbfrontend/" + config.ProviderVersion},
	}
	if config.signsIn(noMethod) && config.SubscriptionID == "" {
		return nil, fmt.Errorf("%s. Also, %w", errNoSignIn.Error(), ErrNoSubscription)
	}
	var account cliAccount
	var err, accountErr error
	if config.signsIn(byCLI) && config.SubscriptionID == "" {
		account, accountErr = readCLIAccount(ctx) // What is given by its ID needs no subscription.
	}
	if options.Cloud, err = config.cloud(ctx, &options); err != nil {
		return nil, err
	}
	credential := &renewableCredential{build: func() (azcore.TokenCredential, error) { return config.credential(options, account) }}
	if err := credential.renew(); err != nil {
		return nil, err
	}

	endpoint, err := url.Parse(options.Cloud.Services[cloud.ResourceManager].Endpoint)
	if err != nil {
		return nil, fmt.Errorf("reading the Resource Manager endpoint: %w", err)
	}
	// Registering a resource provider is a write, which a plan must never make.
	armOptions := arm.ClientOptions{ClientOptions: options, AuxiliaryTenants: config.AuxiliaryTenantIDs, DisableRPRegistration: true}
	armOptions.Transport = endpointTransport{endpoint: endpoint, next: options.Transport}
	armOptions.PerCallPolicies = []policy.Policy{credential}
	core, err := arm.NewClient(moduleName, moduleVersion, credential, &armOptions)
	if err != nil {
		return nil, err
	}
	client := Over(core.Pipeline(), core.Endpoint(), config)
	client.credential, client.audience = credential, options.Cloud.Services[cloud.ResourceManager].Audience
	client.account, client.accountErr = account, accountErr
	return client, nil
}

// Over returns a client that sends its requests through a pipeline which is ready for the endpoint.
func Over(pipeline runtime.Pipeline, endpoint string, config Config) *Client {
	client := &Client{Config: config, endpoint: endpoint, pipeline: pipeline}
	client.snapshots = client.newSnapshots()
	return client
}

// Group returns the resource group of that name in the configured subscription, or else in the Azure CLI's default one.
func (c *Client) Group(name string) (armid.Group, error) {
	switch subscription := cmp.Or(c.Config.SubscriptionID, c.account.Subscription); {
	case subscription != "":
		return armid.Group{Subscription: subscription, Name: name}, nil
	case c.accountErr != nil:
		return armid.Group{}, fmt.Errorf("%w. The Azure CLI gave no default: %s", ErrNoSubscription, c.accountErr.Error())
	default:
		return armid.Group{}, ErrNoSubscription
	}
}
