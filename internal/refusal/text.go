package refusal

import (
	"fmt"
	"strconv"
	"strings"
)

// linesShown bounds a list in a message.
const linesShown = 50

// List indents the lines, each as plain text, and cuts a long list short.
func List(lines []string) string {
	shown := make([]string, min(len(lines), linesShown))
	for i := range shown {
		shown[i] = "  " + Plain(lines[i])
	}
	if more := len(lines) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(shown, "\n")
}

// ImportBlock returns the block that a refusal offers. A cloud's ID has no character that HCL interprets.
func ImportBlock(resourceType, id string) string {
	return fmt.Sprintf("  import {\n    to = %s.<name>\n    id = %q\n  }", resourceType, id)
}

// Plain returns text with everything that a terminal would act on, or that
// would break a line or reorder it, written as a Go escape.
func Plain(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return plain.String()
}
