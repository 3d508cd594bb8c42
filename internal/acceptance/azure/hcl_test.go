package azure_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// args are the arguments of a block, or an object. A nil value is left out.
type args map[string]any

// expr is HCL that is written as it is.
type expr string

// nested is a block inside another, such as timeouts.
type nested args

func (a args) with(changes args) args {
	merged := maps.Clone(a)
	maps.Copy(merged, changes)
	return merged
}

// block writes the resource or data source of that address.
func block(address string, arguments args) string {
	mode := "resource"
	if rest, ok := strings.CutPrefix(address, "data."); ok {
		mode, address = "data", rest
	}
	kind, name, _ := strings.Cut(address, ".")
	return fmt.Sprintf("%s %q %q %s\n", mode, kind, name, literal(arguments))
}

func importBlock(address string, arguments args) string {
	return "import " + literal(arguments.with(args{"to": expr(address)})) + "\n"
}

func literal(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(value)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case args:
		var body strings.Builder
		for _, name := range slices.Sorted(maps.Keys(value)) {
			body.WriteString(argument(name, value[name]))
		}
		return "{\n" + body.String() + "}"
	default:
		return fmt.Sprint(value)
	}
}

func argument(name string, value any) string {
	if inner, ok := value.(nested); ok {
		return name + " " + literal(args(inner)) + "\n"
	}
	if value == nil {
		return ""
	}
	if !hclsyntax.ValidIdentifier(name) {
		name = strconv.Quote(name)
	}
	return name + " = " + literal(value) + "\n"
}
