// Package ownership decides who owns each entry of a shared cloud object, what
// Terraform may remove from it, and whether a write keeps to that. It is pure:
// it imports nothing of Terraform, a cloud or Kubernetes.
//
// A cloud describes a live object as entries, and a resource's wishes as an
// Intent. The one rule is that Terraform removes only what it declared, no
// longer declares, and nobody else claims:
//
//	declared now  declared before  recognised as         owner       removed
//	yes           either           anything              terraform   no
//	no            either           controller, platform  the same    no
//	no            either           an ignore rule's      ignored     no
//	no            yes              nothing               terraform   unless claimed
//	no            no               another resource's    terraform   no
//	no            no               nothing               unmanaged   if listed, unless claimed
//
// The exceptions to it are the fields of Intent that say so. Deleting a whole object
// follows the same rule for each of its parts.
package ownership

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Kind is the sort of thing an entry is.
type Kind string

// The kinds of entry.
const (
	Frontend         Kind = "frontend"
	Rule             Kind = "rule"
	Probe            Kind = "probe"
	Pool             Kind = "pool"
	NATRule          Kind = "nat_rule"
	NATPool          Kind = "nat_pool"
	OutboundRule     Kind = "outbound_rule"
	Tag              Kind = "tag"
	PublicIP         Kind = "public_ip"
	LoadBalancer     Kind = "load_balancer"
	Listener         Kind = "listener"
	TargetGroup      Kind = "target_group"
	SecurityGroup    Kind = "security_group"
	NetworkInterface Kind = "network_interface"
	PrivateIP        Kind = "private_ip"
	BackendService   Kind = "backend_service"
	InstanceGroup    Kind = "instance_group"
	EndpointGroup    Kind = "endpoint_group"
	Firewall         Kind = "firewall"

	// Field is any other part of an object, such as one that the SDK does not
	// know. It exists for the guard, and users never see it.
	Field Kind = "field"
)

// Kinds lists the kinds that an ignore rule may name.
func Kinds() []Kind {
	return []Kind{
		Frontend, Rule, Probe, Pool, NATRule, NATPool, OutboundRule, Tag,
		PublicIP, LoadBalancer, Listener, TargetGroup, SecurityGroup, NetworkInterface,
		PrivateIP, BackendService, InstanceGroup, EndpointGroup, Firewall,
	}
}

// Noun returns the kind as it reads in a sentence.
func (k Kind) Noun() string {
	return strings.NewReplacer("nat_", "NAT ", "_ip", " IP", "_", " ").Replace(string(k))
}

// Owner is who an entry belongs to.
type Owner string

// The owners.
const (
	Terraform  Owner = "terraform"
	Controller Owner = "controller"
	Platform   Owner = "platform"
	Ignored    Owner = "ignored"
	Unmanaged  Owner = "unmanaged"
)

// noun returns the owner as it reads after "belongs to".
func (o Owner) noun() string {
	switch o {
	case Terraform:
		return "another lbfrontend resource"
	case Controller, Platform:
		return "the " + string(o)
	default:
		return "somebody else"
	}
}

// Key identifies an entry within its object.
type Key struct {
	Kind Kind
	ID   string
}

// FoldedKey returns the key of an entry whose cloud ignores letter case in names.
func FoldedKey(kind Kind, name string) Key { return Key{Kind: kind, ID: strings.ToLower(name)} }

// Attribution is an owner, and the grounds for it.
type Attribution struct {
	Owner    Owner
	Workload workload.Ref // what the entry is for, where known
	Platform string       // the platform's name, if that is the owner
	Reason   string
}

// Claim is something that needs an entry to exist, or that may need it and could not be asked.
type Claim struct {
	Holder   string // as it reads in a sentence: `private link service "db"`
	Workload workload.Ref
}

// ClaimOf returns the claim of a live workload.
func ClaimOf(ref workload.Ref) Claim { return Claim{Holder: ref.String(), Workload: ref} }

// Entry is one separately owned part of a shared object.
type Entry struct {
	Key       Key
	Name      string       // as the cloud spells it
	Alias     string       // another name by which ignore rules know it
	Addresses []netip.Addr // what ignore rules match by address

	// Value is the entry's whole content. The guard compares it, and nothing else reads it.
	Value string

	// Builtin is the verdict of the cloud's built-in rules: Controller, Platform,
	// Terraform for what bears this provider's mark, or no owner at all.
	Builtin Attribution

	// Abandoned is set on a controller's entry only when a scope.Proof shows that its workload is gone.
	Abandoned bool

	// Pin says that the entry is there only to keep what it uses.
	Pin bool

	// Uses lists the entries that this one refers to, and so claims.
	Uses []Key

	// Claims lists what needs the entry from outside the object.
	Claims []Claim

	// Parts lists what is deleted along with the entry, if it is a whole object.
	Parts []Entry
}

func (e Entry) String() string { return fmt.Sprintf("%s %q", e.Key.Kind.Noun(), e.Name) }

// Set is a set of keys. The nil Set is empty.
type Set map[Key]bool

// SetOf returns the set of keys.
func SetOf(keys ...Key) Set {
	set := make(Set, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// KeysOf returns the set of the entries' keys.
func KeysOf(entries []Entry) Set {
	set := make(Set, len(entries))
	for _, entry := range entries {
		set[entry.Key] = true
	}
	return set
}
