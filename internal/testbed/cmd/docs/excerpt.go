package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// example is a configuration that can be validated alone.
type example struct {
	content string
	peers   []tools.Tool
}

// excerpt is an example as the docs show it: it may refer to things that the reader has elsewhere.
type excerpt struct {
	declared map[string]bool
	peers    map[string]tools.Tool
	edits    []edit
}

type edit struct {
	at   hcl.Range
	text string
}

const unknown = "var.declared_elsewhere"

// standAlone makes an excerpt whole. References to what it does not declare become unknown values. So do
// those to blocks of a provider that the testbed lacks, such as Helm's, and these blocks are left out.
func standAlone(name, content string) (example, error) {
	file, diagnostics := hclsyntax.ParseConfig([]byte(content), name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return example{}, diagnostics
	}
	body, ok := file.Body.(*hclsyntax.Body)
	if !ok {
		return example{}, fmt.Errorf("%s is not in the native syntax", name)
	}
	e := excerpt{declared: map[string]bool{}, peers: map[string]tools.Tool{}}
	var kept []*hclsyntax.Block
	for _, block := range body.Blocks {
		if e.admit(block) {
			kept = append(kept, block)
		} else {
			e.edits = append(e.edits, edit{at: block.Range()})
		}
	}
	for _, block := range kept {
		if !slices.Contains([]string{"moved", "removed", "terraform", "variable"}, block.Type) {
			e.replaceUndeclared(block.Body)
		}
	}

	slices.SortFunc(e.edits, func(a, b edit) int { return b.at.Start.Byte - a.at.Start.Byte })
	for _, edit := range e.edits {
		// Line numbers stay, for the CLI's messages.
		newlines := strings.Repeat("\n", edit.at.End.Line-edit.at.Start.Line)
		content = content[:edit.at.Start.Byte] + edit.text + newlines + content[edit.at.End.Byte:]
	}
	content += fmt.Sprintf("\nvariable %q {}\n", strings.TrimPrefix(unknown, "var."))
	return example{content: content, peers: slices.Collect(maps.Values(e.peers))}, nil
}

// admit notes what a block declares and needs, and says whether it can be validated.
func (e *excerpt) admit(block *hclsyntax.Block) bool {
	address := strings.Join(block.Labels, ".")
	switch block.Type {
	case "module":
		return false
	case "variable":
		e.declared["var."+address] = true
	case "locals":
		for name := range block.Body.Attributes {
			e.declared["local."+name] = true
		}
	case "resource", "data", "provider", "list":
		if !e.require(address) {
			return false
		}
		e.declared[strings.TrimPrefix(block.Type+"."+address, "resource.")] = true
	case "check":
		for _, nested := range block.Body.Blocks {
			e.admit(nested)
		}
	}
	return true
}

// require notes the provider of a resource type, and says whether the testbed has it.
func (e *excerpt) require(resourceType string) bool {
	provider, _, _ := strings.Cut(resourceType, "_")
	for _, peer := range []tools.Tool{tools.AzureRMProvider, tools.AWSProvider, tools.GoogleProvider, tools.KubernetesProvider} {
		if peer.ProviderType() == provider {
			e.peers[provider] = peer
			return true
		}
	}
	return provider == providerName || provider == "terraform"
}

func (e *excerpt) replaceUndeclared(body *hclsyntax.Body) {
	for name, attribute := range body.Attributes {
		if slices.Contains([]string{"to", "provider", "ignore_changes"}, name) {
			continue
		}
		for _, reference := range attribute.Expr.Variables() {
			if address, ok := addressOf(reference); ok && !e.declared[address] {
				e.edits = append(e.edits, edit{at: reference.SourceRange(), text: unknown})
			}
		}
	}
	for _, nested := range body.Blocks {
		e.replaceUndeclared(nested.Body)
	}
}

// addressOf returns the variable, local, module, data source or resource that a reference starts with.
// It reports false for anything else, such as each.key.
func addressOf(reference hcl.Traversal) (string, bool) {
	parts, length := []string{reference.RootName()}, 2
	switch root := parts[0]; {
	case root == "data":
		length = 3
	case root != "var" && root != "local" && root != "module" && !strings.Contains(root, "_"):
		return "", false
	}
	for _, step := range reference[1:min(length, len(reference))] {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			parts = append(parts, attribute.Name)
		}
	}
	return strings.Join(parts, "."), true
}
