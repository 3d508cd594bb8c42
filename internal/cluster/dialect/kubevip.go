package dialect

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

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

type kubeVIP struct{}

func (kubeVIP) Traits() Traits {
	return Traits{
		Name:           "kube-vip",
		ClassWords:     []string{"kube-vip"},
		Managers:       []string{"kube-vip-cloud-provider", "kube-vip"},
		Receipts:       []string{kubeVIPReceipt},
		Prefixes:       []string{"kube-vip.io/"},
		Marks:          cluster.Fields{kubeVIPLabel: "kube-vip"},
		OptOuts:        cluster.Fields{cluster.Annotation("kube-vip.io/ignore"): "true"},
		RequestKeys:    []string{kubeVIPAddresses},
		SharingKeys:    []string{kubeVIPSharing},
		Reservations:   true,
		Unlimited:      true,
		Leases:         true,
		TakesInterface: true,
		Cure: "Check that kube-vip runs, and that the Service has ready endpoints. " +
			"Check that kube-vip does not use --disableServiceUpdates, which stops it from writing status.\n\n" + kubeVIPMoveCure,
	}
}

func (kubeVIP) Asked(svc *cluster.Live) []netip.Addr {
	return Listed(cmp.Or(svc.Annotations[kubeVIPAddresses], svc.LoadBalancerIP))
}

// Translate keeps a spec.loadBalancerIP that is set in step: versions before 0.5.12 read nothing
// else, and the others fall back to it. A list loses its spaces (see commaList) but keeps its order,
// since kube-vip takes another order for a move.
func (d kubeVIP) Translate(_ context.Context, from Sources, svc *cluster.Live, request Request) (cluster.Fields, error) {
	fields, list := requestFields(request, kubeVIPAddresses, kubeVIPSharing), cluster.Annotation(kubeVIPAddresses)
	keepSpelling(fields, svc, kubeVIPAddresses)
	fields[list] = strings.Join(strings.Fields(fields[list]), "")
	d.doubtStatus(from.Notes, fields, svc, request.Addresses)
	fields[kubeVIPLabel] = "kube-vip"
	switch {
	case specIsAmong(svc, request.Addresses):
		fields[cluster.LoadBalancerIP] = svc.LoadBalancerIP
	case svc.LoadBalancerIP != "":
		fields[cluster.LoadBalancerIP] = address.Sorted(request.Addresses)[0].String()
	}
	return fields, nil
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
