package gcp_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
)

// guideStories has a story for each example of the GKE guide. It gets a workspace that holds the example as it is.
var guideStories = map[string]func(*world){
	"lbfrontend_gcp_service_frontend/resource.tf": func(w *world) {
		ip := w.install("ingress-nginx/controller")
		w.w.Apply().Quiet()
		check.Equal(w.T, w.ownAddresses(), []string{ip})
	},
	"gke/new-service.tf": func(w *world) {
		w.w.Apply().Quiet()
		w.servedAt("shop/api", w.w.State()["google_compute_address.api"]["address"])
	},
	"gke/move.tf": func(w *world) {
		w.install(web)
		w.w.Apply().OK()
		w.servedAt(web, w.w.State()["google_compute_address.web"]["address"])
	},
	"lbfrontend_gcp_endpoint_groups/resource.tf": func(w *world) {
		w.w.Apply().Quiet()
		w.WaitForGroups(web)
		check.Equal(w.T, len(w.Cloud.All(gcpapi.BackendServices)[0].Backends), len(zones))
	},
	"gke/teardown.tf": func(w *world) {
		w.w.Apply().Quiet()
		w.w.Destroy().Quiet()
	},
}

func TestEachExampleOfTheGKEGuideWorks(t *testing.T) {
	t.Parallel()
	for file, text := range story.GuideExamples(t, "gke", len(guideStories)) {
		name := filepath.Base(filepath.Dir(file)) + "/" + filepath.Base(file)
		if guideStories[name] == nil {
			t.Fatalf("no story runs the example %s", file)
		}
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, gkeExternal)
			peers := w.withPeers()
			variables := fmt.Sprintf("variable \"network\" { default = \"main\" }\nvariable \"subnetwork_id\" { default = %q }\n", gcpcluster.NodeSubnet)
			w.w.Config(peers + variables + text)
			guideStories[name](w)
		})
	}
}
