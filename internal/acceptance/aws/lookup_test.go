package aws_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

const found = "data.lbfrontend_aws_load_balancer."

func lookup(label string, arguments ...string) string {
	return fmt.Sprintf("data \"lbfrontend_aws_load_balancer\" %q {\n%s\n}\n", label, strings.Join(arguments, "\n"))
}

func TestTheDataSourceFindsALoadBalancerEveryWay(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	a.Cloud.SetPageSize(1)
	ids := allocate(a, ipA, ipB)
	lb := a.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "sip", Tags: awsapi.ControllerTags(awsapi.ClusterName, "voice/sip"),
		Mappings: []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: ids[ipA]}, {SubnetID: a.Public[1]}},
	}, 5060)
	private := a.SeedNLB(journal.Test, awsapi.LoadBalancer{
		Name: "db", Scheme: awsapi.Internal, IPAddressType: "dualstack",
		Mappings: []awsapi.Mapping{{SubnetID: a.Private[0], PrivateIPv4: "10.0.10.200", IPv6: "2001:db8:0:10::c8"}},
	})
	cases := map[string]struct{ arguments, arn string }{
		"service": {"cluster_name = \"prod\"\nservice = \" voice/sip \"", lb.ARN},
		"arn":     {fmt.Sprintf("arn = %q\nservice = \"\"", " "+lb.ARN+"\n"), lb.ARN},
		"elastic": {fmt.Sprintf("ip_address = %q", ipA+"/32"), lb.ARN},
		"chosen":  {fmt.Sprintf("ip_address = %q", a.Cloud.Account().PublicIPs(lb.ARN)[a.Public[1]]), lb.ARN},
		"private": {`ip_address = "10.0.10.200"`, private.ARN},
		"ipv6":    {`ip_address = "2001:0DB8:0000:0010:0:0:0:00C8"`, private.ARN},
		"unused":  {fmt.Sprintf("ip_address = %q\nallow_missing = true", ipB), ""},
		"absent":  {"cluster_name = \"prod\"\nservice = \"voice/none\"\nallow_missing = true", ""},
	}
	config := ""
	for label, c := range cases {
		config += lookup(label, c.arguments)
	}
	w := a.Workspace().Config(config)
	w.Apply().OK()
	for label, c := range cases {
		got := w.State()[found+label]
		equal(t, label, []string{strings.TrimSpace(got["arn"]), got["exists"]}, []string{c.arn, fmt.Sprint(c.arn != "")})
	}
	equal(t, "the DNS name", w.State()[found+"service"]["dns_name"], lb.DNSName)

	w.Config(lookup("absent", `cluster_name = "prod"`, `service = "voice/none"`)).Plan().Refused(naming("voice/none", "allow_missing"))
	a.Cloud.Inject(awsapi.Fault{Trouble: awsapi.AccessDenied, Rate: 1})
	w.Config(lookup("absent", cases["absent"].arguments)).Plan().Refused(naming("DescribeLoadBalancers"))
}

func TestTheDataSourceWaits(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	late := awsapi.LoadBalancer{Name: "late", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}, Tags: awsapi.AutoModeTags(awsapi.ClusterName, "web/api")}
	a.Cloud.Before(awsapi.Match{Action: "DescribeLoadBalancers", Skip: 1}, func(awsapi.Request) {
		if _, err := a.Cloud.Seed(journal.Controller, late, 443); err != nil {
			t.Error(err)
		}
	})
	w := a.Workspace().Config(lookup("api", `cluster_name = "prod"`, `service = "web/api"`, "wait = true"))
	w.Apply().OK()
	equal(t, "the name", w.State()[found+"api"]["name"], "late")
}
