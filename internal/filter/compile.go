package filter

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// maxLength is the most bytes that an expression may have. Long lists belong in parameters.
const maxLength = 1 << 16

var errNestedList = errors.New("a list cannot hold a list")

// A test returns the rows of a part that pass it. Bits past the last row mean nothing.
type test func(*scope) (bitmap, error)

type compiled struct {
	test   test
	fields []string
}

type compiler struct {
	params map[string]any
	fields []string
}

func compile(where string, params map[string]any) (*compiled, error) {
	if len(where) > maxLength {
		return nil, fmt.Errorf("the expression has %d bytes, and the limit is %d", len(where), maxLength)
	}
	tree, err := parser.Parse(where)
	if at, ok := errors.AsType[*file.Error](err); ok { // whose own text takes three lines
		return nil, fmt.Errorf("%s at character %d%s", at.Message, at.From+1, tokenAdvice[strings.TrimPrefix(at.Message, "unexpected token ")])
	} else if err != nil {
		return nil, err
	}
	c := compiler{params: params}
	t, err := c.condition(tree.Node)
	return &compiled{t, c.fields}, err
}

// orders says which results of comparing a field with a constant pass: less, equal and greater.
type orders [3]bool

var (
	equal       = orders{false, true, false}
	comparisons = map[string]orders{
		"==": equal, "!=": {true, false, true},
		"<": {true, false, false}, "<=": {true, true, false},
		">": {false, false, true}, ">=": {false, true, true},
	}
)

func (c *compiler) condition(node ast.Node) (test, error) {
	if name, ok := c.field(node); ok {
		return compare(name, equal, true), nil
	}
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			t, err := c.condition(n.Node)
			return not(t), err
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "and", "&&":
			return c.both(n, bitmap.and)
		case "or", "||":
			return c.both(n, bitmap.or)
		case "in":
			return c.membership(n)
		}
		if passing, ok := comparisons[n.Operator]; ok {
			return c.comparison(n, passing)
		}
	}
	return nil, fmt.Errorf("%s is not a comparison, in, and, or, or not", show(node))
}

func (c *compiler) both(n *ast.BinaryNode, combine func(a, b bitmap)) (test, error) {
	left, err := c.condition(n.Left)
	if err != nil {
		return nil, err
	}
	right, err := c.condition(n.Right)
	return func(s *scope) (bitmap, error) {
		a, err := left(s)
		if err != nil {
			return nil, err
		}
		b, err := right(s)
		combine(a, b)
		return a, err
	}, err
}

// sides returns the field and the constant of a comparison, and whether the field is on the left.
func (c *compiler) sides(n *ast.BinaryNode) (name string, value any, fieldFirst bool, err error) {
	left, leftOK := c.field(n.Left)
	right, rightOK := c.field(n.Right)
	switch {
	case leftOK && rightOK:
		err = fmt.Errorf("%s compares two fields (text needs quotes around it)", show(n))
	case leftOK:
		value, err = c.constant(n.Right)
	case rightOK:
		value, err = c.constant(n.Left)
	default:
		err = fmt.Errorf("%s does not compare a field with a value%s", show(n), advice(n))
	}
	return left + right, value, leftOK, err
}

func (c *compiler) comparison(n *ast.BinaryNode, passing orders) (test, error) {
	name, value, fieldFirst, err := c.sides(n)
	_, isList := value.([]any)
	isParam := strings.HasPrefix(identifier(n.Right), "$")
	switch {
	case err != nil:
		return nil, err
	case isList:
		return nil, fmt.Errorf("%s compares with a list; use in", show(n))
	case value == nil && n.Operator == "==" && fieldFirst && !isParam:
		return not(present(name)), nil
	case value == nil && n.Operator == "!=" && fieldFirst && !isParam:
		return present(name), nil
	case value == nil:
		return nil, fmt.Errorf("%s compares with nil; only FIELD == nil and FIELD != nil can", show(n))
	case !fieldFirst:
		passing[0], passing[2] = passing[2], passing[0]
	}
	return compare(name, passing, value), nil
}

func (c *compiler) membership(n *ast.BinaryNode) (test, error) {
	name, value, fieldFirst, err := c.sides(n)
	list, isList := value.([]any)
	text, isText := value.(string)
	switch {
	case err != nil:
		return nil, err
	case fieldFirst && isList:
		return compare(name, equal, list...), nil
	case !fieldFirst && isText:
		return contains(name, text), nil
	}
	return nil, fmt.Errorf(`%s is neither FIELD in [VALUES] nor "TEXT" in FIELD`, show(n))
}

// field returns the name of a node that is a field: a bare name, or field("any name").
func (c *compiler) field(node ast.Node) (name string, ok bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		name, ok = n.Value, !strings.HasPrefix(n.Value, "$") && n.Value != "null"
	case *ast.CallNode:
		if identifier(n.Callee) == "field" && len(n.Arguments) == 1 {
			value, _ := c.constant(n.Arguments[0])
			name, ok = value.(string)
		}
	}
	if !ok {
		return "", false
	}
	c.fields = append(c.fields, name)
	return name, true
}

// identifier returns the text of a node that is a bare name, or "".
func identifier(node ast.Node) string {
	if n, ok := node.(*ast.IdentifierNode); ok {
		return n.Value
	}
	return ""
}

func (c *compiler) constant(node ast.Node) (any, error) {
	switch n := node.(type) {
	case *ast.NilNode:
		return nil, nil
	case *ast.BoolNode:
		return n.Value, nil
	case *ast.StringNode:
		return n.Value, nil
	case *ast.IntegerNode:
		return int64(n.Value), nil
	case *ast.FloatNode:
		return n.Value, nil
	case *ast.IdentifierNode:
		name, isParam := strings.CutPrefix(n.Value, "$")
		if value, given := c.params[name]; isParam && given {
			return Constant(value)
		} else if isParam {
			return nil, fmt.Errorf("no value is given for %s", show(n))
		} else if name == "null" {
			return nil, nil
		}
	case *ast.UnaryNode:
		switch number := n.Node.(type) {
		case *ast.IntegerNode:
			if n.Operator == "-" {
				return -int64(number.Value), nil
			}
		case *ast.FloatNode:
			if n.Operator == "-" {
				return -number.Value, nil
			}
		}
	case *ast.ArrayNode:
		list := make([]any, len(n.Nodes))
		for i, item := range n.Nodes {
			var err error
			if list[i], err = c.constant(item); err != nil {
				return nil, err
			}
		}
		return Constant(list)
	}
	return nil, fmt.Errorf("%s is not a value (text and dates need quotes around them)", show(node))
}
