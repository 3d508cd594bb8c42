package api

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// FoldedCache is a snapshot.Cache whose keys ignore letter case. Requests use the
// spelling that was seen first.
type FoldedCache[K interface{ String() string }, V any] struct {
	cache     *snapshot.Cache[string, V]
	spellings sync.Map
}

// NewFoldedCache returns a cache that fills itself with read. What says what a read does, and the key completes it.
func NewFoldedCache[K interface{ String() string }, V any](what string, read func(context.Context, K) (V, error)) *FoldedCache[K, V] {
	r := &FoldedCache[K, V]{}
	r.cache = snapshot.New(
		func(folded string) string { return what + " " + r.spelled(folded).String() },
		func(ctx context.Context, folded string) (V, error) { return read(ctx, r.spelled(folded)) },
	)
	return r
}

func (r *FoldedCache[K, V]) spelled(folded string) K {
	stored, _ := r.spellings.Load(folded)
	key, _ := stored.(K)
	return key
}

// Get returns the value for a key, read as freshly as asked.
func (r *FoldedCache[K, V]) Get(ctx context.Context, key K, freshness snapshot.Freshness) (V, error) {
	folded := strings.ToLower(key.String())
	r.spellings.LoadOrStore(folded, key)
	return r.cache.Get(ctx, folded, freshness)
}

// Forget makes the next Get of the key read again.
func (r *FoldedCache[K, V]) Forget(key K) { r.cache.Forget(strings.ToLower(key.String())) }

// snapshots holds a client's shared reads.
type snapshots struct {
	loadBalancer  *FoldedCache[armid.ID, *model.LoadBalancer]
	loadBalancers *FoldedCache[armid.Group, []*model.LoadBalancer]
	publicIP      *FoldedCache[armid.ID, *model.PublicIP]
	publicIPs     *FoldedCache[armid.Group, model.PublicIPs]
	subnet        *FoldedCache[armid.ID, *model.Subnet]
	outsideClaims *FoldedCache[armid.Group, owners.OutsideClaims]
	interfaces    *FoldedCache[armid.Group, []model.Interface]
	subscription  *FoldedCache[subscriptionID, *owners.Index]
}

func (c *Client) newSnapshots() snapshots {
	return snapshots{
		loadBalancer: NewFoldedCache("reading", c.loadBalancerReader()),
		publicIP:     NewFoldedCache("reading", readerOf(c, model.ParsePublicIP)),
		loadBalancers: NewFoldedCache("listing the load balancers in", func(ctx context.Context, group armid.Group) ([]*model.LoadBalancer, error) {
			return list(ctx, c, group.Collection(armid.LoadBalancerType.Parent), model.ParseLoadBalancer)
		}),
		publicIPs:     NewFoldedCache("listing the public IPs in", c.listPublicIPs),
		subnet:        NewFoldedCache("reading", c.readSubnet),
		outsideClaims: NewFoldedCache("listing what uses the load balancers in", c.readOutsideClaims),
		interfaces:    NewFoldedCache("listing the network interfaces in", c.listInterfaces),
		subscription:  NewFoldedCache("listing the load balancers and public IPs in", c.readSubscription),
	}
}

func readerOf[T any](client *Client, parse func(json.RawMessage) (*T, error)) func(context.Context, armid.ID) (*T, error) {
	return func(ctx context.Context, id armid.ID) (*T, error) {
		target := client.url(id.String())
		raw, err := get[json.RawMessage](ctx, client, target)
		if err != nil {
			return nil, err
		}
		return parseAnswer(target, raw, parse)
	}
}

// loadBalancerReader keeps the last read of each load balancer, which makes the next one quick to parse.
func (c *Client) loadBalancerReader() func(context.Context, armid.ID) (*model.LoadBalancer, error) {
	var last sync.Map
	return func(ctx context.Context, id armid.ID) (*model.LoadBalancer, error) {
		stored, _ := last.LoadOrStore(id.Key(), new(model.LoadBalancer))
		earlier, _ := stored.(*model.LoadBalancer)
		lb, err := readerOf(c, earlier.ParseNext)(ctx, id)
		if err == nil {
			last.Store(id.Key(), lb)
		}
		return lb, err
	}
}

