package arm

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// shape describes the scalar fields of a document, by path.
type shape struct {
	defaults Doc
	choices  map[string][]string // required unless there is a default
	ranges   map[string][2]int   // checked when present
	required []string
}

// conform fills in defaults and gives each choice its proper letter case.
func (s shape) conform(doc Doc) *Error {
	doc.fill(s.defaults)
	for _, path := range s.required {
		if doc.Value(path) == nil {
			return invalid("InvalidRequestFormat", "%s lacks %s.", doc.ID(), path)
		}
	}
	for path, choices := range s.choices {
		i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, doc.Text(path)) })
		if i < 0 {
			return invalid("InvalidRequestFormat", "%s of %s must be one of %v, not %q.", path, doc.ID(), choices, doc.Text(path))
		}
		doc.Set(path, choices[i])
	}
	for path, bounds := range s.ranges {
		if value := doc.Int(path); doc.Value(path) != nil && (value < bounds[0] || value > bounds[1]) {
			return invalid("ValueIsOutOfRange", "%s of %s must be from %d to %d, not %v.", path, doc.ID(), bounds[0], bounds[1], doc.Value(path))
		}
	}
	return nil
}

const (
	maxTags           = 50
	maxTagNameLength  = 512
	maxTagValueLength = 256
)

func checkTags(tags Doc) *Error {
	if len(tags) > maxTags {
		return invalid("TooManyTags", "A resource may have %d tags, not %d.", maxTags, len(tags))
	}
	seen := map[string]bool{}
	for name, value := range tags {
		text, isText := value.(string)
		switch {
		case name == "" || strings.ContainsAny(name, `<>%&\?/`) || utf8.RuneCountInString(name) > maxTagNameLength:
			return invalid("InvalidTagNameCharacters", "Tag name %q is too long or has characters that are not allowed.", name)
		case !isText || utf8.RuneCountInString(text) > maxTagValueLength:
			return invalid("InvalidTagValueLength", "Tag %q must be a string of at most %d characters.", name, maxTagValueLength)
		case seen[fold(name)]:
			return invalid("DuplicateTagName", "Tag %q is given twice; names ignore letter case.", name)
		}
		seen[fold(name)] = true
	}
	return nil
}

// checkZones refuses zones that the region lacks, and any change to them.
func checkZones(old, doc Doc) *Error {
	zones := slices.Sorted(slices.Values(doc.Texts("zones")))
	if slices.ContainsFunc(zones, func(zone string) bool { return zone != "1" && zone != "2" && zone != "3" }) {
		return invalid("InvalidAvailabilityZone", "The region of %s does not have zones %v.", doc.ID(), zones)
	}
	if old != nil && !slices.Equal(zones, slices.Sorted(slices.Values(old.Texts("zones")))) {
		return invalid("ResourceAvailabilityZonesCannotBeModified", "The zones of %s cannot be changed from %v.", doc.ID(), old.Texts("zones"))
	}
	if len(zones) == 0 {
		delete(doc, "zones")
	}
	return nil
}

// firstRefusal runs checks in order until one refuses.
func firstRefusal(checks ...func() *Error) *Error {
	for _, check := range checks {
		if refusal := check(); refusal != nil {
			return refusal
		}
	}
	return nil
}
