package azure_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
)

// TestAnyUpdateOfAnyLoadBalancer lets others and Terraform take turns at one
// load balancer. What must not change is known from who made it.
func TestAnyUpdateOfAnyLoadBalancer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			s := newScene(t)
			var state edit.Request
			for range 3 {
				s.othersTurn()
				request := s.anyUpdate(state)
				result := s.apply(request)
				state = stateAfter(request, result)
				if errors.Join(result.Err, result.Unfinished) != nil {
					continue
				}
				settled := state
				settled.Prior = state.Frontends
				for _, again := range []edit.Request{request, settled} {
					if result := s.apply(again); len(s.cloud.writes) > 0 || result.Err != nil {
						t.Fatalf("a second apply gives %v, and writes %v", result.Err, s.cloud.writes)
					}
				}
			}
		})
	})
}

// places is how many addresses there are: few, so that everyone meets on them.
const places = 4

var collectionKinds = map[arm.Collection]ownership.Kind{
	arm.Frontends: ownership.Frontend, arm.Rules: ownership.Rule, arm.Probes: ownership.Probe,
	arm.Pools: ownership.Pool, arm.NATRules: ownership.NATRule, arm.OutboundRules: ownership.OutboundRule,
}

// scene is a load balancer, and a record of whose each entry is.
type scene struct {
	t       *rapid.T
	cloud   *memory
	cluster *fakecluster.Cluster
	lb      string
	private bool
	seen    bool // the provider reaches the right cluster
	serial  int

	theirs ownership.Set // the controller's, the platform's or another resource's, or needed by them
	byHand ownership.Set
}

func newScene(t *rapid.T) *scene {
	s := &scene{t: t, cloud: newMemory(), cluster: newCluster(), lb: publicLB, theirs: ownership.Set{}, byHand: ownership.Set{}}
	if s.private = rapid.Bool().Draw(t, "private"); s.private {
		s.lb = internalLB
	}
	s.seen = rapid.IntRange(0, 3).Draw(t, "cluster") < 3
	s.cloud.put(nodeSubnet, arm.Subnet("nodes", "10.50.1.0/27"))
	for place := range places {
		s.cloud.put(s.publicIP(place), arm.Doc{}.Set("properties.ipAddress", s.ip(place).String()))
	}
	s.cloud.put(s.lb, arm.Doc{"futureField": "<kept>"}.Set("properties.futureField", "<kept>").SetTag("k8s-azure-cluster-name", "kubernetes"))
	s.theirs[ownership.FoldedKey(ownership.Tag, "k8s-azure-cluster-name")] = true
	s.add(s.theirs, arm.Pools, arm.Pool("kubernetes"))
	return s
}

func (s *scene) publicIP(place int) string {
	return arm.ID(group, arm.PublicIPAddresses, fmt.Sprint("ip-", place))
}

func (s *scene) ip(place int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, 50, 1, byte(30 - place)})
}

func (s *scene) address(place int) model.Address {
	if s.private {
		return model.Address{Subnet: id(nodeSubnet), Private: s.ip(place)}
	}
	return model.Address{PublicIP: id(s.publicIP(place))}
}

// frontendAt returns the name of the frontend that has the address, if any.
func (s *scene) frontendAt(place int) string {
	for _, frontend := range s.cloud.get(s.lb).Children(arm.Frontends) {
		if frontend.Text("properties.privateIPAddress") == s.ip(place).String() || frontend.Text("properties.publicIPAddress.id") == s.publicIP(place) {
			return frontend.Name()
		}
	}
	return ""
}

func (s *scene) add(record ownership.Set, collection arm.Collection, part arm.Doc) {
	s.cloud.get(s.lb).Add(collection, part.Set("properties.futureField", s.serial))
	record[ownership.FoldedKey(collectionKinds[collection], part.Name())] = true
}

func (s *scene) othersTurn() {
	for range rapid.IntRange(0, 4).Draw(s.t, "edits by others") {
		s.serial++
		s.editByAnother(rapid.IntRange(0, places-1).Draw(s.t, "place"))
	}
}

