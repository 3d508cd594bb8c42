package ownership

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// obstaclesIn is the one rule for deleting a whole object. It returns the parts that keep the object:
//
//	the part                                             keeps it
//	matches an ignore rule, or is claimed                always
//	was declared by this resource                        no
//	is a controller's                                    until its workload is proved gone
//	is another resource's pin                            always
//	is anybody else's                                    unless the plan listed it, or Forced is set
//
// A part that carries no traffic by itself, such as a probe, goes with an object of Terraform's. It goes
// with a controller's object only if that controller made it for no workload in particular.
func (in Intent) obstaclesIn(whole Entry) []Claim {
	if len(whole.Parts) == 0 {
		return nil
	}
	terraforms := in.Attribute(whole).Owner == Terraform
	var obstacles []Claim
	for _, part := range whole.Parts {
		if part.Key.Kind == Field || part.Key.Kind == Tag && terraforms {
			continue // Nothing is left for an ignored tag to be kept on.
		}
		obstacles = append(obstacles, in.obstacles(part, terraforms)...)
	}
	return obstacles
}

func (in Intent) obstacles(part Entry, ofTerraformsObject bool) []Claim {
	if rule, ignored := in.Ignore.Match(part); ignored {
		return []Claim{{Holder: part.String() + ", which matches " + rule.String()}}
	}
	if claims := in.claimsOn(part); len(claims) > 0 {
		for i, claim := range claims {
			claims[i].Holder = part.String() + ", which is needed by " + claim.Holder
		}
		return claims
	}
	owner := in.Attribute(part)
	shared := owner.Owner == Controller && owner.Workload.IsZero()
	if part.Key.Kind.passive() && (ofTerraformsObject || shared) || in.takesAlong(part, owner.Owner) {
		return nil
	}
	return []Claim{{Holder: describePart(part, owner)}}
}

func (in Intent) takesAlong(part Entry, owner Owner) bool {
	switch {
	case owner == Controller:
		return part.Abandoned
	case owner == Terraform && in.Prior[part.Key], owner == Unmanaged && in.Listed[part.Key]:
		return true
	default:
		return in.Forced && !part.Pin
	}
}

// passive reports whether an entry of the kind carries no traffic unless another entry uses it.
func (k Kind) passive() bool {
	return slices.Contains([]Kind{Probe, Pool, Tag, TargetGroup, SecurityGroup}, k)
}

func describePart(part Entry, owner Attribution) string {
	switch {
	case !owner.Workload.IsZero():
		return part.String() + " of " + owner.Workload.String()
	case owner.Owner == Controller:
		return part.String() + ", which a controller made for a workload that may still exist"
	case owner.Owner == Platform:
		return part.String() + ", which belongs to " + cmp.Or(owner.Platform, "the platform")
	case owner.Owner == Terraform:
		return part.String() + ", which belongs to another lbfrontend resource"
	default:
		return part.String() + ", which somebody else made"
	}
}

// Explain says what comes of destroying a load balancer that stays. One that is not Terraform's leaves the state with a
// warning. One that is Terraform's is refused. Doubt says why a workload that was not seen does not count as gone, if any.
func (k Kept) Explain(doubt error) ([]refusal.Warning, error) {
	if k.Owner != Terraform {
		return []refusal.Warning{k.leftInPlace(doubt)}, nil
	}
	inUse := &refusal.Error{
		Summary: "The load balancer is in use",
		Detail:  fmt.Sprintf("The provider does not delete %s while it has these parts:\n\n%s", k.Entry, refusal.List(k.HolderNames())),
		Unless:  "Unless this run removes these parts first, the destroy is refused. That is normal when the same run destroys the Services or the cluster.",
		Cure: "Remove what uses the load balancer, and destroy again. To keep the load balancer and only stop managing it, use a removed block with destroy = false.\n\n" +
			"To also delete what other tools or a deleted cluster made, set force_destroy = true, apply, and then destroy. The parts of a cluster that may still exist always stay.",
		Live: true,
	}
	if doubt != nil {
		inUse.Detail += fmt.Sprintf("\n\nThe provider could not confirm that it is unused: %v. If the cluster did not answer, fix the connection or the permissions.", doubt)
	}
	return nil, inUse
}

func (k Kept) leftInPlace(doubt error) refusal.Warning {
	warning := refusal.Warning{
		Summary: "Load balancer left in place",
		Detail:  fmt.Sprintf("Terraform stops managing %s, and does not delete it. It belongs to %s (%s).", k.Entry, k.Owner.noun(), k.Reason),
	}
	if k.Abandoned && len(k.Holders) > 0 {
		warning.Detail += fmt.Sprintf(" It is still needed by %s.", strings.Join(k.HolderNames(), ", "))
	}
	if doubt != nil {
		warning.Detail += fmt.Sprintf(" The provider could not confirm that it is unused: %v.", doubt)
	}
	if k.Owner == Controller {
		warning.Cure = "The controller deletes it when you delete its Service, Ingress or Gateway. That frees its addresses. " +
			"If you have deleted that already, lbfrontend_inventory says how to remove the load balancer."
	}
	return warning
}
