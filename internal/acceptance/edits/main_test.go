// Package edits_test draws sequences of edits from the resource schemas, and plays them with the real CLI
// beside live Services and their controller. Every edit must converge, or be refused before anything is lost.
package edits_test

import (
	"flag"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/edits"
)

var (
	applies   = flag.Int("applies", 80, "how many applies to make, over all scenes")
	keepGoing = flag.Bool("keep-going", false, "report each finding as it is, and do not stop to shrink the first")
)

func TestMain(m *testing.M) {
	// The applies bound a run, and not rapid's count. The command line can change each of these.
	for name, value := range map[string]string{"seed": "1", "checks": "1000", "nofailfile": "true", "shrinktime": "1m"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			log.Fatal(err)
		}
	}
	story.Main(m)
}

// scene is some resource types that share a configuration, and where they stand.
type scene struct {
	start    func(*story.Story) world
	subjects []edits.Subject
}

// A new resource needs a line here, and words for those of its arguments that its world has none for.
var scenes = map[string]scene{
	"azure private frontends":     {privateAzure, []edits.Subject{azureFrontend}},
	"azure public frontends":      {publicAzure, []edits.Subject{azureFrontend}},
	"azure private load balancer": {privateAzureOfOurOwn, []edits.Subject{azureLoadBalancer}},
	"azure public load balancer":  {publicAzureOfOurOwn, []edits.Subject{azureLoadBalancer, azureFrontend}},
	"azure service frontends":     {azureWithServices, []edits.Subject{azureServiceFrontend, sweep, gate}},
	"aws load balancers":          {newAWS, []edits.Subject{awsLoadBalancer, awsServiceFrontend}},
	"aws bindings":                {newAWSForBindings, []edits.Subject{awsLoadBalancer, awsBinding}},
	"aws target bindings":         {newAWSForTargets, []edits.Subject{awsTargetBinding}},
	"gcp":                         {newGKE, []edits.Subject{gcpServiceFrontend, gcpEndpointGroups, gcpSweep}},
	"handovers":                   {newMetalLBForHandovers, []edits.Subject{addressHandover}},
	"metallb":                     {newMetalLB, []edits.Subject{serviceAddress}},
}

// world is a cloud or a cluster that a sequence plays in. It looks at the stand-in, and never at the provider.
type world interface {
	Words() edits.Words
	// Served lists what carries traffic or holds an address.
	Served() []port
	// Made lists a name or an ID of each thing that the provider has made.
	Made() []string
	// Stir makes a Service come or go.
	Stir(state cli.State, random *rand.Rand)
	// Clear removes the Services that would stop a destroy.
	Clear()
}

// port is one thing that serves, and the address that it does so at.
type port struct{ address, what string }

func TestEditsConvergeOrAreRefused(t *testing.T) {
	for name, scene := range scenes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			share, total := (*applies+len(scenes)-1)/len(scenes), tally{}
			t.Cleanup(func() {
				t.Logf("%d applies, of which %d were refused, and %d refused plans", total.applies, total.refusedApplies, total.refusedPlans)
			})
			rapid.Check(t, func(drawn *rapid.T) {
				first, steps := anyStep.Draw(drawn, "first"), anySteps.Draw(drawn, "steps")
				// Once there is a finding, the runs that shrink it go on whatever they cost.
				if total.applies >= share && (*keepGoing || !t.Failed()) {
					return
				}
				var finding error
				passed := t.Run("sequence", func(t *testing.T) {
					p := newPlayer(story.New(t, story.Serial), scene, &total)
					finding = p.play(first, steps[:min(len(steps), share)])
					if finding != nil {
						t.Fail()
					}
				})
				if !passed && finding == nil {
					t.FailNow() // The scene is at fault, and no other edit would help.
				}
				if finding != nil && *keepGoing {
					t.Error(finding)
				} else if finding != nil {
					drawn.Fatal(finding)
				}
			})
			if total.applies < share {
				t.Errorf("want %d applies; raise -rapid.checks", share)
			}
		})
	}
}

func TestEveryResourceIsInAScene(t *testing.T) {
	schemas, err := story.ResourceSchemas()
	check.Must(t, err)
	left := maps.Clone(schemas)
	for _, scene := range scenes {
		for _, subject := range scene.subjects {
			delete(left, subject.Type)
		}
	}
	if len(left) > 0 {
		t.Errorf("no scene has %v", slices.Sorted(maps.Keys(left)))
	}
}

func quoted(texts ...string) []string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = strconv.Quote(text)
	}
	return words
}

// never leaves an argument out.
var never = []string{}

// commonWords returns the words of the arguments that several clouds have, and those given.
func commonWords(more edits.Words) edits.Words {
	words := edits.Words{
		"timeouts.create": quoted("3m", "4m"), "timeouts.update": quoted("3m", "4m"), "timeouts.delete": quoted("3m", "4m"),
		"tags.key": {"team", "env", "cost", "tier"}, "tags": quoted("red", "green", "blue"),
		"ignore.kind": quoted("rule", "probe"), "ignore.name": quoted("legacy-*", "old-?"), "ignore.address": quoted("192.0.2.0/24"),
		"unmanaged": quoted("keep", "warn", "remove"),
		"gateway":   never, "ingress": never, "ingress_group": never, "frontend_nlb": never, "cluster": never, "gcp": never,
	}
	maps.Copy(words, more)
	return words
}

func pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }
