package model

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

const someDocument = `{ "id": "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/loadBalancers/lb", "etag": "1", "tags": {"a": "b \" c"},
"properties": {"probes": [], "un\u006bnown": [1, 2.50], "frontendIPConfigurations": [
  {"name": "a", "etag": "1", "properties": {"privateIPAddress": "10.0.0.4"}}, {"name": "b", "etag": "1"}]}}`

func FuzzParsingAfterAnotherDocumentChangesNothing(f *testing.F) {
	for _, edit := range [][2]string{{`"1"`, `"22"`}, {"10.0.0.4", "10.0.0.5"}, {`"b", `, `"c", `}, {"[]", "null"}, {"[]", "{}"}, {"]}}", "]}"}} {
		f.Add(strings.ReplaceAll(someDocument, edit[0], edit[1]))
	}
	earlier, err := ParseLoadBalancer([]byte(someDocument))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		alone, errAlone := ParseLoadBalancer([]byte(text))
		after, errAfter := earlier.ParseNext([]byte(text))
		if (errAlone == nil) != (errAfter == nil) || !reflect.DeepEqual(alone, after) {
			t.Fatalf("alone: %+v, %v; after another: %+v, %v", alone, errAlone, after, errAfter)
		}
		if errAlone == nil && (!json.Valid([]byte(text)) || !json.Valid(alone.Body())) {
			t.Fatalf("%q is accepted, and gives %q", text, alone.Body())
		}
	})
}

func TestTheBodyKeepsWhatWasRead(t *testing.T) {
	lb, err := ParseLoadBalancer([]byte(someDocument))
	if err != nil {
		t.Fatal(err)
	}
	for _, kept := range []string{`"tags":{"a":"b \" c"}`, `"unknown":[1,2.50]`, `"probes":[]`, `{"name":"b","etag":"1"}`} {
		if !bytes.Contains(lb.Body(), []byte(kept)) {
			t.Errorf("%s lacks %s", lb.Body(), kept)
		}
	}
}
