package dialect

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// pool is a set of addresses that a controller may give out.
type pool struct {
	name   string
	ranges []string              // CIDRs, or "first-last"
	skips  func(netip.Addr) bool // optional: addresses in the ranges that it does not give out
	gaps   string                // what skips leaves out, and why
	closed string                // why the Service cannot use the pool; empty if it can

	namespaces    namespaceLimit // optional
	onRequestOnly bool           // the controller does not pick from it by itself
}

func (p pool) covers(addr netip.Addr) bool {
	return slices.ContainsFunc(p.ranges, func(text string) bool { return inRange(text, addr) }) && (p.skips == nil || !p.skips(addr))
}

func (p pool) String() string {
	text := fmt.Sprintf("%s (%s)", p.name, strings.Join(p.ranges, ", "))
	if p.gaps != "" {
		text += ", without " + p.gaps
	}
	if p.closed != "" {
		text += ", which " + p.closed
	}
	return text
}

// inRange is false for a range that does not parse.
func inRange(text string, addr netip.Addr) bool {
	from, to, isSpan := strings.Cut(text, "-")
	if !isSpan {
		prefix, err := address.ParseRange(text)
		return err == nil && prefix.Contains(addr)
	}
	first, firstErr := address.Parse(from)
	last, lastErr := address.Parse(to)
	return firstErr == nil && lastErr == nil && first.Is4() == last.Is4() && first.Compare(addr) <= 0 && addr.Compare(last) <= 0
}

// checkPools refuses addresses unless one pool that is open to the Service covers them all.
func checkPools(pools []pool, svc *cluster.Live, addresses []netip.Addr, cure string) error {
	described := make([]string, len(pools))
	for i, p := range pools {
		if p.closed == "" && !slices.ContainsFunc(addresses, func(addr netip.Addr) bool { return !p.covers(addr) }) {
			return nil
		}
		described[i] = p.String()
	}
	known := "There are no pools."
	if len(pools) > 0 {
		known = "These pools exist:\n\n" + refusal.List(described)
	}
	return &refusal.Error{
		Summary: "Address is outside the pools",
		Detail:  fmt.Sprintf("No pool gives out %s to Service %s. %s", address.Phrase(addresses), svc.Name, known),
		Unless:  "Unless this run adds the address to a pool first, the apply fails.",
		Cure:    cure, Argument: refusal.At("addresses"), Live: true,
	}
}

// checkEach is checkPools where a Service's addresses may come from different pools.
func checkEach(pools []pool, svc *cluster.Live, addresses []netip.Addr, cure string) error {
	for _, addr := range addresses {
		if slices.Contains(svc.Addresses, addr) {
			continue
		}
		if err := checkPools(pools, svc, []netip.Addr{addr}, cure); err != nil {
			return err
		}
	}
	return nil
}

const poolQuestion = "Whether a pool covers the address"

// skipPools turns the error of pools that are forbidden, or are not where they usually are, into a note.
func (s Sources) skipPools(err error, verb, pools string) error {
	if apiserver.NotFound(err) {
		s.Notes.Skip(poolQuestion, pools+" was not found")
		return nil
	}
	return s.Notes.SkipIfForbidden(err, poolQuestion, verb+" on "+pools)
}

// unlessUnreadable takes pools that are forbidden, or are not where they usually are, for none.
func unlessUnreadable(pools []pool, err error) (Pools, error) {
	if apiserver.NotFound(err) || apiserver.Forbidden(err) {
		return Pools{}, nil
	}
	return automatic(pools), err
}

// poolStatus is what a controller says of its own pool.
type poolStatus struct {
	Conditions []metav1.Condition `json:"conditions"`
}

// poolsOf decodes each custom object.
func poolsOf[S any](objects []cluster.CustomObject, convert func(S, poolStatus) pool) ([]pool, error) {
	pools := make([]pool, len(objects))
	for i, object := range objects {
		var spec S
		var status poolStatus
		err := json.Unmarshal(object.Spec, &spec)
		if err == nil && len(object.Status) > 0 {
			err = json.Unmarshal(object.Status, &status)
		}
		if err != nil {
			return nil, fmt.Errorf("reading pool %s: %w", object.Name, err)
		}
		pools[i] = convert(spec, status)
		pools[i].name = object.Name
	}
	return pools, nil
}

// selects counts a selector that does not parse as a match.
func selects(selector metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	return err != nil || parsed.Matches(labels.Set(set))
}
