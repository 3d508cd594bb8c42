package story

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider"
)

// schemas are the same for every provider server.
var schemas = sync.OnceValues(func() (*tfprotov6.GetProviderSchemaResponse, error) {
	return providerserver.NewProtocol6(provider.New("test")())().GetProviderSchema(context.Background(), &tfprotov6.GetProviderSchemaRequest{})
})

// directConfig is a provider block and one resource block.
type directConfig struct {
	typeName           string
	schema             *tfprotov6.Schema
	provider, resource tftypes.Value
}

func parseDirect(text string) (config directConfig, err error) {
	known, err := schemas()
	if err != nil {
		return config, err
	}
	file, diags := hclsyntax.ParseConfig([]byte(text), "main.tf", hcl.InitialPos)
	body, _ := file.Body.(*hclsyntax.Body)
	if diags.HasErrors() {
		return config, diags
	}
	for _, block := range body.Blocks {
		switch {
		case block.Type == "provider":
			config.provider, err = valueOf(block.Body, known.Provider)
		case block.Type == "resource" && config.typeName == "":
			config.typeName, config.schema = block.Labels[0], known.ResourceSchemas[block.Labels[0]]
			config.resource, err = valueOf(block.Body, config.schema)
		default:
			err = fmt.Errorf("a direct run takes one resource, and not also this %s block", block.Type)
		}
		if err != nil {
			return config, err
		}
	}
	return config, nil
}

// valueOf evaluates a block whose arguments are all constants.
func valueOf(body *hclsyntax.Body, schema *tfprotov6.Schema) (tftypes.Value, error) {
	arguments := map[string]cty.Value{}
	for name, attribute := range body.Attributes {
		value, diags := attribute.Expr.Value(nil)
		if diags.HasErrors() {
			return tftypes.Value{}, diags
		}
		arguments[name] = value
	}
	encoded, err := ctyjson.SimpleJSONValue{Value: cty.ObjectVal(arguments)}.MarshalJSON()
	if err != nil {
		return tftypes.Value{}, err
	}
	return tfprotov6.RawState{JSON: encoded}.Unmarshal(schema.ValueType())
}

// proposed is the configuration with each computed attribute that it leaves out taken from the prior state, as the CLI makes it.
func (c directConfig) proposed(prior tftypes.Value) (tftypes.Value, error) {
	return tftypes.Transform(c.resource, func(path *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		if !value.IsNull() || !isComputed(c.schema.Block.Attributes, path.Steps()) {
			return value, nil
		}
		found, _, _ := tftypes.WalkAttributePath(prior, path)
		if earlier, ok := found.(tftypes.Value); ok && earlier.Type().Equal(value.Type()) {
			return earlier, nil
		}
		return value, nil
	})
}

func isComputed(attributes []*tfprotov6.SchemaAttribute, steps []tftypes.AttributePathStep) bool {
	computed := false
	for _, step := range steps {
		name, isName := step.(tftypes.AttributeName)
		at := slices.IndexFunc(attributes, func(a *tfprotov6.SchemaAttribute) bool { return a.Name == string(name) })
		if !isName || at < 0 {
			computed = false
			continue
		}
		computed = attributes[at].Computed
		if nested := attributes[at].NestedType; nested != nil {
			attributes = nested.Attributes
		}
	}
	return computed
}

// ResourceSchemas returns the schema of each resource type.
func ResourceSchemas() (map[string]*tfprotov6.Schema, error) {
	all, err := schemas()
	if err != nil {
		return nil, err
	}
	return all.ResourceSchemas, nil
}
