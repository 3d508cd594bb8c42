package ownership

// DeclaredHere is the reason of an entry that the resource declares.
const DeclaredHere = "declared in this resource"

// Attribute returns the owner of entry.
func (in Intent) Attribute(entry Entry) Attribution {
	builtin := entry.Builtin
	if in.declares(entry.Key) {
		return Attribution{Owner: Terraform, Workload: builtin.Workload, Reason: DeclaredHere}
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
