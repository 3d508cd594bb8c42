package awsapi

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// form is the parameters of a Query API request, or of one structure within it.
type form map[string]string

func formOf(values url.Values) form {
	f := form{}
	for key := range values {
		f[strings.ReplaceAll(key, ".member.", ".")] = values.Get(key)
	}
	return f
}

func (f form) number(name string) int {
	n, _ := strconv.Atoi(f[name])
	return n
}

// structures returns the items of a list. An item that is a plain value is under the empty key.
func (f form) structures(name string) []form {
	var items []form
	for i := 1; ; i++ {
		item, prefix := form{}, name+"."+strconv.Itoa(i)
		for key, value := range f {
			if rest, ok := strings.CutPrefix(key, prefix); ok && (rest == "" || rest[0] == '.') {
				item[strings.TrimPrefix(rest, ".")] = value
			}
		}
		if len(item) == 0 {
			return items
		}
		items = append(items, item)
	}
}

func (f form) list(name string) []string {
	return each(f.structures(name), func(item form) string { return item[""] })
}

func (f form) pairs(name string) map[string]string {
	pairs := map[string]string{}
	for _, item := range f.structures(name) {
		pairs[item["Key"]] = item["Value"]
	}
	return pairs
}

// doc is an XML structure. An empty string or a nil doc is left out, as AWS leaves out what is unset.
type doc map[string]any

// verbatim is a string that is written even when it is empty.
type verbatim string

func pairDocs(pairs map[string]string, key, value string) []doc {
	return each(slices.Sorted(maps.Keys(pairs)), func(k string) doc { return doc{key: k, value: verbatim(pairs[k])} })
}

// encoder writes docs. ELB and STS call a list's elements "member", and EC2 calls them "item".
type encoder struct {
	bytes.Buffer
	item string
}

func (e *encoder) element(name string, value any) {
	if d, isDoc := value.(doc); value == "" || isDoc && d == nil {
		return
	}
	e.WriteString("<" + name + ">")
	switch v := value.(type) {
	case doc:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			e.element(key, v[key])
		}
	case []doc:
		for _, item := range v {
			e.element(e.item, item)
		}
	case []string:
		for _, item := range v {
			e.element(e.item, item)
		}
	case time.Time:
		e.WriteString(v.UTC().Format("2006-01-02T15:04:05.000Z"))
	default:
		_ = xml.EscapeText(e, fmt.Append(nil, v)) // a Buffer takes every write
	}
	e.WriteString("</" + name + ">")
}

// shuffled orders items by a hash of their keys. AWS promises no order, so the stand-in's is stable and
// follows neither the request, nor the IDs, nor creation.
func shuffled[T any](items []T, key func(T) string) []T {
	ranks := map[string]string{}
	for _, item := range items {
		ranks[key(item)] = digest(key(item))
	}
	return slices.SortedFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(ranks[key(a)], ranks[key(b)]) })
}

// page returns at most size items from marker on, and the marker of the next page. Size 0 means all.
func page[T any](items []T, key func(T) string, marker string, size int) ([]T, string) {
	items = slices.DeleteFunc(shuffled(items, key), func(item T) bool { return digest(key(item)) < marker })
	if size == 0 || len(items) <= size {
		return items, ""
	}
	return items[:size], digest(key(items[size]))
}

// smallest returns the least of the sizes that are set, or 0.
func smallest(sizes ...int) int {
	if sizes = where(sizes, func(size int) bool { return size > 0 }); len(sizes) > 0 {
		return slices.Min(sizes)
	}
	return 0
}
