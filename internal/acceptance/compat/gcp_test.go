package compat

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// gcpDir is below a version's folder. Google Cloud has a cluster of its own, since its controller would take Azure's Services.
const gcpDir = "gcp"

// project is what Google Cloud and its cluster hold.
type project struct {
	ClusterUID string
	Objects    []gcpapi.Object
	Services   []corev1.Service
}

func projectOf(g *story.GCP) project {
	g.T.Helper()
	system, err := g.Cluster.Client.CoreV1().Namespaces().Get(g.T.Context(), metav1.NamespaceSystem, metav1.GetOptions{})
	g.Must(err)
	services, err := g.Cluster.Client.CoreV1().Services(namespace).List(g.T.Context(), metav1.ListOptions{})
	g.Must(err)
	return project{ClusterUID: string(system.UID), Objects: g.Cloud.All(""), Services: services.Items}
}

func TestSavedStatesOfGoogleCloudPlanEmpty(t *testing.T) {
	for _, dir := range saved(t, gcpDir) {
		t.Run(filepath.Base(filepath.Dir(dir)), func(t *testing.T) {
			g, dump := story.NewGCP(t), read(t, filepath.Join(dir, worldFile))
			var before, now project
			g.Must(json.Unmarshal([]byte(dump), &before))
			renamings := []string{before.ClusterUID, projectOf(g).ClusterUID}
			for _, service := range before.Services {
				renamings = append(renamings, azurecluster.Prefix(&service), azurecluster.Prefix(restoreService(g.Story, service)))
			}
			renaming := strings.NewReplacer(renamings...)
			g.Must(json.Unmarshal([]byte(renaming.Replace(dump)), &now))
			g.Cloud.Restore(now.Objects)
			requireEmptyPlans(g.Story, dir, renaming)
		})
	}
}

func TestEverythingOnGoogleCloudWithTheLeastPermissions(t *testing.T) {
	g := story.NewGCP(t)
	g.Start(gcpcluster.SelfManaged)
	services := []string{namespace + "/kept", namespace + "/moved"}
	for _, name := range services {
		g.WaitForwarded(name, g.Serve(kube.LoadBalancer(name, nil))...)
	}
	target := g.Reserve("moved", gcpapi.Object{})
	config := read(t, "testdata/everything-gcp.tf") + fmt.Sprintf("\nlocals {\n  address = %q\n}\n", target)

	workspace := g.Workspace()
	toPlan, toApply := g.Provider(userWithRoles(g.Story, "plan")), g.Provider(userWithRoles(g.Story, "plan", "apply"))
	as := func(provider string, roles ...gcpapi.Role) *story.Workspace {
		g.Must(g.Cloud.Restrict(journal.Provider, roles...))
		return workspace.Config(provider + config)
	}
	as(toPlan, gcpapi.Plan).Plan().OK()
	as(toApply, gcpapi.Plan, gcpapi.Apply).Apply().OK()
	g.WaitForwarded(services[1], target)
	as(toPlan, gcpapi.Plan).Plan().Empty().Quiet()
	if *record != "" {
		workspace.ApplySaved().OK()
		dump, err := json.MarshalIndent(projectOf(g), "", " ")
		g.Must(err)
		save(g.Story, filepath.Join(savedDir, *record, gcpDir), workspace, config, string(dump)+"\n")
	}

	for _, name := range services {
		g.DeleteService(name)
	}
	as(toApply, gcpapi.Plan, gcpapi.Apply).Destroy().OK()
	requireNothingForbidden(g.Story)
}
