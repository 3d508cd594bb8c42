package inventory_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scopetest"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func sample() inventory.Inventory {
	importing := func(id string) inventory.Import {
		return inventory.Import{ResourceType: "lbfrontend_x", ID: id, Arguments: []inventory.Argument{{Name: "service", Value: cty.StringVal("shop/web")}}}
	}
	shared := []workload.Name{fakecluster.Name("a/one"), fakecluster.Name("a/two"), fakecluster.Name("a/three"), fakecluster.Name("shop/web")}
	return inventory.Inventory{
		Frontends: []inventory.Frontend{
			{Name: "a01", LoadBalancer: "kubernetes", Addresses: scopetest.Addresses("20.0.0.1"), Owner: ownership.Controller, Services: shared[3:], Import: importing("one")},
			{Name: "a02", LoadBalancer: "kubernetes", Addresses: scopetest.Addresses("20.0.0.2"), Owner: ownership.Controller, Orphaned: true, Import: importing("two")},
			{Name: "edge", LoadBalancer: "edge", Addresses: scopetest.Addresses("20.0.0.3", "20.0.0.4"), Owner: ownership.Terraform, Marked: true, Services: shared, Import: importing("three")},
		},
		Findings: []inventory.Finding{
			{Code: inventory.Orphan, Subject: "a02", Cause: `The frontend "a02" is left over.`, Cure: "Sweep it."},
			{Code: inventory.Orphan, Subject: "a02-TCP-80", Cause: `The rule "a02-TCP-80" is left over.`, Cure: "Sweep it."},
			{Code: inventory.Unprotected, Subject: "shop/web", Cause: "It would be lost.", Cure: "Retain it."},
		},
		Doubts: []refusal.Warning{{Detail: strings.Repeat("Something was out of sight. ", 3) + "So was something else.", Cure: "Look again."}},
	}
}

func TestSummary(t *testing.T) {
	check.Equal(t, sample().Summary(), `3 frontends, 3 findings

ADDRESS      OWNER       SERVICES                  FRONTEND
20.0.0.1     controller  shop/web                  kubernetes: a01
20.0.0.2     controller  (orphan)                  kubernetes: a02
20.0.0.3 +1  terraform   a/one, a/two, a/three +1  edge

ORPHAN
  The frontend "a02" is left over.
    -> Sweep it.
  The rule "a02-TCP-80" is left over.
    -> Sweep it.

UNPROTECTED
  shop/web: It would be lost.
    -> Retain it.

COULD NOT CONFIRM
  Something was out of sight. Something was out of sight. Something was out of sight. So was
       something else.
    -> Look again.
`)
	check.Equal(t, inventory.Inventory{}.Summary(), "0 frontends, 0 findings\n")
}

func TestDiagram(t *testing.T) {
	drawing, _, _ := strings.Cut(sample().Diagram(), "  classDef")
	check.Equal(t, drawing, `flowchart LR
  subgraph lb0["kubernetes"]
    f0["20.0.0.1 <br> a01 <br> controller"]:::controller
    f1["20.0.0.2 <br> a02 <br> orphan"]:::orphan
  end
    f2["20.0.0.3 +1 <br> edge <br> terraform"]:::terraform
  s0(["shop/web"])
  f0 --> s0
  s1(["a/one"])
  f2 --> s1
  s2(["a/two"])
  f2 --> s2
  s3(["a/three"])
  f2 --> s3
  f2 --> s0
`)
}

func TestImportBlocks(t *testing.T) {
	check.Equal(t, sample().ImportBlocks(), `import {
  to = lbfrontend_x.shop_web
  id = "one"
}

resource "lbfrontend_x" "shop_web" {
  service = "shop/web"
}
`)
}

// The marked frontend's first Service is a/one, and its resource's is shop/web.
func TestReimportBlocksAreNamedAfterTheirServiceAndApartFromImportBlocks(t *testing.T) {
	check.Equal(t, scopetest.ImportIDs(t, sample().ReimportBlocks(nil)), map[string]string{"lbfrontend_x.shop_web_2": "three"})
}

func TestManagedFrontendsGetNoBlockAndRenameNoOther(t *testing.T) {
	inv := sample().Managing([]string{"ONE", ""})
	check.Equal(t, inv.ImportBlocks(), "")
	check.Equal(t, inv.ReimportBlocks(nil), sample().ReimportBlocks(nil))
	check.Equal(t, inv.Findings, sample().Findings)
	check.Equal(t, sample().Managing([]string{"three"}).ReimportBlocks(nil), "")
}

