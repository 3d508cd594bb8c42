package inventory_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestAzurePagesAndWhatVanishesBetweenReads(t *testing.T) {
	g := newGroup(t, story.AzureOptions{})
	g.serve("blog/web", nil)
	g.serve("shop/db", internal)
	leaving, dead := g.serve("shop/leaving", nil), g.serve("shop/old", nil)
	g.azure.Abandon(dead)
	g.Must(g.azure.Controller.Restart())
	g.azure.Cloud.SetPageSize(1)

	// The controller removes a frontend and its address after the load balancers were listed.
	g.azure.Cloud.BeforeNext(arm.Match{Actor: journal.Provider, Type: arm.PublicIPAddresses}, func() {
		if err := errors.Join(g.Cluster.DeleteService(t.Context(), leaving.Name), g.Cluster.WaitGone(t.Context(), leaving.Name)); err != nil {
			t.Error(err)
		}
	})
	taken, _ := take(g.Story, g.scope)
	check.Same(t, "frontends", column(taken, "frontends", "load_balancer", "services.0"),
		[]string{"kubernetes", "kubernetes blog/web", "kubernetes", "kubernetes-internal shop/db"})
	check.Same(t, "stuck addresses", findings(taken, "stuck_address"), []string{"kubernetes-" + dead.Prefix})

	// Somebody else deletes the orphaned address just before the sweep does.
	g.azure.Cloud.BeforeNext(arm.Match{Actor: journal.Provider, Method: http.MethodDelete}, func() { g.azure.Hand.Delete(dead.PublicIPID) })
	workspace := g.Workspace().Config(block(sweep, g.scope, deleteAddresses))
	workspace.Apply().Quiet()
	workspace.Apply().Does(sweeps).Warned(naming(deletesAddresses))
	check.Same(t, "removals", g.removals(), []string{"probe rule", "frontend"})
	check.Same(t, "the address exists", g.exists(dead.PublicIPID), false)
}

func TestAWSPagesAndWhatVanishesBetweenReads(t *testing.T) {
	v := newVPC(t)
	controller := v.StartCloudProvider()
	v.ServeNLB(v.networkService("blog/web", ""))
	v.ServeNLB(v.networkService("shop/leaving", ""))
	v.serveClassic("blog/classic")
	v.serveClassic("shop/classic")
	dead := v.ServeNLB(v.networkService("shop/old", ""))
	v.Cloud.SetPageSize(1)

	// The controller removes a load balancer of each API after it was listed.
	for name, api := range map[string]awsapi.Service{"shop/leaving": awsapi.ELBv2, "shop/classic": awsapi.ELB} {
		v.Cloud.Before(awsapi.Match{Actor: journal.Provider, Service: api, Action: "DescribeTags"}, func(awsapi.Request) {
			if err := errors.Join(v.Cluster.DeleteService(t.Context(), name), v.Cluster.WaitGone(t.Context(), name)); err != nil {
				t.Error(err)
			}
		})
	}
	taken, _ := take(v.Story, v.scope)
	services := column(taken, "frontends", "services.0")
	slices.Sort(services)
	check.Same(t, "Services", services, []string{"blog/classic", "blog/web", "shop/old"})

	// Somebody else deletes the orphan just before the sweep does, and leaves its target group.
	controller.Kill()
	v.abandon("shop/old", dead)
	v.Cloud.Before(awsapi.Match{Actor: journal.Provider, Writes: true}, func(awsapi.Request) {
		if err := v.Cloud.Do(journal.Test, func(a *awsapi.Account) error { return a.DeleteLoadBalancer(dead.ARN) }); err != nil {
			t.Error(err)
		}
	})
	workspace := v.Workspace().Config(block(sweep, v.scope))
	workspace.Apply().Quiet()
	workspace.Apply().Does(sweeps).Quiet()
	check.Same(t, "removals", v.removals(), []string{"DeleteTargetGroup", "RevokeSecurityGroupIngress"})
}

// The API server pages by 500. The living Service sorts onto the second page.
func TestAServiceOnALaterPageIsNoOrphan(t *testing.T) {
	const firstPage = 500
	g := newGroup(t, story.AzureOptions{})
	g.serve("zoo/web", nil)
	g.azure.Controller.Kill()
	g.Must(g.Cluster.EnsureNamespace(t.Context(), "apps"))
	for i := range firstPage {
		filler := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("filler-", i)},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "example.com"},
		}
		_, err := g.Cluster.Client.CoreV1().Services("apps").Create(t.Context(), filler, metav1.CreateOptions{})
		g.Must(err)
	}

	taken, _ := take(g.Story, g.scope)
	check.Same(t, "frontends", column(taken, "frontends", "services.0", "orphaned"), []string{"zoo/web false"})
	check.Same(t, "requests to the cluster: two pages of Services, and the Nodes", g.Cluster.Proxy.Len(), 3)

	g.Cluster.Proxy.Before(func(request kube.Request) int {
		if strings.Contains(request.URL, "continue=") {
			return http.StatusGone
		}
		return 0
	})
	taken, warnings := take(g.Story, g.scope)
	check.Same(t, "orphans when the second page has expired", findings(taken, "orphan"), nil)
	check.Contains(t, warnings.String(), "could not be read: listing the cluster's Services")
}
