// Package inventoryresource holds what looks at a whole scope: the inventory,
// the orphan sweep and the teardown gate.
package inventoryresource

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
)

// Resources returns the sweep and the gate.
func Resources() []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &sweepResource{} },
		func() resource.Resource { return &gateResource{} },
	}
}

// DataSources returns the inventory.
func DataSources() []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &inventoryDataSource{} },
	}
}

// configured gives a resource its provider's clients.
type configured struct {
	clients *clients.Set
}

func (c *configured) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	c.clients = clients.From(req.ProviderData)
}

// linesShown bounds a list in a diagnostic.
const linesShown = 50

// listing indents the lines, each as plain text.
func listing(lines []string) string {
	shown := make([]string, min(len(lines), linesShown))
	for i := range shown {
		shown[i] = "  " + inventory.Plain(lines[i])
	}
	if more := len(lines) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(shown, "\n")
}

func plainParagraphs(texts []string) string {
	return strings.TrimSpace(strings.ReplaceAll(listing(texts), "\n  ", "\n\n"))
}

func computedObjects(description string, attributes map[string]schema.Attribute) schema.ListNestedAttribute {
	return schema.ListNestedAttribute{MarkdownDescription: description, Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: attributes}}
}

// objects encodes the items as the value of a computedObjects attribute.
func objects[T any](of schema.ListNestedAttribute, items []T, encode func(T) map[string]attr.Value) types.List {
	elementType, _ := of.NestedObject.Type().(types.ObjectType)
	elements := make([]attr.Value, len(items))
	for i, item := range items {
		elements[i] = types.ObjectValueMust(elementType.AttrTypes, encode(item))
	}
	return types.ListValueMust(elementType, elements)
}
