package filter

import (
	"fmt"

	"github.com/expr-lang/expr/ast"
)

// show quotes the top of a node for a message. Its String will not do: the parser gives the middle of
// a < b < c two parents, so the text doubles with each level of nesting.
func show(node ast.Node) string { return showLevels(node, 3) }

func showLevels(node ast.Node, levels int) string {
	if levels == 0 {
		return "..."
	}
	switch n := node.(type) {
	case *ast.IdentifierNode, *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.NilNode:
		return fmt.Sprintf("%.80s", n)
	case *ast.BinaryNode:
		return showLevels(n.Left, levels-1) + " " + n.Operator + " " + showLevels(n.Right, levels-1)
	case *ast.UnaryNode:
		return n.Operator + " " + showLevels(n.Node, levels-1)
	case *ast.MemberNode:
		if name, ok := n.Property.(*ast.StringNode); ok && identifier(n.Node) != "" {
			quoted := fmt.Sprintf("%.80q", name.Value)
			return show(n.Node) + "." + quoted[1:len(quoted)-1]
		}
	case *ast.ArrayNode:
		return "[...]"
	case *ast.BuiltinNode:
		return n.Name + "(...)"
	case *ast.CallNode:
		return showLevels(n.Callee, levels-1) + "(...)"
	}
	return fmt.Sprintf("the part at character %d", node.Location().From+1)
}

// tokenAdvice is for the habits of SQL, by the token at which the parser stops.
var tokenAdvice = map[string]string{
	`Operator("=")`:     "; use == to compare",
	`Operator(",")`:     "; write a list as [1, 2]",
	`Identifier("AND")`: "; write and",
	`Identifier("OR")`:  "; write or",
	`Identifier("IN")`:  "; write in",
}

// advice says what was probably meant by a comparison that has no field on either side.
func advice(n *ast.BinaryNode) string {
	switch left := n.Left.(type) {
	case *ast.UnaryNode:
		if left.Operator == "not" || left.Operator == "!" {
			return "; put brackets around a comparison after " + left.Operator
		}
	case *ast.BinaryNode, *ast.MemberNode, *ast.StringNode:
		return `; write a name that is not one word as field("its name")`
	}
	return ""
}
