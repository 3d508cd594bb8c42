// Package dialect knows how each load balancer controller is asked for an address, and what it
// will refuse. To add a controller, write a Dialect in a file of its own and list it in BareMetal, or in its cloud.
package dialect

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Set is the dialects that a provider knows.
type Set []Dialect

// BareMetal returns the controllers that need no cloud.
func BareMetal() Set { return Set{kubeVIP{}, metalLB{}, cilium{}} }

// Dialect is one controller's conventions.
type Dialect interface {
	Traits() Traits

	// Asked returns the addresses that the controller reads from the Service as it stands.
	Asked(svc *cluster.Live) []netip.Addr

	// Translate returns the fields that make the Service ask for the addresses.
	Translate(ctx context.Context, from Sources, svc *cluster.Live, request Request) (cluster.Fields, error)

	// Check refuses a move that the controller would not make, or that would do harm. It passes
	// whatever it is not allowed to look at, and says so in the Notes.
	Check(ctx context.Context, from Sources, svc *cluster.Live, request Request) error

	// Obstacle says why the Service, with that sharing key, may not join a holder on its address, or
	// nothing if it may. Ports are checked for every controller alike.
	Obstacle(svc *cluster.Live, sharingKey string, holder *cluster.Live) string

	// Served returns the addresses at which the Service is served.
	Served(ctx context.Context, from Sources, svc *cluster.Live) ([]netip.Addr, error)

	// Annotations returns the annotations for a Service that does not exist yet.
	Annotations(ctx context.Context, from Sources, request Request, hints Hints) (map[string]string, error)
}

// A Warner is a Dialect whose controller may destroy something when a Service moves.
type Warner interface {
	// Warnings says what the Service would lose by leaving some of its addresses, and what it is not sure to keep of those wanted.
	Warnings(ctx context.Context, from Sources, svc *cluster.Live, wanted, leaving []netip.Addr) []refusal.Warning
}

// An Announcer is a Dialect whose controller writes status only as it starts to announce an address.
// So status can show an address that is down, and a nudge does not help.
type Announcer interface {
	// Risks says what could keep the Service from being served at the addresses, which are nil while unknown.
	Risks(ctx context.Context, from Sources, svc *cluster.Live, wanted []netip.Addr) []refusal.Warning
	// Diagnose says why the Service is not served as it asks. The zero Diagnosis says nothing.
	Diagnose(ctx context.Context, from Sources, svc *cluster.Live) Diagnosis
}

// Diagnosis is why a Service is not served.
type Diagnosis struct {
	Cause, Cure string
	// Stalled says that the controller has all it needs, so a long wait will not help.
	Stalled bool
	// Silent says that it announces nothing for the Service, whatever status shows.
	Silent bool
}

// Traits are the plain facts about a controller.
type Traits struct {
	Name    string // as in the controller argument
	Aliases []string

	// The signs by which Detect knows it.
	ClassWords []string       // any of these in spec.loadBalancerClass
	Managers   []string       // its own field managers, whose keys may be overridden without force
	Receipts   []string       // annotations that it writes itself
	Prefixes   []string       // of annotations and conditions
	Marks      cluster.Fields // labels with their values
	Domains    []string       // any of these in a hostname in status
	OptOuts    cluster.Fields // with the values by which a Service tells it to keep away
	NodeScheme string         // of its Nodes' provider IDs
	Finalizers []string       // that it puts on a Service
	// Takes is set for controllers that run side by side and show the same signs. It says whether a Service is this one's.
	Takes func(workload.Service) bool

	RequestKeys []string // the annotations that make up a request
	SharingKeys []string // those that hold a sharing key, in order of precedence

	VerifyOnly     bool // it ignores edits to a live Service
	PerZone        bool // it serves an address of each family in each zone
	Unlimited      bool // it serves any number of addresses of one family
	EveryFamily    bool // it serves a request only if that has an address of each of the Service's families
	Leases         bool // it takes 0.0.0.0, :: or a host name as a request for an address from DHCP or DNS
	TakesInterface bool // it replaces an address that a node's interface has already, and removes it later
	PerFamily      bool // it picks an address itself in each family for which none is asked
	ReadsSpec      bool // a new Service can ask it for an IPv4 address through spec.loadBalancerIP, and no annotation always does that
	Reservations   bool // a Service of any type takes an address by asking for it
	GivesUp        bool // it does not retry a request that it could not meet
	OnlyFromPools  bool // a Service that asks for an address outside the pools gets no address at all

	// Slow says that it takes minutes to act on a request, and not seconds.
	Slow bool

	Cure string // for an address that is not served
}

