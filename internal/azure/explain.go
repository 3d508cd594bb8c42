package azure

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// explainRead puts the failed read of a declared object on the argument that names it.
func explainRead(err error, argument refusal.Path, kind ResourceType, id ID) error {
	if !NotFound(err) {
		return denied(err, argument, "read", id)
	}
	cure := "Check the ID, and that it is created before this resource."
	if kind == LoadBalancerType {
		cure = "The controller makes its load balancer with the first Service, and deletes it with the last. " +
			"To have it there first, declare it with lbfrontend_azure_load_balancer."
	}
	return &refusal.Error{
		Summary: "No such " + kind.Noun, Detail: fmt.Sprintf("The %s %s does not exist.", kind.Noun, id),
		Cure: cure, Argument: argument, Live: true, Cause: err,
	}
}

// denied explains a 403, on the argument that names the object. It leaves other errors as they are.
func denied(err error, argument refusal.Path, action string, id ID) error {
	if !Forbidden(err) {
		return err
	}
	cure := "Grant the action that Azure names."
	if action != "read" {
		cure += " Writing a load balancer needs join rights on the public IP or subnet of every frontend on it, " +
			"and an AKS node resource group under lockdown takes no writes at all."
	}
	return &refusal.Error{
		Summary: "Azure denied access",
		Detail:  fmt.Sprintf("The provider's identity may not %s %s. %v", action, id, err),
		Cure:    cure, Argument: argument, Cause: err,
	}
}

// mentions reports whether Azure's message has the word.
func mentions(err error, word string) bool {
	failure, ok := errors.AsType[*APIError](err)
	return ok && slices.ContainsFunc(strings.Fields(failure.Message), func(field string) bool {
		field = strings.ToLower(strings.Trim(field, `.,;'"()`))
		return field == strings.ToLower(word) || strings.HasSuffix(field, "/"+strings.ToLower(word))
	})
}

// explainWrite puts Azure's refusal of a claim on the argument that it is about.
func (c Claim) explainWrite(err error, lb ID) error {
	failure, answered := errors.AsType[*APIError](err)
	if _, explained := errors.AsType[*refusal.Error](err); explained || !answered {
		return err
	}
	if Forbidden(err) && mentions(err, c.Address.Key()) {
		return denied(err, c.atAddress(), "write", lb)
	}
	if Forbidden(err) {
		return denied(err, c.at("load_balancer_id"), "write", lb)
	}
	if NotFound(err) {
		return explainRead(err, c.at("load_balancer_id"), LoadBalancerType, lb)
	}
	argument := c.at("load_balancer_id")
	switch code := strings.ToLower(failure.Code); {
	case strings.Contains(code, "zone"):
		argument = c.at("zones")
	case strings.Contains(code, "publicip"), strings.Contains(code, "privateip"), mentions(err, c.Address.Key()):
		argument = c.atAddress()
	case len(c.Rules) > 0 && (strings.Contains(code, "rule") || strings.Contains(code, "probe")):
		argument = c.at("rules")
	}
	return &refusal.Error{
		Summary:  "Azure refused the change",
		Detail:   fmt.Sprintf("The frontend with %s could not be written to load balancer %q. %v", c.Address, lb.Name, err),
		Argument: argument, Cause: err,
	}
}

// explainCreation puts Azure's refusal of a new load balancer on the argument that it is about.
func (u Update) explainCreation(err error) error {
	failure, answered := errors.AsType[*APIError](err)
	if _, explained := errors.AsType[*refusal.Error](err); explained || !answered {
		return err
	}
	if failure.has("ResourceGroupNotFound") {
		return &refusal.Error{
			Summary:  "No such resource group",
			Detail:   fmt.Sprintf("Subscription %s has no resource group %q.", u.LoadBalancer.Group.Subscription, u.LoadBalancer.Group.Name),
			Cure:     "Check the name and the provider's subscription_id, and that the group is created before this resource.",
			Argument: refusal.At("resource_group_name"), Cause: err,
		}
	}
	for _, claim := range u.Claims {
		if mentions(err, claim.frontendName()) || mentions(err, claim.Address.Key()) {
			return claim.explainWrite(err, u.LoadBalancer)
		}
	}
	for _, argument := range []string{"location", "sku"} {
		if strings.Contains(strings.ToLower(failure.Code), argument) {
			return &refusal.Error{Summary: "Azure refused the load balancer", Detail: err.Error(), Argument: refusal.At(argument), Cause: err}
		}
	}
	return err
}
