package compat

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

// surface is all that a configuration or a state can name, by path.
type surface map[string]element

type element struct {
	kind  string // a type, or how objects nest
	flags []string
}

const (
	required  = "required"
	optional  = "optional"
	computed  = "computed"
	sensitive = "sensitive"
)

func (e element) is(flag string) bool { return slices.Contains(e.flags, flag) }

func flagsOf(set map[string]bool) []string {
	maps.DeleteFunc(set, func(_ string, isSet bool) bool { return !isSet })
	return slices.Sorted(maps.Keys(set))
}

func currentSurface(t *testing.T) surface {
	t.Helper()
	server := providerserver.NewProtocol6(provider.New("test")())()
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	check.Must(t, err)
	identities, err := server.GetResourceIdentitySchemas(t.Context(), &tfprotov6.GetResourceIdentitySchemasRequest{})
	check.Must(t, err)
	for _, d := range slices.Concat(schemas.Diagnostics, identities.Diagnostics) {
		t.Fatalf("%s: %s", d.Summary, d.Detail)
	}

	s := surface{}
	s.addBlock("provider", "block", schemas.Provider.Block)
	for prefix, byName := range map[string]map[string]*tfprotov6.Schema{
		"resource.": schemas.ResourceSchemas, "data.": schemas.DataSourceSchemas, "list.": schemas.ListResourceSchemas,
	} {
		for name, schema := range byName {
			s.addBlock(prefix+name, "block", schema.Block)
		}
	}
	for name, identity := range identities.IdentitySchemas {
		s["identity."+name] = element{kind: "block"}
		for _, a := range identity.IdentityAttributes {
			s["identity."+name+"."+a.Name] = element{typeName(a.Type), flagsOf(map[string]bool{required: a.RequiredForImport, optional: a.OptionalForImport})}
		}
	}
	for name, function := range schemas.Functions {
		s["function."+name] = element{kind: typeName(function.Return.Type)}
		for i, parameter := range function.Parameters {
			s[fmt.Sprintf("function.%s.%d", name, i)] = element{typeName(parameter.Type), []string{required}}
		}
	}
	return s
}

func (s surface) addBlock(path, kind string, block *tfprotov6.SchemaBlock) {
	s[path] = element{kind: kind}
	s.addAttributes(path, block.Attributes)
	for _, nested := range block.BlockTypes {
		s.addBlock(path+"."+nested.TypeName, strings.ToLower(nested.Nesting.String())+"-block", nested.Block)
	}
}

func (s surface) addAttributes(parent string, attributes []*tfprotov6.SchemaAttribute) {
	for _, a := range attributes {
		path := parent + "." + a.Name
		flags := flagsOf(map[string]bool{required: a.Required, optional: a.Optional, computed: a.Computed, sensitive: a.Sensitive})
		if fields, isResult := objectsIn(a); isResult {
			s[path] = element{"list-object", flags}
			for name, t := range fields {
				s[path+"."+name] = element{typeName(t), flags}
			}
			continue
		}
		if a.NestedType == nil {
			s[path] = element{typeName(a.Type), flags}
			continue
		}
		s[path] = element{strings.ToLower(a.NestedType.Nesting.String()) + "-object", flags}
		s.addAttributes(path, a.NestedType.Attributes)
	}
}

// objectsIn returns the fields of a result that is a plain list of objects. It stores and reads as a nested list does.
func objectsIn(a *tfprotov6.SchemaAttribute) (map[string]tftypes.Type, bool) {
	list, _ := a.Type.(tftypes.List)
	object, isObject := list.ElementType.(tftypes.Object)
	return object.AttributeTypes, isObject && a.Computed && !a.Optional
}

func typeName(t tftypes.Type) string {
	return strings.ToLower(strings.NewReplacer("tftypes.", "", " ", "", `"`, "").Replace(t.String()))
}

func parseSurface(text string) surface {
	s := surface{}
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 {
			s[words[0]] = element{words[1], words[2:]}
		}
	}
	return s
}

func (s surface) String() string {
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintln(&text, strings.Join(append([]string{path, s[path].kind}, s[path].flags...), " "))
	}
	return text.String()
}

// breaks lists what a configuration or a state that was written for s would trip over in next.
func (s surface) breaks(next surface) []string {
	var found []string
	for path, was := range s {
		switch now, stays := next[path]; {
		case !stays:
			found = append(found, path+" is removed or renamed")
		case now.kind != was.kind:
			found = append(found, fmt.Sprintf("%s was %s and is %s", path, was.kind, now.kind))
		case now.is(required) && !was.is(required):
			found = append(found, path+" is newly required")
		case (was.is(required) || was.is(optional)) && !now.is(required) && !now.is(optional):
			found = append(found, path+" can no longer be set")
		case was.is(computed) && !now.is(computed):
			found = append(found, path+" is no longer computed")
		case now.is(sensitive) && !was.is(sensitive):
			found = append(found, path+" is newly sensitive")
		}
	}
	for path, now := range next {
		_, existed := s[path]
		if _, parentExisted := s[path[:max(0, strings.LastIndex(path, "."))]]; !existed && parentExisted && now.is(required) {
			found = append(found, path+" is new and required")
		}
	}
	slices.Sort(found)
	return found
}
