package workload

import (
	"fmt"
	"regexp"
	"strings"
)

var clusterName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$`)

// ClusterName is a key of the provider's clusters. The zero ClusterName is the cluster of its kubernetes setting.
type ClusterName string

// ParseClusterName allows only what also fits an import ID and a cloud's tag.
func ParseClusterName(text string) (ClusterName, error) {
	if !clusterName.MatchString(text) {
		return "", fmt.Errorf("the cluster name %q must have 1 to 63 letters, digits, dots, hyphens and underscores, and must start with a letter or a digit", text)
	}
	return ClusterName(text), nil
}

// Location is a workload in one of the provider's clusters.
type Location struct {
	Cluster ClusterName
	Ref     Ref
}

// ParseLocation reads what ID returns, for a workload of one of the kinds.
func ParseLocation(id string, kinds ...Kind) (location Location, err error) {
	if name, rest, named := strings.Cut(id, ":"); named {
		id = rest
		if location.Cluster, err = ParseClusterName(strings.TrimSpace(name)); err != nil {
			return Location{}, err
		}
	}
	location.Ref, err = ParseRef(id, kinds...)
	return location, err
}

// ID returns the ID of the workload, after "cluster:" if the cluster has a name.
func (l Location) ID() string {
	if l.Cluster == "" {
		return l.Ref.ID()
	}
	return string(l.Cluster) + ":" + l.Ref.ID()
}

// String names the workload as it reads in a sentence.
func (l Location) String() string {
	if l.Cluster == "" {
		return l.Ref.String()
	}
	return l.Ref.String() + " in cluster " + string(l.Cluster)
}
