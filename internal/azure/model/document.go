package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// ProvisioningState says whether Azure is still working on a resource.
type ProvisioningState string

func (s ProvisioningState) Busy() bool {
	return s == "Updating" || s == "Creating" || s == "Deleting"
}

func (s ProvisioningState) Failed() bool { return s == "Failed" }

// Document is a top-level resource as Azure sent it. It is never modified: an
// edit makes a copy.
type Document struct {
	ETag       string
	State      ProvisioningState
	tags       map[string]string
	fields     object // all but tags and properties
	properties object
}

func parseDocument(raw json.RawMessage) (doc Document, err error) {
	if raw, err = compact(raw); err != nil {
		return doc, err
	}
	if doc.fields, err = membersOf(raw); err != nil {
		return doc, err
	}
	if doc.properties, err = membersOf(doc.fields["properties"]); err != nil {
		return doc, fmt.Errorf("properties: %w", err)
	}
	for _, err := range []error{
		decodeMember(doc.fields, "etag", &doc.ETag),
		decodeMember(doc.fields, "tags", &doc.tags),
		decodeMember(doc.properties, "provisioningState", &doc.State),
	} {
		if err != nil {
			return doc, err
		}
	}
	delete(doc.fields, "tags")
	delete(doc.fields, "properties")
	return doc, nil
}

func decodeMember[T any](o object, name string, into *T) error {
	if member, ok := o[name]; ok {
		if err := json.Unmarshal(member, into); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// resourceID returns the ID that the document gives itself.
func (d Document) resourceID() armid.ID {
	return armid.Reference(new(d.text("id")))
}

func (d Document) text(field string) string {
	var text string
	_ = decodeMember(d.fields, field, &text) // Anything but a string reads as empty.
	return text
}

// sku is Basic for a resource that names none.
func (d Document) sku() string {
	var sku struct {
		Name string `json:"name"`
	}
	_ = decodeMember(d.fields, "sku", &sku) // Anything else reads as none.
	return cmp.Or(sku.Name, BasicSKU)
}

func (d Document) encode(properties object) []byte {
	body := d.fields.with("properties", properties.joined())
	if d.tags != nil {
		body["tags"] = encode(d.tags)
	}
	return body.joined()
}

// Tag looks a tag up, ignoring the letter case of its name as Azure does.
func (d Document) Tag(name string) (string, bool) {
	for key, tagValue := range d.tags {
		if strings.EqualFold(key, name) {
			return tagValue, true
		}
	}
	return "", false
}

// withTags returns a copy of d with some tags set and others removed.
func (d Document) withTags(set map[string]string, remove ownership.Set) Document {
	replaced := ownership.Set{}
	for name := range set {
		replaced[TagKey(name)] = true
	}
	tags := map[string]string{}
	for name, tagValue := range d.tags {
		if key := TagKey(name); !remove[key] && !replaced[key] {
			tags[name] = tagValue
		}
	}
	maps.Copy(tags, set)
	d.tags = tags
	return d
}

// hasTags reports whether every one of the tags is there with its value.
func (d Document) hasTags(tags map[string]string) bool {
	for name, wanted := range tags {
		if found, ok := d.Tag(name); !ok || found != wanted {
			return false
		}
	}
	return true
}

// TagKey is the key of a tag. On Azure, letter case does not count.
func TagKey(name string) ownership.Key { return ownership.FoldedKey(ownership.Tag, name) }

// Entries describes the tags, and every other member as a field for the guard.
func (d Document) Entries() []ownership.Entry {
	var entries []ownership.Entry
	for name, tagValue := range d.tags {
		entries = append(entries, ownership.Entry{Key: TagKey(name), Name: name, Value: tagValue, Builtin: attributeTag(name)})
	}
	for prefix, members := range map[string]object{"": d.fields, "properties.": d.properties} {
		for name, member := range members {
			entries = append(entries, ownership.Entry{
				Key: ownership.Key{Kind: ownership.Field, ID: prefix + name}, Name: prefix + name, Value: string(member),
			})
		}
	}
	return entries
}

// Exists reports whether the document was read from Azure, and is not the draft of something new.
func (d Document) Exists() bool { return d.fields["id"] != nil }

// Retagged returns the body of a write that changes only these tags, and the entries that the body has.
func (d Document) Retagged(set map[string]string, remove ownership.Set) (body []byte, after []ownership.Entry, err error) {
	body = d.withTags(set, remove).encode(d.properties)
	written, err := parseDocument(body)
	return body, written.Entries(), err
}
