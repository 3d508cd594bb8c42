// Package dialect knows how each load balancer controller is asked for an address, and what it
// will refuse. To add a controller, write a Dialect in a file of its own and list it in All.
package dialect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/service"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// All returns the supported controllers.
func All() []Dialect { return []Dialect{kubeVIP{}, metalLB{}, cilium{}, azure{}, aws{}} }

// Dialect is one controller's conventions.
type Dialect interface {
	Traits() Traits

	// Asked returns the addresses that the controller reads from the Service as it stands.
	Asked(svc *cluster.Live) []netip.Addr

	// Translate returns the fields that make the Service ask for the addresses.
	Translate(ctx context.Context, from Sources, svc *cluster.Live, request Request) (cluster.Fields, error)

	// Check refuses a move that the controller would not make, or that would do harm. It passes
	// whatever it is not allowed to look at.
	Check(ctx context.Context, from Sources, svc *cluster.Live, request Request) error

	// Obstacle says why the Service, with that sharing key, may not join a holder on its address, or
	// nothing if it may. Ports are checked for every controller alike.
	Obstacle(svc *cluster.Live, sharingKey string, holder *cluster.Live) string

	// Served returns the addresses at which the Service is served. A cloud picks addresses of its own
	// in the families that are not wanted, and those are left out.
	Served(ctx context.Context, from Sources, svc *cluster.Live, wanted []netip.Addr) ([]netip.Addr, error)

	// Annotations returns the annotations for a Service that does not exist yet.
	Annotations(ctx context.Context, from Sources, request Request, hints Hints) (map[string]string, error)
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
	NodeScheme string         // of its Nodes' provider IDs

	RequestKeys []string // the annotations that make up a request
	SharingKeys []string // those that hold a sharing key, in order of precedence

	VerifyOnly   bool // it ignores edits to a live Service
	PerZone      bool // it serves several addresses of one family
	Reservations bool // a Service of any type takes an address by asking for it
	GivesUp      bool // it does not retry a request that it could not meet

	Cure string // for an address that is not served
}

// Request is what a Service is to ask for.
type Request struct {
	Addresses        []netip.Addr
	SharingKey       string
	AllowOutsidePool bool
}

// Hints say what cannot be read from a Service that does not exist yet.
type Hints struct {
	LegacyKeys    bool
	SubnetIDs     []string
	AWSController string
}

// Cluster is what the dialects read from the cluster besides the Service.
type Cluster interface {
	Visible(ctx context.Context, namespace string, freshness snapshot.Freshness) ([]*cluster.Live, error)
	ConfigMap(ctx context.Context, namespace, name string, freshness snapshot.Freshness) (map[string]string, error)
	Customs(ctx context.Context, resource cluster.Resource, freshness snapshot.Freshness) ([]cluster.Custom, error)
	Nodes(ctx context.Context) ([]service.Node, error)
}

// Sources are what a dialect may consult.
type Sources struct {
	Cluster   Cluster
	Azure     Azure
	AWS       AWS
	Freshness snapshot.Freshness
}

// ErrNoCloudAccess is the answer of a cloud that is not configured, or that forbids the read.
var ErrNoCloudAccess = errors.New("the cloud cannot be read")

// Parse returns the dialect of that name or alias, however it is capitalized or hyphenated.
func Parse(name string) (Dialect, error) {
	var known []string
	for _, d := range All() {
		names := append([]string{d.Traits().Name}, d.Traits().Aliases...)
		if slices.Contains(names, Spelling(name)) {
			return d, nil
		}
		known = append(known, names...)
	}
	return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
}

// Spelling returns a controller's name or alias as its dialect spells it, or nothing.
func Spelling(name string) string {
	plain := func(text string) string {
		return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(strings.TrimSpace(text)))
	}
	for _, d := range All() {
		for _, spelling := range append([]string{d.Traits().Name}, d.Traits().Aliases...) {
			if plain(spelling) == plain(name) {
				return spelling
			}
		}
	}
	return ""
}

