package azure_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func TestAControllerWriteBetweenReadAndWriteIsKept(t *testing.T) {
	w := newWorld(t)
	first, leaving := w.serve("default/first"), w.serve("default/leaving")
	ip, _ := w.publicIP("web")

	var racing story.AzureService
	w.azure.Cloud.BeforeNext(providerWrite, func() { racing = w.serve("default/racing") })
	w.Run(resource.TestStep{
		Config: block(frontend, w.onPublicIP(ip)),
		Check: then(func() {
			w.requireFrontends(w.public, first.Prefix, leaving.Prefix, racing.Prefix, "web")
			stale := w.Journal.Requests().By(journal.Provider).Where(func(r journal.Request) bool { return r.Status == http.StatusPreconditionFailed })
			w.equal("writes refused as stale", len(stale), 1)
			w.azure.Cloud.BeforeNext(providerWrite, func() { w.azure.Delete(leaving) })
		}),
	})
	w.requireFrontends(w.public, first.Prefix, racing.Prefix)
	w.azure.RequireServed(racing)
}

// The controller's own typed model drops such fields, so no Service changes here.
func TestFieldsUnknownToTheSDKSurvive(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makePublic()
	w.azure.Hand.Add(w.public, arm.Pools, arm.Pool("nodes"))
	ip, _ := w.publicIP("web")
	config := func(port int) string {
		return block(frontend, w.onPublicIP(ip).with(args{"rules": args{"ssh": sshRule(w.public).with(args{"backend_port": port})}}))
	}
	const future, big = "properties.futureProperty", 1<<60 + 1

	w.Run(
		resource.TestStep{Config: config(22)},
		resource.TestStep{
			PreConfig: func() {
				w.azure.Hand.Edit(w.public, func(lb arm.Doc) {
					lb.Set("futureTopLevel", big).Set(future, big)
					for _, collection := range []arm.Collection{arm.Frontends, arm.Pools, arm.Rules, arm.NATRules} {
						for _, child := range lb.Children(collection) {
							child.Set(future, big)
						}
					}
				})
			},
			Config: config(2222),
			Check: then(func() {
				lb, rule := w.azure.Cloud.Get(w.public), w.ownRule(w.public, 22)
				w.equal("the backend port", rule.Int("properties.backendPort"), 2222)
				w.equal("unknown fields", []int{lb.Int("futureTopLevel"), lb.Int(future), lb.Child(arm.Frontends, "web").Int(future), rule.Int(future)},
					[]int{big, big, big, big})
			}),
		},
	)
}

func TestStalePlansLoseNothing(t *testing.T) {
	w := newWorld(t)
	w.makePublic()
	ip, _ := w.publicIP("web")
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(ip)))

	workspace.Plan().OK()
	afterThePlan := w.serve("default/after-the-plan")
	workspace.ApplySaved().OK()
	created := workspace.State()[frontend]

	unseen := w.serveOn(created, "default/unseen", 80)
	workspace.Config(block(frontend, w.onPublicIP(ip).with(args{"pin_port": 60000})))
	workspace.Apply("-refresh=false").Does(does(frontend, "update"))
	w.azure.RequireServed(unseen)
	w.azure.Delete(unseen)

	workspace.Plan("-destroy").OK()
	late := w.serveOn(created, "default/late", 443)
	workspace.ApplySaved().OK().Warned(naming(late.Name))
	w.azure.RequireServed(late)
	w.azure.RequireServed(afterThePlan)
}

func TestEachFaultIsRiddenOut(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makePublic()
	ip, _ := w.publicIP("web")
	workspace := w.Workspace().Config(block(frontend, w.onPublicIP(ip)))
	strike := func(run func(...string) story.Result, failures ...arm.Failure) {
		var injections []*arm.Injection
		for _, failure := range failures {
			injections = append(injections, w.azure.Cloud.Inject(arm.Fault{Match: providerWrite, Failure: failure}))
		}
		run().OK()
		for i, injection := range injections {
			w.equal(fmt.Sprint("hits of failure ", failures[i]), injection.Hits(), 1)
		}
	}

	strike(workspace.Apply, arm.Conflict, arm.Throttled, arm.Superseded, arm.AnswerLost)
	w.requirePinned(w.public, "web")
	workspace.Plan().Empty()
	strike(workspace.Destroy, arm.ExpiredToken, arm.ServerError, arm.OperationFailed, arm.Slow)
	w.equal("the state of the load balancer", w.azure.Cloud.Get(w.public).Text("properties.provisioningState"), "Succeeded")
	w.requireFrontends(w.public, "other")
}

func TestRecasedAndReorderedAnswersPlanNothing(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	ip, _ := w.publicIP("web")
	inline, _ := w.publicIP("inline")
	workspace := w.Workspace().Config(
		block(loadBalancer, w.shared().with(args{"backend_pools": []any{"nodes"}, "frontends": args{"inline": args{"public_ip_address_id": inline}}})) +
			block(frontend, w.onPublicIP(ip).with(args{"load_balancer_id": expr(loadBalancer + ".id"), "rules": args{"ssh": sshRule(w.public)}})))
	workspace.Apply().OK()
	// The load balancer's ownership has yet to see the frontend that came after it.
	workspace.Apply().Empty()
	before := workspace.State()

	w.azure.Cloud.UpperCaseGroups(true)
	w.azure.Hand.Edit(w.public, func(lb arm.Doc) {
		for _, collection := range []arm.Collection{arm.Frontends, arm.NATRules} {
			first := lb.Children(collection)[0]
			lb.Remove(collection, first.Name()).Add(collection, first)
		}
	})
	workspace.Apply().Empty()
	w.equal("the state", workspace.State(), before)
}
