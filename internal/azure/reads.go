package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// reads is a snapshot.Cache whose keys ignore letter case. Requests use the
// spelling that was seen first.
type reads[K interface{ String() string }, V any] struct {
	cache     *snapshot.Cache[string, V]
	spellings sync.Map
}

func newReads[K interface{ String() string }, V any](read func(context.Context, K) (V, error)) *reads[K, V] {
	r := &reads[K, V]{}
	r.cache = snapshot.New(func(ctx context.Context, folded string) (V, error) {
		stored, _ := r.spellings.Load(folded)
		key, _ := stored.(K)
		return read(ctx, key)
	})
	return r
}

func (r *reads[K, V]) get(ctx context.Context, key K, freshness snapshot.Freshness) (V, error) {
	folded := strings.ToLower(key.String())
	r.spellings.LoadOrStore(folded, key)
	return r.cache.Get(ctx, folded, freshness)
}

func (r *reads[K, V]) forget(key K) { r.cache.Forget(strings.ToLower(key.String())) }

// snapshots holds a client's shared reads.
type snapshots struct {
	loadBalancer  *reads[ID, *LoadBalancer]
	loadBalancers *reads[Group, []*LoadBalancer]
	publicIP      *reads[ID, *PublicIP]
	publicIPs     *reads[Group, PublicIPs]
	subnet        *reads[ID, *subnet]
	outsideClaims *reads[Group, outsideClaims]
	subscription  *reads[subscriptionID, *Index]
}

func (c *Client) newSnapshots() snapshots {
	return snapshots{
		loadBalancer: newReads(reader(c, parseLoadBalancer)),
		publicIP:     newReads(reader(c, parsePublicIP)),
		loadBalancers: newReads(func(ctx context.Context, group Group) ([]*LoadBalancer, error) {
			return list(ctx, c, group.collection(LoadBalancerType.Parent), parseLoadBalancer)
		}),
		publicIPs:     newReads(c.listPublicIPs),
		subnet:        newReads(c.readSubnet),
		outsideClaims: newReads(c.readOutsideClaims),
		subscription:  newReads(c.readSubscription),
	}
}

func reader[T any](c *Client, parse func(json.RawMessage) (*T, error)) func(context.Context, ID) (*T, error) {
	return func(ctx context.Context, id ID) (*T, error) {
		target := c.url(id.String())
		raw, err := get[json.RawMessage](ctx, c, target)
		if err != nil {
			return nil, err
		}
		return parseAnswer(target, raw, parse)
	}
}

// LoadBalancer reads one load balancer.
func (c *Client) LoadBalancer(ctx context.Context, id ID, freshness snapshot.Freshness) (*LoadBalancer, error) {
	return c.snapshots.loadBalancer.get(ctx, id, freshness)
}

// LoadBalancers lists a resource group's load balancers.
func (c *Client) LoadBalancers(ctx context.Context, group Group, freshness snapshot.Freshness) ([]*LoadBalancer, error) {
	return c.snapshots.loadBalancers.get(ctx, group, freshness)
}

// GroupPublicIPs lists a resource group's public IP addresses.
func (c *Client) GroupPublicIPs(ctx context.Context, group Group, freshness snapshot.Freshness) (PublicIPs, error) {
	return c.snapshots.publicIPs.get(ctx, group, freshness)
}

func (c *Client) listPublicIPs(ctx context.Context, group Group) (PublicIPs, error) {
	listed, err := list(ctx, c, group.collection(PublicIPType.Parent), parsePublicIP)
	return newPublicIPs(listed), err
}

// PublicIP reads one public IP address. A shared read comes from its group's list.
func (c *Client) PublicIP(ctx context.Context, id ID, freshness snapshot.Freshness) (*PublicIP, error) {
	if freshness == snapshot.Shared {
		if ips, _ := c.GroupPublicIPs(ctx, id.Group, freshness); ips.Get(id) != nil {
			return ips.Get(id), nil
		}
	}
	return c.snapshots.publicIP.get(ctx, id, freshness)
}

// publicIPsByID reads the addresses with one list per group, and one by one
// where a list is forbidden or lacks one. It leaves out any that is gone or
// that the identity may not read.
func (c *Client) publicIPsByID(ctx context.Context, ids []ID, freshness snapshot.Freshness) (PublicIPs, error) {
	found, lists := PublicIPs{}, map[string]PublicIPs{}
	for _, id := range ids {
		group := strings.ToLower(id.Group.String())
		var err error
		if _, listed := lists[group]; !listed {
			lists[group], err = c.GroupPublicIPs(ctx, id.Group, freshness)
		}
		ip := lists[group].Get(id)
		if ip == nil && (err == nil || outOfReach(err)) {
			ip, err = c.snapshots.publicIP.get(ctx, id, freshness)
		}
		if err != nil && !outOfReach(err) {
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
func (c *Client) Subscription(ctx context.Context, id string, freshness snapshot.Freshness) (*Index, error) {
	return c.snapshots.subscription.get(ctx, subscriptionID(id), freshness)
}

func (c *Client) readSubscription(ctx context.Context, subscription subscriptionID) (*Index, error) {
	below := subscription.String() + "/providers/Microsoft.Network/"
	lbs, err := list(ctx, c, below+LoadBalancerType.Parent, parseLoadBalancer)
	if err != nil {
		return nil, fmt.Errorf("listing the subscription's load balancers: %w", err)
	}
	listed, err := list(ctx, c, below+PublicIPType.Parent, parsePublicIP)
	if err != nil {
		return nil, fmt.Errorf("listing the subscription's public IPs: %w", err)
	}
	ips := newPublicIPs(listed)
	return NewIndex(NewViews(lbs, ips, workload.Census{}), ips), nil
}

// Interfaces lists a resource group's network interfaces. Those of a scale set's machines are not among them.
func (c *Client) Interfaces(ctx context.Context, group Group) ([]Interface, error) {
	return list(ctx, c, group.collection("networkInterfaces"), parseInterface)
}
