package attrs

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func TestGetAndSetAgreeWithTheFramework(t *testing.T) {
	type embedded struct {
		Tags types.Map `tfsdk:"tags"`
	}
	type model struct {
		embedded
		Name types.String `tfsdk:"name"`
		Port types.Int32  `tfsdk:"port"`
	}
	layout := schema.Schema{Attributes: map[string]schema.Attribute{
		"name": schema.StringAttribute{}, "port": schema.Int32Attribute{}, "tags": schema.MapAttribute{ElementType: types.StringType},
	}}
	given := model{embedded{StringMap(map[string]string{"team": "network"})}, types.StringNull(), types.Int32Unknown()}
	ours, theirs := tfsdk.Plan{Schema: layout}, tfsdk.Plan{Schema: layout}
	var read model
	diags := append(Set(t.Context(), &ours, given), theirs.Set(t.Context(), given)...)
	diags.Append(Get(t.Context(), theirs, &read)...)

	check.Same(t, "the number of diagnostics", len(diags), 0)
	check.Same(t, "whether Set agrees", ours.Raw.Equal(theirs.Raw), true)
	check.Same(t, "whether Get agrees", read.Tags.Equal(given.Tags) && read.Name.IsNull() && read.Port.IsUnknown(), true)
}
