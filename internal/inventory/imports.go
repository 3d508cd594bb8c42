package inventory

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// Import is how a frontend becomes a resource whose first plan is empty.
type Import struct {
	ResourceType string
	ID           string
	Arguments    []Argument
	// TakesCluster says that the resource has the argument cluster, and that its ID can start with a cluster's name.
	TakesCluster bool
	// Name is what the resource is named after, if that is not the frontend or its Service.
	Name string
	// Advice is whole sentences, which stand as a comment above the blocks.
	Advice []string
	// Complete, if set, adds the arguments that depend on the provider's ignore rules. An import knows no other rules.
	Complete func(providers ownership.IgnoreRules) Import
}

// InCluster returns the inventory with imports that name the cluster which was asked. The default cluster has no name.
func (inv Inventory) InCluster(name workload.ClusterName) Inventory {
	inv.Frontends = slices.Clone(inv.Frontends)
	for i, f := range inv.Frontends {
		if f.Import.TakesCluster && name != "" {
			f.Import.ID = string(name) + ":" + f.Import.ID
			inv.Frontends[i].Import = f.Import.With("cluster", string(name))
		}
	}
	return inv
}

// Argument is one argument of a resource block.
type Argument struct {
	Name  string
	Value cty.Value
}

// With adds a string argument, unless it is empty.
func (i Import) With(name, value string) Import {
	if value == "" {
		return i
	}
	return i.WithValue(name, cty.StringVal(value))
}

// WithValue adds an argument.
func (i Import) WithValue(name string, value cty.Value) Import {
	i.Arguments = append(slices.Clip(i.Arguments), Argument{Name: name, Value: value})
	return i
}

// Object returns the arguments as the value of one nested argument.
func (i Import) Object() cty.Value {
	values := make(map[string]cty.Value, len(i.Arguments))
	for _, argument := range i.Arguments {
		values[argument.Name] = argument.Value
	}
	return cty.ObjectVal(values)
}

// StringList returns the texts as the value of an Argument.
func StringList(texts []string) cty.Value {
	values := make([]cty.Value, len(texts))
	for i, text := range texts {
		values[i] = cty.StringVal(text)
	}
	return cty.TupleVal(values)
}

// StringMap returns the texts as the value of an Argument.
func StringMap(texts map[string]string) cty.Value {
	values := make(map[string]cty.Value, len(texts))
	for key, text := range texts {
		values[key] = cty.StringVal(text)
	}
	return cty.ObjectVal(values)
}

// ImportBlocks returns an import block and a resource block for each frontend that no resource has marked,
// and that is not the platform's, ignored, orphaned or managed.
func (inv Inventory) ImportBlocks() string {
	return labeler{}.blocks(inv.Frontends, Frontend.free, nil)
}

// ReimportBlocks is ImportBlocks for the frontends that a resource has marked. Its resource names differ from those of ImportBlocks.
func (inv Inventory) ReimportBlocks(providers ownership.IgnoreRules) string {
	labels := labeler{}
	for _, f := range inv.Frontends {
		if f.free() {
			labels.next(f)
		}
	}
	return labels.blocks(inv.Frontends, func(f Frontend) bool { return f.Marked && !f.Ignored && !f.Orphaned }, providers)
}

func (f Frontend) free() bool {
	unowned := f.Owner == ownership.Controller || f.Owner == ownership.Unmanaged
	return unowned && f.Import.ID != "" && !f.Marked && !f.Ignored && !f.Orphaned
}

// blocks writes each resource once, however many frontends it has. A managed one uses up its name, so that the others keep theirs.
func (taken labeler) blocks(frontends []Frontend, offered func(Frontend) bool, providers ownership.IgnoreRules) string {
	managed, written := map[string]bool{}, map[string]bool{}
	for _, f := range frontends {
		if f.Managed {
			managed[f.Import.ID] = true
		}
	}
	var blocks []string
	for _, f := range frontends {
		key := f.Import.ID
		if key == "" || !offered(f) || written[key] {
			continue
		}
		written[key] = true
		label := taken.next(f)
		if !managed[key] {
			blocks = append(blocks, f.Import.text(label, providers))
		}
	}
	return strings.Join(blocks, "\n")
}

func (i Import) text(label string, providers ownership.IgnoreRules) string {
	if i.Complete != nil {
		i = i.Complete(providers)
	}
	var out strings.Builder
	for _, sentence := range i.Advice {
		out.WriteString("# " + refusal.Plain(sentence) + "\n")
	}
	return out.String() + i.blocks(label)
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

// resourceName prefers a Service, whose name outlasts one made from a UID. A frontend may have
// several Services, so the one in the resource's service argument comes first.
func (f Frontend) resourceName() string {
	at := slices.IndexFunc(f.Import.Arguments, func(argument Argument) bool { return argument.Name == "service" })
	switch {
	case f.Import.Name != "":
		return f.Import.Name
	case at >= 0:
		return f.Import.Arguments[at].Value.AsString()
	case len(f.Services) == 0 && len(f.Routers) > 0:
		return f.Routers[0].Name.String()
	case len(f.Services) > 0:
		return f.Services[0].String()
	default:
		return f.Name
	}
}

// next gives the frontend's resource a name that is valid and not taken.
func (taken labeler) next(f Frontend) string {
	name := f.resourceName()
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