func TestImportLabelsAreValidAndDistinct(t *testing.T) {
	var inv inventory.Inventory
	for _, name := range []string{"web", "Web", "web_2", "web-2", "web.", "1st", "???", ""} {
		inv.Frontends = append(inv.Frontends, inventory.Frontend{Name: name, Owner: ownership.Unmanaged, Import: inventory.Import{ResourceType: "x", ID: "<" + name + ">"}})
	}
	check.Equal(t, scopetest.ImportIDs(t, inv.ImportBlocks()), map[string]string{
		"x.web": "<web>", "x.web_2": "<Web>", "x.web_2_2": "<web_2>", "x.web_2_3": "<web-2>", "x.web_3": "<web.>",
		"x.frontend_1st": "<1st>", "x.frontend": "<???>", "x.frontend_2": "<>",
	})
}

func TestDeadAddressMustBeSeenTwice(t *testing.T) {
	lasting, fleeting := inventory.Finding{Code: inventory.DeadAddress, Subject: "a/one"}, inventory.Finding{Code: inventory.DeadAddress, Subject: "a/two"}
	second := inventory.Inventory{Findings: []inventory.Finding{lasting, fleeting, {Code: inventory.Orphan, Subject: "new"}}}
	check.Equal(t, scopetest.Findings(second.ConfirmedBy(inventory.Inventory{Findings: []inventory.Finding{lasting}})), []string{"dead_address a/one", "orphan new"})
}

// mermaidLine is all that the diagram may say. A label holds nothing that Mermaid, HTML or Markdown would act on.
var mermaidLine = func() *regexp.Regexp {
	const label = `"(?:[A-Za-z0-9 ./+:-]|#\d+;| <br> )*"`
	return regexp.MustCompile(`^ *(?:flowchart LR|end|classDef .*|f\d+ --> s\d+|subgraph lb\d+\[` + label + `\]|f\d+\[` + label + `\]:::\w+|s\d+\(\[` + label + `\]\))\n$`)
}()

func FuzzReportsStayPlainText(f *testing.F) {
	for _, text := range []string{
		`"] --> x["`, "${file(\"/etc/passwd\")}", "$${x}", "%{ if true }", "%%{init: {}}%%", "a\nb\r\tc", "\x1b[2J\x1b]0;title\a", "\u009b31m", "\u202eright-to-left",
		"<script>alert(1)</script>", "`code`", `back\slash\`, "for", "null", "$", "$$${", "fe80::1%\"]", "EOT\n", "end",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || text == "" {
			return // No cloud sends it.
		}
		hostile := func(text string) inventory.Inventory {
			return inventory.Inventory{
				Frontends: []inventory.Frontend{{
					Name: text, LoadBalancer: text + "!", Hostname: text, Owner: ownership.Unmanaged, Services: []workload.Name{{Namespace: text, Name: text}},
					Import: inventory.Import{ResourceType: "x", ID: text, Advice: []string{text}, Arguments: []inventory.Argument{
						{Name: "tags", Value: cty.ObjectVal(map[string]cty.Value{text: cty.StringVal(text)})},
					}},
				}},
				Findings: []inventory.Finding{{Code: inventory.Orphan, Subject: text, Cause: text, Cure: text}},
				Doubts:   []refusal.Warning{{Detail: text, Cure: text}},
			}
		}
		inv := hostile(text)

		unindented := regexp.MustCompile(`\n[^ ]`)
		if got, most := unindented.FindAllString(inv.Summary(), -1), unindented.FindAllString(hostile("tame").Summary(), -1); len(got) > len(most) {
			t.Errorf("the text starts a line of its own in:\n%s", inv.Summary())
		}
		if at := strings.IndexFunc(inv.Summary()+inv.ImportBlocks(), func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }); at >= 0 {
			t.Errorf("a control character at byte %d of %q", at, inv.Summary()+inv.ImportBlocks())
		}
		for line := range strings.Lines(inv.Diagram()) {
			if !mermaidLine.MatchString(line) {
				t.Errorf("the diagram has the line %q", line)
			}
		}
		blocks, want := scopetest.ParseBlocks(t, inv.ImportBlocks()), inv.Frontends[0].Import
		check.Equal(t, len(blocks), 2)
		check.Equal(t, scopetest.Literal(t, blocks[0], "id").AsString(), cty.StringVal(text).AsString())
		if got := scopetest.Literal(t, blocks[1], "tags"); !got.RawEquals(want.Arguments[0].Value) {
			t.Errorf("tags read back as %#v from:\n%s", got, inv.ImportBlocks())
		}
	})
}