// Names returns each dialect's name.
func Names(dialects []Dialect) []string {
	names := make([]string, len(dialects))
	for i, d := range dialects {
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

// keyInUse returns the first of the keys that the Service has, or else the first.
func keyInUse(svc *cluster.Live, keys ...string) string {
	for _, key := range keys {
		if _, ok := svc.Annotations[key]; ok {
			return key
		}
	}
	return keys[0]
}

// Sorted returns each address once, IPv4 first.
func Sorted(addresses []netip.Addr) []netip.Addr {
	return slices.Compact(slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare))
}

// Same reports whether two lists hold the same addresses.
func Same(a, b []netip.Addr) bool { return slices.Equal(Sorted(a), Sorted(b)) }

// Phrase lists addresses for a message.
func Phrase(addresses []netip.Addr) string {
	if len(addresses) == 0 {
		return "no address"
	}
	return strings.Join(address.Strings(addresses), " and ")
}

// commaList has no spaces: one in any Service's list stops all of kube-vip's allocations.
func commaList(addresses []netip.Addr) string {
	return strings.Join(address.Strings(Sorted(addresses)), ",")
}

// Listed reads a list as a controller would. A malformed one asks for nothing.
func Listed(text string) []netip.Addr {
	var addresses []netip.Addr
	for item := range strings.SplitSeq(text, ",") {
		addr, err := netip.ParseAddr(strings.TrimSpace(item))
		if err != nil || addr.Zone() != "" {
			return nil
		}
		addresses = append(addresses, addr.Unmap())
	}
	return Sorted(addresses)
}

// inFamiliesOf keeps the addresses of the wanted families, or all if none is wanted.
func inFamiliesOf(wanted, addresses []netip.Addr) []netip.Addr {
	return slices.DeleteFunc(Sorted(addresses), func(addr netip.Addr) bool {
		return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(other netip.Addr) bool { return other.Is4() == addr.Is4() })
	})
}

// bareMetal is embedded by the dialects whose status is all there is to see.
type bareMetal struct{}

func (bareMetal) Served(_ context.Context, _ Sources, svc *cluster.Live, _ []netip.Addr) ([]netip.Addr, error) {
	return Sorted(svc.Addresses), nil
}

// requestFields puts a request under an address key and a sharing key.
func requestFields(request Request, addressKey, sharingKey string) cluster.Fields {
	fields := cluster.Fields{cluster.Annotation(addressKey): commaList(request.Addresses)}
	if request.SharingKey != "" {
		fields[cluster.Annotation(sharingKey)] = request.SharingKey
	}
	return fields
}

// inSpec reads spec.loadBalancerIP, which no controller takes for a list.
func inSpec(svc *cluster.Live) []netip.Addr {
	if strings.ContainsAny(svc.LoadBalancerIP, ", ") {
		return nil
	}
	return Listed(svc.LoadBalancerIP)
}

func specIsAmong(svc *cluster.Live, addresses []netip.Addr) bool {
	spec := inSpec(svc)
	return len(spec) == 1 && slices.Contains(addresses, spec[0])
}

// keyObstacle is the sharing rule that MetalLB and Cilium have in common.
func keyObstacle(traits Traits, svc *cluster.Live, sharingKey string, holder *cluster.Live) string {
	switch theirs, _ := traits.SharingKey(holder); {
	case sharingKey == "" || theirs == "":
		return "To share the address, give both Services the same sharing_key."
	case sharingKey != theirs:
		return fmt.Sprintf("Its sharing key is %q, not %q.", theirs, sharingKey)
	case svc.LocalTraffic != holder.LocalTraffic:
		return "Services that share an address need the same externalTrafficPolicy."
	case svc.LocalTraffic && !maps.Equal(svc.Selector, holder.Selector):
		return "With externalTrafficPolicy Local, Services that share an address need the same selector."
	}
	return ""
}
