package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// A load balancer can have megabytes, and each write reads it twice. The standard library would check all
// of that again at each level of the document. So this file checks it once, and then only cuts and joins it.

// object is a JSON object whose members are kept as they came.
type object map[string]json.RawMessage

// with returns a copy of o with one member set, or removed if member is nil.
func (o object) with(name string, member json.RawMessage) object {
	edited := make(object, len(o)+1)
	maps.Copy(edited, o)
	edited[name] = member
	if member == nil {
		delete(edited, name)
	}
	return edited
}

// compact returns a copy of valid JSON without its spaces.
func compact(raw json.RawMessage) (json.RawMessage, error) {
	if !gjson.ValidBytes(raw) || !utf8.Valid(raw) {
		return nil, errors.New("the text is not JSON")
	}
	return pretty.Ugly(raw), nil
}

// membersOf cuts up an object that has passed compact. Null, and nothing at all, have no members.
func membersOf(raw json.RawMessage) (object, error) {
	whole, members := gjson.ParseBytes(raw), object{}
	if whole.Type != gjson.Null && !whole.IsObject() {
		return nil, errors.New("an object is needed")
	}
	if whole.IsObject() {
		whole.ForEach(func(name, member gjson.Result) bool {
			members[name.Str] = json.RawMessage(member.Raw)
			return true
		})
	}
	return members, nil
}

// elementsOf cuts up an array that has passed compact. It returns nil for null, and for nothing at all.
func elementsOf(raw json.RawMessage) ([]string, error) {
	whole := gjson.ParseBytes(raw)
	if whole.Type == gjson.Null {
		return nil, nil
	}
	if !whole.IsArray() {
		return nil, errors.New("an array is needed")
	}
	elements := []string{}
	whole.ForEach(func(_, element gjson.Result) bool {
		elements = append(elements, element.Raw)
		return true
	})
	return elements, nil
}

// joined is the reverse of membersOf.
func (o object) joined() json.RawMessage {
	var members [][]byte
	for _, name := range slices.Sorted(maps.Keys(o)) {
		members = append(members, slices.Concat(encode(name), []byte(":"), o[name]))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// sameButETag reports whether two objects differ in nothing else. Each write gives all parts a new ETag.
func sameButETag(a, b string) bool {
	around := func(raw string) [2]string {
		etag := gjson.Get(raw, "etag")
		return [2]string{raw[:etag.Index], raw[etag.Index+len(etag.Raw):]}
	}
	return a == b || around(a) == around(b)
}

// encode writes compact JSON and, unlike json.Marshal, leaves raw members byte for byte as they are.
func encode[T any](v T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(fmt.Sprintf("azure: encoding a %T that was built from valid JSON: %v", v, err))
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
