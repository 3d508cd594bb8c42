package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// What is read goes back as it came, however odd: the guard finds no difference.
func FuzzLoadBalancerRoundTrip(f *testing.F) {
	f.Add(`{}`)
	f.Add(`{"tags": null, "properties": {"probes": null, "outboundRules": []}}`)
	f.Add(`{"future": 12345678901234567890.10, "tags": {"a": "<&>"}, "properties": {"future": ["\u00e9"],
		"frontendIPConfigurations": [{"name": "a", "zones": ["1"], "properties": {"privateIPAddress": "10.0.0.4", "future": {}}}],
		"backendAddressPools": [{"name": "p", "properties": {"loadBalancerBackendAddresses": [null], "backendIPConfigurations": [null]}}],
		"loadBalancingRules": [{"name": "r", "properties": {"backendAddressPools": [null], "probe": {"id": "nonsense"}}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) {
			return
		}
		lb, err := parseLoadBalancer(json.RawMessage(text))
		if err != nil || len(ownership.KeysOf(lb.contents())) < len(lb.contents()) { // Azure keeps names unique.
			return
		}
		w, err := NewView(lb, nil, unasked).put(lb, ownership.Intent{})
		if err == nil {
			err = ownership.Guard(w.before, w.after, w.intents...)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestDraftRefusesAStepThatTrespasses(t *testing.T) {
	lb, err := parseLoadBalancer(json.RawMessage(`{"properties": {"probes": [{"name": "` + cloudName + `-TCP-80"}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	tag := func(v *View) (*LoadBalancer, ownership.Intent, error) {
		return v.LoadBalancer.tagged(map[string]string{"env": "prod"}), ownership.Intent{Declared: ownership.SetOf(tagKey("env"))}, nil
	}
	faulty := func(v *View) (*LoadBalancer, ownership.Intent, error) {
		probe := v.Entry(lb.AllParts()[0])
		return v.LoadBalancer.without([]ownership.Entry{probe}), ownership.Intent{Prior: ownership.SetOf(probe.Key)}, nil
	}
	d := newDraft(NewView(lb, nil, unasked))
	if err := d.add(change{steps: []step{tag, faulty}}); !isTrespass(err) || d.changed() {
		t.Errorf("got %v, and the draft is %s", err, d.revised.LoadBalancer.body())
	}
}

// The client has no pipeline, so it could not send the write.
func TestWritePathRefusesAWriteThatTrespasses(t *testing.T) {
	faulty := &write{before: []ownership.Entry{{Key: tagKey("theirs"), Name: "theirs"}}}
	synctest.Test(t, func(t *testing.T) {
		if err := new(Client).converge(t.Context(), ID{}, func(context.Context) (*write, error) { return faulty, nil }, nil); !isTrespass(err) {
			t.Errorf("got %v", err)
		}
	})
}

var unasked workload.Census

func isTrespass(err error) bool {
	_, ok := errors.AsType[*ownership.TrespassError](err)
	return ok
}

func TestWhichFailuresMayPass(t *testing.T) {
	for _, test := range []struct {
		err              error
		passes, notFound bool
	}{
		{err: errors.New("connection reset"), passes: true},
		{err: &APIError{Status: 412}, passes: true},
		{err: &APIError{Status: 429}, passes: true},
		{err: &APIError{Status: 503}, passes: true},
		{err: &APIError{Status: 200, Code: "Failed", Details: []string{"CanceledAndSupersededDueToAnotherOperation"}}, passes: true},
		{err: &APIError{Status: 409, Code: "ScopeLocked"}},
		{err: &APIError{Status: 400, Code: "InvalidResourceReference"}},
		{err: &APIError{Status: 403}},
		{err: &APIError{Status: 404, Code: "ResourceGroupNotFound"}, notFound: true},
		{err: &APIError{Status: 404, Code: "SubscriptionNotFound"}},
		{err: &signInError{cause: errors.New("bad secret")}},
		{err: &foreignURLError{}},
	} {
		if _, passes := passing(test.err); passes != test.passes || NotFound(test.err) != test.notFound {
			t.Errorf("%v: may pass is %t, and not found %t", test.err, passes, NotFound(test.err))
		}
	}
}

func TestSovereignClouds(t *testing.T) {
	for environment, want := range map[string]cloud.Configuration{
		"": cloud.AzurePublic, "Public": cloud.AzurePublic, "usgovernment": cloud.AzureGovernment, "AzureChinaCloud": cloud.AzureChina,
	} {
		got, err := Config{Environment: environment}.cloud(t.Context(), nil)
		check.Must(t, err)
		check.Same(t, "the cloud "+environment, fmt.Sprint(got), fmt.Sprint(want))
	}
	_, err := Config{Environment: "german"}.cloud(t.Context(), nil)
	check.Fails(t, err, `"german"`, "metadata_host")
}
