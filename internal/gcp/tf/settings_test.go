package tf

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestAnArgumentBeatsTheVariables(t *testing.T) {
	environment := map[string]string{
		"GOOGLE_CLOUD_PROJECT": "acme", "CLOUDSDK_CORE_PROJECT": "last", "GOOGLE_ZONE": "europe-west1-b", "GOOGLE_OAUTH_ACCESS_TOKEN": "token",
		"GOOGLE_COMPUTE_CUSTOM_ENDPOINT": "https://private.example/compute/v1/",
	}
	read := func(arguments map[string]string) api.Config {
		kinds, values := map[string]attr.Type{}, map[string]attr.Value{}
		for name, text := range arguments {
			kinds[name], values[name] = types.StringType, types.StringValue(text)
		}
		config, diags := readConfig(types.ObjectValueMust(kinds, values), func(name string) string { return environment[name] })
		check.Equal(t, len(diags), 0)
		return config
	}
	endpoint := environment["GOOGLE_COMPUTE_CUSTOM_ENDPOINT"]
	check.Equal(t, read(nil), api.Config{Region: model.Region{Project: "acme", Name: "europe-west1"}, AccessToken: "token", Endpoint: endpoint})
	check.Equal(t, read(map[string]string{"project": "other", "region": "us-east1", "credentials": "key.json"}),
		api.Config{Region: model.Region{Project: "other", Name: "us-east1"}, Credentials: "key.json", Endpoint: endpoint})
}
