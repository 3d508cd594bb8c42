package azure

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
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
	subscription  *reads[subscriptionID, *estate]
	view          *reads[ID, *View]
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
		subscription:  newReads(c.readEstate),
		view: newReads(func(ctx context.Context, id ID) (*View, error) {
			return c.readView(ctx, id, snapshot.Shared)
		}),
	}
}

func reader[T any](c *Client, parse func(json.RawMessage) (*T, error)) func(context.Context, ID) (*T, error) {
	return func(ctx context.Context, id ID) (*T, error) {
		raw, err := get[json.RawMessage](ctx, c, c.url(id.String()))
		if err != nil {
			return nil, err
		}
		return parse(raw)
	}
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
	ips := make(PublicIPs, len(listed))
	for _, ip := range listed {
		ips[ip.ID.Key()] = ip
	}
	return ips, err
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
		if ip == nil && unreadable(err) == nil {
			ip, err = c.snapshots.publicIP.get(ctx, id, freshness)
		}
		if err = unreadable(err); err != nil {
			return nil, err
		}
		if ip != nil {
			found[id.Key()] = ip
		}
	}
	return found, nil
}

// unreadable returns err, unless it only says that the object is gone or out of the identity's reach.
func unreadable(err error) error {
	if failure, ok := errors.AsType[*APIError](err); NotFound(err) || Forbidden(err) || ok && failure.has("InvalidAuthenticationTokenTenant") {
		return nil
	}
	return err
}
