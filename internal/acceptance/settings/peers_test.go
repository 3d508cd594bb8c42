package settings_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/pasted"
)

// peer classes the settings of another provider. One that is neither refused nor harmless must work.
type peer struct {
	tool tools.Tool
	// part is the argument that takes its settings.
	part    string
	refused []string
	// harmless settings change nothing for this provider. A block stands for all that is in it.
	harmless []string
}

var peers = []peer{
	{
		tool: tools.AWSProvider, part: "aws",
		refused: []string{"endpoints.sso", "tag_policy_compliance"},
		harmless: []string{
			// The provider does not call S3.
			"s3_use_path_style", "s3_us_east_1_regional_endpoint",
			// It makes none of these checks, and never skips the check of the account.
			"skip_credentials_validation", "skip_region_validation", "skip_requesting_account_id",
			// These pace and label requests.
			"retry_mode", "token_bucket_rate_limiter_capacity", "user_agent",
			// These are other services than those that the provider calls.
			"endpoints.ssoadmin",
		},
	},
	{
		tool: tools.AzureRMProvider, part: "azure",
		harmless: []string{
			// These are for azurerm's own resources.
			"features", "enhanced_validation", "storage_use_azuread",
			// The provider registers no resource provider.
			"resource_provider_registrations", "resource_providers_to_register", "skip_provider_registration",
			// These label requests.
			"partner_id", "disable_terraform_partner_id", "disable_correlation_request_id",
		},
	},
	{
		tool: tools.GoogleProvider, part: "gcp",
		refused: []string{"default_labels", "iam_credentials_custom_endpoint", "prefer_regional_endpoints"},
		harmless: []string{
			// These pace requests, or are for its own resources.
			"batching", "poll_interval", "add_terraform_attribution_label", "terraform_attribution_label_addition_strategy", "deletion_policy",
			// The provider uses the global endpoint anyway.
			"prefer_global_endpoints",
		},
	},
	{
		tool: tools.KubernetesProvider, part: "kubernetes",
		// These are for its own resources. The provider leaves the annotations and labels of others alone anyway.
		harmless: []string{"experiments", "ignore_annotations", "ignore_labels"},
	},
}

// calledService matches every name that an endpoint of a service which the provider calls could have.
var calledService = regexp.MustCompile(`^(ec2$|elb|elasticloadbalancing|sts|sso|signin)`)

func (p peer) isHarmless(name string) bool {
	block, _, _ := strings.Cut(name, ".")
	service, isEndpoint := strings.CutPrefix(name, "endpoints.")
	if api, isGoogles := strings.CutSuffix(name, "_custom_endpoint"); isGoogles {
		return api != "compute" && api != "iam_credentials"
	}
	return slices.Contains(p.harmless, name) || slices.Contains(p.harmless, block) || isEndpoint && !calledService.MatchString(service)
}

func TestEachSettingOfThePeersWorksOrIsRefusedOrIsHarmless(t *testing.T) {
	s := story.New(t, story.NoCluster)
	all := settingsIn(t, s.Workspace(tools.AWSProvider, tools.AzureRMProvider, tools.GoogleProvider, tools.KubernetesProvider))
	for _, p := range peers {
		theirs := all[p.tool.ProviderType()]
		var refused []string
		for _, name := range slices.Sorted(maps.Keys(theirs)) {
			ours := all["lbfrontend"][p.part+"."+name]
			switch {
			case ours == nil && !p.isHarmless(name):
				t.Errorf("%s of %s is dropped in silence: make it work, refuse it, or list it as harmless", name, p.tool)
			case ours != nil && p.isHarmless(name):
				t.Errorf("%s of %s is listed as harmless, but the schema has it", name, p.tool)
			case ours != nil && pasted.IsRefused(ours.Description):
				refused = append(refused, name)
			}
		}
		check.Same(t, "what is refused of "+p.tool.String(), refused, p.refused)
		for _, name := range p.harmless {
			if theirs[name] == nil {
				t.Errorf("%s has no setting %s", p.tool, name)
			}
		}
	}
}
