package dialect

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

const (
	kubeVIPConfig = "ConfigMap kube-system/kubevip"

	// kubeVIPLeases is the pool that leaves every address to DHCP.
	kubeVIPLeases = "0.0.0.0/32"
)

func (d kubeVIP) Check(ctx context.Context, from Sources, svc *cluster.Live, request Request) error {
	if err := checkGround(ctx, from, d, svc, request); err != nil {
		return err
	}
	config, err := from.Cluster.ConfigMap(ctx, "kube-system", "kubevip", from.Freshness)
	warnOfSharing(from.Notes, config, svc, request)
	switch {
	case request.AllowOutsidePool:
		return nil
	case err != nil:
		return from.skipPools(err, "get", kubeVIPConfig)
	}
	key, found := kubeVIPSetting(config, svc, "cidr", "range")
	if !found {
		from.Notes.Skip(poolQuestion, fmt.Sprintf("%s has no pool for namespace %s", kubeVIPConfig, svc.Name.Namespace))
		return nil
	}
	p, cure := pool{name: key, ranges: strings.Split(config[key], ",")}, "Choose an address in the pool, or add this one to "+kubeVIPConfig+". "
	switch config[key] {
	case "":
		p.closed = "is empty, and hides the keys after it"
	case kubeVIPLeases:
		p.closed, cure = "leaves every address to DHCP", "Choose an address that the DHCP server does not give out. "
	}
	return checkEach([]pool{p}, svc, request.Addresses,
		cure+"kube-vip can also announce an address outside its pools. If you want that, set allow_outside_pool = true.")
}

func (kubeVIP) Pools(ctx context.Context, from Sources, svc *cluster.Live) (Pools, error) {
	config, err := from.Cluster.ConfigMap(ctx, "kube-system", "kubevip", from.Freshness)
	key, _ := kubeVIPSetting(config, svc, "cidr", "range")
	return unlessUnreadable([]pool{{name: key, ranges: strings.Split(config[key], ",")}}, err)
}

// kubeVIPSetting returns the key that the cloud provider takes: the first that exists, even if it is empty.
func kubeVIPSetting(config map[string]string, svc *cluster.Live, names ...string) (key string, found bool) {
	for _, name := range names {
		for _, key := range []string{name + "-" + svc.Name.Namespace, name + "-global"} {
			if _, found := config[key]; found {
				return key, true
			}
		}
	}
	return "", false
}

// warnOfSharing tells that the cloud provider gives an IPv4 address that is in use to new Services.
func warnOfSharing(notes *Notes, config map[string]string, svc *cluster.Live, request Request) {
	key, _ := kubeVIPSetting(config, svc, "allow-share")
	shares, _ := strconv.ParseBool(config[key])
	if !shares || !slices.ContainsFunc(request.Addresses, netip.Addr.Is4) {
		return
	}
	notes.Warn(refusal.Warning{
		Summary:  "Other Services may be put on this address",
		Detail:   fmt.Sprintf("%s sets %s. So kube-vip may also give the address of Service %s to a new Service with other ports. It ignores sharing_key.", kubeVIPConfig, key, svc.Name),
		Cure:     "To keep the address for this Service alone, set that key to false.",
		Argument: refusal.At("addresses"),
	})
}
