package edits

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// late is 0, and is not known until the apply.
const late = "terraform_data.late.output"

// String returns the configuration as HCL.
func (c Config) String() string {
	var text strings.Builder
	for _, resources := range c.root.children {
		var addresses []string
		for _, resource := range resources.children {
			addresses = append(addresses, resources.key+"."+resource.key)
			text.WriteString(resource.asResource(resources.key))
		}
		fmt.Fprintf(&text, "locals {\n%s = [%s]\n}\n", resources.key, strings.Join(addresses, ", "))
	}
	if strings.Contains(text.String(), late) {
		fmt.Fprintf(&text, "resource \"terraform_data\" \"late\" {\ninput = 0\ntriggers_replace = %d\n}\n", c.serial)
	}
	return string(hclwrite.Format([]byte(text.String())))
}

func (n *node) asResource(resourceType string) string {
	const createsFirst = "lifecycle {\ncreate_before_destroy = true\n}\n"
	body := n.attributes()
	if n.createsFirst {
		body += createsFirst
	}
	text := fmt.Sprintf("resource %q %q {\n%s}\n", resourceType, n.key, body)
	if n.inherits {
		text += fmt.Sprintf("resource \"terraform_data\" \"%s_%s\" {\ninput = %[1]s.%[2]s.id\n%s}\n", resourceType, n.key, createsFirst)
	}
	return text
}

func (n *node) attributes() string {
	var text strings.Builder
	for _, child := range n.children {
		switch {
		case child.block:
			fmt.Fprintf(&text, "%s {\n%s}\n", child.key, child.attributes())
		case n.kind == keyed:
			fmt.Fprintf(&text, "%q = %s\n", child.key, child.expression())
		default:
			fmt.Fprintf(&text, "%s = %s\n", child.key, child.expression())
		}
	}
	return text.String()
}

func (n *node) expression() string {
	text := n.word
	switch {
	case n.null:
		text = "null"
	case n.kind == listed:
		elements := make([]string, len(n.children))
		for i, child := range n.children {
			elements[i] = child.expression()
		}
		text = "[" + strings.Join(elements, ", ") + "]"
	case n.kind != scalar:
		text = "{\n" + n.attributes() + "}"
	}
	if n.unknown {
		return "[" + text + "][" + late + "]"
	}
	return text
}
