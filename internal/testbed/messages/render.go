package messages

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// mostForms is how many forms of a value are shown in place. One that has more is listed once, as a Part.
const mostForms = 4

var (
	verb     = regexp.MustCompile(`%(?:\[(\d)\])?[-+# 0-9.]*[a-zA-Z%]`)
	brackets = regexp.MustCompile(`<[^<>]*>`)
	twoWords = regexp.MustCompile(`[a-z]{2} |[ ][a-z]{2}`)
)

// renderer works out the forms that a string can take.
type renderer struct {
	*source
	// bound has the parameters whose call is known.
	bound map[types.Object]Text
	// open has what is being rendered, so that a cycle ends.
	open  map[types.Object]bool
	parts map[string]Text
}

func (r renderer) text(e ast.Expr) Text { return r.result(e, 0) }

func (r renderer) result(e ast.Expr, result int) Text {
	if value := r.info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return Text{constant.StringVal(value)}
	} else if value != nil {
		return Text{value.String()}
	}
	if example := r.example(e); example != "" {
		return Text{example}
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		if e.Op == token.ADD {
			return join(r.text(e.X), r.text(e.Y))
		}
	case *ast.CallExpr:
		return r.call(e, result)
	case *ast.Ident, *ast.SelectorExpr:
		return r.variable(e)
	}
	return Text{placeholder(e)}
}

func (r renderer) variable(e ast.Expr) Text {
	object := r.objectOf(e)
	if text, ok := r.bound[object]; ok {
		return text
	}
	if selector, ok := e.(*ast.SelectorExpr); r.open[object] || ok && r.isMessage(selector.X) {
		return Text{placeholder(e)}
	}
	r.open[object] = true
	defer delete(r.open, object)
	return r.orPlaceholder(e, r.writtenBy(r.writes[object]))
}

func (r renderer) writtenBy(writes []write) Text {
	var forms, additions Text
	for _, w := range writes {
		if w.appended {
			additions = append(additions, r.result(w.value, w.result)...)
		} else {
			forms = append(forms, r.result(w.value, w.result)...)
		}
	}
	if len(additions) > 0 {
		forms = append(forms, join(append(slices.Clone(forms), "")[:max(1, len(forms))], additions)...)
	}
	return distinct(forms)
}

// orPlaceholder returns the forms if they are words of the provider's, and few enough to show in place.
func (r renderer) orPlaceholder(e ast.Expr, forms Text) Text {
	switch name := placeholder(e); {
	case !forms.hasWords():
		return Text{name}
	case len(forms) > mostForms:
		r.parts[name] = distinct(append(r.parts[name], slices.DeleteFunc(forms, func(form string) bool { return !Text{form}.hasWords() })...))
		return Text{name}
	default:
		return forms
	}
}

func (r renderer) call(call *ast.CallExpr, result int) Text {
	switch name := r.calleeName(call); {
	case name == "fmt.Sprintf" || name == "fmt.Errorf":
		return r.format(call.Args[0], call.Args[1:])
	case slices.Contains(unchanging, name) || r.info.Types[call.Fun].IsType():
		return r.text(call.Args[0])
	case name == "refusal.List":
		return Text{"  " + placeholder(call.Args[0])}
	case name == "strings.Join":
		return Text{placeholder(call.Args[0])}
	case name == "cmp.Or":
		var forms Text
		for _, argument := range call.Args {
			forms = append(forms, r.text(argument)...)
		}
		return distinct(forms)
	}
	f, object := r.called(call), r.objectOf(call.Fun)
	if f == nil || r.open[object] {
		return Text{placeholder(call)}
	}
	inner := r.within(f, call)
	r.open[object] = true
	defer delete(r.open, object)
	var forms Text
	for _, results := range f.returns {
		w := writeOf(results, result, false)
		forms = append(forms, inner.result(w.value, w.result)...)
	}
	return r.orPlaceholder(call, distinct(forms))
}

// unchanging are the functions that return their first argument, for a reader.
var unchanging = []string{"errors.New", "strings.TrimSpace", "refusal.Plain", "attrs.Sentence"}

// within returns the renderer for the body of f during one call.
func (r renderer) within(f *function, call *ast.CallExpr) renderer {
	bound := map[types.Object]Text{}
	for i := range min(len(f.parameters), len(call.Args)) {
		if f.parameters[i] != nil && isString(f.parameters[i].Type()) {
			bound[f.parameters[i]] = r.text(call.Args[i])
		}
	}
	r.bound = bound
	return r
}

func (r renderer) format(format ast.Expr, arguments []ast.Expr) Text {
	var forms Text
	for _, pattern := range r.text(format) {
		filled, next, done := Text{""}, 0, 0
		for _, at := range verb.FindAllStringSubmatchIndex(pattern, -1) {
			if at[2] >= 0 {
				next = int(pattern[at[2]] - '1')
			}
			value := Text{"%"}
			if letter := pattern[at[1]-1]; letter != '%' && next < len(arguments) {
				value = r.text(arguments[next])
				if letter == 'q' {
					value = join(join(Text{`"`}, value), Text{`"`})
				}
				next++
			}
			filled, done = join(join(filled, Text{pattern[done:at[0]]}), value), at[1]
		}
		forms = append(forms, join(filled, Text{pattern[done:]})...)
	}
	return distinct(forms)
}

// join puts two texts together so that each form of each is shown once, and not with every form of the other.
func join(left, right Text) Text {
	if len(left) == 0 || len(right) == 0 {
		return slices.Concat(left, right)
	}
	joined := make(Text, max(len(left), len(right)))
	for i := range joined {
		joined[i] = left[i%len(left)] + right[i%len(right)]
	}
	return joined
}

func distinct(forms Text) Text {
	var kept Text
	for _, form := range forms {
		if !slices.Contains(kept, form) {
			kept = append(kept, form)
		}
	}
	return kept
}

// hasWords reports whether a form has more in it than values.
func (t Text) hasWords() bool {
	return slices.ContainsFunc(t, func(form string) bool { return twoWords.MatchString(brackets.ReplaceAllString(form, "X")) })
}

// shown leaves out the empty forms.
func (t Text) shown() Text {
	return distinct(slices.DeleteFunc(slices.Clone(t), func(form string) bool { return strings.TrimSpace(form) == "" }))
}
