package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

const (
	// servicesShown bounds a cell of the table, so that one shared frontend does not widen every row.
	servicesShown = 3
	// lineWidth is that of the findings, and about that of a row.
	lineWidth = 100
)

// Summary returns the frontends as a table, with the findings below it.
func (inv Inventory) Summary() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s, %s\n", count(len(inv.Frontends), "frontend"), count(len(inv.Findings), "finding"))
	var rows [][]string
	for _, f := range inv.Frontends {
		rows = append(rows, []string{f.addressCell(), string(f.Owner), f.servicesCell(), f.placeCell()})
	}
	writeTable(&out, []string{"ADDRESS", "OWNER", "SERVICES", "FRONTEND"}, rows)

	// Findings are sorted by code.
	for i, f := range inv.Findings {
		if i == 0 || inv.Findings[i-1].Code != f.Code {
			fmt.Fprintf(&out, "\n%s\n", strings.ToUpper(string(f.Code)))
		}
		writeWrapped(&out, "  ", f.line())
		writeWrapped(&out, "    -> ", f.Cure)
	}
	if len(inv.Doubts) > 0 {
		out.WriteString("\nCOULD NOT CONFIRM\n")
	}
	for _, doubt := range inv.Doubts {
		writeWrapped(&out, "  ", doubt.Detail)
		if doubt.Cure != "" {
			writeWrapped(&out, "    -> ", doubt.Cure)
		}
	}
	return out.String()
}

// writeWrapped writes a paragraph after the lead, with its further lines indented below the first.
func writeWrapped(out *strings.Builder, lead, text string) {
	const indent = "       "
	wrapped := wordwrap.WrapString(refusal.Plain(text), uint(lineWidth-len(indent)))
	out.WriteString(lead + strings.ReplaceAll(wrapped, "\n", "\n"+indent) + "\n")
}

// line does not repeat a subject that the cause quotes.
func (f Finding) line() string {
	if strings.Contains(f.Cause, strconv.Quote(f.Subject)) {
		return f.Cause
	}
	return f.Subject + ": " + f.Cause
}

func (f Frontend) addressCell() string {
	if len(f.Addresses) > 1 {
		return fmt.Sprintf("%s +%d", f.Address(), len(f.Addresses)-1)
	}
	return f.Address()
}

func (f Frontend) servicesCell() string {
	if f.Orphaned {
		return "(orphan)"
	}
	all := f.Workloads()
	shown := all[:min(len(all), servicesShown)]
	cell := strings.Join(shown, ", ")
	if more := len(all) - len(shown); more > 0 {
		cell += fmt.Sprintf(" +%d", more)
	}
	return cell
}

func (f Frontend) placeCell() string {
	if f.LoadBalancer == "" || f.LoadBalancer == f.Name {
		return f.Name
	}
	return f.LoadBalancer + ": " + f.Name
}

func writeTable(out *strings.Builder, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	out.WriteString("\n")
	const padding = 2
	table := tabwriter.NewWriter(out, 0, 0, padding, ' ', 0)
	for _, row := range slices.Insert(rows, 0, header) {
		for i, cell := range row {
			row[i] = cmp.Or(refusal.Plain(cell), "-")
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // A strings.Builder never fails.
	}
	_ = table.Flush()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
