package model

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Locator is what an import ID says: [<cluster>:][projects/<project>/regions/]<region>/<namespace>/<service>[/<detail>].
type Locator struct {
	Cluster workload.ClusterName
	// Region has no project unless the ID names one.
	Region   Region
	Workload workload.Ref
	// Detail is an IP version or a port.
	Detail string
}

const locatorStart = `^(?:([^:/]+):)?(?:projects/([^/]+)/regions/)?([^/]+)/`

// locators are tried in order, so that "gateway/web/80" is a port of a Service in the namespace "gateway".
var locators = []*regexp.Regexp{
	regexp.MustCompile(locatorStart + `([^/]+/[^/]+)(?:/((?i:IPv[46])|\d+))?/?$`),
	regexp.MustCompile(locatorStart + `(gateway/[^/]+/[^/]+)(?:/((?i:IPv[46])))?/?$`),
}

// ParseLocator reads an import ID. Form is how to write it, for the error.
func ParseLocator(id, form string) (Locator, error) {
	var match []string
	for _, pattern := range locators {
		if match == nil {
			match = pattern.FindStringSubmatch(strings.TrimSpace(id))
		}
	}
	if match == nil || CheckRegion(match[3]) != nil || match[2] != "" && CheckProject(match[2]) != nil {
		return Locator{}, fmt.Errorf("%q does not have the form %s", id, form)
	}
	l := Locator{Region: Region{Project: match[2], Name: match[3]}, Detail: match[5]}
	var err error
	if l.Workload, err = workload.ParseRef(match[4], workload.KindGateway); err == nil && match[1] != "" {
		l.Cluster, err = workload.ParseClusterName(match[1])
	}
	return l, err
}

func (l Locator) String() string {
	text := strings.TrimSuffix(l.Region.Name+"/"+l.Workload.ID()+"/"+l.Detail, "/")
	if l.Region.Project != "" {
		text = "projects/" + l.Region.Project + "/regions/" + text
	}
	if l.Cluster != "" {
		text = string(l.Cluster) + ":" + text
	}
	return text
}
