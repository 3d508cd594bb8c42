// Package setting describes a cloud's settings as a table. The table gives both the schema and the values,
// which come from the provider block or else from the environment.
package setting

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// Setting is one argument. It is read as text, from the configuration or else from the first of its variables that is set.
type Setting struct {
	name        string
	variables   []string
	description string
	field       Field
}

// New returns a setting. Spaces separate the names of its variables.
func New(name, variables, description string, field Field) Setting {
	return Setting{name: name, variables: strings.Fields(variables), description: description, field: field}
}

// Table is the settings of one cloud.
type Table []Setting

// Attributes returns the schema of each setting.
func (t Table) Attributes() map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{}
	for _, s := range t {
		description := s.description
		if len(s.variables) > 0 {
			description += " Environment: `" + strings.Join(s.variables, "`, `") + "`."
		}
		attributes[s.name] = s.field.attribute(description)
	}
	return attributes
}

// Read stores the value of each setting that has one. Given is the provider's argument with that name. It must be wholly known, and may be null.
func (t Table) Read(name string, given types.Object, getenv func(string) string) diag.Diagnostics {
	var diags diag.Diagnostics
	values := given.Attributes()
	for _, s := range t {
		source, found := s.name, asText(values[s.name])
		for _, variable := range s.variables {
			if found == "" {
				source, found = variable, strings.TrimSpace(getenv(variable))
			}
		}
		if found == "" {
			continue
		}
		if err := s.field.store(found); err != nil {
			diags.AddAttributeError(path.Root(name).AtName(s.name), "Invalid provider setting", fmt.Sprintf("%s is %q, but %v.", source, found, err))
		}
	}
	return diags
}

// Field is a setting's type, and the place in which its value is stored.
type Field struct {
	attribute func(description string) schema.Attribute
	store     func(text string) error
}

func asText(value attr.Value) string {
	switch value := value.(type) {
	case types.String:
		return attrs.Text(value)
	case types.List:
		return strings.Join(attrs.Texts(value), ";")
	case types.Bool:
		if !value.IsNull() {
			return value.String()
		}
	}
	return ""
}

func stringAttribute(description string) schema.Attribute {
	return schema.StringAttribute{MarkdownDescription: description, Optional: true}
}

// Text is a string.
func Text(into *string) Field {
	return Field{attribute: stringAttribute, store: func(text string) error { *into = text; return nil }}
}

// Checked is a string that must pass a check. The error follows the word "but".
func Checked(into *string, check func(string) error) Field {
	return Field{attribute: stringAttribute, store: func(text string) error { *into = text; return check(text) }}
}

// Secret is a string that is never shown.
func Secret(into *string) Field {
	return Field{store: Text(into).store, attribute: func(description string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Optional: true, Sensitive: true}
	}}
}

// Texts is a list of strings.
func Texts(into *[]string) Field {
	return Field{
		attribute: func(description string) schema.Attribute {
			return schema.ListAttribute{MarkdownDescription: description, Optional: true, ElementType: types.StringType}
		},
		store: func(text string) error {
			*into = strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(";, ", r) })
			return nil
		},
	}
}

// Flag is a bool.
func Flag(into *bool) Field {
	return Field{
		attribute: func(description string) schema.Attribute {
			return schema.BoolAttribute{MarkdownDescription: description, Optional: true}
		},
		store: func(text string) (err error) {
			*into, err = strconv.ParseBool(text)
			if err != nil {
				return errors.New("it must be true or false")
			}
			return nil
		},
	}
}

// Duration is a time such as 90s.
func Duration(into *time.Duration) Field {
	return Field{attribute: stringAttribute, store: func(text string) (err error) {
		*into, err = time.ParseDuration(text)
		if err != nil || *into < 0 {
			return errors.New("it must be a duration such as 90s or 2m")
		}
		return nil
	}}
}
