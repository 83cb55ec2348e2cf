package mapping

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tieout/tieout/feeds/decode"
)

// columnUse says which columns of a table an expression reads, and what it does with them.
type columnUse struct {
	all []string
	// results may become its value, or a part of it.
	results []string
	// operands must be numbers, and tested are only compared with one for equality.
	operands, tested []string
}

func columnUseOf(root ast.Node, isAmount bool) columnUse {
	finder := &columnFinder{isAmount: isAmount}
	ast.Walk(&root, finder)
	finder.all = slices.DeleteFunc(finder.all, func(name string) bool { return slices.Contains(finder.declared, name) })
	finder.results = resultsOf(root)
	return finder.columnUse
}

type columnFinder struct {
	columnUse
	isAmount bool
	// declared are the names of functions and variables.
	declared []string
}

func (f *columnFinder) Visit(node *ast.Node) {
	if path := pathOf(*node); len(path) == 1 && !strings.HasPrefix(path[0], "$") {
		f.all = append(f.all, path[0])
	}
	switch n := (*node).(type) {
	case *ast.CallNode:
		if path := pathOf(n.Callee); len(path) == 1 {
			f.declared = append(f.declared, path[0])
		}
	case *ast.VariableDeclaratorNode:
		f.declared = append(f.declared, n.Name)
	case *ast.BuiltinNode:
		if n.Name == "abs" {
			f.operands = append(f.operands, resultsOf(n.Arguments...)...)
		}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			f.operands = append(f.operands, resultsOf(n.Node)...)
		}
	case *ast.BinaryNode:
		sides, withNumber := resultsOf(n.Left, n.Right), isLiteralNumber(n.Left) || isLiteralNumber(n.Right)
		if list, isList := n.Right.(*ast.ArrayNode); isList && slices.ContainsFunc(list.Nodes, isLiteralNumber) {
			f.tested = append(f.tested, sides...)
		}
		switch op := n.Operator; {
		case op == "-", op == "*", op == "/", op == "+" && f.isAmount, withNumber && strings.ContainsAny(op, "<>"):
			f.operands = append(f.operands, sides...)
		case withNumber && (op == "==" || op == "!="), strings.ContainsAny(op, "<>"):
			f.tested = append(f.tested, sides...)
		}
	}
}

func resultsOf(nodes ...ast.Node) (names []string) {
	for _, node := range nodes {
		if path := pathOf(node); len(path) == 1 {
			names = append(names, path[0])
		}
		switch n := node.(type) {
		case *ast.ConditionalNode:
			names = append(names, resultsOf(n.Exp1, n.Exp2)...)
		case *ast.CallNode:
			if slices.Equal(pathOf(n.Callee), []string{"text"}) {
				names = append(names, resultsOf(n.Arguments...)...)
			}
		case *ast.BinaryNode:
			if n.Operator == "??" || n.Operator == "+" {
				names = append(names, resultsOf(n.Left, n.Right)...)
			}
		}
	}
	return names
}

// role is how a column's cells are read. Where a column has several, the last of these wins.
type role uint8

const (
	asText role = iota
	asNumberIfItIs
	// asWritten is a time that has a layout.
	asWritten
	asTimeIfItIs
	asID
	asTime
	asRate
	asAmount
)

var idFields = []decode.Field{
	decode.FieldAccount, decode.FieldReference, decode.FieldOriginalReference, decode.FieldOrderID, decode.FieldCounterparty,
	decode.FieldProviderID, decode.FieldProviderAlias, decode.FieldCaptureID, decode.FieldUTR, decode.FieldBatch, decode.FieldLine,
}

// role is that of the columns which may become the rule's value.
func (r *Rule) role() role {
	switch f := r.Field; {
	case r.Values != nil:
	case f.IsAmount() || f.IsMinor() || f == decode.FieldDurationMS:
		return asAmount
	case f == decode.FieldRate:
		return asRate
	case f == decode.FieldAt && r.Layout != (Layout{}):
		return asWritten
	case f == decode.FieldAt && r.From.path != nil:
		return asTime
	case f == decode.FieldAt:
		return asTimeIfItIs
	case slices.Contains(idFields, f):
		return asID
	}
	return asText
}

// roles returns the role of each column that the mapping reads, by the name that it uses.
func (m *Mapping) roles() map[string]role {
	roles := map[string]role{}
	note := func(x *Expression, ofResults role) {
		for _, name := range x.columns.all {
			r := roles[name]
			if slices.Contains(x.columns.results, name) {
				r = max(r, ofResults)
			}
			if slices.Contains(x.columns.tested, name) {
				r = max(r, asNumberIfItIs)
			}
			if slices.Contains(x.columns.operands, name) {
				r = max(r, asRate)
			}
			roles[name] = r
		}
	}
	for _, e := range m.Events {
		for _, x := range append([]*Expression{e.Each}, e.When...) {
			if x != nil {
				note(x, asText)
			}
		}
		for _, rule := range e.Rules {
			if rule.From != nil {
				note(rule.From, rule.role())
			}
		}
	}
	return roles
}
