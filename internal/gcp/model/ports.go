package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Span is a range of ports.
type Span struct{ From, To int32 }

// AllPorts is the span of a rule that takes every port.
var AllPorts = Span{From: 1, To: 65535}

// Ports are what a forwarding rule takes of its IP.
type Ports struct {
	Protocol workload.Protocol
	Spans    []Span
}

// anyProtocol is that of a rule which takes them all.
const anyProtocol workload.Protocol = "L3_DEFAULT"

// Overlaps reports whether two rules with these ports cannot have one IP.
func (p Ports) Overlaps(other Ports) bool {
	sameProtocol := p.Protocol == other.Protocol || p.Protocol == anyProtocol || other.Protocol == anyProtocol
	return sameProtocol && slices.ContainsFunc(p.Spans, func(a Span) bool {
		return slices.ContainsFunc(other.Spans, func(b Span) bool { return a.From <= b.To && b.From <= a.To })
	})
}

func (p Ports) String() string {
	texts := make([]string, len(p.Spans))
	for i, span := range p.Spans {
		texts[i] = strings.TrimSuffix(fmt.Sprintf("%d-%d", span.From, span.To), fmt.Sprint("-", span.From))
	}
	return fmt.Sprintf("%s %s", p.Protocol, strings.Join(texts, ", "))
}

// maxListedPorts is the most ports that a rule can list one by one.
const maxListedPorts = 5

// PortsFor returns what the Service's rule takes. An external rule takes the whole range from the lowest port to the highest.
func PortsFor(svc workload.Service) Ports {
	listed := listedPorts(svc)
	switch {
	case len(listed.Spans) == 0:
	case SchemeFor(svc) == External:
		listed.Spans = []Span{{From: listed.Spans[0].From, To: listed.Spans[len(listed.Spans)-1].To}}
	case len(listed.Spans) > maxListedPorts:
		listed.Spans = []Span{AllPorts}
	}
	return listed
}

func listedPorts(svc workload.Service) Ports {
	var ports Ports
	for _, port := range svc.Ports {
		ports.Spans = append(ports.Spans, Span{From: port.Number, To: port.Number})
		if ports.Protocol != "" && ports.Protocol != port.Protocol {
			ports.Protocol = anyProtocol
		} else {
			ports.Protocol = port.Protocol
		}
	}
	ports.Spans = sortedSpans(ports.Spans)
	return ports
}

func sortedSpans(spans []Span) []Span {
	return slices.Compact(slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return int(a.From - b.From) }))
}

// Fit reports whether a rule with these ports is the one that the Service has now. Newer controllers list an external Service's ports too.
func (p Ports) Fit(svc workload.Service) bool {
	spans := sortedSpans(p.Spans)
	return p.Protocol == PortsFor(svc).Protocol && (slices.Equal(spans, PortsFor(svc).Spans) || slices.Equal(spans, listedPorts(svc).Spans))
}
