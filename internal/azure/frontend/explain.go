package frontend

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// explainWrite puts Azure's refusal of a spec on the argument that it is about.
func explainWrite(spec edit.FrontendSpec, err error, lb armid.ID) error {
	failure, answered := errors.AsType[*api.Error](err)
	if _, explained := errors.AsType[*refusal.Error](err); explained || !answered {
		return err
	}
	if api.Forbidden(err) && api.Mentions(err, spec.Address.Key()) {
		return api.Denied(err, spec.AtAddress(), "write", lb)
	}
	if api.Forbidden(err) {
		return api.Denied(err, spec.Argument("load_balancer_id"), "write", lb)
	}
	if api.NotFound(err) {
		return api.ExplainRead(err, spec.Argument("load_balancer_id"), armid.LoadBalancerType, lb)
	}
	argument := spec.Argument("load_balancer_id")
	switch code := strings.ToLower(failure.Code); {
	case strings.Contains(code, "zone"):
		argument = spec.Argument("zones")
	case strings.Contains(code, "publicip"), strings.Contains(code, "privateip"), api.Mentions(err, spec.Address.Key()):
		argument = spec.AtAddress()
	case len(spec.Rules) > 0 && (strings.Contains(code, "rule") || strings.Contains(code, "probe")):
		argument = spec.Argument("rules")
	}
	return &refusal.Error{
		Summary:  "Azure refused the change",
		Detail:   fmt.Sprintf("The provider could not write the frontend with %s to load balancer %q. %v", spec.Address, lb.Name, err),
		Cure:     "Fix what Azure names, and apply again.",
		Argument: argument, Cause: err,
	}
}

// explainWhole puts Azure's refusal of all that a load balancer resource asks for on the argument that it is about.
func explainWhole(request edit.Request, err error) error {
	failure, answered := errors.AsType[*api.Error](err)
	if _, explained := errors.AsType[*refusal.Error](err); explained || !answered {
		return err
	}
	if failure.Has("ResourceGroupNotFound") {
		return &refusal.Error{
			Summary:  "No such resource group",
			Detail:   fmt.Sprintf("Subscription %s has no resource group %q.", request.LoadBalancer.Group.Subscription, request.LoadBalancer.Group.Name),
			Cure:     "Check the name, and the provider's subscription_id. If this run creates the group, make this resource depend on it.",
			Argument: refusal.At("resource_group_name"), Cause: err,
		}
	}
	for _, spec := range request.Frontends {
		if api.Mentions(err, spec.FrontendName()) || api.Mentions(err, spec.Address.Key()) {
			return explainWrite(spec, err, request.LoadBalancer)
		}
	}
	for _, argument := range []string{"location", "sku"} {
		if strings.Contains(strings.ToLower(failure.Code), argument) {
			return &refusal.Error{
				Summary: "Azure refused the load balancer", Detail: err.Error(),
				Cure: "Fix what Azure names, and apply again.", Argument: refusal.At(argument), Cause: err,
			}
		}
	}
	return err
}
