package refusal_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

func TestErrorText(t *testing.T) {
	for want, refused := range map[string]*refusal.Error{
		"Taken: A has it.":               {Summary: "Taken", Detail: "A has it."},
		"Taken: A has it. Pick another.": {Summary: "Taken", Detail: "A has it.", Cure: "Pick another."},
	} {
		if got := refused.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPathsFromOneParentStayApart(t *testing.T) {
	parent := slices.Grow(refusal.At("frontends"), 8)
	web, zones := parent.Key("web"), parent.Attribute("zones")
	if web[1] != (refusal.Step{Key: "web"}) || zones[1] != (refusal.Step{Attribute: "zones"}) {
		t.Errorf("got %v and %v", web, zones)
	}
}

func TestSplit(t *testing.T) {
	a, b, c := errors.New("a"), errors.New("b"), errors.New("c")
	wrapped := fmt.Errorf("reading: %w", a)
	for _, test := range []struct {
		err  error
		want []error
	}{
		{nil, nil},
		{wrapped, []error{wrapped}},
		{errors.Join(a, nil, errors.Join(b, c)), []error{a, b, c}},
	} {
		if got := refusal.Split(test.err); !slices.Equal(got, test.want) {
			t.Errorf("%q splits into %q, want %q", test.err, got, test.want)
		}
	}
}

func TestUnder(t *testing.T) {
	parent, plain := refusal.At("frontends").Key("web"), errors.New("no route")
	refused := &refusal.Error{Summary: "Taken", Argument: refusal.At("zones"), Live: true}
	placed := refusal.Under(parent, "Failed", errors.Join(refused, plain))

	var got []refusal.Error
	for _, err := range refusal.Split(placed) {
		if part, ok := errors.AsType[*refusal.Error](err); ok {
			got = append(got, *part)
		}
	}
	want := []refusal.Error{
		{Summary: "Taken", Argument: parent.Attribute("zones"), Live: true},
		{Summary: "Failed", Detail: "no route", Argument: parent, Cause: plain},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateErrors()); diff != "" {
		t.Error(diff)
	}
	if !errors.Is(placed, plain) || len(refused.Argument) != 1 {
		t.Errorf("the cause is lost from %v, or the original's argument has become %v", placed, refused.Argument)
	}
	if err := refusal.Under(parent, "Failed", nil); err != nil {
		t.Errorf("no error becomes %v", err)
	}
}
