package ownership_test

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var web = workload.Name{Namespace: "default", Name: "web"}

func entry(kind ownership.Kind, name string, uses ...ownership.Entry) ownership.Entry {
	e := ownership.Entry{Key: ownership.FoldedKey(kind, name), Name: name, Value: "as read"}
	for _, used := range uses {
		e.Uses = append(e.Uses, used.Key)
	}
	return e
}

func ownedBy(owner ownership.Owner, e ownership.Entry) ownership.Entry {
	e.Builtin = ownership.Attribution{Owner: owner, Reason: "its name"}
	return e
}

func at(addr string, e ownership.Entry) ownership.Entry {
	e.Addresses = []netip.Addr{netip.MustParseAddr(addr)}
	return e
}

func keys(entries ...ownership.Entry) ownership.Set { return ownership.KeysOf(entries) }

func names(entries []ownership.Entry) string {
	var all []string
	for _, e := range entries {
		all = append(all, e.Name)
	}
	return strings.Join(all, " ")
}

func pattern(glob string) ownership.Pattern {
	parsed, err := ownership.ParsePattern(glob)
	if err != nil {
		panic(err)
	}
	return parsed
}

func TestOwnerAndFateOfOneEntry(t *testing.T) {
	plain := entry(ownership.Frontend, "Ingress")
	abandoned := ownedBy(ownership.Controller, plain)
	abandoned.Abandoned = true
	claimed := plain
	claimed.Claims = []ownership.Claim{{Holder: "a private link service"}}
	it := ownership.SetOf(ownership.FoldedKey(ownership.Frontend, "INGRESS"))
	ignore := ownership.IgnoreRules{{Kind: ownership.Frontend}}

	for name, test := range map[string]struct {
		entry   ownership.Entry
		intent  ownership.Intent
		owner   ownership.Owner
		removed bool
	}{
		"declared beats the controller":   {ownedBy(ownership.Controller, plain), ownership.Intent{Declared: it}, ownership.Terraform, false},
		"declared beats an ignore rule":   {plain, ownership.Intent{Declared: it, Prior: it, Ignore: ignore}, ownership.Terraform, false},
		"adopted is declared":             {plain, ownership.Intent{Adopted: it, Prior: it, Listed: it}, ownership.Terraform, false},
		"dropped":                         {plain, ownership.Intent{Prior: it}, ownership.Terraform, true},
		"dropped and claimed":             {claimed, ownership.Intent{Prior: it}, ownership.Terraform, false},
		"dropped and ignored":             {plain, ownership.Intent{Prior: it, Ignore: ignore}, ownership.Ignored, false},
		"dropped and the controller's":    {ownedBy(ownership.Controller, plain), ownership.Intent{Prior: it}, ownership.Controller, false},
		"dropped and the platform's":      {ownedBy(ownership.Platform, plain), ownership.Intent{Prior: it, Orphans: it}, ownership.Platform, false},
		"dropped and marked":              {ownedBy(ownership.Terraform, plain), ownership.Intent{Prior: it}, ownership.Terraform, true},
		"listed and another resource's":   {ownedBy(ownership.Terraform, plain), ownership.Intent{Listed: it}, ownership.Terraform, false},
		"unmanaged":                       {plain, ownership.Intent{}, ownership.Unmanaged, false},
		"listed":                          {plain, ownership.Intent{Listed: it}, ownership.Unmanaged, true},
		"listed and claimed":              {claimed, ownership.Intent{Listed: it}, ownership.Unmanaged, false},
		"listed and ignored":              {plain, ownership.Intent{Listed: it, Ignore: ignore}, ownership.Ignored, false},
		"an orphan":                       {abandoned, ownership.Intent{Orphans: it}, ownership.Controller, true},
		"an orphan that is ignored":       {abandoned, ownership.Intent{Orphans: it, Ignore: ignore}, ownership.Controller, false},
		"an orphan with no proof":         {ownedBy(ownership.Controller, plain), ownership.Intent{Orphans: it}, ownership.Controller, false},
		"abandoned, and not swept":        {abandoned, ownership.Intent{Prior: it, Listed: it}, ownership.Controller, false},
		"swept, and not the controller's": {plain, ownership.Intent{Orphans: it}, ownership.Unmanaged, false},
	} {
		t.Run(name, func(t *testing.T) {
			live := []ownership.Entry{test.entry}
			if got := test.intent.Attribute(test.entry); got.Owner != test.owner || got.Reason == "" {
				t.Errorf("got %+v, want %s and a reason", got, test.owner)
			}
			if removed := len(ownership.Decide(live, test.intent).Remove) > 0; removed != test.removed {
				t.Errorf("removed is %t", removed)
			}
			if err := ownership.Guard(live, nil, test.intent); (err == nil) != test.removed {
				t.Errorf("the guard says %v to its removal", err)
			}
		})
	}
}

