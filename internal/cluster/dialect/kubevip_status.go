package dialect

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

const (
	// kube-vip writes its node's name here each time that it starts a Service's addresses.
	kubeVIPReceipt = "kube-vip.io/vipHost"

	kubeVIPForwards     = "kube-vip.io/forwardUPNP"
	kubeVIPNeedsNoPods  = "kube-vip.io/allow-reconcile-without-endpoints"
	kubeVIPDropsOnAMove = "Without --servicesElection, kube-vip 1.1.2 to 1.2.3 drops the old address and does not start the new one."
	kubeVIPMoveCure     = kubeVIPDropsOnAMove + " kube-vip before 0.8.10 reads a Service's address only once. " +
		"In both cases, restart the kube-vip pods and apply again. Take care: these pods may also hold the address of the control plane. " +
		"To prevent the problem, run 0.8.10 or later with --servicesElection."
)

var _ Announcer = kubeVIP{}

// Served trusts status unless the receipt is withdrawn; see doubtStatus.
func (d kubeVIP) Served(_ context.Context, _ Sources, svc *cluster.Live) ([]netip.Addr, error) {
	if receiptIsWithdrawn(svc) {
		return nil, nil
	}
	return inStatus(svc, d.Asked(svc)), nil
}

// inStatus leaves out the router's address, which UPnP adds after each of the Service's own.
func inStatus(svc *cluster.Live, asked []netip.Addr) []netip.Addr {
	if svc.Annotations[kubeVIPForwards] != "true" {
		return address.Sorted(svc.Addresses)
	}
	isRouters := func(addr netip.Addr) bool { return addr != svc.Addresses[0] && !slices.Contains(asked, addr) }
	return slices.DeleteFunc(address.Sorted(svc.Addresses), isRouters)
}

func receiptIsWithdrawn(svc *cluster.Live) bool {
	host, found := svc.Annotations[kubeVIPReceipt]
	return found && host == ""
}

// doubtStatus is for a request that changes to what status shows already, as when a failed move is
// undone. Status then proves nothing, so the receipt is emptied until kube-vip writes it again.
func (d kubeVIP) doubtStatus(notes *Notes, fields cluster.Fields, svc *cluster.Live, wanted []netip.Addr) {
	shownAlready := address.Same(inStatus(svc, wanted), wanted) && d.changesRequest(svc, wanted)
	_, writesReceipts := svc.Annotations[kubeVIPReceipt]
	writesReceipts = writesReceipts && !svc.ThroughGateway() // A Gateway would keep the receipt empty.
	switch {
	case receiptIsWithdrawn(svc), shownAlready && writesReceipts:
		fields[cluster.Annotation(kubeVIPReceipt)] = ""
	case shownAlready:
		notes.Skip("Whether kube-vip serves the address", "status showed it before this request, and kube-vip writes no annotation "+kubeVIPReceipt+" here")
	}
}

// changesRequest is false for a Service that asks for nothing: kube-vip then goes by status.
func (d kubeVIP) changesRequest(svc *cluster.Live, wanted []netip.Addr) bool {
	asks := svc.Annotations[kubeVIPAddresses] != "" || svc.LoadBalancerIP != ""
	return asks && !address.Same(d.Asked(svc), wanted)
}

func (d kubeVIP) Risks(ctx context.Context, from Sources, svc *cluster.Live, wanted []netip.Addr) []refusal.Warning {
	var warnings []refusal.Warning
	if len(svc.Addresses) > 0 && (d.changesRequest(svc, wanted) || !address.Same(inStatus(svc, wanted), wanted)) {
		warnings = append(warnings, refusal.Warning{
			Summary:  "A move can take the Service down on kube-vip",
			Detail:   fmt.Sprintf("This changes the addresses of Service %s. %s The provider cannot see which kube-vip you run.", svc.Name, kubeVIPDropsOnAMove),
			Cure:     "If you run one of these versions, turn on --servicesElection first. Or be ready to restart the kube-vip pods.",
			Argument: refusal.At("addresses"),
		})
	}
	idle, err := awaitsEndpoints(ctx, from, svc)
	switch {
	case err != nil:
		from.Notes.Skip(endpointsQuestion, err.Error())
	case idle:
		found := noEndpoints(svc)
		warnings = append(warnings, refusal.Warning{Summary: "The Service has no endpoints", Detail: found.Cause, Cure: found.Cure, Argument: refusal.At("addresses")})
	}
	return warnings
}

func (d kubeVIP) Diagnose(ctx context.Context, from Sources, svc *cluster.Live) Diagnosis {
	idle, err := awaitsEndpoints(ctx, from, svc)
	asked := d.Asked(svc)
	shown := inStatus(svc, asked)
	behind := receiptIsWithdrawn(svc) || !d.Traits().Leased(svc) && !address.Same(asked, shown)
	switch {
	case idle:
		return noEndpoints(svc)
	case len(svc.Addresses) == 0 || !behind:
		return Diagnosis{}
	}
	return Diagnosis{
		Cause:   fmt.Sprintf("kube-vip has not acted on the new address. Status still shows %s, but THE SERVICE MAY BE DOWN.", address.Phrase(shown)),
		Cure:    kubeVIPMoveCure,
		Stalled: err == nil,
	}
}

const endpointsQuestion = "Whether the Service has ready endpoints, which kube-vip 1.2 needs"

// awaitsEndpoints reports whether the Service is seen to lack the endpoints that kube-vip waits for.
func awaitsEndpoints(ctx context.Context, from Sources, svc *cluster.Live) (bool, error) {
	if strings.EqualFold(svc.Annotations[kubeVIPNeedsNoPods], "true") && !svc.LocalTraffic {
		return false, nil
	}
	ready, err := from.Cluster.HasReadyEndpoint(ctx, svc.Name, from.Freshness)
	if err != nil {
		return false, from.Notes.SkipIfForbidden(err, endpointsQuestion, "list on endpointslices")
	}
	return !ready, nil
}

func noEndpoints(svc *cluster.Live) Diagnosis {
	return Diagnosis{
		Silent: true,
		Cause:  fmt.Sprintf("Service %s has no ready endpoints. Without them, kube-vip 1.2 announces no address and does not update the status.", svc.Name),
		Cure: "Start the pods of the Service. An apply waits for them until its timeout. " +
			"With kube-vip 1.2.1 or later and externalTrafficPolicy Cluster, you can instead set the annotation " + kubeVIPNeedsNoPods + ` to "true".`,
	}
}