// editByAnother puts something on the frontend at a place, which it makes if there is none.
func (s *scene) editByAnother(place int) {
	svc, port := newService(fmt.Sprint("svc-", s.serial), 1000+s.serial), 1000+s.serial
	frontend := func(record ownership.Set, name string) string {
		if s.frontendAt(place) == "" && s.private {
			s.add(record, arm.Frontends, arm.PrivateFrontend(name, nodeSubnet, s.ip(place).String()))
		} else if s.frontendAt(place) == "" {
			s.add(record, arm.Frontends, arm.PublicFrontend(name, s.publicIP(place)))
		}
		return frontendID(s.lb, s.frontendAt(place))
	}
	needs := func(name string) string {
		frontend := frontend(s.theirs, name)
		s.theirs[ownership.FoldedKey(ownership.Frontend, s.frontendAt(place))] = true
		return frontend
	}
	serve := func(record ownership.Set, frontend string) {
		name := fmt.Sprint(svc.CloudName(), "-TCP-", port)
		s.add(record, arm.Probes, arm.Probe(name, port))
		s.add(record, arm.Rules, arm.Rule(name, frontend, port).Set("properties.probe", arm.Ref(arm.ChildID(s.lb, arm.Probes, name))))
	}
	handMade := fmt.Sprint(rapid.SampledFrom([]string{"manual-", "Legacy-"}).Draw(s.t, "name"), s.serial)

	switch what := rapid.SampledFrom([]string{"frontend", "rule", "Service", "orphan", "request", "tag", "link", "sibling", "AKS"}).Draw(s.t, "edit"); {
	case what == "frontend":
		frontend(s.byHand, handMade)
	case what == "rule":
		s.add(s.byHand, arm.Rules, arm.Rule(handMade, frontend(s.byHand, handMade), port))
	case what == "tag":
		s.cloud.get(s.lb).SetTag(handMade, "1")
		s.byHand[ownership.FoldedKey(ownership.Tag, handMade)] = true
	case what == "Service", what == "orphan" && !s.seen:
		s.cluster.Put(svc)
		serve(s.theirs, needs(svc.CloudName()))
	case what == "orphan":
		serve(ownership.Set{}, frontend(ownership.Set{}, svc.CloudName()))
	case what == "request" && s.seen:
		svc.Annotations = map[string]string{model.AnnotationIPv4: s.ip(place).String()}
		s.cluster.Put(svc)
		needs(handMade)
	case what == "link":
		link := arm.Doc{"name": handMade}.Set("properties.loadBalancerFrontendIpConfigurations", []any{arm.Ref(needs(handMade))})
		s.cloud.put(arm.ID(group, arm.PrivateLinkServices, handMade), link)
	case what == "sibling":
		s.add(s.theirs, arm.NATRules, arm.Rule(model.NewToken().PinName(), needs(handMade), port))
	case what == "AKS":
		outbound := needs(fmt.Sprint(s.serial, "-", arm.AKSOutboundFrontend))
		s.add(s.theirs, arm.OutboundRules, arm.OutboundRule(fmt.Sprint("aksOutboundRule", s.serial), outbound, arm.ChildID(s.lb, arm.Pools, "kubernetes")))
	}
}

// anyUpdate may list any entry at all for removal, as a stale plan could.
func (s *scene) anyUpdate(state edit.Request) edit.Request {
	t := s.t
	request := edit.Request{LoadBalancer: id(s.lb), Prior: state.Frontends, Listed: ownership.Set{}, Own: &edit.LoadBalancerSpec{
		Tags:  rapid.MapOfN(rapid.SampledFrom([]string{"env", "team"}), rapid.SampledFrom([]string{"1", "2"}), 0, 2).Draw(t, "tags"),
		Pools: rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"bastions", "kubernetes"}), 0, 2, rapid.ID).Draw(t, "pools"),
	}}
	if state.Own != nil {
		request.Own.PriorTags, request.Own.PriorPools = slices.Collect(maps.Keys(state.Own.Tags)), state.Own.Pools
	}
	keys := rapid.Permutation([]string{"a", "b", "c"}).Draw(t, "keys")
	for i, place := range rapid.SliceOfNDistinct(rapid.IntRange(0, places-1), 0, len(keys), rapid.ID).Draw(t, "declared") {
		spec := inline(edit.FrontendSpec{Name: keys[i], Address: s.address(place), PinPort: edit.DefaultPinPort})
		spec.Retain = rapid.SampledFrom([]model.Retain{model.RetainFrontend, model.RetainAddress, model.RetainNone}).Draw(t, "retain")
		spec.Established, spec.AllowAKSWrites = rapid.Bool().Draw(t, "imported"), rapid.Bool().Draw(t, "allow_aks_writes")
		if port := rapid.SampledFrom([]int32{0, 22, 23, 1001}).Draw(t, "port"); port != 0 {
			rule := tcpRule(port)
			rule.Probe = rapid.SampledFrom([]model.Probe{{}, {Protocol: model.ProbeTCP, Port: port, Interval: 5, Count: 2, Threshold: 1}}).Draw(t, "probe")
			spec = withRule(spec, "ssh", rule)
		}
		request.Frontends = append(request.Frontends, spec)
	}
	if rapid.Bool().Draw(t, "ignore") {
		request.Ignore = slices.Concat(ignoring(ownership.Frontend, "legacy-*"), ignoring(ownership.Rule, "legacy-*"), ignoring(ownership.Tag, "legacy-*"),
			ownership.IgnoreRules{{Kind: ownership.Frontend, Addresses: netip.PrefixFrom(s.ip(0), 32)}})
	}
	if rapid.Bool().Draw(t, "remove") {
		for key := range contents(s.cloud.get(s.lb)) {
			request.Listed[key] = true
		}
	}
	return request
}

