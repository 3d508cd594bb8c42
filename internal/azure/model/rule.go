package model

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Protocol is a rule's transport protocol.
type Protocol string

// The protocols of a rule. All, on port 0, is HA ports.
const (
	TCP Protocol = "Tcp"
	UDP Protocol = "Udp"
	All Protocol = "All"
)

// ProbeProtocol is how a probe tests a backend.
type ProbeProtocol string

// The protocols of a probe.
const (
	ProbeTCP   ProbeProtocol = "Tcp"
	ProbeHTTP  ProbeProtocol = "Http"
	ProbeHTTPS ProbeProtocol = "Https"
)

// Distribution is how a rule spreads flows over backends.
type Distribution string

// The distributions.
const (
	DefaultDistribution Distribution = "Default"
	SourceIP            Distribution = "SourceIP"
	SourceIPProtocol    Distribution = "SourceIPProtocol"
)

// Azure's defaults for rules and probes.
const (
	DefaultIdleTimeout    = 4  // minutes
	DefaultProbeInterval  = 15 // seconds
	DefaultProbeCount     = 2
	DefaultProbeThreshold = 1
)

// Rule is one of Terraform's own load balancing rules.
type Rule struct {
	Protocol            Protocol
	FrontendPort        int32
	BackendPort         int32
	Pool                armid.ID // optional
	FloatingIP          bool
	TCPReset            bool
	DisableOutboundSNAT bool
	IdleTimeout         int32
	Distribution        Distribution
	Probe               Probe // zero for none
}

// Probe is a rule's health probe.
type Probe struct {
	Protocol    ProbeProtocol
	Port        int32
	RequestPath string
	Interval    int32
	Count       int32
	Threshold   int32
}

// Ports returns the frontend port that the rule occupies.
func (r Rule) Ports() Ports {
	return Ports{Protocol: r.Protocol, From: r.FrontendPort, To: r.FrontendPort}
}

// Overlaps reports whether two rules could not share a frontend.
func (p Ports) Overlaps(other Ports) bool {
	if p.Protocol == "" || other.Protocol == "" {
		return false
	}
	sameProtocol := p.Protocol == All || other.Protocol == All || strings.EqualFold(string(p.Protocol), string(other.Protocol))
	return sameProtocol && (p.From == 0 || other.From == 0 || p.From <= other.To && other.From <= p.To)
}

// PortsOf returns the frontend port that a Service's port occupies.
func PortsOf(port workload.Port) Ports {
	return Ports{Protocol: Protocol(port.Protocol), From: port.Number, To: port.Number}
}

// Collides reports whether the part keeps a new rule, of that kind and on these ports, off its frontend.
// A NAT rule takes its port out of the range of an HA ports rule, and so does not collide with one.
func (p *Part) Collides(kind ownership.Kind, ports Ports) bool {
	withNAT := p.Key.Kind != ownership.Rule || kind != ownership.Rule
	withHAPorts := p.Ports.From == 0 || ports.From == 0
	return p.Ports.Overlaps(ports) && (!withNAT || !withHAPorts)
}

// CollidingPort returns a port of the Service that the part keeps off its frontend.
func (p *Part) CollidingPort(svc workload.Service) (workload.Port, bool) {
	for _, port := range svc.Ports {
		if p.Collides(ownership.Rule, PortsOf(port)) {
			return port, true
		}
	}
	return workload.Port{}, false
}

func (p Ports) String() string {
	if p.From == 0 {
		return "every port"
	}
	return fmt.Sprintf("%s port %d", strings.ToUpper(string(p.Protocol)), p.From)
}

// Same reports whether two rules agree. The letter case of the pool's ID does not count.
func (r Rule) Same(other Rule) bool {
	samePool := r.Pool.Equal(other.Pool)
	r.Pool = other.Pool
	return samePool && r == other
}

// IsOn reports whether part is this rule, on that frontend and with that probe.
func (r Rule) IsOn(part, frontend *Part, probe ownership.Key) bool {
	if part == nil || !part.Rule.Pool.Equal(r.Pool) || part.Used(ownership.Frontend) != frontend.Key || part.Used(ownership.Probe) != probe {
		return false
	}
	r.Pool, r.Probe = part.Rule.Pool, Probe{}
	return r == part.Rule
}

// Build returns the rule as a part. It keeps the fields of the existing part that it does not set.
func (r Rule) Build(name string, existing *Part, frontend, probe armid.ID) *Part {
	return BuildPart(ownership.Rule, name, existing, nil, object{
		"frontendIPConfiguration": link(frontend),
		"backendAddressPool":      link(r.Pool),
		"backendAddressPools":     nil, // Azure repeats the pool here, and refuses the two if they differ.
		"probe":                   link(probe),
		"protocol":                encode(r.Protocol),
		"frontendPort":            encode(r.FrontendPort),
		"backendPort":             encode(r.BackendPort),
		"enableFloatingIP":        encode(r.FloatingIP),
		"enableTcpReset":          encode(r.TCPReset),
		"disableOutboundSnat":     encode(r.DisableOutboundSNAT),
		"idleTimeoutInMinutes":    encode(r.IdleTimeout),
		"loadDistribution":        encode(r.Distribution),
	})
}

// Build returns the probe as a part. It keeps the fields of the existing part that it does not set.
func (p Probe) Build(name string, existing *Part) *Part {
	var requestPath json.RawMessage
	if p.RequestPath != "" {
		requestPath = encode(p.RequestPath)
	}
	return BuildPart(ownership.Probe, name, existing, nil, object{
		"protocol":          encode(p.Protocol),
		"port":              encode(p.Port),
		"requestPath":       requestPath,
		"intervalInSeconds": encode(p.Interval),
		"numberOfProbes":    encode(p.Count),
		"probeThreshold":    encode(p.Threshold),
	})
}

// BuildPin returns an inbound NAT rule with no target. It carries no traffic,
// but the controller deletes no frontend that such a rule refers to.
func BuildPin(token Token, existing *Part, frontend armid.ID, port int32) *Part {
	return BuildPart(ownership.NATRule, token.PinName(), existing, nil, object{
		"frontendIPConfiguration": link(frontend),
		"protocol":                encode(UDP),
		"frontendPort":            encode(port),
		"backendPort":             encode(port),
	})
}

// BuildFrontend returns a new frontend at an address.
func BuildFrontend(name string, existing *Part, at Address) *Part {
	fields := object{}
	properties := object{"publicIPAddress": link(at.PublicIP), "publicIPPrefix": link(at.Prefix), "subnet": link(at.Subnet)}
	if at.IsPrivate() {
		properties["privateIPAllocationMethod"] = encode("Static")
		properties["privateIPAddress"] = encode(at.Private)
		properties["privateIPAddressVersion"] = encode(at.Family)
		if len(at.Zones) > 0 {
			fields["zones"] = encode(at.Zones)
		}
	}
	return BuildPart(ownership.Frontend, name, existing, fields, properties)
}

// SharesBackendPort reports whether two rules would send traffic to the same port of the same machines.
func (r Rule) SharesBackendPort(other Rule) bool {
	samePort := r.Protocol == other.Protocol && r.BackendPort == other.BackendPort
	return samePort && !r.Pool.IsZero() && r.Pool.Equal(other.Pool) && !r.FloatingIP && !other.FloatingIP
}
