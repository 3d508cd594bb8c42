package edit

import (
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// planAttributes returns the attributes to set: the declared ones that differ, and the default of each
// that is removed. It warns of a removed one whose default cannot be set.
func planAttributes(lb model.LoadBalancer, declared model.Attributes, removed []string) (model.Attributes, []refusal.Warning, error) {
	if err := CheckAttributeKeys(declared, lb.Attributes); err != nil {
		return nil, nil, err
	}
	var warnings []refusal.Warning
	set, defaults := declared.MissingFrom(lb.Attributes), model.DefaultAttributes(lb.Scheme)
	for _, key := range removed {
		if fallback, known := defaults[key]; known {
			set[key] = fallback
		} else if key != model.AttributeLogBucket {
			warnings = append(warnings, AttributeStays(key, lb.Attributes[key], refusal.At("attributes")))
		}
	}
	return set, warnings, lb.Attributes.With(set).CheckComplete()
}

// AttributeStays is the warning about a dropped attribute that the provider cannot reset.
func AttributeStays(key, value string, at refusal.Path) refusal.Warning {
	return refusal.Warning{
		Summary:  "The attribute keeps its value",
		Detail:   fmt.Sprintf("Terraform stops managing the attribute %s, but cannot reset it. It stays %q.", key, value),
		Cure:     "To change it, declare it with the value that you want.",
		Argument: at,
	}
}

// CheckAttributeKeys refuses a key that the provider does not know, and that an existing load balancer lacks too.
func CheckAttributeKeys(declared, existing model.Attributes) error {
	for _, key := range declared.Keys() {
		if _, exists := existing[key]; !exists && !model.IsKnownAttribute(key) {
			return &refusal.Error{
				Summary: "No such attribute", Detail: fmt.Sprintf("A Network Load Balancer has no attribute %q.", key),
				Cure: "Check the spelling.", Argument: refusal.At("attributes").Key(key),
			}
		}
	}
	return nil
}
