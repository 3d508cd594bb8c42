package workload_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var typedNames = []struct{ text, want, wantErr string }{
	{text: "ingress-nginx/controller", want: "ingress-nginx/controller"},
	{text: " dns / coredns\n", want: "dns/coredns"},
	{text: "a/" + strings.Repeat("b", 63), want: "a/" + strings.Repeat("b", 63)},
	{text: "web", wantErr: `the namespace is missing from "web". Write it as namespace/name, such as "default/web"`},
	{text: "", wantErr: "Write it as namespace/name"},
	{text: "default/service/web", wantErr: "Write it as namespace/name"},
	{text: "/web", wantErr: "the namespace in"},
	{text: "default/", wantErr: "the name in"},
	{text: "Default/web", wantErr: "lower-case"},
	{text: "default/web-", wantErr: "start or end with a hyphen"},
	{text: "a/" + strings.Repeat("b", 64), wantErr: "1 to 63"},
}

func TestParseName(t *testing.T) {
	for _, test := range typedNames {
		name, err := workload.ParseName(test.text)
		if name.String() != test.want || (err == nil) != (test.wantErr == "") || err != nil && !strings.Contains(err.Error(), test.wantErr) {
			t.Errorf("%q gives %q, %v; want %q, %q", test.text, name, err, test.want, test.wantErr)
		}
	}
}

func TestNamesSortByNamespaceFirst(t *testing.T) {
	names := []workload.Name{{Namespace: "a-b", Name: "a"}, {Namespace: "a", Name: "z"}, {Namespace: "a", Name: "b"}}
	slices.SortFunc(names, workload.Name.Compare)
	if got, want := workload.Strings(names), []string{"a/b", "a/z", "a-b/a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParseName(f *testing.F) {
	for _, test := range typedNames {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, err := workload.ParseName(text)
		if (err != nil) != name.IsZero() {
			t.Fatalf("%q gives %#v, %v", text, name, err)
		}
		if err == nil && name.String() != strings.Join(strings.Fields(text), "") {
			t.Fatalf("%q reads as %q", text, name)
		}
	})
}
