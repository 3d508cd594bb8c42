package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// ExplainRead puts the failed read of a declared object on the argument that names it.
func ExplainRead(err error, argument refusal.Path, kind armid.ResourceType, id armid.ID) error {
	if !NotFound(err) {
		return Denied(err, argument, "read", id)
	}
	refused := &refusal.Error{
		Summary: "No such " + kind.Noun, Detail: fmt.Sprintf("The %s %s does not exist.", kind.Noun, id),
		Unless: "Unless this run creates it first, the apply fails.",
		Cure:   "Check the ID. If this run creates it, make this resource depend on it.", Argument: argument, Live: true, Cause: err,
	}
	switch {
	case !NotFoundInGroup(err):
		refused.Summary = "No such resource group"
		refused.Detail += fmt.Sprintf(" Subscription %s has no resource group %q.", id.Group.Subscription, id.Group.Name)
	case kind == armid.LoadBalancerType:
		refused.Summary = "No such load balancer"
		refused.Cure = "The controller creates its load balancer for the first Service, and deletes it with the last. " +
			`A public IP with retain = "address" and no rules can wait for that. ` +
			"For any other frontend, declare the load balancer with lbfrontend_azure_load_balancer. On AKS, do that only for kubernetes-internal."
	}
	return refused
}

// NotFoundInGroup reports whether the object is missing from a resource group that exists.
func NotFoundInGroup(err error) bool {
	return NotFound(err) && !HasCode(err, "ResourceGroupNotFound", "SubscriptionNotFound")
}

// Denied explains a 403, on the argument that names the object. It leaves other errors as they are.
func Denied(err error, argument refusal.Path, action string, id armid.ID) error {
	if !Forbidden(err) {
		return err
	}
	cure := "Give the provider's identity a role with the action that Azure names."
	if action != "read" {
		cure += " A write needs the join permission for everything that the object refers to, even if that does not change. " +
			"For a load balancer, this means the public IP or subnet of every frontend. " +
			"It also means the network of every pool that lists addresses. An AKS node resource group under lockdown allows no writes at all."
	}
	return &refusal.Error{
		Summary: "Azure denied access",
		Detail:  fmt.Sprintf("The provider's identity is not allowed to %s %s. %v", action, id, err),
		Cure:    cure, Argument: argument, Cause: err,
	}
}

// Mentions reports whether Azure's message has the word.
func Mentions(err error, word string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc(strings.Fields(failure.Message), func(field string) bool {
		field = strings.ToLower(strings.Trim(field, `.,;'"()`))
		return field == strings.ToLower(word) || strings.HasSuffix(field, "/"+strings.ToLower(word))
	})
}
