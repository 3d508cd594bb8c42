package compat

import (
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awspolicy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const permissionsDir = "../../../examples/permissions/"

// providerWithRoles returns a provider block whose identities have the guide's roles for these phases, and no more.
func (w world) providerWithRoles(phases ...string) string {
	w.T.Helper()
	var roles []azurecluster.GuideRole
	var policy awsapi.Policy
	for _, phase := range phases {
		roles = append(roles, azurecluster.GuideRole(phase))
		policy = append(policy, w.aws.GuidePolicy(awspolicy.Phase(phase))...)

	}
	w.aws.Cloud.Restrict(journal.Provider, policy)
	azureRole, err := azurecluster.RoleOf(roles...)
	w.Must(err)
	return w.Provider(w.azure.SettingWithRole(azureRole), userWithRoles(w.Story, phases...))
}

// userWithRoles returns the connection of a user who has the guide's cluster roles for these phases.
func userWithRoles(w *story.Story, phases ...string) story.Setting {
	w.T.Helper()
	var grants []kube.Grant
	for _, phase := range phases {
		var role rbacv1.ClusterRole
		w.Must(yaml.UnmarshalStrict([]byte(read(w.T, permissionsDir+"kubernetes-"+phase+".yaml")), &role))
		for _, rule := range role.Rules {
			for _, group := range rule.APIGroups {
				grants = append(grants, kube.Grant{Group: group, Resources: rule.Resources, Verbs: rule.Verbs})
			}
		}
	}
	user, err := w.Cluster.NewUser(w.T.Context(), grants...)
	w.Must(err)
	return story.Kubernetes(user)
}

// requireNothingForbidden catches the reads that the provider quietly does without.
func requireNothingForbidden(w *story.Story) {
	w.T.Helper()
	for _, request := range w.Journal.Requests().By(journal.Provider) {
		if request.Status == http.StatusForbidden {
			w.T.Errorf("the guide's roles do not allow %s %s", request.Operation, request.Object)
		}
	}
	for _, request := range w.Cluster.Proxy.Requests() {
		if request.Status == http.StatusForbidden {
			w.T.Errorf("the guide's roles do not allow %s", request)
		}
	}
}

// awsCall matches the input that every call of the SDK takes.
var awsCall = regexp.MustCompile(`\b(ec2|elb|classic)\.(\w+)Input\{`)

func TestTheAWSPoliciesHaveExactlyTheCallsInTheCode(t *testing.T) {
	paths, err := filepath.Glob("../../aws/api/*.go")
	check.Must(t, err)
	called := map[string]awspolicy.Phase{}
	var onBehalf awsapi.Policy
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		for _, call := range awsCall.FindAllStringSubmatch(read(t, path), -1) {
			service, phase := "elasticloadbalancing:", awspolicy.Apply
			if call[1] == "ec2" {
				service = "ec2:"
			}
			if strings.HasPrefix(call[2], "Describe") {
				phase = awspolicy.Plan
			}
			called[service+call[2]] = phase
			onBehalf = append(onBehalf, awsapi.CheckedOnBehalf(call[2])...)
		}
	}
	for _, action := range onBehalf {
		if called[action] == "" {
			called[action] = awspolicy.Apply
		}
	}

	allowed := map[string]awspolicy.Phase{}
	for _, phase := range []awspolicy.Phase{awspolicy.Plan, awspolicy.Apply} {
		policy, err := awspolicy.Of(phase)
		check.Must(t, err)
		for _, action := range policy {
			allowed[action] = phase
		}
	}
	if diff := cmp.Diff(allowed, called); diff != "" {
		t.Errorf("actions (-allowed +called):\n%s", diff)
	}
}
