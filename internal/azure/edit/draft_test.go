package edit

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// What is read goes back as it came, however odd: the guard finds no difference.
func FuzzLoadBalancerRoundTrip(f *testing.F) {
	f.Add(`{}`)
	f.Add("{\"\xb1\": {}}")
	f.Add(`{"tags": null, "properties": {"probes": null, "outboundRules": []}}`)
	f.Add(`{"future": 12345678901234567890.10, "tags": {"a": "<&>"}, "properties": {"future": ["\u00e9"],
		"frontendIPConfigurations": [{"name": "a", "zones": ["1"], "properties": {"privateIPAddress": "10.0.0.4", "future": {}}}],
		"backendAddressPools": [{"name": "p", "properties": {"loadBalancerBackendAddresses": [null], "backendIPConfigurations": [null]}}],
		"loadBalancingRules": [{"name": "r", "properties": {"backendAddressPools": [null], "probe": {"id": "nonsense"}}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) {
			return
		}
		lb, err := model.ParseLoadBalancer(json.RawMessage(text))
		if err != nil || len(ownership.KeysOf(lb.Contents())) < len(lb.Contents()) { // Azure keeps names unique.
			return
		}
		w, err := PutOn(owners.NewView(lb, nil, unasked), lb, ownership.Intent{})
		if err == nil {
			err = ownership.Guard(w.Before, w.After, w.Intents...)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestDraftRefusesAStepThatTrespasses(t *testing.T) {
	lb, err := model.ParseLoadBalancer(json.RawMessage(`{"properties": {"probes": [{"name": "a0123456789abcdef0123456789abcde-TCP-80"}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	tag := func(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
		return view.LoadBalancer.Tagged(map[string]string{"env": "prod"}), ownership.Intent{Declared: ownership.SetOf(model.TagKey("env"))}, nil
	}
	faulty := func(view *owners.View) (*model.LoadBalancer, ownership.Intent, error) {
		probe := view.Entry(lb.AllParts()[0])
		return view.LoadBalancer.Without([]ownership.Entry{probe}), ownership.Intent{Prior: ownership.SetOf(probe.Key)}, nil
	}
	d := NewDraft(owners.NewView(lb, nil, unasked))
	if err := d.Add(Change{Steps: []Step{tag, faulty}}); !isTrespass(err) || d.Changed() {
		t.Errorf("got %v, and the draft is %s", err, d.revised.LoadBalancer.Body())
	}
}

var unasked workload.Census

func isTrespass(err error) bool {
	_, ok := errors.AsType[*ownership.TrespassError](err)
	return ok
}
