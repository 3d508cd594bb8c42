package dialect

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
)

const (
	kubeVIPAddresses = "kube-vip.io/loadbalancerIPs"

	// kube-vip lets any Services share an address, so it has no key of its own by which they agree to.
	kubeVIPSharing = "lbfrontend/sharing-key"
)

// The cloud provider counts an address as used only if its Service has this label.
var kubeVIPLabel = cluster.Label("implementation")

type kubeVIP struct{ bareMetal }

func (kubeVIP) Traits() Traits {
	return Traits{
		Name:         "kube-vip",
		ClassWords:   []string{"kube-vip"},
		Managers:     []string{"kube-vip-cloud-provider", "kube-vip"},
		Receipts:     []string{"kube-vip.io/vipHost"},
		Prefixes:     []string{"kube-vip.io/"},
		Marks:        cluster.Fields{kubeVIPLabel: "kube-vip"},
		RequestKeys:  []string{kubeVIPAddresses},
		SharingKeys:  []string{kubeVIPSharing},
		Reservations: true,
		Cure: "kube-vip before 0.8.10 reads a Service's address only once. Upgrade it, or restart the kube-vip pods " +
			"(they may also hold the control plane's address) or re-create the Service, and apply again.",
	}
}

func (kubeVIP) Asked(svc *cluster.Live) []netip.Addr {
	return Listed(cmp.Or(svc.Annotations[kubeVIPAddresses], svc.LoadBalancerIP))
}

// Translate keeps a spec.loadBalancerIP that is set in step: versions before 0.5.12 read nothing
// else, and the others fall back to it. A list with a space is rewritten; see commaList.
func (kubeVIP) Translate(_ context.Context, _ Sources, svc *cluster.Live, request Request) (cluster.Fields, error) {
	fields := requestFields(request, kubeVIPAddresses, kubeVIPSharing)
	if !strings.ContainsFunc(svc.Annotations[kubeVIPAddresses], unicode.IsSpace) {
		keepSpelling(fields, svc, kubeVIPAddresses)
	}
	fields[kubeVIPLabel] = "kube-vip"
	switch {
	case specIsAmong(svc, request.Addresses):
		fields[cluster.LoadBalancerIP] = svc.LoadBalancerIP
	case svc.LoadBalancerIP != "":
		fields[cluster.LoadBalancerIP] = address.Sorted(request.Addresses)[0].String()
	}
	return fields, nil
}

func (kubeVIP) Check(ctx context.Context, from Sources, svc *cluster.Live, request Request) error {
	if request.AllowOutsidePool {
		return nil
	}
	config, err := from.Cluster.ConfigMap(ctx, "kube-system", "kubevip", from.Freshness)
	if err != nil {
		return unlessUnreadable(err)
	}
	// The first key found is the pool; nothing overflows into the next.
	keys := []string{"cidr-" + svc.Name.Namespace, "cidr-global", "range-" + svc.Name.Namespace, "range-global"}
	at := slices.IndexFunc(keys, func(key string) bool { return config[key] != "" })
	if at < 0 {
		return nil
	}
	return checkEach([]pool{{name: keys[at], ranges: strings.Split(config[keys[at]], ",")}}, svc, request.Addresses,
		"Choose an address in the pool, or add this one to ConfigMap kube-system/kubevip. "+
			"kube-vip also announces addresses outside its pools: if that is what you want, set allow_outside_pool = true.")
}

func (kubeVIP) Obstacle(_ *cluster.Live, sharingKey string, holder *cluster.Live) string {
	switch theirs := holder.Annotations[kubeVIPSharing]; {
	case len(holder.Ports) == 0:
		return "A Service with no ports reserves its address."
	case sharingKey == "":
		return "To share the address, set sharing_key."
	case theirs != "" && theirs != sharingKey:
		return fmt.Sprintf("Its sharing key is %q, not %q.", theirs, sharingKey)
	}
	return ""
}

func (kubeVIP) Annotations(_ context.Context, _ Sources, request Request, _ Hints) (map[string]string, error) {
	return requestFields(request, kubeVIPAddresses, kubeVIPSharing).Annotations(), nil
}
