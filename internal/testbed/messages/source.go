package messages

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

// source is the provider's code, with an index of where each value comes from.
type source struct {
	info  *types.Info
	files map[string]*ast.File
	// writes has what is assigned to each variable and field, and passed for each parameter.
	writes    map[types.Object][]write
	functions map[types.Object]*function
}

// write is one origin of a value.
type write struct {
	value ast.Expr
	// result says which of a call's results is meant.
	result   int
	appended bool
}

type function struct {
	parameters []types.Object
	returns    [][]ast.Expr
	calls      []*ast.CallExpr
}

func load(dir string, patterns []string) (*source, error) {
	mode := packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: mode}, patterns...)
	if err != nil {
		return nil, err
	}
	s := &source{
		info:  &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}},
		files: map[string]*ast.File{}, writes: map[types.Object][]write{}, functions: map[types.Object]*function{},
	}
	for _, pkg := range loaded {
		for _, problem := range pkg.Errors {
			err = errors.Join(err, problem)
		}
		maps.Copy(s.info.Types, pkg.TypesInfo.Types)
		maps.Copy(s.info.Uses, pkg.TypesInfo.Uses)
		maps.Copy(s.info.Defs, pkg.TypesInfo.Defs)
		for _, file := range pkg.Syntax {
			path := pkg.Fset.File(file.Pos()).Name()
			s.files[path[strings.LastIndex(path, "/internal/")+len("/internal/"):]] = file
		}
	}
	s.inspect(s.indexDeclaration)
	s.inspect(s.indexCall)
	return s, err
}

func (s *source) inspect(visit func(ast.Node)) {
	for _, name := range s.fileNames() {
		for node := range ast.Preorder(s.files[name]) {
			visit(node)
		}
	}
}

func (s *source) indexDeclaration(node ast.Node) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		s.indexFunction(s.info.Defs[node.Name], node.Type, node.Body)
	case *ast.AssignStmt:
		for i, target := range node.Lhs {
			s.indexWrite(target, writeOf(node.Rhs, i, node.Tok == token.ADD_ASSIGN))
		}
	case *ast.ValueSpec:
		for i := range min(len(node.Names), len(node.Values)) {
			s.indexWrite(node.Names[i], write{value: node.Values[i]})
		}
	case *ast.CompositeLit:
		s.indexFields(node)
	}
}

func (s *source) indexFields(literal *ast.CompositeLit) {
	fields, isStruct := s.info.TypeOf(literal).Underlying().(*types.Struct)
	if !isStruct {
		return
	}
	for i, element := range literal.Elts {
		if pair, keyed := element.(*ast.KeyValueExpr); keyed {
			s.indexWrite(pair.Key, write{value: pair.Value})
		} else {
			s.writes[fields.Field(i)] = append(s.writes[fields.Field(i)], write{value: element})
		}
	}
}

func writeOf(values []ast.Expr, i int, appended bool) write {
	if len(values) == 1 {
		return write{value: values[0], result: i, appended: appended}
	}
	return write{value: values[i]}
}

func (s *source) indexWrite(target ast.Expr, w write) {
	object := s.objectOf(target)
	if literal, ok := w.value.(*ast.FuncLit); ok {
		s.indexFunction(object, literal.Type, literal.Body)
	} else if object != nil {
		s.writes[object] = append(s.writes[object], w)
	}
}

func (s *source) indexFunction(name types.Object, signature *ast.FuncType, body *ast.BlockStmt) {
	if name == nil || body == nil {
		return
	}
	f := &function{}
	for _, field := range signature.Params.List {
		for _, parameter := range field.Names {
			f.parameters = append(f.parameters, s.info.Defs[parameter])
		}
	}
	ast.Inspect(body, func(node ast.Node) bool {
		if statement, ok := node.(*ast.ReturnStmt); ok && len(statement.Results) > 0 {
			f.returns = append(f.returns, statement.Results)
		}
		_, nested := node.(*ast.FuncLit)
		return !nested
	})
	s.functions[name] = f
}

func (s *source) indexCall(node ast.Node) {
	call, ok := node.(*ast.CallExpr)
	if !ok || s.called(call) == nil {
		return
	}
	f := s.called(call)
	f.calls = append(f.calls, call)
	for i := range min(len(f.parameters), len(call.Args)) {
		s.writes[f.parameters[i]] = append(s.writes[f.parameters[i]], write{value: call.Args[i]})
	}
}

// called returns the function of a call, if it is the provider's own.
func (s *source) called(call *ast.CallExpr) *function { return s.functions[s.objectOf(call.Fun)] }

// calleeName returns a name such as "fmt.Sprintf", for a function or a method.
func (s *source) calleeName(call *ast.CallExpr) string {
	callee := typeutil.Callee(s.info, call)
	if callee == nil {
		callee = s.objectOf(call.Fun)
	}
	if callee == nil || callee.Pkg() == nil {
		return ""
	}
	return callee.Pkg().Name() + "." + callee.Name()
}

// objectOf returns what a name or a selector stands for.
func (s *source) objectOf(e ast.Expr) types.Object {
	switch e := e.(type) {
	case *ast.Ident:
		return s.info.ObjectOf(e)
	case *ast.SelectorExpr:
		return s.info.ObjectOf(e.Sel)
	default:
		return nil
	}
}

// typeName returns a name such as "netip.Addr", also for a pointer.
func (s *source) typeName(e ast.Expr) string {
	t := s.info.TypeOf(e)
	if t == nil {
		return ""
	}
	return strings.TrimPrefix(types.TypeString(types.Unalias(t), (*types.Package).Name), "*")
}
