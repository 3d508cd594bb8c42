// Package workload describes in plain types what a load balancer is made for: a
// Service, an Ingress or a Gateway, and what is known of the cluster that has them.
// Package cluster produces these types and the clouds use them.
package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	dnsLabel   = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	dottedName = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$`)
)

// Name identifies an object among those of its kind. The zero Name is none.
type Name struct {
	Namespace string
	Name      string
}

// ParseName reads the "namespace/name" of a Service.
func ParseName(text string) (Name, error) { return KindService.ParseName(text) }

// ParseName reads "namespace/name", with or without spaces around either part. An Ingress group has only a name.
func (k Kind) ParseName(text string) (Name, error) {
	parts := strings.Split(text, "/")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	switch {
	case k == KindIngressGroup && dottedName.MatchString(parts[0]) && len(parts) == 1:
		return Name{Name: parts[0]}, nil
	case k == KindIngressGroup:
		return Name{}, fmt.Errorf("%q does not name an Ingress group. Write the group's name alone, in lower case and without a namespace", text)
	case len(parts) == 1 && parts[0] != "":
		return Name{}, fmt.Errorf("the namespace is missing from %q. Write it as namespace/name, such as %q", text, "default/"+parts[0])
	case len(parts) != 2:
		return Name{}, fmt.Errorf("%q does not name %s. Write it as namespace/name", text, k.WithArticle())
	}
	const notALabel = "the %s in %q must have 1 to 63 lower-case letters, digits and hyphens, and must not start or end with a hyphen"
	switch {
	case !dnsLabel.MatchString(parts[0]):
		return Name{}, fmt.Errorf(notALabel, "namespace", text)
	case k == KindService && !dnsLabel.MatchString(parts[1]):
		return Name{}, fmt.Errorf(notALabel, "name", text)
	case !dottedName.MatchString(parts[1]):
		return Name{}, fmt.Errorf("the name in %q must have 1 to 253 lower-case letters, digits, dots and hyphens, and must start and end with a letter or a digit", text)
	}
	return Name{Namespace: parts[0], Name: parts[1]}, nil
}

// IsZero reports whether n names nothing.
func (n Name) IsZero() bool { return n == Name{} }

// String returns "namespace/name", or the name alone if there is no namespace.
func (n Name) String() string {
	if n.Namespace == "" {
		return n.Name
	}
	return n.Namespace + "/" + n.Name
}

// Compare orders names by namespace, then by name.
func (n Name) Compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Namespace, other.Namespace), cmp.Compare(n.Name, other.Name))
}

// Strings returns each name as "namespace/name".
func Strings(names []Name) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = name.String()
	}
	return texts
}

// Distinct returns the names in order, each once, without the zero Name.
func Distinct(names []Name) []Name {
	sorted := slices.SortedFunc(slices.Values(names), Name.Compare)
	return slices.DeleteFunc(slices.Compact(sorted), Name.IsZero)
}
