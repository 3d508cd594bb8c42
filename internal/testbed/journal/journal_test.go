package journal_test

import (
	"errors"
	"maps"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// cloud is one object whose entries are told apart by name.
type cloud struct {
	*journal.Journal
	state journal.Entries
}

func key(name string) journal.Key { return journal.Key{Object: "lb", Kind: "entry", Name: name} }

func named(name string) journal.Selector { return journal.Selector{Name: name} }

func (c *cloud) write(actor journal.Actor, edit func()) {
	before := maps.Clone(c.state)
	edit()
	c.Record(journal.Request{Actor: actor, Write: true, Status: http.StatusOK, Changes: journal.Diff(before, c.state)})
}

func (c *cloud) put(actor journal.Actor, name string, entry journal.Entry) {
	c.write(actor, func() { c.state[key(name)] = entry })
}

func (c *cloud) remove(actor journal.Actor, names ...string) {
	c.write(actor, func() {
		for _, name := range names {
			delete(c.state, key(name))
		}
	})
}

// newCloud holds the provider's frontends "free" and "used", the controller's
// "rule" on the second, its "address", and a "tag" added by hand to the first.
func newCloud() *cloud {
	c := &cloud{Journal: journal.New(), state: journal.Entries{}}
	c.BeginApply()
	c.put(journal.Provider, "free", journal.Entry{})
	c.put(journal.Provider, "used", journal.Entry{})
	c.put(journal.Controller, "rule", journal.Entry{Needs: []journal.Key{key("used")}})
	c.put(journal.Controller, "address", journal.Entry{Lasting: true})
	c.put(journal.Test, "tag", journal.Entry{PartOf: key("free")})
	return c
}

const provider = journal.Provider

var edited = journal.Entry{Value: "edited"}

var judgments = map[string]struct {
	act  func(c *cloud)
	want journal.Rule
}{
	"its own entry and a part of it": {func(c *cloud) { c.remove(provider, "free", "tag") }, ""},
	"another's part alone":           {func(c *cloud) { c.remove(provider, "tag") }, journal.ForeignEntry},
	"removing the controller's":      {func(c *cloud) { c.remove(provider, "rule") }, journal.ForeignEntry},
	"changing the controller's":      {func(c *cloud) { c.put(provider, "rule", edited) }, journal.ForeignEntry},
	"its own, which a rule needs":    {func(c *cloud) { c.put(provider, "used", edited) }, journal.ForeignEntry},
	"others are not judged":          {func(c *cloud) { c.remove(journal.Peer, "rule", "used") }, ""},
	"allowed":                        {func(c *cloud) { c.Allow(named("R*e")); c.remove(provider, "rule") }, ""},
	"allowed for another name":       {func(c *cloud) { c.Allow(named("rul")); c.remove(provider, "rule") }, journal.ForeignEntry},
	"no longer allowed":              {func(c *cloud) { c.Allow(named("rule"))(); c.remove(provider, "rule") }, journal.ForeignEntry},
	"protected beats allowed": {func(c *cloud) {
		c.Allow(named("free"))
		c.Protect(named("free"))
		c.remove(provider, "free")
	}, journal.ForeignEntry},
	"a leftover":         {func(c *cloud) { c.ServiceGone(named("rule")); c.remove(provider, "rule", "used") }, ""},
	"a leftover address": {func(c *cloud) { c.ServiceGone(named("*")); c.remove(provider, "address") }, journal.ForeignEntry},
	"a namesake of a leftover": {func(c *cloud) {
		c.ServiceGone(named("rule"))
		c.remove(journal.Controller, "rule")
		c.put(journal.Controller, "rule", journal.Entry{})
		c.remove(provider, "rule")
	}, journal.ForeignEntry},
	"bringing back what the controller removed": {func(c *cloud) {
		c.remove(journal.Controller, "rule")
		c.put(provider, "rule", journal.Entry{})
	}, journal.LostUpdate},
	"overwriting an edit unread": {func(c *cloud) {
		c.put(journal.Test, "free", edited)
		c.put(provider, "free", journal.Entry{})
	}, journal.LostUpdate},
	"repairing drift that it read": {func(c *cloud) {
		c.put(journal.Test, "free", edited)
		c.Record(journal.Request{Actor: provider, Status: http.StatusOK})
		c.put(provider, "free", journal.Entry{})
	}, ""},
}

func broken(j *journal.Journal) journal.Rule {
	if violation, ok := errors.AsType[*journal.ViolationError](j.Err()); ok {
		return violation.Rule
	}
	return ""
}

func TestJudgment(t *testing.T) {
	for name, test := range judgments {
		t.Run(name, func(t *testing.T) {
			c := newCloud()
			test.act(c)
			if got := broken(c.Journal); got != test.want {
				t.Errorf("broken rule = %q, want %q (%v)", got, test.want, c.Err())
			}
		})
	}
}

func TestEvenARefusedWriteNeedsAnApply(t *testing.T) {
	j := journal.New()
	refused := journal.Request{Actor: provider, Write: true, Status: http.StatusForbidden}
	endFirst, endSecond := j.BeginApply(), j.BeginApply()
	endFirst()
	endFirst()
	j.Record(refused)
	j.Check(t)

	endSecond()
	j.Record(refused)
	if got := broken(j); got != journal.WriteOutsideApply {
		t.Errorf("broken rule = %q, want %q", got, journal.WriteOutsideApply)
	}
}

func TestCounts(t *testing.T) {
	c := newCloud()
	mark := c.Len()
	c.Record(journal.Request{Actor: provider})
	c.remove(provider, "free")
	c.remove(journal.Controller, "rule")

	want := map[journal.Actor]int{provider: 2, journal.Controller: 1}
	if diff := cmp.Diff(want, c.Since(mark).CountByActor()); diff != "" {
		t.Error(diff)
	}
	if got := c.Since(mark).By(provider).Writes().Changes(); len(got) != 1 || got[0].Key != key("free") {
		t.Errorf("the provider's changes = %v, want the removal of free", got)
	}
}