// LoadBalancer reads one load balancer.
func (c *Client) LoadBalancer(ctx context.Context, id armid.ID, freshness snapshot.Freshness) (*model.LoadBalancer, error) {
	return c.snapshots.loadBalancer.Get(ctx, id, freshness)
}

// LoadBalancers lists a resource group's load balancers.
func (c *Client) LoadBalancers(ctx context.Context, group armid.Group, freshness snapshot.Freshness) ([]*model.LoadBalancer, error) {
	return c.snapshots.loadBalancers.Get(ctx, group, freshness)
}

// GroupPublicIPs lists a resource group's public IP addresses.
func (c *Client) GroupPublicIPs(ctx context.Context, group armid.Group, freshness snapshot.Freshness) (model.PublicIPs, error) {
	return c.snapshots.publicIPs.Get(ctx, group, freshness)
}

func (c *Client) listPublicIPs(ctx context.Context, group armid.Group) (model.PublicIPs, error) {
	listed, err := list(ctx, c, group.Collection(armid.PublicIPType.Parent), model.ParsePublicIP)
	return model.NewPublicIPs(listed), err
}

// PublicIP reads one public IP address. A shared read comes from its group's list.
func (c *Client) PublicIP(ctx context.Context, id armid.ID, freshness snapshot.Freshness) (*model.PublicIP, error) {
	if freshness == snapshot.Shared {
		if ips, _ := c.GroupPublicIPs(ctx, id.Group, freshness); ips.Get(id) != nil {
			return ips.Get(id), nil
		}
	}
	return c.snapshots.publicIP.Get(ctx, id, freshness)
}

// PublicIPsByID reads the addresses with one list per group, and one by one
// where a list is forbidden or lacks one. It leaves out any that is gone or
// that the identity may not read.
func (c *Client) PublicIPsByID(ctx context.Context, ids []armid.ID, freshness snapshot.Freshness) (model.PublicIPs, error) {
	found, lists := model.PublicIPs{}, map[string]model.PublicIPs{}
	for _, id := range ids {
		group := strings.ToLower(id.Group.String())
		var err error
		if _, listed := lists[group]; !listed {
			lists[group], err = c.GroupPublicIPs(ctx, id.Group, freshness)
		}
		ip := lists[group].Get(id)
		if ip == nil && (err == nil || OutOfReach(err)) {
			ip, err = c.snapshots.publicIP.Get(ctx, id, freshness)
		}
		if err != nil && !OutOfReach(err) {
			return nil, err
		}
		if ip != nil {
			found[id.Key()] = ip
		}
	}
	return found, nil
}

type subscriptionID string

func (s subscriptionID) String() string { return "/subscriptions/" + string(s) }

// Subscription indexes a subscription's load balancers and public IPs, for questions about a Service, which names no
// resource group. Azure silently leaves out what the identity may not read, so that something is missing proves nothing.
func (c *Client) Subscription(ctx context.Context, id string, freshness snapshot.Freshness) (*owners.Index, error) {
	return c.snapshots.subscription.Get(ctx, subscriptionID(id), freshness)
}

func (c *Client) readSubscription(ctx context.Context, subscription subscriptionID) (*owners.Index, error) {
	below := subscription.String() + "/providers/Microsoft.Network/"
	lbs, err := list(ctx, c, below+armid.LoadBalancerType.Parent, model.ParseLoadBalancer)
	if err != nil {
		return nil, fmt.Errorf("listing the subscription's load balancers: %w", err)
	}
	listed, err := list(ctx, c, below+armid.PublicIPType.Parent, model.ParsePublicIP)
	if err != nil {
		return nil, fmt.Errorf("listing the subscription's public IPs: %w", err)
	}
	ips := model.NewPublicIPs(listed)
	return owners.NewIndex(owners.NewViews(lbs, ips, workload.Census{}), ips), nil
}

// Interfaces lists a resource group's network interfaces. Those of a scale set's machines are not among them.
func (c *Client) Interfaces(ctx context.Context, group armid.Group, freshness snapshot.Freshness) ([]model.Interface, error) {
	return c.snapshots.interfaces.Get(ctx, group, freshness)
}

func (c *Client) listInterfaces(ctx context.Context, group armid.Group) ([]model.Interface, error) {
	return list(ctx, c, group.Collection("networkInterfaces"), model.ParseInterface)
}
