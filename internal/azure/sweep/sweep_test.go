package sweep_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const wholeService = "rule probe frontend public_ip"

var providerWrites = arm.Match{Actor: journal.Provider, Writes: true}

func TestAzureSweepRemovesInOrder(t *testing.T) {
	g := newGroup(t)
	g.SetPageSize(1)
	g.UpperCaseGroups(true)
	g.orphan("shop/web", publicLB)
	g.serve("shop/web", publicLB)
	g.orphan("shop/admin", privateLB)

	found := g.look(scope.Terms{})
	scopetest.WantOrphans(t, found, "rule probe frontend rule probe frontend load_balancer public_ip")
	left := g.sweep(scopetest.AsPlanned(scope.Terms{}, found))

	check.Equal(t, g.removals(), []string{"probe rule", "frontend", "probe rule", "frontend load_balancer", "public_ip"})
	check.Equal(t, len(left.All()), 0)
}

func TestAzureSweepRemovesOnlyWhatThePlanListed(t *testing.T) {
	g := newGroup(t)
	g.serve("shop/web", publicLB)
	g.orphan("shop/early", publicLB)
	planned := scopetest.AsPlanned(scope.Terms{}, g.look(scope.Terms{}))
	late := g.orphan("shop/late", publicLB)

	g.sweep(planned)

	found := g.look(scope.Terms{})
	scopetest.WantOrphans(t, found, wholeService)
	check.Equal(t, found.Orphans[2].ID, late.frontendID)
}

// In each case a dead Service has left a frontend beside a living Service's.
func TestAzureSweepSparesWhatIsClaimedOrIgnored(t *testing.T) {
	type rules = ownership.IgnoreRules
	for name, c := range map[string]struct {
		arrange      func(g *group, dead served) rules
		orphans, why string
	}{
		"a pin": {
			func(g *group, dead served) rules { g.pin(dead); return nil },
			"rule probe", pinName,
		},
		"somebody's rule": {
			func(g *group, dead served) rules {
				g.hand.Add(dead.loadBalancerID, arm.Rules, arm.Rule("ssh", dead.frontendID, 22))
				return nil
			},
			"rule probe", `rule "ssh"`,
		},
		"a living Service's rule": {
			func(g *group, dead served) rules {
				sharer := g.cluster.NewService("shop/sharer")
				g.addRule(sharer, dead.frontendID, 443)
				g.cluster.Put(sharer)
				return nil
			},
			"rule probe", "Service shop/sharer",
		},
		"a Service that asks for the address": {
			func(g *group, dead served) rules { g.cluster.Put(g.asker("shop/heir", dead)); return nil },
			"rule probe", "Service shop/heir",
		},
		"a Service that asks for the public IP by name": {
			func(g *group, dead served) rules {
				heir := g.cluster.NewService("shop/heir")
				heir.Annotations[model.AnnotationPublicIPName] = "KUBERNETES-" + dead.CloudName()
				g.cluster.Put(heir)
				return nil
			},
			"rule probe", "Service shop/heir",
		},
		"a Service that asks for the address while it is ClusterIP": {
			func(g *group, dead served) rules {
				heir := g.asker("shop/heir", dead)
				heir.Type = workload.ClusterIP
				g.cluster.Put(heir)
				return nil
			},
			"rule probe frontend", "Service shop/heir",
		},
		"a private link service": {
			func(g *group, dead served) rules {
				g.hand.Group("links")
				g.hand.PrivateLinkService("links", "db", dead.frontendID, subnetID)
				return nil
			},
			"rule probe", `private link service "db"`,
		},
		"private link services that cannot be listed": {
			func(g *group, _ served) rules {
				g.principal = g.NewPrincipal(journal.Provider, arm.Except("Microsoft.Network/privateLinkServices/read"))
				return nil
			},
			"rule probe", "privateLinkServices/read",
		},
		"a cross-region pool": {
			func(g *group, dead served) rules {
				g.hand.Group("global")
				g.hand.CrossRegionLoadBalancer("global", "world", dead.frontendID)
				return nil
			},
			"rule probe", `cross-region load balancer "world"`,
		},
		"public IPs that cannot be read": {
			func(g *group, _ served) rules {
				g.principal = g.NewPrincipal(journal.Provider, arm.Except("Microsoft.Network/publicIPAddresses/read"))
				return nil
			},
			"rule probe", "could not be read",
		},
		"a retained address": {
			func(g *group, dead served) rules {
				g.hand.Edit(dead.publicIPID, func(doc arm.Doc) { delete(doc, "tags") })
				return nil
			},
			"rule probe frontend", "",
		},
		"an ignored frontend": {
			func(_ *group, dead served) rules {
				return scopetest.IgnoreAddress(ownership.Frontend, dead.Addresses[0])
			},
			"", "matches",
		},
		"an ignored rule": {
			func(*group, served) rules { return scopetest.IgnoreName(ownership.Rule, "*-tcp-80") },
			"", "matches",
		},
		"an ignored load balancer": {
			func(*group, served) rules { return scopetest.IgnoreName(ownership.LoadBalancer, publicLB) },
			"", "matches",
		},
		"an ignored public IP": {
			func(_ *group, dead served) rules {
				return scopetest.IgnoreAddress(ownership.PublicIP, dead.Addresses[0])
			},
			"rule probe frontend", "matches",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			g.serve("shop/web", publicLB)
			dead := g.orphan("shop/old", publicLB)
			plannedBefore := g.look(scope.Terms{})
			scopetest.WantOrphans(t, plannedBefore, wholeService)
			sweep := scope.Terms{Ignore: c.arrange(g, dead)}

			found := g.look(sweep)
			scopetest.WantOrphans(t, found, c.orphans)
			check.Contains(t, scopetest.Reasons(found), c.why)

			check.Contains(t, scopetest.Reasons(g.sweep(scopetest.AsPlanned(sweep, plannedBefore))), c.why)
			wantRemovals := map[string][]string{"rule probe": {"probe rule"}, "rule probe frontend": {"probe rule", "frontend"}}
			check.Equal(t, g.removals(), wantRemovals[c.orphans])
		})
	}
}

