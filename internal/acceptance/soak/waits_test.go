package soak_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const gate = "lbfrontend_teardown_gate"

// waitInVain returns a workspace whose next apply has one resource of each type wait for what never comes,
// and what each type's wait is about.
func (e everywhere) waitInVain(name, timeout string) (*story.Workspace, map[string]string) {
	e.CreateService(kube.LoadBalancer("default/"+name, nil))
	busy := e.Hand.LoadBalancer(e.Group, "busy-"+name, arm.PublicFrontend("by-hand", e.Hand.PublicIP(e.Group, "by-hand-"+name)))
	e.Cloud.Inject(arm.Fault{Match: arm.Match{Name: "busy-" + name}, Failure: arm.Conflict, Rate: 1})
	tagged := e.Hand.PublicIP(e.Group, "tagged-"+name, "k8s-azure-service", "default/"+name, "k8s-azure-cluster-name", e.Name)
	e.AllowUntagging(tagged)
	waits := map[string]struct {
		about     string
		arguments []string
	}{
		"lbfrontend_azure_frontend": {"busy-" + name, []string{
			is("name", "web"), is("load_balancer_id", busy), is("public_ip_address_id", e.Hand.PublicIP(e.Group, name)),
		}},
		"lbfrontend_azure_load_balancer": {"cache", []string{
			is("name", name), e.inGroup(), is("location", arm.Location),
			object("frontends", object("web", is("public_ip_address_id", tagged), is("retain", "address"))),
		}},
		"lbfrontend_azure_service_frontend": {"default/" + name, []string{e.inGroup(), is("service", "default/"+name)}},
		"lbfrontend_aws_service_frontend":   {"default/absent", []string{is("cluster_name", awsapi.ClusterName), is("service", "default/absent")}},
		"lbfrontend_aws_load_balancer": {"provisioning", []string{
			is("name", name), subnetMappings(map[string]string{e.aws.Public[0]: e.aws.Cloud.AllocateAddress("").PublicIP}),
		}},
		"lbfrontend_service_address": {"default/" + name, []string{
			is("service", "default/"+name), `addresses = ["192.168.2.2"]`, is("controller", "metallb"), is("mode", "verify"),
		}},
	}
	timeouts := fmt.Sprintf("timeouts {\ncreate = %[1]q\ndelete = %[1]q\n}", timeout)
	config, about := e.Provider(e.Setting(map[string]string{"controller_cache_ttl": "50m"})), map[string]string{gate: awsapi.ClusterName}
	for resourceType, w := range waits {
		config, about[resourceType] = config+block(resourceType+".waiting", append(w.arguments, timeouts)...), w.about
	}
	w := e.Workspace().Config(block(gate+".waiting", e.aws.scope(), timeouts))
	e.Must(w.Folder.Run(e.T.Context(), "apply", "-auto-approve").Err)
	return w.Config(config), about
}

func TestEveryWaitIsLoggedCancellableAndBounded(t *testing.T) {
	e := newEverywhere(t)
	e.aws.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "blocker", Mappings: []awsapi.Mapping{{SubnetID: e.aws.Public[0]}}, Tags: awsapi.ControllerTags(awsapi.ClusterName, "default/blocker"),
	}, 80)
	e.aws.Cloud.SetLags(awsapi.Lags{Provisioning: time.Hour})
	defer e.BeginApply()()

	w, about := e.waitInVain("interrupted", "1h")
	readLog := logTo(t, w, "TF_LOG_PROVIDER=DEBUG")
	running, err := w.Folder.Start(t.Context(), "apply", "-auto-approve")
	e.Must(err)
	e.Eventually("each wait to be logged", func() error {
		missing := maps.Clone(about)
		for line := range strings.Lines(readLog()) {
			maps.DeleteFunc(missing, func(resourceType, subject string) bool {
				return strings.Contains(line, "Waiting for") && strings.Contains(line, "tf_resource_type="+resourceType) && strings.Contains(line, subject)
			})
		}
		if len(missing) > 0 {
			return fmt.Errorf("the log has nothing of %v", missing)
		}
		return nil
	})
	e.Must(running.Process.Signal(syscall.SIGINT))
	requireEachEnds(t, running, about, "interrupt|cancel")

	w, about = e.waitInVain("timed-out", "2s")
	running, err = w.Folder.Start(t.Context(), "apply", "-auto-approve")
	e.Must(err)
	requireEachEnds(t, running, about, "timed out|time ran out|in time|deadline|timeout")
}

// requireEachEnds wants the command to end, with a diagnostic for each type of resource that says why.
func requireEachEnds(t *testing.T, running *cli.Running, types map[string]string, why string) {
	t.Helper()
	ended := make(chan cli.Result, 1)
	go func() { ended <- running.Wait() }()
	select {
	case result := <-ended:
		for resourceType := range types {
			if !slices.ContainsFunc(result.Diagnostics, func(d cli.Diagnostic) bool {
				// The CLI gives no address for a resource that is no longer in the configuration.
				isAbout := strings.HasPrefix(d.Resource, resourceType+".") || d.Resource == "" && resourceType == gate && strings.Contains(d.Detail, "blocker")
				return isAbout && regexp.MustCompile("(?i)"+why).MatchString(d.Summary+d.Detail)
			}) {
				t.Errorf("no diagnostic of %s matches /%s/", resourceType, why)
			}
		}
		if t.Failed() {
			t.Fatal(result.Diagnostics)
		}
	case <-time.After(kube.Patience):
		t.Fatalf("the apply goes on; want it to end with /%s/", why)
	}
}
