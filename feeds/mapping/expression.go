package mapping

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/tieout/tieout/feeds/decode"
)

// Expression is a compiled expression of the expr language. A record's members are its variables.
type Expression struct {
	source string
	// path is set for a plain a.b.c, which needs no machine to run.
	path    []string
	program *vm.Program
	// names are the members that it reads, unless it may read any.
	names    []string
	readsAny bool
	columns  columnUse
}

// Compile checks and compiles an expression.
func Compile(source string) (*Expression, error) { return compile(source, false) }

// CompileAmount is Compile for an expression that gives an amount.
func CompileAmount(source string) (*Expression, error) { return compile(source, true) }

func compile(source string, isAmount bool) (*Expression, error) {
	e := &Expression{source: source}
	tree, err := parser.Parse(source)
	if err == nil {
		e.path, e.columns = pathOf(tree.Node), columnUseOf(tree.Node, isAmount)
		e.program, err = expr.Compile(source, slices.Concat(functions, []expr.Option{
			expr.Env(object{}), expr.AllowUndefinedVariables(), expr.Patch(patcher{e, isAmount}),
		})...)
	}
	if err != nil {
		return nil, errors.New("is not a valid expression: " + messageOf(err))
	}
	return e, nil
}

// MustCompile is Compile for expressions that are part of the program.
func MustCompile(source string) *Expression {
	e, err := Compile(source)
	if err != nil {
		panic(source + " " + err.Error())
	}
	return e
}

func (e *Expression) String() string { return e.source }

func pathOf(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if !isEnv(n) {
			return []string{n.Value}
		}
	case *ast.MemberNode:
		name, isName := n.Property.(*ast.StringNode)
		if parent := pathOf(n.Node); isName && (parent != nil || isEnv(n.Node)) {
			return append(parent, name.Value)
		}
	}
	return nil
}

func isEnv(node ast.Node) bool {
	name, isName := node.(*ast.IdentifierNode)
	return isName && name.Value == "$env"
}

func messageOf(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return located.Message
	}
	return err.Error()
}

// Scope is what expressions read: a record's members, and variables that start with $.
type Scope struct {
	variables object
	machine   *vm.VM
	// rows is set where the record is a row of a table.
	rows *Rows
}

// NewScope returns the scope of a record, to which it adds the variables that are set.
func NewScope(record Value) Scope { return Scope{variables: variablesOf(record), machine: new(vm.VM)} }

// variablesOf makes a record that is a list, or a single value, the variable $record.
func variablesOf(record Value) object {
	if members, isObject := record.(object); isObject {
		return members
	}
	return object{"$record": record}
}

// Set gives a variable a value.
func (s Scope) Set(variable string, value Value) { s.variables[variable] = value }

// Value runs an expression.
func (s Scope) Value(e *Expression) (Value, error) {
	if e.path != nil {
		return Member(s.variables, e.path...), nil
	}
	value, err := s.machine.Run(e.program, s.variables)
	if err != nil {
		first, _, _ := strings.Cut(messageOf(err), "\n")
		return nil, errors.New("cannot be worked out: " + decode.Excerpt(first, 200))
	}
	return value, nil
}

// Text runs an expression that gives a single value.
func (s Scope) Text(e *Expression) (string, error) {
	value, err := s.Value(e)
	if err != nil {
		return "", err
	}
	return Text(value)
}

// Holds runs a condition. A missing value is false.
func (s Scope) Holds(e *Expression) (bool, error) {
	value, err := s.Value(e)
	holds, isBool := value.(bool)
	if err == nil && !isBool && value != nil {
		err = errors.New("is not true or false")
	}
	return holds, err
}
