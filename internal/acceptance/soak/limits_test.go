package soak_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

// Each limit is tried at its value and at one more. Validation reaches no cloud, so the refusal comes at once.
func TestWhatIsPastALimitIsRefusedAtOnce(t *testing.T) {
	s := story.New(t, story.NoCluster)
	z, a := newAzureWorld(s), awsWorld{s.WithAWS()}
	azure := func(name string, arguments ...string) string {
		return block("lbfrontend_azure_load_balancer."+name, append(arguments, is("name", name), z.inGroup(), is("location", arm.Location))...)
	}
	aws := func(name string, arguments ...string) string {
		return block("lbfrontend_aws_load_balancer."+name, append(arguments, is("name", name), fmt.Sprintf("subnet_mappings = { %q = {} }", a.Public[0]))...)
	}
	repeat := func(count int, format string) []string {
		items := make([]string, count)
		for i := range items {
			items[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i+1))
		}
		return items
	}
	subnet := z.inSubnet(azurecluster.NodeSubnet)
	limits := []struct {
		most   int
		config func(count int) string
	}{
		{256, func(n int) string {
			return aws("rules", "ignore = ["+strings.Join(repeat(n, `{ kind = "tag", name = "cost-#" }`), ",")+"]")
		}},
		{256, func(n int) string {
			return aws("pattern", fmt.Sprintf(`ignore = [{ kind = "tag", name = %q }]`, strings.Repeat("x", n)))
		}},
		{1024, func(n int) string {
			return fmt.Sprintf("output \"static\" {\nvalue = length(provider::lbfrontend::static_addresses(\"10.0.0.0/16\", %d, 0))\n}\n", n)
		}},
		// One of AWS's 50 tags is the provider's mark.
		{49, func(n int) string { return aws("tags", object("tags", repeat(n, `tag# = "x"`)...)) }},
		{50, func(n int) string { return azure("tags", object("tags", repeat(n, `tag# = "x"`)...)) }},
		{arm.MaxFrontends, func(n int) string {
			return azure("frontends", object("frontends", repeat(n, "web# = { "+subnet+" }")...))
		}},
		// The pin is one of the rules.
		{arm.MaxRules, func(n int) string {
			rules := repeat(n-1, `port# = { protocol = "Tcp", frontend_port = #, backend_port = # }`)
			return azure("rules", object("frontends", object("web", subnet, is("retain", "frontend"), object("rules", rules...))))
		}},
	}
	var within, past string
	var wants []story.Want
	for _, limit := range limits {
		within, past = within+limit.config(limit.most), past+limit.config(limit.most+1)
		wants = append(wants, story.Want{Text: fmt.Sprintf(`\b%d\b`, limit.most+1)})
	}

	w := s.Workspace()
	w.Config(within).Text("validate")
	mark := s.Journal.Len()
	w.Config(past).Plan().Refused(wants...)
	check.Same(t, "requests before the refusals", s.Journal.Since(mark), nil)
}
