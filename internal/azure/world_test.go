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

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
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
	config  azure.Config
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
		config: azure.Config{MetadataHost: server.Host(), SubscriptionID: arm.SubscriptionID, TenantID: arm.TenantID},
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
func (w *world) client() *azure.Writer {
	w.t.Helper()
	client, err := azure.New(w.ctx, w.config)
	check.Must(w.t, err)
	return &azure.Writer{Reader: azure.NewReader(client, w.cluster), Run: new(azure.Run)}
}

// try applies an update in a run of its own.
func (w *world) try(u azure.Update) azure.Result {
	w.t.Helper()
	defer w.Journal.BeginApply()()
	return w.client().Apply(w.ctx, u)
}

// apply is try for an update that must succeed.
func (w *world) apply(u azure.Update) azure.Result {
	w.t.Helper()
	result := w.try(u)
	check.Must(w.t, errors.Join(result.Err, result.Unfinished))
	return result
}

// create returns the claim as the state would hold it.
func (w *world) create(lb string, claim azure.Claim) azure.Claim {
	w.t.Helper()
	return established(w.apply(creating(lb, claim)))[0]
}

// refuses wants the update refused at plan and at apply, with nothing written.
func (w *world) refuses(u azure.Update, argument string, words ...string) refusal.Error {
	w.t.Helper()
	defer w.wantWrites(0)()
	_, err := w.client().Check(w.ctx, u)
	wantRefusal(w.t, err, argument, words...)
	return wantRefusal(w.t, w.try(u).Err, argument, words...)
}

func (w *world) check(u azure.Update) []refusal.Warning {
	w.t.Helper()
	warnings, err := w.client().Check(w.ctx, u)
	check.Must(w.t, err)
	return warnings
}

func (w *world) view(client *azure.Writer, lb string) *azure.View {
	w.t.Helper()
	view, err := client.View(w.ctx, id(lb), snapshot.Shared)
	check.Must(w.t, err)
	return view
}

// status is what a refresh finds.
func (w *world) status(lb string, claim azure.Claim) azure.Status {
	w.t.Helper()
	client := w.client()
	status, err := client.Status(w.ctx, w.view(client, lb), claim, nil)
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

func id(text string) azure.ID {
	for _, kind := range []azure.ResourceType{azure.LoadBalancerType, azure.FrontendType, azure.PoolType, azure.PublicIPType, azure.PrefixType, azure.SubnetType} {
		if parsed, err := kind.ParseID(text); err == nil {
			return parsed
		}
	}
	panic("not an ID: " + text)
}

func frontendID(lb, name string) string { return arm.ChildID(lb, arm.Frontends, name) }

func publicClaim(name, ip string) azure.Claim {
	return azure.Claim{Token: azure.NewToken(), Name: name, PinPort: azure.DefaultPinPort, Address: azure.Address{PublicIP: id(ip)}}
}

// privateClaim leaves the choice to the provider if ip is empty.
func privateClaim(name, ip string) azure.Claim {
	private, _ := netip.ParseAddr(ip)
	return azure.Claim{Token: azure.NewToken(), Name: name, PinPort: azure.DefaultPinPort, Address: azure.Address{Subnet: id(nodeSubnet), Private: private}}
}

func retaining(retain azure.Retain, claim azure.Claim) azure.Claim {
	claim.Retain = retain
	return claim
}

func inline(claim azure.Claim) azure.Claim {
	claim.Key, claim.Token = claim.Name, azure.InlineToken(claim.Name)
	return claim
}

func established(result azure.Result) []azure.Claim {
	claims := slices.Clone(result.Claims)
	for i := range claims {
		claims[i].Established = true
	}
	return claims
}

func creating(lb string, claim azure.Claim) azure.Update {
	return azure.Update{LoadBalancer: id(lb), Claims: []azure.Claim{claim}}
}

func updating(lb string, from, to azure.Claim) azure.Update {
	return azure.Update{LoadBalancer: id(lb), Prior: []azure.Claim{from}, Claims: []azure.Claim{to}}
}

func destroying(lb string, claim azure.Claim) azure.Update {
	return azure.Update{LoadBalancer: id(lb), Prior: []azure.Claim{claim}}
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
