// Package reservation makes an IP outlive its forwarding rule, and gives it up again.
package reservation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrLost means that an external IP has neither a rule nor an Address. Google has taken it back.
var ErrLost = errors.New("no forwarding rule has the address any more, so it cannot be reserved")

// Reserver lasts as long as the provider's process.
type Reserver struct {
	Client *api.Client
	// spots has a *spotLock for each IP that this run has worked on.
	spots sync.Map
}

// spotLock keeps one resource from releasing what another resource of the run relies on.
type spotLock struct {
	sync.Mutex
	reliedOn bool
}

func (r *Reserver) lock(spot model.Spot) *spotLock {
	stored, _ := r.spots.LoadOrStore(spot, &spotLock{})
	lock, _ := stored.(*spotLock)
	lock.Lock()
	return lock
}

// Request is one IP to reserve.
type Request struct {
	Region model.Region
	Spot   model.Spot
	// Name is empty for the usual one.
	Name string
	For  workload.Name
	// Briefly says that the caller means to release the Address again in this run.
	Briefly bool
	Witness workload.Witness
	Ignore  ownership.IgnoreRules
}

// Reserve returns the lasting Address of an IP, and makes one if there is none. Somebody else's is enough.
func (r *Reserver) Reserve(ctx context.Context, request Request) (reserved model.Object, made bool, err error) {
	lock := r.lock(request.Spot)
	defer lock.Unlock()
	lock.reliedOn = lock.reliedOn || !request.Briefly
	err = r.Client.Converge(ctx, request.Spot.IP.String()+" to be reserved", func(ctx context.Context) (*api.Write, error) {
		frontends, err := r.Client.Frontends(ctx, request.Region, snapshot.Fresh)
		if err != nil {
			return nil, err
		}
		switch found := frontends.AddressAt(request.Spot); {
		case found == nil:
			made = true
			return request.insertion(frontends)
		case !found.Lasts():
			return request.supersede(ctx, frontends, *found)
		case found.Reserving:
			return nil, wait.Again(errors.New("the reservation is not finished"))
		default:
			reserved, made = *found, made && found.ID.Name == request.name()
			return nil, nil
		}
	})
	return reserved, made && err == nil, err
}

func (q Request) name() string { return cmp.Or(q.Name, model.AddressName(q.Spot)) }

func (q Request) insertion(frontends model.Frontends) (*api.Write, error) {
	wanted := model.Object{
		ID: q.Region.ID(model.Addresses, q.name()), Note: model.Note{Workload: workload.ServiceRef(q.For), Mark: model.Made},
		IP: q.Spot.IP, Scheme: model.Internal, Subnetwork: q.Spot.Subnetwork,
	}
	if !q.Spot.IsInternal() {
		rules := frontends.RulesAt(q.Spot)
		if len(rules) == 0 {
			return nil, fmt.Errorf("%s: %w", q.Spot.IP, ErrLost)
		}
		wanted.Scheme, wanted.Tier = model.External, rules[0].Tier
	}
	if other := frontends.AddressNamed(q.name()); other != nil {
		return nil, NameTaken(*other)
	}
	return &api.Write{Object: wanted, Intent: ownership.Intent{Declared: ownership.SetOf(wanted.Key())}}, nil
}

// NameTaken refuses a name that the Address of another IP has.
func NameTaken(other model.Object) error {
	return &refusal.Error{
		Summary: "The address name is taken",
		Detail:  fmt.Sprintf("In %s, the name %q belongs to the address %s. The Service is not served there.", other.ID.Region, other.ID.Name, other.IP),
		Cure:    "Choose another address_name. To move the Service to that address, use lbfrontend_service_address.", Argument: refusal.At("address_name"),
	}
}

// staleAfter is longer than any sync of a controller. A reservation of that age was left by one that failed.
const staleAfter = 5 * time.Minute

// supersede waits for a controller's own reservation to pass. A stale one is deleted, since an Address cannot be renamed. Only
// the rule holds the IP until the next write, so the controller must have no reason to delete that rule.
func (q Request) supersede(ctx context.Context, frontends model.Frontends, held model.Object) (*api.Write, error) {
	if held.Created.IsZero() || time.Since(held.Created) < staleAfter {
		return nil, wait.Again(fmt.Errorf("the controller still has it reserved as %q", held.ID.Name))
	}
	if other := frontends.AddressNamed(q.name()); other != nil {
		return nil, NameTaken(*other)
	}
	if rule, ignored := q.Ignore.Match(held.Entry()); ignored {
		return nil, stuck(held, fmt.Sprintf("It matches %s.", rule), "Remove that ignore rule, and apply again.")
	}
	for _, rule := range frontends.RulesAt(q.Spot) {
		if q.isAtRest(ctx, frontends, rule) {
			return &api.Write{Object: held, Delete: true, Read: []ownership.Entry{held.Entry()}, Intent: ownership.Intent{Superseded: ownership.SetOf(held.Key())}}, nil
		}
	}
	return nil, stuck(held, "The provider could not confirm that the Service's forwarding rule is up to date.",
		"Give the provider a connection to the cluster. Fix what the warning events of the Service report, and apply again.")
}

func (q Request) isAtRest(ctx context.Context, frontends model.Frontends, rule model.Object) bool {
	name := rule.Origin.Workload.Service()
	if name.IsZero() {
		return false
	}
	svc, presence, _ := q.Witness.Service(ctx, name, snapshot.Fresh) // An unknown Service is not at rest.
	if presence != workload.Present || svc.Terminating || svc.Type != workload.LoadBalancer {
		return false
	}
	asked := model.Asked(svc, frontends.IPOf)
	staysThere := !address.HasFamilyOf(asked, rule.IP) || slices.Contains(asked, rule.IP)
	isItsRule := model.First(frontends.RulesOf(svc), func(own *model.Object) bool { return own.ID == rule.ID }) != nil
	return isItsRule && staysThere && rule.Ports.Fit(svc) && rule.Scheme == model.SchemeFor(svc) && rule.Tier == model.TierFor(svc)
}

func stuck(held model.Object, why, cure string) error {
	return &refusal.Error{
		Summary: "The controller has left its own reservation",
		Detail: fmt.Sprintf("%s is reserved as %q, and the controller deletes an address with that name. The provider does not replace this reservation. %s",
			held.IP, held.ID.Name, why),
		Cure: cure,
	}
}