func TestWhatStaysKeepsAllThatItUses(t *testing.T) {
	frontend, probe := entry(ownership.Frontend, "ingress"), entry(ownership.Probe, "health")
	pin, rule := entry(ownership.NATRule, "pin", frontend), entry(ownership.Rule, "ssh", frontend, probe)
	theirs := ownedBy(ownership.Controller, entry(ownership.Listener, "theirs", rule))
	theirs.Builtin.Workload = workload.ServiceRef(web)

	decision := ownership.Decide([]ownership.Entry{frontend, probe, pin, rule, theirs}, ownership.Intent{Prior: keys(frontend, probe, pin, rule, theirs)})
	var whys []string
	for _, kept := range decision.Kept {
		whys = append(whys, kept.Name+": "+kept.Why())
	}
	want := []string{
		`ingress: it is still needed by rule "ssh"`,
		`health: it is still needed by rule "ssh"`,
		`ssh: it is still needed by listener "theirs" of Service default/web`,
		"theirs: it belongs to the controller (its name)",
	}
	if names(decision.Remove) != "pin" || !slices.Equal(whys, want) {
		t.Errorf("%q goes and %q stay; want the pin to go and %q", names(decision.Remove), whys, want)
	}
}

func TestRemovableAndClassify(t *testing.T) {
	stray, used, declared := entry(ownership.Frontend, "stray"), entry(ownership.Frontend, "used"), entry(ownership.Frontend, "declared")
	field, user := entry(ownership.Field, "sku"), entry(ownership.NATRule, "rdp", used)
	live, intent := []ownership.Entry{stray, used, declared, field, user}, ownership.Intent{Declared: keys(declared)}

	if got := names(ownership.Removable(live, intent, keys(stray, used, declared, field))); got != "stray" {
		t.Errorf("%q are removable, want only the stray frontend", got)
	}
	var owners []string
	for _, owned := range ownership.Classify(live, intent) {
		owners = append(owners, owned.String()+" "+string(owned.Owner))
	}
	want := []string{`frontend "stray" unmanaged`, `frontend "used" unmanaged`, `frontend "declared" terraform`, `NAT rule "rdp" unmanaged`}
	if !slices.Equal(owners, want) {
		t.Errorf("got %q, want %q", owners, want)
	}
}

func TestGuard(t *testing.T) {
	changed := func(e ownership.Entry) ownership.Entry {
		e.Value = "changed"
		return e
	}
	frontend, field := entry(ownership.Frontend, "ingress"), entry(ownership.Field, "futureField")
	rule, added := entry(ownership.Rule, "ssh", frontend), entry(ownership.Rule, "dns", frontend)
	type entries = []ownership.Entry
	before := entries{frontend, field, rule}

	for name, test := range map[string]struct {
		after  entries
		intent ownership.Intent
		want   string
	}{
		"another order":           {after: entries{rule, field, frontend}},
		"a declared addition":     {after: entries{frontend, field, rule, added}, intent: ownership.Intent{Declared: keys(added)}},
		"a declared change":       {after: entries{frontend, field, changed(rule)}, intent: ownership.Intent{Declared: keys(rule)}},
		"a removal with its user": {after: entries{field}, intent: ownership.Intent{Prior: keys(frontend, rule)}},

		"an undeclared addition": {after: entries{frontend, field, rule, added}, want: `add rule "dns"`},
		"an adopted addition":    {after: entries{frontend, field, rule, added}, intent: ownership.Intent{Adopted: keys(added)}, want: `add rule "dns"`},
		"an undeclared change":   {after: entries{frontend, field, changed(rule)}, intent: ownership.Intent{Prior: keys(rule)}, want: `change rule "ssh"`},
		"a lost field":           {after: entries{frontend, rule}, want: `remove field "futureField"`},
		"a change to what is adopted": {
			after: entries{changed(frontend), field, rule}, intent: ownership.Intent{Declared: keys(frontend), Adopted: keys(frontend)}, want: `change frontend "ingress"`,
		},
		"a removal from under a user": {after: entries{field, rule}, intent: ownership.Intent{Prior: keys(frontend)}, want: "still in use"},
		"a removal from under a new user": {
			after: entries{field, added}, intent: ownership.Intent{Declared: keys(added), Prior: keys(frontend, rule)}, want: "still in use",
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := ownership.Guard(before, test.after, test.intent)
			if _, stopped := errors.AsType[*ownership.TrespassError](err); stopped != (test.want != "") || err != nil && !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}