// apply checks every write of one run.
func (s *scene) apply(request edit.Request) frontend.Result {
	before, fixed := contents(s.cloud.get(s.lb)), s.untouchable(request)
	s.cloud.writes = nil
	result := newOver(s.cloud, s.reachedCluster()).Apply(context.Background(), request)
	for _, err := range refusal.Split(result.Err) {
		if _, explained := errors.AsType[*refusal.Error](err); !explained {
			s.t.Fatalf("the update fails with no refusal: %v", err)
		}
	}
	for _, written := range s.cloud.writes {
		after := contents(written)
		for key := range fixed {
			if diff := cmp.Diff(before[key], after[key]); diff != "" {
				s.t.Fatalf("%v is changed:\n%s", key, diff)
			}
		}
		s.checkReferences(written)
	}
	for i, spec := range result.Frontends {
		s.checkHeld(spec, result.Held[i], result)
	}
	return result
}

func (s *scene) reachedCluster() *fakecluster.Cluster {
	if s.seen {
		return s.cluster
	}
	other := newCluster()
	if becomeAnother(other); s.serial%2 == 0 {
		other.Fail(fakecluster.ErrRefused)
	}
	return other
}

func (s *scene) untouchable(request edit.Request) ownership.Set {
	fixed := maps.Clone(s.theirs)
	fixed[ownership.Key{Kind: ownership.Field}] = true
	dropped := ownership.Set{}
	for place := range places {
		key := ownership.FoldedKey(ownership.Frontend, s.frontendAt(place))
		dropped[key] = slices.ContainsFunc(request.Prior, func(spec edit.FrontendSpec) bool { return spec.Address.Same(s.address(place)) })
		if place == 0 && request.Ignore != nil {
			fixed[key] = true
		}
	}
	for key := range s.byHand {
		if request.Ignore != nil && strings.HasPrefix(key.ID, "legacy-") || !request.Listed[key] && !dropped[key] {
			fixed[key] = true
		}
	}
	return fixed
}

func (s *scene) checkReferences(lb arm.Doc) {
	for _, rule := range slices.Concat(lb.Children(arm.Rules), lb.Children(arm.NATRules)) {
		for property, collection := range map[string]arm.Collection{"frontendIPConfiguration": arm.Frontends, "probe": arm.Probes} {
			if used := rule.Text("properties." + property + ".id"); used != "" && lb.Child(collection, used[strings.LastIndex(used, "/")+1:]) == nil {
				s.t.Fatalf("%s is left pointing at %s", rule.Name(), used)
			}
		}
	}
}

// checkHeld wants a refresh to find no drift in a claim that an apply reported as held.
func (s *scene) checkHeld(spec edit.FrontendSpec, held bool, result frontend.Result) {
	if !held {
		if result.Err == nil {
			s.t.Fatalf("%s is neither held nor refused", spec.Key)
		}
		return
	}
	status, err := newOver(s.cloud, s.cluster).Status(context.Background(), result.View, spec, nil)
	if err != nil || status.Vanished || status.Retain != spec.Retain || !maps.Equal(status.Rules, spec.Rules) {
		s.t.Fatalf("%+v is held, and stands as %+v, %v", spec, status, err)
	}
}

// stateAfter keeps the prior claim of one that failed, as the resource does.
func stateAfter(request edit.Request, result frontend.Result) edit.Request {
	state := edit.Request{LoadBalancer: request.LoadBalancer, Ignore: request.Ignore, Own: &edit.LoadBalancerSpec{Tags: request.Own.Tags, Pools: request.Own.Pools}}
	for i, spec := range established(result) {
		if result.Held[i] {
			state.Frontends = append(state.Frontends, spec)
		} else if prior := slices.IndexFunc(request.Prior, func(earlier edit.FrontendSpec) bool { return earlier.Key == spec.Key }); prior >= 0 {
			state.Frontends = append(state.Frontends, request.Prior[prior])
		}
	}
	return state
}

func contents(lb arm.Doc) map[ownership.Key]string {
	found := map[ownership.Key]string{{Kind: ownership.Field}: lb.Text("futureField") + lb.Text("properties.futureField")}
	for collection, kind := range collectionKinds {
		for _, part := range lb.Children(collection) {
			found[ownership.FoldedKey(kind, part.Name())] = fmt.Sprint(part)
		}
	}
	for name, value := range lb.At("tags") {
		found[ownership.FoldedKey(ownership.Tag, name)] = fmt.Sprint(value)
	}
	return found
}
