package serviceaddress_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestOnAWSAnnotationsPlaceTheAddressesAndTheResourceOnlyVerifies(t *testing.T) {
	a := story.NewAWS(t)
	a.StartCloudProvider()
	for _, addr := range []string{"203.0.113.10", "203.0.113.11", "203.0.113.12"} {
		a.Cloud.AllocateAddress(addr)
	}
	subnets := fmt.Sprintf("subnet_ids = [%q, %q]", a.Public[1], a.Public[0])
	w := a.Workspace().Config(annotationsBlock("plain", "aws", `"203.0.113.10", "203.0.113.11"`, subnets) +
		annotationsBlock("lbc", "aws-load-balancer-controller", `"203.0.113.10", "203.0.113.11"`, subnets) +
		annotationsBlock("pasted", "AWS", `"203.0.113.10, 203.0.113.11"`, fmt.Sprintf(`subnet_ids = ["%s, %s", ""]`, a.Public[1], a.Public[0])))
	w.Apply().Quiet()
	check.Same(t, "the result for lists copied from annotations", fmt.Sprint(annotationsIn(w, "pasted")), fmt.Sprint(annotationsIn(w, "plain")))
	check.Same(t, "the other controller's type", annotationsIn(w, "lbc")[story.AWSAnnotation+"type"], "external")
	lb := a.ServeNLB(kube.LoadBalancer(dns, annotationsIn(w, "plain")))

	unwritten := noWrites(a.Story)
	w.Config(declare(dns, "203.0.113.11 203.0.113.10")).Apply().Quiet()
	check.Same(t, "hostname", strings.EqualFold(w.State()[resourceDNS]["hostname"], lb.DNSName), true)
	w.Plan().Empty().Quiet()
	timesOut(w, func(timeouts string) string { return declare(dns, "203.0.113.10 203.0.113.12", timeouts) },
		onAddresses(`Requested: 203.0.113.10 and 203.0.113.12\n  Served: 203.0.113.10 and 203.0.113.11.*changed nothing.*re-create the Service`)).
		Warned(onAddresses("cannot move the Service.*served at 203.0.113.10 and 203.0.113.11"))
	w.Destroy().Quiet()
	unwritten()
}