func TestAzureIgnoredFrontendShieldsItsDetachedAddress(t *testing.T) {
	g := newGroup(t)
	g.serve("shop/web", publicLB)
	ip := g.allocate(g.cluster.NewService("shop/old"), publicLB)
	scopetest.WantOrphans(t, g.look(scope.Terms{}), "public_ip")
	scopetest.WantOrphans(t, g.look(scope.Terms{Ignore: scopetest.IgnoreAddress(ownership.Frontend, scopetest.Addresses(g.Address(ip))[0])}), "")
}

// Each race comes just before the sweep's first write, which takes the rule.
func TestAzureSweepYieldsDuringTheApply(t *testing.T) {
	for name, c := range map[string]struct {
		race func(g *group, dead served)
		why  string
	}{
		"to a Service that asks for the address": {func(g *group, dead served) { g.cluster.Put(g.asker("shop/heir", dead)) }, "Service shop/heir"},
		"to a pin":                               {(*group).pin, pinName},
		"to a cluster that stops answering":      {func(g *group, _ served) { g.cluster.Fail(fakecluster.ErrRefused) }, "the cluster could not be read"},
		"to a private link service": {
			func(g *group, dead served) { g.hand.PrivateLinkService(groupName, "db", dead.frontendID, subnetID) }, `private link service "db"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			g.serve("shop/web", publicLB)
			dead := g.orphan("shop/old", publicLB)
			g.BeforeNext(providerWrites, func() { c.race(g, dead) })

			check.Contains(t, scopetest.Reasons(g.sweep(scopetest.AsPlanned(scope.Terms{}, g.look(scope.Terms{})))), c.why)
			check.Equal(t, g.removals(), []string{"probe rule"})
		})
	}
}

func TestAzureSweepProvesAnAddressAgain(t *testing.T) {
	for name, race := range map[string]func(g *group, dead served){
		"a Service asks for it":       func(g *group, dead served) { g.cluster.Put(g.asker("shop/heir", dead)) },
		"it is retained":              func(g *group, dead served) { g.hand.Edit(dead.publicIPID, func(doc arm.Doc) { delete(doc, "tags") }) },
		"the cluster stops answering": func(g *group, _ served) { g.cluster.Fail(fakecluster.ErrRefused) },
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			g.serve("shop/web", publicLB)
			dead := g.orphan("shop/old", publicLB)
			g.BeforeNext(arm.Match{Actor: journal.Provider, Method: http.MethodGet, Name: "kubernetes-" + dead.CloudName()}, func() { race(g, dead) })

			g.sweep(scope.Terms{})
			check.Equal(t, g.removals(), []string{"probe rule", "frontend"})
		})
	}
}

func TestAzureSweepKeepsAServiceThatIsServedMeanwhile(t *testing.T) {
	g := newGroup(t)
	g.orphan("shop/old", publicLB)
	var late served
	g.BeforeNext(providerWrites, func() { late = g.serve("shop/new", publicLB) })

	g.sweep(scope.Terms{})
	check.Equal(t, g.Get(late.loadBalancerID).Names(arm.Frontends), []string{late.CloudName()})
}

// The cloud is read before the cluster. The other way round, this Service would be an orphan.
func TestAzureServiceMadeDuringTheLookIsNoOrphan(t *testing.T) {
	g := newGroup(t)
	g.serve("shop/web", publicLB)
	g.BeforeNext(arm.Match{Actor: journal.Provider, Type: arm.LoadBalancers}, func() { g.serve("shop/first", publicLB) })
	g.BeforeNext(arm.Match{Actor: journal.Provider, Type: arm.PublicIPAddresses}, func() { g.serve("shop/second", publicLB) })
	check.Equal(t, len(g.look(scope.Terms{}).All()), 0)
}

func TestAzureLoadBalancerOfOrphansStaysIfAnythingElseWantsIt(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(g *group, id string)
		why     string
	}{
		"a tag":  {func(g *group, id string) { g.hand.Edit(id, func(doc arm.Doc) { doc.SetTag("team", "edge") }) }, `tag "team"`},
		"a pool": {func(g *group, id string) { g.hand.Add(id, arm.Pools, arm.Pool("bastions")) }, `pool "bastions"`},
		"a pending Service": {
			func(g *group, _ string) { g.cluster.Put(g.cluster.NewService("shop/new")) }, "Service shop/new",
		},
		"a Service with a dead address": {
			func(g *group, _ string) {
				svc := g.cluster.NewService("shop/stale")
				svc.Addresses = scopetest.Addresses("203.0.113.9")
				g.cluster.Put(svc)
			}, "Service shop/stale",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			dead := g.orphan("shop/old", publicLB)
			planned := scopetest.AsPlanned(scope.Terms{}, g.look(scope.Terms{}))
			c.arrange(g, dead.loadBalancerID)

			check.Contains(t, scopetest.Reasons(g.sweep(planned)), "last frontend", c.why)
			check.Equal(t, g.removals(), []string{"probe rule"})
		})
	}
}

func TestAzureSweepOfADeletedCluster(t *testing.T) {
	word := scope.Terms{Deleted: scopetest.Deleted}
	g := newGroup(t)
	g.orphan("shop/web", publicLB)
	theirs := g.provision(g.cluster.NewService("theirs/web"), groupName, "staging")
	g.cluster.Fail(fakecluster.ErrRefused)

	found := g.look(word)
	scopetest.WantOrphans(t, found, "")
	check.Contains(t, scopetest.Reasons(found), "cluster_name")

	g.clusterName = publicLB
	scopetest.WantOrphans(t, g.look(word), "rule probe frontend load_balancer public_ip")

	g.BeforeNext(providerWrites, func() { g.cluster.Fail(errors.New("forbidden")) })
	check.Contains(t, scopetest.Reasons(g.sweep(word)), "forbidden")
	check.Equal(t, g.removals(), []string{"probe rule"})

	g.cluster.Fail(fakecluster.ErrRefused)
	g.sweep(word)
	check.Equal(t, g.removals(), []string{"probe rule", "frontend load_balancer", "public_ip"})
	check.Equal(t, len(g.Get(theirs.loadBalancerID).Names(arm.Rules)), 1)
}

func TestAzureSweepOutlastsTrouble(t *testing.T) {
	for name, failure := range map[string]arm.Failure{
		"throttled": arm.Throttled, "server error": arm.ServerError, "answer lost": arm.AnswerLost, "conflict": arm.Conflict,
		"stale ETag": arm.PreconditionFailed, "superseded": arm.Superseded, "late error": arm.ServerErrorLate,
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			g.serve("shop/web", publicLB)
			g.orphan("shop/old", publicLB)
			for _, kind := range []arm.Type{arm.LoadBalancers, arm.PublicIPAddresses} {
				g.Inject(arm.Fault{Match: arm.Match{Actor: journal.Provider, Type: kind, Writes: true}, Failure: failure, Delay: time.Millisecond})
			}

			check.Equal(t, len(g.sweep(scope.Terms{}).All()), 0)
			check.Equal(t, g.removals(), []string{"probe rule", "frontend", "public_ip"})
		})
	}
}

func TestAzureSweepOfWhatVanishes(t *testing.T) {
	for name, moment := range map[string]arm.Match{
		"between the two lists": {Actor: journal.Provider, Method: http.MethodGet, Type: arm.PublicIPAddresses},
		"before the write":      providerWrites,
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(t)
			dead := g.orphan("shop/old", publicLB)
			g.BeforeNext(moment, func() {
				g.controller.Delete(dead.loadBalancerID)
				g.controller.Delete(dead.publicIPID)
			})

			check.Equal(t, len(g.sweep(scope.Terms{}).All()), 0)
			check.Equal(t, g.Get(dead.loadBalancerID), nil)
		})
	}
}

func TestAzureSweepWithoutPermissionSaysSo(t *testing.T) {
	g := newGroup(t)
	g.orphan("shop/old", publicLB)
	g.principal = g.NewPrincipal(journal.Provider, arm.Reader)

	_, err := g.trySweep(scopetest.AsPlanned(scope.Terms{}, g.look(scope.Terms{})))
	check.Contains(t, fmt.Sprint(err), "Microsoft.Network/loadBalancers/write")
}
