package assignment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// endingOf says how the wait ended, or nothing if it was not cut short.
func endingOf(ctx context.Context) string {
	switch {
	case ctx.Err() == nil:
		return ""
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "The wait timed out."
	}
	return "The wait was interrupted."
}

// rejected reports whether the API server has refused a write, and would refuse it again.
func rejected(err error) bool { return apiserver.Answered(err) && !apiserver.Transient(err) }

func (r *attempt) explainWrite(err error) error {
	if !rejected(err) {
		return err
	}
	cure := fmt.Sprintf("Check that the provider's user has the verb patch on the %s, and that no admission policy forbids the change.", r.spec.Workload.Kind)
	if !r.spec.NoWayBack { // A handover has no mode.
		cure += ` To write nothing, set mode = "verify".`
	}
	return &refusal.Error{
		Summary: "The cluster refused the request", Detail: fmt.Sprintf("The API server refused the change: %v.", err), Cure: cure,
		Argument: r.spec.argument(), Cause: err,
	}
}

func (r *attempt) notFound(reason error, ending string) error {
	detail := fmt.Sprintf("%s does not exist.", r.spec.Workload)
	if errors.Is(reason, errTerminating) {
		detail = fmt.Sprintf("%s is being deleted, and no new one has replaced it.", r.spec.Workload)
	}
	return &refusal.Error{
		Summary: string(r.spec.Workload.Kind) + " not found", Detail: strings.TrimSpace(detail + " " + ending),
		Cure:     "Check the name and the cluster. This resource creates neither a Service nor a Gateway. If Helm or Argo CD has not created it yet, increase the timeout in the timeouts block.",
		Argument: r.spec.argument(), Cause: reason,
	}
}

// NoService explains that a Gateway has no Service. Ending says how the wait for one ended.
func NoService(gateway workload.Name, ending string) error {
	return &refusal.Error{
		Summary: "The Gateway has no Service",
		Detail:  strings.TrimSpace(fmt.Sprintf("Gateway %s exists, but the provider found no Service that was made for it. %s", gateway, ending)),
		Unless:  "Unless this run starts the Gateway's controller first, the apply fails.",
		Cure: "Check that the Gateway's controller runs, and that the provider may list Services in all namespaces. " +
			"Traefik, and Envoy Gateway with mergeGateways, use one Service for all Gateways. For those, use service in place of gateway.",
		Argument: refusal.At("gateway"), Live: true,
	}
}

// unreachable explains a probe that failed.
func (r *attempt) unreachable(ctx context.Context, failure error) error {
	cure := "Check that the Service has ready pods, and that the probe's port and path are right. Check that the machine that runs Terraform can reach the address."
	if diagnosis := r.diagnose(ctx); diagnosis.Cure != "" {
		cure += "\n\n" + diagnosis.Cure
	}
	return &refusal.Error{
		Summary: "The address does not answer",
		Detail:  fmt.Sprintf("The status of Service %s shows %s, but %v.", r.svc.Name, address.Phrase(r.spec.Addresses), failure),
		Cure:    cure, Argument: refusal.At("probe"), Cause: failure,
	}
}

// conclude explains why the attempt ended, and gives the Service back an address that the attempt
// cost it. It returns nil if the Service turns out to be served after all.
func (r *attempt) conclude(ctx context.Context, reason error, ending string) error {
	if errors.Is(reason, ErrAbsent) || errors.Is(reason, errTerminating) {
		return r.notFound(reason, ending)
	}
	if awaitsService(reason) {
		return NoService(r.spec.Workload.Name, ending)
	}
	if r.result.Dialect == nil || r.earlier == nil && !errors.Is(reason, errNotServed) {
		return reason
	}
	// The controller may have acted since the last look, above all after an interrupt.
	if svc, _ := r.Cluster.Locate(ctx, r.spec.Workload, snapshot.Fresh); svc != nil && svc.UID == r.uid {
		r.svc = svc
		if r.observe(ctx) == nil && errors.Is(reason, errNotServed) && address.Same(r.result.InForce(r.spec.Verify), r.spec.Addresses) {
			return nil
		}
	}
	if _, refused := errors.AsType[*refusal.Error](reason); refused && !r.lostAddress() {
		return reason
	}
	diagnosis := r.diagnose(ctx)
	lines := r.evidence(ctx, diagnosis)
	if !errors.Is(reason, errNotServed) {
		lines = append(lines, "Last error: "+reason.Error())
	}
	aftermath := "The Service still asks for the new address."
	switch {
	case r.spec.NoWayBack:
		aftermath = ""
	case r.mustGoBack():
		aftermath = r.putBack(ctx)
	case !r.spec.writes(r.result.Dialect):
		aftermath = "The provider changed nothing."
	case r.asked == nil:
		aftermath = "The provider could not confirm that its change reached the Service."
	}
	return &refusal.Error{
		Summary:  "Service is not served at the requested address",
		Detail:   strings.TrimSpace("The controller has not given the Service the address:\n\n" + refusal.List(lines) + "\n\n" + strings.TrimSpace(ending+" "+aftermath)),
		Cure:     cmp.Or(diagnosis.Cure, r.result.Dialect.Traits().Cure),
		Argument: refusal.At("addresses"), Cause: reason,
	}
}

// evidence lists what can be seen of why the Service is not served.
func (r *attempt) evidence(ctx context.Context, diagnosis dialect.Diagnosis) []string {
	served := address.Phrase(r.result.Served)
	if diagnosis.Cause != "" && len(r.result.Served) > 0 {
		served += ", if its status is still true"
	}
	lines := []string{
		string(r.spec.Workload.Kind) + ": " + r.spec.Workload.Name.String(),
		"Requested: " + address.Phrase(r.spec.Addresses),
		"Served: " + served,
	}
	if r.svc == nil {
		return lines
	}
	if !address.Same(r.svc.Addresses, r.result.Served) && len(r.svc.Addresses) > 0 {
		lines = append(lines, "In the Service's status: "+address.Phrase(r.svc.Addresses))
	}
	if r.svc.ThroughGateway() {
		lines = append(lines, "Its Service: "+r.svc.Name.String())
	}
	if echoed := address.Without(r.svc.ShownByGateway(), r.svc.Addresses); len(echoed) > 0 {
		lines = append(lines, fmt.Sprintf("The Gateway's status shows %s, but its Service does not have that address.", address.Phrase(echoed)))
	}
	// Without the list there is no holder to name, and the event may still name it.
	others, _ := r.Cluster.Visible(ctx, r.svc.Name.Namespace, snapshot.Fresh)
	for _, addr := range address.Without(r.spec.Addresses, r.result.Served) {
		var holders []workload.Name
		for _, other := range others {
			if other.Name != r.svc.Name && slices.Contains(other.Addresses, addr) {
				holders = append(holders, other.Name)
			}
		}
		if len(holders) > 0 {
			lines = append(lines, fmt.Sprintf("Holder of %s: %s", addr, strings.Join(workload.Strings(holders), ", ")))
		}
	}
	for _, condition := range r.svc.Conditions {
		if condition.Status == metav1.ConditionFalse {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("Condition %s: %s %s", condition.Type, condition.Reason, condition.Message)))
		}
	}
	if event := r.Cluster.LatestWarning(ctx, r.svc.Name); event != "" {
		lines = append(lines, "Latest warning event: "+event)
	}
	if diagnosis.Cause != "" {
		lines = append(lines, "Cause: "+diagnosis.Cause)
	}
	return lines
}
