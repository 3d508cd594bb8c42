package ownership

// Intent is what one resource wants of a shared object.
type Intent struct {
	// Declared entries are Terraform's to create and change.
	Declared Set

	// Adopted entries are declared too, but taken as they are: a write may not touch them.
	Adopted Set

	// Prior entries were declared in the prior state.
	Prior Set

	// Listed entries are the unmanaged ones that the plan showed as going.
	Listed Set

	// Orphans are a controller's entries to remove if they are still Abandoned.
	Orphans Set

	Ignore IgnoreRules
}

// Attribute returns the owner of entry.
func (in Intent) Attribute(entry Entry) Attribution {
	builtin := entry.Builtin
	if in.declares(entry.Key) {
		return Attribution{Owner: Terraform, Service: builtin.Service, Reason: "declared in this resource"}
	}
	if builtin.Owner == Controller || builtin.Owner == Platform {
		return builtin
	}
	if rule, ok := in.Ignore.Match(entry); ok {
		return Attribution{Owner: Ignored, Reason: "matches " + rule.String()}
	}
	if in.Prior[entry.Key] {
		return Attribution{Owner: Terraform, Reason: "declared in this resource's prior state"}
	}
	if builtin.Owner == Terraform {
		return builtin
	}
	return Attribution{Owner: Unmanaged, Reason: "not declared, and no rule matches it"}
}

func (in Intent) declares(key Key) bool { return in.Declared[key] || in.Adopted[key] }

// DropsNothing reports whether the intent lets no entry go, whoever owns it.
func (in Intent) DropsNothing() bool { return len(in.Prior)+len(in.Listed)+len(in.Orphans) == 0 }

// drops reports whether the intent asks for entry to go, whether or not it may.
func (in Intent) drops(entry Entry) bool {
	key := entry.Key
	return !in.declares(key) && (in.Prior[key] || in.Listed[key] || in.Orphans[key])
}

// mayRemove reports whether entry's owner lets it go. Claims may still keep it.
func (in Intent) mayRemove(entry Entry) bool {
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

// Owned is an entry with its owner.
type Owned struct {
	Entry
	Attribution
}

// Classify returns the owner of each entry that users can see.
func Classify(live []Entry, in Intent) []Owned {
	owned := make([]Owned, 0, len(live))
	for _, entry := range live {
		if entry.Key.Kind != Field {
			owned = append(owned, Owned{Entry: entry, Attribution: in.Attribute(entry)})
		}
	}
	return owned
}

// Policy says what a resource does about unmanaged entries.
type Policy string

// The policies.
const (
	Keep   Policy = "keep"
	Warn   Policy = "warn"
	Remove Policy = "remove"
)
