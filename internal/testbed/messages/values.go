package messages

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// examples has a value for each well-known type, and for each function that lists such values.
var examples = map[string]string{
	"error":               "<cause>",
	"netip.Addr":          "203.0.113.10",
	"netip.Prefix":        "10.0.0.0/24",
	"time.Duration":       "10m0s",
	"workload.Name":       "shop/web",
	"workload.Ref":        "Service shop/web",
	"ownership.Entry":     `<kind> "<name>"`,
	"address.Phrase":      "203.0.113.10",
	"refusal.ImportBlock": "  <an import block>",
}

func (r renderer) example(e ast.Expr) string {
	if call, ok := e.(*ast.CallExpr); ok {
		name := r.calleeName(call)
		if examples[name] != "" || name == "fmt.Errorf" || name == "errors.New" {
			return examples[name]
		}
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && slices.Contains([]string{"String", "Error"}, method.Sel.Name) {
			return r.example(method.X)
		}
	}
	t := r.info.TypeOf(e)
	if _, several := t.(*types.Tuple); t == nil || several {
		return ""
	}
	basic, isBasic := t.Underlying().(*types.Basic)
	switch example := examples[r.typeName(e)]; {
	case example != "" || isString(t):
		return example
	case isBasic && strings.Contains(placeholder(e), "port"):
		return "443"
	case isBasic && basic.Info()&types.IsInteger != 0:
		return "3"
	default:
		return placeholder(e)
	}
}

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

var innerCapital = regexp.MustCompile(`([a-z])([A-Z])`)

// placeholder names a value after the last words of its expression.
func placeholder(e ast.Expr) string {
	var names []string
	for len(names) < 2 && e != nil {
		switch part := e.(type) {
		case *ast.Ident:
			names, e = append(names, part.Name), nil
		case *ast.SelectorExpr:
			names, e = append(names, part.Sel.Name), part.X
		case *ast.CallExpr:
			e = part.Fun
		case *ast.IndexExpr:
			e = part.X
		case *ast.StarExpr:
			e = part.X
		default:
			e = nil
		}
		names = slices.DeleteFunc(names, func(name string) bool { return len(name) < 2 || name == "String" || name == "ValueString" })
	}
	if len(names) == 0 {
		return "<value>"
	}
	slices.Reverse(names)
	return "<" + strings.ToLower(innerCapital.ReplaceAllString(strings.Join(names, " "), "$1 $2")) + ">"
}
