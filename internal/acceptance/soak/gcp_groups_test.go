package soak_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// groupLedger knows which endpoint groups may stay though nothing declares them. An apply that cannot list the
// Services keeps a group, and it must say so.
type groupLedger struct {
	gcpWorld

	announced sync.Map // by ID, until the group is gone or declared again
}

var keptGroup = regexp.MustCompile(`([\w-]+)/([\w-]+) stays, because it is still needed by a Service that may exist`)

func (l *groupLedger) hear(messages cli.Diagnostics) {
	for _, message := range messages {
		for _, match := range keptGroup.FindAllStringSubmatch(message.Detail, -1) {
			l.announced.Store(gcpapi.Zonal(match[1], gcpapi.EndpointGroups, match[2]), true)
		}
	}
}

func (l *groupLedger) isAnnounced(id gcpapi.ID) bool {
	_, announced := l.announced.Load(id)
	return announced
}

var groupSuffixes = []string{"-red", "-blue"}

// slot has groups whose zones and name change, for a Service that does not exist.
func (l *groupLedger) slot(name string) *slot {
	var possible []gcpapi.ID
	for _, suffix := range groupSuffixes {
		possible = append(possible, groupsIn(gcpapi.Zones(gcpapi.Region), name+suffix)...)
	}
	return &slot{
		address:    "lbfrontend_gcp_endpoint_groups." + name,
		unfinished: func() bool { return slices.ContainsFunc(possible, l.isAnnounced) },
		draw: func(random *rand.Rand) declaration {
			group, zones := name+oneOf(random, groupSuffixes...), gcpapi.Zones(gcpapi.Region)[random.IntN(3):]
			return declaration{
				arguments: []string{
					is("service", "later/"+name), "service_port = 80", is("subnetwork", "nodes"), is("name", group), `zones = ["` + strings.Join(zones, `", "`) + `"]`,
				},
				verify: func(cli.Attributes) ([]journal.Selector, error) { return l.verify(possible, groupsIn(zones, group)) },
			}
		},
	}
}

func groupsIn(zones []string, name string) (ids []gcpapi.ID) {
	for _, zone := range zones {
		ids = append(ids, gcpapi.Zonal(zone, gcpapi.EndpointGroups, name))
	}
	return ids
}

// verify wants each declared group, and of the others only those that a warning has named.
func (l *groupLedger) verify(possible, declared []gcpapi.ID) (groups []journal.Selector, err error) {
	for _, id := range possible {
		_, exists := l.Cloud.Get(id)
		switch isDeclared := slices.Contains(declared, id); {
		case isDeclared && !exists:
			return nil, fmt.Errorf("%s does not exist", id)
		case isDeclared:
			groups = append(groups, journal.Selector{Object: string(id)})
			l.announced.Delete(id)
		case !exists:
			l.announced.Delete(id)
		case !l.isAnnounced(id):
			return nil, fmt.Errorf("%s stays, and no warning said so", id)
		}
	}
	return groups, nil
}
