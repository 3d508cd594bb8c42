package ownership

import "slices"

// Intent is what one resource wants of a shared object. The zero Intent allows no change.
type Intent struct {
	// Declared entries are Terraform's to create and change.
	Declared Set

	// Adopted entries are declared too, but taken as they are: a write may not touch them.
	Adopted Set

	// Prior entries were declared in the prior state.
	Prior Set

	// Remembered are claims that the resource's state records and that no proof has ended.
	Remembered map[Key][]Claim

	Ignore IgnoreRules

	// The remaining fields are every exception to the rule that nothing of another's is removed or
	// changed. Each stands for an argument by which a configuration asks for it. None overrides a claim.

	// Listed entries are the unmanaged ones that the plan showed as going: unmanaged = "remove".
	Listed Set

	// Orphans are a controller's entries, to be removed if they are still Abandoned: the orphan sweep, and
	// the destroy of what they were left on.
	Orphans Set

	// Untagged are the tags by which a controller would delete an address: retain.
	Untagged Set

	// Superseded entries are a controller's own reservations of an address, which make way for one that lasts: retain.
	Superseded Set
	// Retyped entries change along with their load balancer's IP versions: ip_address_type, ipv6_source_nat.
	Retyped Set

	// Readdressed entries were declared, and get another address under the rules that others have on them: a changed address.
	Readdressed Set
	// Cycled entries are declared, and may be missing all the same: a zone on its way to other addresses
	// (allow_zone_outage), or a setting that is declared with its default.
	Cycled Set

	// Forced lets a whole object take along the parts of others that nothing claims: force_destroy.
	Forced bool
}

func (in Intent) declares(key Key) bool { return in.Declared[key] || in.Adopted[key] }

// DropsNothing reports whether the intent lets no entry go, whoever owns it.
func (in Intent) DropsNothing() bool {
	return len(in.Prior)+len(in.Listed)+len(in.Orphans)+len(in.Untagged)+len(in.Superseded)+len(in.Cycled)+len(in.Readdressed) == 0
}

// mayChange reports whether an entry that exists may be given another value.
func (in Intent) mayChange(entry Entry) bool {
	key := entry.Key
	return in.Retyped[key] || in.Declared[key] && !in.Adopted[key] || in.MayReaddress(entry)
}

// MayReaddress reports whether an entry may get another address: it is Terraform's, and nothing needs the one that it has.
func (in Intent) MayReaddress(entry Entry) bool {
	return in.Readdressed[entry.Key] && in.mayRemove(entry) && len(in.claimsOn(entry)) == 0
}

// drops reports whether the intent asks for entry to go, whether or not it may.
func (in Intent) drops(entry Entry) bool {
	key := entry.Key
	return !in.declares(key) && (in.Prior[key] || in.Listed[key] || in.Orphans[key])
}

// mayRemove reports whether entry's owner lets it go. Claims may still keep it.
func (in Intent) mayRemove(entry Entry) bool {
	if in.Untagged[entry.Key] && entry.Key.Kind == Tag {
		return true
	}
	if in.Superseded[entry.Key] && entry.Builtin.Owner == Controller {
		_, ignored := in.Ignore.Match(entry)
		return !ignored
	}
	if !in.drops(entry) {
		return false
	}
	switch in.Attribute(entry).Owner {
	case Terraform:
		return in.Prior[entry.Key]
	case Unmanaged:
		return in.Listed[entry.Key]
	case Controller:
		_, ignored := in.Ignore.Match(entry)
		return in.Orphans[entry.Key] && entry.Abandoned && !ignored
	default:
		return false
	}
}

// mayTakeOut reports whether a write may lack the entry: for good, or until a later write brings it back.
func (in Intent) mayTakeOut(entry Entry) bool {
	return in.mayRemove(entry) || in.Cycled[entry.Key] && in.Declared[entry.Key]
}

// claimsOn returns all that keeps an entry whatever its owner says, but for the entries that use it.
func (in Intent) claimsOn(entry Entry) []Claim {
	return slices.Concat(entry.Claims, in.Remembered[entry.Key], in.obstaclesIn(entry))
}

// Policy says what a resource does about unmanaged entries.
type Policy string

// The policies.
const (
	Keep   Policy = "keep"
	Warn   Policy = "warn"
	Remove Policy = "remove"
)
