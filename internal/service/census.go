package service

import (
	"errors"
	"slices"
)

// Presence says whether a Service exists. Unknown is not Absent: only a cluster
// that answered can show that a Service is gone.
type Presence int

// The answers to whether a Service exists.
const (
	Unknown Presence = iota
	Present
	Absent
)

var errNotAsked = errors.New("the cluster was not asked")

// Census is what one look at a cluster showed of its Services. The zero Census
// knows nothing. Even a complete Census may be of the wrong cluster, which is
// for the cloud adapters to rule out.
type Census struct {
	services    []Service
	byName      map[Name]int
	byCloudName map[string]int
	complete    bool
	gap         error
}

// Complete returns the Census of a cluster whose every Service was listed.
func Complete(services []Service) Census {
	census := Incomplete(nil, services...)
	census.complete = true
	return census
}

// Incomplete returns a Census that proves no Service absent, for the reason
// given. It holds any Services that were seen all the same.
func Incomplete(reason error, seen ...Service) Census {
	census := Census{
		services:    slices.SortedFunc(slices.Values(seen), func(a, b Service) int { return a.Name.Compare(b.Name) }),
		byName:      make(map[Name]int, len(seen)),
		byCloudName: make(map[string]int, len(seen)),
		gap:         reason,
	}
	for i, svc := range census.services {
		census.byName[svc.Name] = i
		census.byCloudName[svc.CloudName()] = i
	}
	return census
}

// Gap returns why the Census is incomplete, or nil if it is complete.
func (c Census) Gap() error {
	if !c.complete && c.gap == nil {
		return errNotAsked
	}
	return c.gap
}

// Services returns the Services seen, ordered by name. Callers must not modify them.
func (c Census) Services() []Service { return c.services }

// Lookup finds a Service by name.
func (c Census) Lookup(name Name) (Service, Presence) {
	return find(c, c.byName, name)
}

// LookupCloudName finds a Service by the name derived from its UID.
func (c Census) LookupCloudName(cloudName string) (Service, Presence) {
	return find(c, c.byCloudName, cloudName)
}

func find[K comparable](c Census, index map[K]int, key K) (Service, Presence) {
	if i, ok := index[key]; ok {
		return c.services[i], Present
	}
	if c.complete {
		return Service{}, Absent
	}
	return Service{}, Unknown
}
