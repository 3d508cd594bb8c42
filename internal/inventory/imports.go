package inventory

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// ImportBlocks returns an import block and a resource block for each frontend
// that is free to import: not Terraform's already, nor the platform's, ignored or orphaned.
func (inv Inventory) ImportBlocks() string {
	var blocks []string
	labels := labeler{}
	for _, f := range inv.Frontends {
		free := f.Owner == ownership.Controller || f.Owner == ownership.Unmanaged
		if f.Import.ID != "" && free && !f.Ignored && !f.Orphaned {
			blocks = append(blocks, f.Import.blocks(labels.next(f)))
		}
	}
	return strings.Join(blocks, "\n")
}

func (i Import) blocks(label string) string {
	file := hclwrite.NewEmptyFile()
	imported := file.Body().AppendNewBlock("import", nil).Body()
	imported.SetAttributeTraversal("to", hcl.Traversal{hcl.TraverseRoot{Name: i.ResourceType}, hcl.TraverseAttr{Name: label}})
	imported.SetAttributeValue("id", cty.StringVal(i.ID))
	file.Body().AppendNewline()
	declared := file.Body().AppendNewBlock("resource", []string{i.ResourceType, label}).Body()
	for _, argument := range i.Arguments {
		declared.SetAttributeRaw(argument.Name, tokens(argument.Value))
	}
	return string(file.Bytes())
}

// tokens is hclwrite.TokensForValue, except that it quotes the key "for", which would start an expression.
func tokens(value cty.Value) hclwrite.Tokens {
	if !value.Type().IsObjectType() {
		return hclwrite.TokensForValue(value)
	}
	var items []hclwrite.ObjectAttrTokens
	for key, element := range value.Elements() {
		name := hclwrite.TokensForValue(key)
		if text := key.AsString(); hclsyntax.ValidIdentifier(text) && text != "for" {
			name = hclwrite.TokensForIdentifier(text)
		}
		items = append(items, hclwrite.ObjectAttrTokens{Name: name, Value: tokens(element)})
	}
	return hclwrite.TokensForObject(items)
}

// labeler holds the resource names given out, each with the last number that was added to it.
type labeler map[string]int

// next names a resource after the frontend's Service, which outlasts a name made from a UID.
func (taken labeler) next(f Frontend) string {
	name := f.Name
	if len(f.Services) > 0 {
		name = f.Services[0].String()
	}
	base := strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(name), "_"), "_")
	if base == "" || base[0] <= '9' {
		base = strings.TrimSuffix("frontend_"+base, "_")
	}
	label := base
	for taken[label] > 0 {
		taken[base]++
		label = fmt.Sprintf("%s_%d", base, taken[base])
	}
	taken[label] = 1
	return label
}
