package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/option"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Client is safe for concurrent use.
type Client struct {
	// Defaults are the provider's project and region. Either may be empty.
	Defaults model.Region

	universe string
	calls    calls
	lists    *snapshot.Cache[listing, []model.Object]
	objects  *snapshot.Cache[model.ID, model.Object]
	subnets  *snapshot.Cache[model.ID, model.Subnet]
	zones    *snapshot.Cache[string, []string]
}

// listing is one collection in a region, or with no region name in a whole project.
type listing struct {
	region     model.Region
	collection model.Collection
}

func (l listing) what() string {
	if l.region.Name == "" {
		return fmt.Sprintf("listing the %s of project %s", l.collection, l.region.Project)
	}
	return fmt.Sprintf("listing the %s in %s", l.collection, l.region)
}

func reading(id model.ID) string { return "reading " + id.String() }

// New returns a client. It sends no request to the Compute API.
func New(ctx context.Context, config Config) (*Client, error) {
	transport, timeout := config.Transport, cmp.Or(config.RequestTimeout, defaultTimeout)
	if transport == nil {
		transport = pooled()
	}
	tokens, err := config.tokens(ctx, &http.Client{Transport: transport, Timeout: timeout})
	if err != nil {
		return nil, err
	}
	service, err := compute.NewService(ctx, option.WithEndpoint(config.endpoint()), option.WithHTTPClient(&http.Client{
		Transport: signing{config: config, tokens: tokens, next: transport}, Timeout: timeout,
		// The transport adds the token to every request, whichever host a redirect names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirected },
	}))
	if err != nil {
		return nil, fmt.Errorf("setting up the connection to Google Cloud: %w", err)
	}
	service.UserAgent = config.UserAgent
	c := &Client{Defaults: config.Region, universe: config.universe(), calls: callsOf(service)}
	c.lists = shared(listing.what, c.list)
	c.objects = shared(reading, c.calls.get)
	c.subnets = shared(reading, c.calls.subnet)
	c.zones = shared(snapshot.ForKey[string]("listing the zones of project"), c.calls.zones)
	return c, nil
}

func pooled() http.RoundTripper {
	const sideBySide = 16
	transport, _ := http.DefaultTransport.(*http.Transport)
	transport = transport.Clone()
	transport.MaxIdleConnsPerHost = sideBySide
	return transport
}

// readPatience is how long a read is tried again after a failure that may pass.
const readPatience = 15 * time.Second

// shared returns a cache that fills itself with send.
func shared[K comparable, V any](what snapshot.What[K], send func(context.Context, K) (V, error)) *snapshot.Cache[K, V] {
	return snapshot.New(what, func(ctx context.Context, key K) (V, error) { return read(ctx, what(key), key, send) })
}

func read[K, V any](ctx context.Context, what string, key K, send func(context.Context, K) (V, error)) (value V, err error) {
	err = wait.Briefly(ctx, "an answer", readPatience, func(ctx context.Context) error {
		end := wait.Reading(ctx, what)
		value, err = send(ctx, key)
		err = plain(err)
		end(ctx.Err() == nil && !Transient(err))
		if Transient(err) && ctx.Err() == nil {
			return wait.Again(err)
		}
		return err
	})
	if err != nil {
		return value, fmt.Errorf("%s: %w", what, err)
	}
	return value, nil
}

func (c *Client) list(ctx context.Context, of listing) ([]model.Object, error) {
	objects, err := c.calls.list(ctx, of)
	slices.SortFunc(objects, func(a, b model.Object) int {
		return cmp.Or(cmp.Compare(a.ID.Name, b.ID.Name), cmp.Compare(a.ID.Zone, b.ID.Zone), cmp.Compare(a.ID.Region.Name, b.ID.Region.Name))
	})
	return objects, err
}

// Frontends reads the rules and the Addresses of a region.
func (c *Client) Frontends(ctx context.Context, region model.Region, freshness snapshot.Freshness) (model.Frontends, error) {
	lists, err := c.listAll(ctx, region, freshness, model.Rules, model.Addresses)
	return model.Frontends{Region: region, Rules: lists[0], Addresses: lists[1]}, err
}

// Everywhere reads collections in all places of a project. The objects of each are ordered by name.
func (c *Client) Everywhere(ctx context.Context, project string, freshness snapshot.Freshness, collections ...model.Collection) ([]model.Object, error) {
	lists, err := c.listAll(ctx, model.Region{Project: project}, freshness, collections...)
	return slices.Concat(lists...), err
}

func (c *Client) listAll(ctx context.Context, region model.Region, freshness snapshot.Freshness, collections ...model.Collection) ([][]model.Object, error) {
	lists := make([][]model.Object, len(collections))
	var all errgroup.Group
	for i, collection := range collections {
		all.Go(func() (err error) {
			lists[i], err = c.lists.Get(ctx, listing{region: region, collection: collection}, freshness)
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return make([][]model.Object, len(collections)), err
	}
	return lists, nil
}

// Get reads one object. If it does not exist, the error is NotFound.
func (c *Client) Get(ctx context.Context, id model.ID, freshness snapshot.Freshness) (model.Object, error) {
	return c.objects.Get(ctx, id, freshness)
}

// Subnet reads a subnetwork. If it does not exist, the error is NotFound.
func (c *Client) Subnet(ctx context.Context, id model.ID, freshness snapshot.Freshness) (model.Subnet, error) {
	return c.subnets.Get(ctx, id, freshness)
}

// Zones returns the names of a region's zones, in order.
func (c *Client) Zones(ctx context.Context, region model.Region) ([]string, error) {
	all, err := c.zones.Shared(ctx, region.Project)
	return slices.DeleteFunc(slices.Sorted(slices.Values(all)), func(zone string) bool { return model.RegionOf(zone) != region.Name }), err
}

// Link returns an object's whole URL, which a backend service wants.
func (c *Client) Link(id model.ID) string { return "https://www." + c.universe + apiPath + id.String() }
