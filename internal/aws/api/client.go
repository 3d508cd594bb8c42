package api

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	classic "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
)

// Faults of the configuration that show before any request.
var (
	ErrNoRegion = errors.New(
		"no AWS region is set. Give `aws = { region = ... }` in the provider block, or set AWS_REGION")
	ErrNoWebIdentityToken = errors.New(
		"assume_role_with_web_identity has no token. Give web_identity_token or web_identity_token_file, " +
			"or set AWS_WEB_IDENTITY_TOKEN_FILE")
)

// Client reaches one region of one account. It is safe for concurrent use.
type Client struct {
	region  string
	elb     *elb.Client
	classic *classic.Client
	ec2     *ec2Calls

	snapshots
	// SettleTime is how long a read may lag behind a write that AWS accepted.
	SettleTime time.Duration
	// ListingTime is how long EC2 may take to list something that another resource has made.
	ListingTime time.Duration
}

// New builds a client. It sends no request, unless config.Accounts sets a limit.
// Then there is no client until the account has passed.
func New(ctx context.Context, config Config) (*Client, error) {
	loaded, err := config.load(ctx)
	if err != nil {
		return nil, err
	}
	loaded.APIOptions = append(loaded.APIOptions, checkAnswers, watchReads)
	if err := config.Accounts.check(ctx, config.sts(loaded)); err != nil {
		return nil, err
	}
	endpoints := config.Endpoints
	client := &Client{
		region:      loaded.Region,
		elb:         elb.NewFromConfig(loaded, func(o *elb.Options) { override(&o.BaseEndpoint, endpoints.ELBv2) }),
		classic:     classic.NewFromConfig(loaded, func(o *classic.Options) { override(&o.BaseEndpoint, endpoints.ELB) }),
		ec2:         callsOf(ec2.NewFromConfig(loaded, func(o *ec2.Options) { override(&o.BaseEndpoint, endpoints.EC2) })),
		SettleTime:  defaultSettleTime,
		ListingTime: defaultListingTime,
	}
	client.snapshots = newSnapshots(client)
	return client, nil
}

// Region is the region that the client works in.
func (c *Client) Region() string { return c.region }
