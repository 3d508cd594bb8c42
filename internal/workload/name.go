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

var dnsLabel = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)

// Name identifies an object among those of its kind. The zero Name is none.
type Name struct {
	Namespace string
	Name      string
}

// ParseName reads "namespace/name", with or without spaces around either part.
func ParseName(text string) (Name, error) {
	parts := strings.Split(text, "/")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	switch {
	case len(parts) == 1 && parts[0] != "":
		return Name{}, fmt.Errorf("the namespace is missing from %q. Write it as namespace/name, such as %q", text, "default/"+parts[0])
	case len(parts) != 2:
		return Name{}, fmt.Errorf("%q does not name a Service. Write it as namespace/name", text)
	}
	for i, role := range []string{"namespace", "name"} {
		if !dnsLabel.MatchString(parts[i]) {
			return Name{}, fmt.Errorf("the %s in %q must have 1 to 63 lower-case letters, digits and hyphens, and must not start or end with a hyphen", role, text)
		}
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
