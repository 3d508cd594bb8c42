package gcpcluster_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
)

func TestMain(m *testing.M) { story.Main(m) }

// The stories rest on this: with no provider, each controller serves a Service on the stand-in, and removes all that it made.
func TestTheControllersServeAndCleanUp(t *testing.T) {
	for _, profile := range []gcpcluster.Profile{gcpcluster.SelfManaged, gcpcluster.GKE} {
		t.Run(string(profile), func(t *testing.T) {
			g := story.NewGCP(t)
			before := g.Names("")
			g.Start(profile)
			for _, internal := range []bool{false, true} {
				served := g.Serve(gcpcluster.Flavour{Profile: profile, Internal: internal}.Service("shop/web", nil))
				g.WaitForwarded("shop/web", served...)
				if rule := g.Cloud.All(gcpapi.Rules)[0]; (rule.Scheme == "INTERNAL") != internal || (rule.Target != "") != (profile == gcpcluster.SelfManaged && !internal) {
					t.Errorf("the rule is of another flavour: %+v", rule)
				}
				g.DeleteService("shop/web")
				g.Eventually("the project to be as it was", func() error {
					if now := g.Names(""); !slices.Equal(now, before) {
						return fmt.Errorf("it has %q", now)
					}
					return nil
				})
			}
		})
	}
}
