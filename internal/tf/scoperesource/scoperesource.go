// Package scoperesource holds what looks at a whole scope: the inventory,
// the orphan sweep and the teardown gate.
package scoperesource

import (
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/cloud"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
)

// Resources returns the sweep and the gate.
func Resources(shared *clients.Set, clouds []cloud.Cloud) []func() resource.Resource {
	all := scopes{clients: shared, clouds: clouds}
	return []func() resource.Resource{
		func() resource.Resource { return &sweepResource{all} },
		func() resource.Resource { return &gateResource{all} },
	}
}

// DataSources returns the inventory.
func DataSources(shared *clients.Set, clouds []cloud.Cloud, dialects dialect.Set) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource {
		return &inventoryDataSource{scopes: scopes{clients: shared, clouds: clouds}, dialects: dialects}
	}}
}

// mergedWarnings makes one warning of those that have the same title and the same next step.
func mergedWarnings(warnings []refusal.Warning) diag.Diagnostics {
	var merged []refusal.Warning
	var details [][]string
	for _, warning := range warnings {
		at := slices.IndexFunc(merged, func(w refusal.Warning) bool { return w.Summary == warning.Summary && w.Cure == warning.Cure })
		if at < 0 {
			at, merged, details = len(merged), append(merged, warning), append(details, nil)
		}
		details[at] = append(details[at], warning.Detail)
	}
	for i := range merged {
		merged[i].Detail = plainParagraphs(details[i])
	}
	return attrs.Warnings(merged...)
}

func plainParagraphs(texts []string) string {
	return strings.TrimSpace(strings.ReplaceAll(refusal.List(texts), "\n  ", "\n\n"))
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