// Request is what a Service is to ask for.
type Request struct {
	Addresses        []netip.Addr
	SharingKey       string
	AllowOutsidePool bool
	AllowNodeAddress bool
}

// Hints say what cannot be read from a Service that does not exist yet.
type Hints struct {
	LegacyKeys bool
	SubnetIDs  []string
	// Controller is the name or alias by which the dialect was chosen.
	Controller string
}

// Cluster is what the dialects read from the cluster besides the Service.
type Cluster interface {
	workload.Witness
	Visible(ctx context.Context, namespace string, freshness snapshot.Freshness) ([]*cluster.Live, error)
	CustomObjects(ctx context.Context, resource apiserver.Resource, freshness snapshot.Freshness) ([]cluster.CustomObject, error)
	NamespaceLabels(ctx context.Context, freshness snapshot.Freshness) (map[string]map[string]string, error)
	HasReadyEndpoint(ctx context.Context, name workload.Name, freshness snapshot.Freshness) (bool, error)
	ServerAddress() netip.Addr
}

// Sources are what a dialect may consult.
type Sources struct {
	Cluster Cluster

	Freshness snapshot.Freshness
	Notes     *Notes
}

// Parse returns the dialect of that name or alias, however it is capitalized or hyphenated.
func (s Set) Parse(name string) (Dialect, error) {
	var known []string
	for _, d := range s {
		names := append([]string{d.Traits().Name}, d.Traits().Aliases...)
		if slices.Contains(names, s.Spelling(name)) {
			return d, nil
		}
		known = append(known, names...)
	}
	return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// Spelling returns a controller's name or alias as its dialect spells it, or nothing.
func (s Set) Spelling(name string) string {
	plain := func(text string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(text))) }
	for _, d := range s {
		for _, spelling := range append([]string{d.Traits().Name}, d.Traits().Aliases...) {
			if plain(spelling) == plain(name) {
				return spelling
			}
		}
	}
	return ""
}

// Names returns each dialect's name.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, d := range s {
		names[i] = d.Traits().Name
	}
	return names
}

// SharingKey returns the Service's sharing key, and the annotation that holds or would hold it.
func (t Traits) SharingKey(svc *cluster.Live) (key string, field cluster.Field) {
	if len(t.SharingKeys) == 0 {
		return "", field
	}
	annotation := keyInUse(svc, t.SharingKeys...)
	return svc.Annotations[annotation], cluster.Annotation(annotation)
}

// Request returns the annotations through which the Service asks for its addresses.
func (t Traits) Request(svc *cluster.Live) map[string]string {
	found := map[string]string{}
	for _, key := range slices.Concat(t.RequestKeys, t.SharingKeys) {
		if value, ok := svc.Annotations[key]; ok {
			found[key] = value
		}
	}
	return found
}

// Ignores says in a sentence how the Service tells the controller to keep away, or nothing if it does not.
func (t Traits) Ignores(svc *cluster.Live) string {
	for field, optOut := range t.OptOuts {
		if value, _ := svc.Value(field); value == optOut {
			return fmt.Sprintf("Service %s has the %s. So %s ignores it.", svc.Name, field, t.Name)
		}
	}
	return ""
}

// keyInUse returns the first of the keys that the Service has, or else the first.
func keyInUse(svc *cluster.Live, keys ...string) string {
	for _, key := range keys {
		if _, ok := svc.Annotations[key]; ok {
			return key
		}
	}
	return keys[0]
}
