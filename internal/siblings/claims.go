package siblings

import (
	"fmt"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Claims are the addresses, names and ports that the existing resources of a plan ask for. Two that cannot
// both have their way are refused at plan if the apply would lose something. Whichever is planned second gets the refusal.
type Claims struct {
	mu      sync.Mutex
	byThing map[string][]claim
}

// Aim is what a resource plans for a thing.
type Aim int

const (
	// Holds is the aim of a resource that stays, and has the thing or gets it in an update.
	Holds Aim = iota
	// Replaces is that of a resource which is destroyed, and then created with the thing.
	Replaces
	// Removes is that of `unmanaged = "remove"`.
	Removes
	// Sets is that of a resource which gives the thing one value. Two would undo each other at every apply.
	Sets
)

// AimOf returns Replaces or Holds.
func AimOf(replaced bool) Aim {
	if replaced {
		return Replaces
	}
	return Holds
}

type claim struct {
	resource string
	aim      Aim
}

// Declare records a resource's aim for some things.
func (c *Claims) Declare(resource string, aim Aim, things ...string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byThing == nil {
		c.byThing = map[string][]claim{}
	}
	for _, thing := range things {
		for _, other := range c.byThing[thing] {
			if err := clash(thing, aim, other.aim); err != nil && other.resource != resource {
				return err
			}
		}
		c.byThing[thing] = append(c.byThing[thing], claim{resource: resource, aim: aim})
	}
	return nil
}

func clash(thing string, a, b Aim) error {
	switch lesser, greater := min(a, b), max(a, b); {
	case lesser == Sets:
		return &refusal.Error{
			Summary: "Two resources set the same thing",
			Detail:  fmt.Sprintf("This resource and another one give different values to %s. Each apply would undo one of them.", thing),
			Cure:    "Remove one of the two resources. If they are two handovers that exchange their addresses, change active in both.",
		}
	case greater == Replaces:
		return &refusal.Error{
			Summary: "Two resources ask for the same thing",
			Detail:  fmt.Sprintf("This resource and another one both ask for %s. One of them may replace an old resource. %s", thing, destroysFirst),
			Cure:    "Give one of the two resources another value.",
		}
	case greater == Removes && lesser == Holds:
		return &refusal.Error{
			Summary: "One resource would remove what another declares",
			Detail:  fmt.Sprintf(`A load balancer with unmanaged = "remove" would remove the entry with %s. Another resource declares that entry, but the cloud does not show this.`, thing),
			Cure:    "Add an ignore rule for that entry to the load balancer.",
		}
	default:
		return nil
	}
}
