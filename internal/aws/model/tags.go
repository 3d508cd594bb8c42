package model

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// OwnPrefix starts the name of every tag and target group that is this provider's own.
const OwnPrefix = "lbfrontend-"

const (
	// TagMark is on a load balancer that this provider created or lent. Its value
	// is a token of the one create, which tells a lost answer from another load balancer of that name.
	TagMark = OwnPrefix + "load-balancer"
	// TagBoundService is on a binding's target group, and names its Service.
	TagBoundService = OwnPrefix + "service"
)

// The limits of Elastic Load Balancing on tags.
const (
	maxTags        = 50
	maxKeyLength   = 128
	maxValueLength = 256
)

var (
	tagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)
	// controllerKey matches the keys in the domains of Kubernetes and the controllers.
	controllerKey = regexp.MustCompile(
		`^(kubernetes\.io/|KubernetesCluster$|[a-z0-9.]+\.k8s\.aws(\.[a-z]+)?/|[a-z0-9]+\.eks\.amazonaws\.com/|eks:eks-cluster-name$)`)
)

// Tags are an object's tags. Keys are case-sensitive.
type Tags map[string]string

// Keys lists the keys in order.
func (t Tags) Keys() []string { return slices.Sorted(maps.Keys(t)) }

// Marked says whether this provider created or lent the load balancer.
func (t Tags) Marked() bool { return t[TagMark] != "" }

// Declarable returns the tags whose keys nobody reserves.
func (t Tags) Declarable() Tags {
	free := maps.Clone(t)
	maps.DeleteFunc(free, func(key, _ string) bool { return KeyOwner(key) != "" })
	return free
}

// With returns a copy in which others' values win.
func (t Tags) With(others ...Tags) Tags {
	merged := Tags{}
	maps.Copy(merged, t)
	for _, other := range others {
		maps.Copy(merged, other)
	}
	return merged
}

// Without returns a copy that lacks the keys.
func (t Tags) Without(keys []string) Tags {
	rest := maps.Clone(t)
	maps.DeleteFunc(rest, func(key, _ string) bool { return slices.Contains(keys, key) })
	return rest
}

// MissingFrom returns those of the tags that live lacks or has with another value.
func (t Tags) MissingFrom(live Tags) Tags {
	missing := Tags{}
	for key, value := range t {
		if have, ok := live[key]; !ok || have != value {
			missing[key] = value
		}
	}
	return missing
}

// KeyOwner is whoever reserves a key, or "".
func KeyOwner(key string) ownership.Owner {
	switch folded := strings.ToLower(key); {
	case controllerKey.MatchString(key):
		return ownership.Controller
	case strings.HasPrefix(folded, "aws:"), strings.HasPrefix(folded, "eks:"):
		return ownership.Platform
	case strings.HasPrefix(folded, OwnPrefix):
		return ownership.Terraform
	}
	return ""
}

// Check refuses tags that AWS would, and reserved keys other than those allowed.
// Room is kept for as many tags as others will add.
func (t Tags) Check(room int, allowed ...string) error {
	var faults []error
	if len(t) > maxTags-room {
		faults = append(faults, &refusal.Error{
			Summary:  "Too many tags",
			Detail:   fmt.Sprintf("%d tags are declared. AWS allows %d, and the provider needs %d of them.", len(t), maxTags, room),
			Cure:     "Remove some tags.",
			Argument: refusal.At("tags"),
		})
	}
	for _, key := range t.Keys() {
		fault := &refusal.Error{Summary: "Invalid tag", Argument: refusal.At("tags").Key(key)}
		switch owner := KeyOwner(key); {
		case owner != "" && !slices.Contains(allowed, key):
			fault.Summary = "Reserved tag key"
			fault.Detail = whyReserved(key, owner)
			fault.Cure = "Remove it from your tags. The provider never deletes such a tag. To give a load balancer to a controller, use lend_to."
		case key == "" || utf8.RuneCountInString(key) > maxKeyLength || utf8.RuneCountInString(t[key]) > maxValueLength:
			fault.Detail = fmt.Sprintf("A tag's key must have 1 to %d characters, and its value at most %d.", maxKeyLength, maxValueLength)
			fault.Cure = "Change the key or the value."
		case !tagText.MatchString(key + t[key]):
			fault.Detail = fmt.Sprintf("The tag %q = %q has a character that Elastic Load Balancing refuses.", key, t[key])
			fault.Cure = "Use only letters, digits, spaces and the characters \"_.:/=+-@\"."
		default:
			continue
		}
		faults = append(faults, fault)
	}
	return errors.Join(faults...)
}

func whyReserved(key string, owner ownership.Owner) string {
	switch owner {
	case ownership.Controller:
		return fmt.Sprintf("The key %q is reserved by the Kubernetes controllers. They find their load balancers by such tags.", key)
	case ownership.Platform:
		return fmt.Sprintf("The key %q is reserved by AWS.", key)
	default:
		return fmt.Sprintf("The key %q is reserved by this provider.", key)
	}
}
