package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// incomplete reports what has no description or lacks an example.
func incomplete(provider *tfjson.ProviderSchema) []error {
	problems := undescribed("provider", provider.ConfigSchema.Block)
	for _, kind := range []struct {
		folder, example string
		schemas         map[string]*tfjson.Schema
	}{
		{"resources", "resource*.tf", provider.ResourceSchemas},
		{"data-sources", "data-source*.tf", provider.DataSourceSchemas},
		{"list-resources", "list-resource*.tfquery.hcl", provider.ListResourceSchemas},
	} {
		for _, name := range slices.Sorted(maps.Keys(kind.schemas)) {
			problems = append(problems, undescribed(kind.folder+"/"+name, kind.schemas[name].Block)...)
			problems = append(problems, missing(kind.folder, name, kind.example))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(provider.ResourceIdentitySchemas)) {
		for _, form := range []string{"import.sh", "import-by-string-id.tf", "import-by-identity.tf"} {
			problems = append(problems, missing("resources", name, form))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(provider.Functions)) {
		problems = append(problems, missing("functions", name, "function*.tf"))
	}
	return problems
}

func missing(folder, name, pattern string) error {
	path := filepath.Join("examples", folder, name, pattern)
	if found, _ := filepath.Glob(path); len(found) == 0 {
		return fmt.Errorf("%s is missing", path)
	}
	return nil
}

func undescribed(path string, block *tfjson.SchemaBlock) []error {
	problems := undescribedAttributes(path, block.Attributes)
	for _, name := range slices.Sorted(maps.Keys(block.NestedBlocks)) {
		problems = append(problems, undescribed(path+"."+name, block.NestedBlocks[name].Block)...)
	}
	return problems
}

func undescribedAttributes(path string, attributes map[string]*tfjson.SchemaAttribute) []error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		attribute := attributes[name]
		if attribute.Description == "" {
			problems = append(problems, fmt.Errorf("%s.%s has no description", path, name))
		}
		if attribute.AttributeNestedType != nil {
			problems = append(problems, undescribedAttributes(path+"."+name, attribute.AttributeNestedType.Attributes)...)
		}
	}
	return problems
}
