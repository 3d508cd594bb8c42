package messages

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// messageTypes are the structs that become diagnostics.
var messageTypes = map[string]Kind{
	"refusal.Error": Refusal, "refusal.Warning": Warning, "inventory.Finding": Finding, "tfprotov6.Diagnostic": Invalid,
}

// The places of a site's texts.
const (
	title = iota
	detail
	unless
	cure
)

var fieldPlaces = map[string]int{"Summary": title, "Code": title, "Detail": detail, "Cause": detail, "Unless": unless, "Cure": cure}

// reporter is a function that makes a diagnostic of its arguments. Title and detail are their positions, or -1.
type reporter struct {
	kind          Kind
	title, detail int
}

var reporters = map[string]reporter{
	"diag.AddError": {Invalid, 0, 1}, "diag.NewErrorDiagnostic": {Invalid, 0, 1},
	"diag.AddAttributeError": {Invalid, 1, 2}, "diag.NewAttributeErrorDiagnostic": {Invalid, 1, 2},
	"diag.AddWarning": {Warning, 0, 1}, "diag.NewWarningDiagnostic": {Warning, 0, 1},
	"diag.AddAttributeWarning": {Warning, 1, 2}, "diag.NewAttributeWarningDiagnostic": {Warning, 1, 2},
	"function.NewArgumentFuncError": {Cause, -1, 1}, "function.NewFuncError": {Cause, -1, 0},
	"attrs.Errors": {Failure, 0, -1}, "attrs.PlanErrors": {Failure, 0, -1}, "attrs.PlanResult": {Failure, 0, -1},
	"refusal.Under": {Failure, 1, -1},
}

// passingOn are the files that only turn one form of a message into another.
var passingOn = []string{"tf/attrs/diagnostics.go", "refusal/refusal.go"}

// site is a place in the source that makes a message.
type site struct {
	kind   Kind
	writes [4][]write
	// within is the function around it.
	within *function
}

// Find returns the messages of the packages that the patterns name.
func Find(dir string, patterns ...string) ([]Message, error) {
	s, err := load(dir, patterns)
	if err != nil {
		return nil, err
	}
	r := renderer{source: s, open: map[types.Object]bool{}, parts: map[string]Text{}}
	var all []Message
	for _, file := range s.fileNames() {
		if slices.Contains(passingOn, file) {
			continue
		}
		seen := map[string]bool{}
		for _, at := range s.sitesIn(s.files[file]) {
			for _, m := range r.messagesAt(at) {
				m.File = file
				if slices.ContainsFunc(m.texts(), Text.hasWords) && !seen[m.String()] {
					seen[m.String()] = true
					all = append(all, m)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.parts)) {
		all = append(all, Message{Kind: Part, File: "~ parts of messages", Title: Text{name}, Detail: r.parts[name].shown()})
	}
	return all, nil
}

func (s *source) fileNames() []string { return slices.Sorted(maps.Keys(s.files)) }

func (s *source) isMessage(e ast.Expr) bool { return messageTypes[s.typeName(e)] != "" }

// messagesAt returns one message, or one for each call of a function that is given the words.
func (r renderer) messagesAt(at *site) []Message {
	render := func(r renderer) Message {
		text := func(place int) Text { return r.writtenBy(at.writes[place]).shown() }
		return Message{Kind: at.kind, Title: text(title), Detail: text(detail), Unless: text(unless), Cure: text(cure)}
	}
	if at.within == nil || len(at.within.calls) == 0 {
		return []Message{render(r)}
	}
	var all []Message
	for _, call := range at.within.calls {
		inner := r.within(at.within, call)
		for parameter, text := range inner.bound {
			if isValue := !text.hasWords() && brackets.MatchString(strings.Join(text, "")); isValue {
				inner.bound[parameter] = Text{placeholder(ast.NewIdent(parameter.Name()))}
			}
		}
		all = append(all, render(inner))
	}
	return all
}

// finder walks one file.
type finder struct {
	*source
	sites []*site
	// held has the site of each variable that holds a message.
	held map[types.Object]*site
}

func (s *source) sitesIn(file *ast.File) []*site {
	f := &finder{source: s, held: map[types.Object]*site{}}
	ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
		switch node := node.(type) {
		case *ast.CompositeLit:
			f.literal(node, stack)
		case *ast.AssignStmt:
			f.assignment(node, stack)
		case *ast.CallExpr:
			f.call(node, stack)
		}
		return true
	})
	return f.sites
}

func (f *finder) add(kind Kind, stack []ast.Node) *site {
	at := &site{kind: kind}
	for _, node := range stack {
		switch node := node.(type) {
		case *ast.FuncDecl:
			at.within = f.functions[f.info.Defs[node.Name]]
		case *ast.AssignStmt:
			if closure := f.functions[f.objectOf(node.Lhs[0])]; closure != nil {
				at.within = closure
			}
		}
	}
	f.sites = append(f.sites, at)
	return at
}

func (f *finder) literal(literal *ast.CompositeLit, stack []ast.Node) {
	if !f.isMessage(literal) {
		return
	}
	at := f.add(messageTypes[f.typeName(literal)], stack)
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			f.set(at, pair.Key, write{value: pair.Value})
		}
	}
	for _, outer := range slices.Backward(stack[len(stack)-2:]) {
		if assignment, ok := outer.(*ast.AssignStmt); ok {
			f.held[f.objectOf(assignment.Lhs[0])] = at
		}
	}
}

func (f *finder) set(at *site, field ast.Expr, w write) {
	object := f.objectOf(field)
	place, isText := fieldPlaces[object.Name()]
	switch {
	case object.Name() == "Live" && at.kind == Refusal:
		at.kind = EarlyWarning
	case isText && isString(object.Type()):
		at.writes[place] = append(at.writes[place], w)
	}
}

func (f *finder) assignment(assignment *ast.AssignStmt, stack []ast.Node) {
	for i, target := range assignment.Lhs {
		field, ok := target.(*ast.SelectorExpr)
		if !ok || !f.isMessage(field.X) {
			continue
		}
		holder := f.objectOf(field.X)
		if holder == nil || f.held[holder] == nil {
			f.held[holder] = f.add(Addition, stack)
		}
		f.set(f.held[holder], field, writeOf(assignment.Rhs, i, assignment.Tok == token.ADD_ASSIGN))
	}
}

func (f *finder) call(call *ast.CallExpr, stack []ast.Node) {
	name := f.calleeName(call)
	if name == "fmt.Errorf" || name == "errors.New" {
		f.add(Cause, stack).writes[detail] = []write{{value: call}}
	}
	if reporter, ok := reporters[name]; ok {
		at := f.add(reporter.kind, stack)
		for place, position := range []int{title: reporter.title, detail: reporter.detail} {
			if position >= 0 {
				at.writes[place] = []write{{value: call.Args[position]}}
			}
		}
	}
}
