package azure_test

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "azure-test-")
	if err == nil {
		err = errors.Join(
			process.Isolate(home),
			// These tests spend their time asleep, so more of them can run than there are processors.
			flag.Set("test.parallel", "12"),
			// Run the properties with -rapid.seed=0 to try new cases.
			flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "250"), flag.Set("rapid.nofailfile", "true"),
		)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	m.Run()
}

const (
	group = "k8s"

	// patience bounds what should never take long, even on a loaded machine.
	patience = 3 * time.Minute
)

var (
	publicLB   = arm.ID(group, arm.LoadBalancers, "kubernetes")
	internalLB = publicLB + "-internal"
	nodeSubnet = arm.ChildID(arm.ID(group, arm.VirtualNetworks, "vnet"), arm.Subnets, "nodes")
	sideSubnet = arm.ChildID(arm.ID(group, arm.VirtualNetworks, "vnet"), arm.Subnets, "side")
)

// world is a cloud and a cluster of one test's own. The test ends with the journal's check.
type world struct {
	*arm.Server
	t       *testing.T
	ctx     context.Context
	cluster *fakecluster.Cluster
	config  api.Config
	hand    arm.Editor // a person, or another tool
	ccm     arm.Editor // the cloud controller
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return newSerialWorld(t)
}

func newSerialWorld(t *testing.T) *world {
	server := arm.Start()
	t.Cleanup(func() {
		server.Close()
		server.Journal.Check(t)
	})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	w := &world{
		Server: server, t: t, ctx: ctx, cluster: newCluster(),
		hand: server.As(t, journal.Test), ccm: server.As(t, journal.Controller),
		config: api.Config{MetadataHost: server.Host(), SubscriptionID: arm.SubscriptionID, TenantID: arm.TenantID},
	}
	w.signInAs(server.Provider)
	w.hand.Group(group)
	w.hand.Network(group, "vnet", arm.Subnet("nodes", "10.50.1.0/27", "fd00:1::/64"), arm.Subnet("side", "10.50.2.0/29"))
	return w
}

// newPublicWorld has somebody else's public load balancer, with the frontend "base" and the cluster's pool.
func newPublicWorld(t *testing.T) *world {
	w := newWorld(t)
	w.hand.LoadBalancer(group, "kubernetes", arm.PublicFrontend("base", w.hand.PublicIP(group, "base")))
	w.ccm.Add(publicLB, arm.Pools, arm.Pool("kubernetes"))
	return w
}

// newInternalWorld is newPublicWorld for the internal load balancer.
func newInternalWorld(t *testing.T) *world {
	w := newWorld(t)
	w.hand.LoadBalancer(group, "kubernetes-internal", arm.PrivateFrontend("base", nodeSubnet, "10.50.1.4"))
	w.ccm.Add(internalLB, arm.Pools, arm.Pool("kubernetes"))
	return w
}

func (w *world) signInAs(principal arm.Principal) {
	w.config.ClientID, w.config.ClientSecret = principal.ClientID, principal.ClientSecret
}

func (w *world) grant(role arm.Role) { w.signInAs(w.NewPrincipal(journal.Provider, role)) }

// client stands for one run of Terraform: it shares nothing with the others.
func (w *world) client() *frontend.Writer {
	w.t.Helper()
	client, err := api.New(w.ctx, w.config)
	check.Must(w.t, err)
	return &frontend.Writer{Reader: read.NewReader(client, w.cluster), Run: &frontend.Run{Siblings: &siblings.Run{}}}
}

// try applies an update in a run of its own.
func (w *world) try(request edit.Request) frontend.Result {
	w.t.Helper()
	defer w.Journal.BeginApply()()
	return w.client().Apply(w.ctx, request)
}

// apply is try for an update that must succeed.
func (w *world) apply(request edit.Request) frontend.Result {
	w.t.Helper()
	result := w.try(request)
	check.Must(w.t, errors.Join(result.Err, result.Unfinished))
	return result
}

// create returns the claim as the state would hold it.
func (w *world) create(lb string, spec edit.FrontendSpec) edit.FrontendSpec {
	w.t.Helper()
	return established(w.apply(creating(lb, spec)))[0]
}

// refuses wants the update refused at plan and at apply, with nothing written.
func (w *world) refuses(request edit.Request, argument string, words ...string) refusal.Error {
	w.t.Helper()
	defer w.wantWrites(0)()
	_, err := w.client().Check(w.ctx, request)
	wantRefusal(w.t, err, argument, words...)
	return wantRefusal(w.t, w.try(request).Err, argument, words...)
}

func (w *world) check(request edit.Request) []refusal.Warning {
	w.t.Helper()
	warnings, err := w.client().Check(w.ctx, request)
	check.Must(w.t, err)
	return warnings
}

func (w *world) view(client *frontend.Writer, lb string) *owners.View {
	w.t.Helper()
	view, err := client.View(w.ctx, id(lb), snapshot.Shared)
	check.Must(w.t, err)
	return view
}

