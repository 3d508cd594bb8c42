package inventory

import (
	"fmt"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// Colours are set for text too, so that a node reads on a light or a dark page.
const diagramClasses = `  classDef terraform fill:#e6dcfa,stroke:#7b42bc,color:#000
  classDef controller fill:#dbe8fc,stroke:#326ce5,color:#000
  classDef platform fill:#e0f2e0,stroke:#2e7d32,color:#000
  classDef ignored fill:#eeeeee,stroke:#757575,color:#000
  classDef unmanaged fill:#fff4d6,stroke:#b26a00,color:#000
  classDef orphan fill:#fde0e0,stroke:#c62828,color:#000,stroke-dasharray:4
`

// Diagram returns a Mermaid flowchart from each frontend, within its load
// balancer, to its workloads. Node IDs are numbers, so names appear only in labels.
func (inv Inventory) Diagram() string {
	var out, edges strings.Builder
	out.WriteString("flowchart LR\n")
	services := map[string]int{}
	open := ""
	for i, f := range inv.Frontends {
		group := f.LoadBalancer
		if group == f.Name {
			group = ""
		}
		if group != open && open != "" {
			out.WriteString("  end\n")
		}
		if group != open && group != "" {
			fmt.Fprintf(&out, "  subgraph lb%d[%s]\n", i, label(group))
		}
		open = group
		class := string(f.Owner)
		if f.Orphaned {
			class = "orphan"
		}
		fmt.Fprintf(&out, "    f%d[%s]:::%s\n", i, label(f.addressCell(), f.Name, class), class)
		for _, name := range f.Workloads() {
			if _, drawn := services[name]; !drawn {
				services[name] = len(services)
				fmt.Fprintf(&edges, "  s%d([%s])\n", services[name], label(name))
			}
			fmt.Fprintf(&edges, "  f%d --> s%d\n", i, services[name])
		}
	}
	if open != "" {
		out.WriteString("  end\n")
	}
	return out.String() + edges.String() + diagramClasses
}

// label quotes some lines. Mermaid reads HTML, Markdown, icons and directives
// even inside quotes, so all but a few characters become its numeric entities.
func label(lines ...string) string {
	var encoded []string
	for _, line := range lines {
		if line == "" {
			continue
		}
		if _, err := netip.ParseAddr(line); err == nil && !strings.Contains(line, "%") {
			encoded = append(encoded, line)
			continue
		}
		var text strings.Builder
		for _, r := range refusal.Plain(line) {
			if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ./-+", r)) {
				text.WriteRune(r)
			} else {
				fmt.Fprintf(&text, "#%d;", r)
			}
		}
		encoded = append(encoded, text.String())
	}
	return `"` + strings.Join(encoded, " <br> ") + `"`
}