// status is what a refresh finds.
func (w *world) status(lb string, spec edit.FrontendSpec) edit.Status {
	w.t.Helper()
	client := w.client()
	status, err := client.Status(w.ctx, w.view(client, lb), spec, nil)
	check.Must(w.t, err)
	return status
}

// wantWrites counts the provider's writes, refused ones included, until the function that it returns is called.
func (w *world) wantWrites(want int) func() {
	start := w.Journal.Len()
	return func() {
		w.t.Helper()
		if writes := w.Journal.Since(start).By(journal.Provider).Writes(); len(writes) != want {
			w.t.Errorf("the provider wrote %q, want %d writes", operations(writes), want)
		}
	}
}

func (w *world) wantNames(lb string, collection arm.Collection, want ...string) {
	w.t.Helper()
	wantSame(w.t, string(collection), w.Get(lb).Names(collection), want...)
}

// allowUntagging tells the journal of the one thing of the controller's that `retain` asks for.
func (w *world) allowUntagging() {
	w.Journal.Allow(journal.Selector{Kind: "tag", Name: "k8s-azure-service"}, journal.Selector{Kind: "tag", Name: "k8s-azure-cluster-name"})
}

func operations(requests journal.Requests) []string {
	names := make([]string, len(requests))
	for i, request := range requests {
		names[i] = request.Operation
	}
	return names
}

// writesToLB matches the provider's writes to any load balancer.
var writesToLB = arm.Match{Actor: journal.Provider, Type: arm.LoadBalancers, Writes: true}

func id(text string) armid.ID {
	for _, kind := range []armid.ResourceType{armid.LoadBalancerType, armid.FrontendType, armid.PoolType, armid.PublicIPType, armid.PrefixType, armid.SubnetType} {
		if parsed, err := kind.ParseID(text); err == nil {
			return parsed
		}
	}
	panic("not an ID: " + text)
}

func frontendID(lb, name string) string { return arm.ChildID(lb, arm.Frontends, name) }

func publicClaim(name, ip string) edit.FrontendSpec {
	return edit.FrontendSpec{Token: model.NewToken(), Name: name, PinPort: edit.DefaultPinPort, Address: model.Address{PublicIP: id(ip)}}
}

// privateClaim leaves the choice to the provider if ip is empty.
func privateClaim(name, ip string) edit.FrontendSpec {
	private, _ := netip.ParseAddr(ip)
	return edit.FrontendSpec{Token: model.NewToken(), Name: name, PinPort: edit.DefaultPinPort, Address: model.Address{Subnet: id(nodeSubnet), Private: private}}
}

func retaining(retain model.Retain, spec edit.FrontendSpec) edit.FrontendSpec {
	spec.Retain = retain
	return spec
}

func inline(spec edit.FrontendSpec) edit.FrontendSpec {
	spec.Key, spec.Token = spec.Name, model.InlineToken(spec.Name)
	return spec
}

func established(result frontend.Result) []edit.FrontendSpec {
	specs := slices.Clone(result.Frontends)
	for i := range specs {
		specs[i].Established = true
	}
	return specs
}

func creating(lb string, spec edit.FrontendSpec) edit.Request {
	return edit.Request{LoadBalancer: id(lb), Frontends: []edit.FrontendSpec{spec}}
}

func updating(lb string, from, to edit.FrontendSpec) edit.Request {
	return edit.Request{LoadBalancer: id(lb), Prior: []edit.FrontendSpec{from}, Frontends: []edit.FrontendSpec{to}}
}

func destroying(lb string, spec edit.FrontendSpec) edit.Request {
	return edit.Request{LoadBalancer: id(lb), Prior: []edit.FrontendSpec{spec}}
}

func ignoring(kind ownership.Kind, glob string) ownership.IgnoreRules {
	pattern, err := ownership.ParsePattern(glob)
	if err != nil {
		panic(err)
	}
	return ownership.IgnoreRules{{Kind: kind, Name: pattern}}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// wantSame ignores order.
func wantSame(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s are %q, want %q", what, got, want)
	}
}

// wantRefusal wants exactly one refusal, on an argument written as frontends.web.zones.
func wantRefusal(t *testing.T, err error, argument string, words ...string) refusal.Error {
	t.Helper()
	refused, ok := errors.AsType[*refusal.Error](err)
	if !ok || len(refusal.Split(err)) != 1 {
		t.Fatalf("got %v, want one refusal with %q", err, words)
	}
	steps := make([]string, len(refused.Argument))
	for i, step := range refused.Argument {
		steps[i] = step.Attribute + step.Key
	}
	wantEqual(t, "the argument of "+refused.Error(), strings.Join(steps, "."), argument)
	check.Contains(t, refused.Error(), words...)
	return *refused
}

// wantWarning wants exactly one warning, or none if no words are given.
func wantWarning(t *testing.T, warnings []refusal.Warning, words ...string) {
	t.Helper()
	if len(warnings) != min(len(words), 1) {
		t.Fatalf("got the warnings %+v, want %q", warnings, words)
	}
	for _, warning := range warnings {
		check.Contains(t, warning.Summary+": "+warning.Detail+" "+warning.Cure, words...)
	}
}
