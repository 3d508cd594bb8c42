package aws

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	edgeARN     = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/net/Edge/0123456789abcdef"
	prodARN     = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	edgeDNSName = "edge-0123456789abcdef.elb.eu-west-1.amazonaws.com"
)

var references = map[string]Reference{
	edgeARN:               {ARN: edgeARN, Region: "eu-west-1"},
	" " + edgeARN + "/\n": {ARN: edgeARN, Region: "eu-west-1"},
	"https://eu-west-1.console.aws.amazon.com/ec2/home?region=eu-west-1#LoadBalancer:loadBalancerArn=" + edgeARN + ";tab=listeners": {
		ARN: edgeARN, Region: "eu-west-1",
	},
	edgeDNSName:                           {DNSName: edgeDNSName, Region: "eu-west-1"},
	strings.ToUpper(edgeDNSName) + ".":    {DNSName: edgeDNSName, Region: "eu-west-1"},
	edgeDNSName + ":443":                  {DNSName: edgeDNSName, Region: "eu-west-1"},
	"dualstack." + edgeDNSName:            {DNSName: edgeDNSName, Region: "eu-west-1"},
	"https://" + edgeDNSName + ":8443/":   {DNSName: edgeDNSName, Region: "eu-west-1"},
	"a-1.elb.cn-north-1.amazonaws.com.cn": {DNSName: "a-1.elb.cn-north-1.amazonaws.com.cn", Region: "cn-north-1"},
}

func TestParseReference(t *testing.T) {
	for text, want := range references {
		got, err := ParseReference(text)
		check.Must(t, err)
		equal(t, want, got)
	}
	for text, want := range map[string]string{
		"":     "neither",
		"edge": "neither",
		strings.Replace(edgeARN, "/net/", "/app/", 1):                              "not a Network Load Balancer",
		strings.Replace(edgeARN, "loadbalancer", "listener", 1):                    "ARN of a listener",
		"arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/web/0123": "ARN of a target group",
		"web-123.eu-west-1.elb.amazonaws.com":                                      "Application or Classic",
	} {
		_, err := ParseReference(text)
		check.Fails(t, err, want)
	}
}

func TestParseImportIDs(t *testing.T) {
	selector, err := ParseSelector(" prod / istio-system / gateway/")
	check.Must(t, err)
	equal(t, Selector{Cluster: "prod", Service: gateway}, selector)
	selector, err = ParseSelector(prodARN + "/istio-system/gateway")
	check.Must(t, err)
	equal(t, Selector{Cluster: "prod", Service: gateway}, selector)
	_, err = ParseSelector("web-123.eu-west-1.elb.amazonaws.com")
	check.Fails(t, err, "Application or Classic")
	_, err = ParseSelector("istio-system/gateway")
	check.Fails(t, err, "<cluster>/<namespace>/<service>")

	id, err := ParseBindingID(edgeARN + ": 443 ")
	check.Must(t, err)
	equal(t, edgeARN+":443", id.String())
	for _, text := range []string{"", "443", edgeARN, edgeARN + ":0", edgeARN + ":65536"} {
		_, err := ParseBindingID(text)
		check.Fails(t, err, "<load balancer ARN>:<port>")
	}
}

func TestValuesAsPeoplePasteThem(t *testing.T) {
	const certificate = "arn:aws:acm:eu-west-1:111122223333:certificate/0123"
	elasticIP := func(text string) (string, error) {
		addr, err := ParseElasticIP(text)
		return addr.String(), err
	}
	for _, test := range []struct {
		parse             func(string) (string, error)
		text, want, cause string
	}{
		{parse: ParseClusterName, text: " Prod_1.example.com ", want: "Prod_1.example.com"},
		{parse: ParseClusterName, text: prodARN + "\n", want: "prod"},
		{parse: ParseClusterName, text: "https://0123.gr7.eu-west-1.eks.amazonaws.com", cause: "neither a cluster's name"},
		{parse: ParseClusterName, text: edgeARN, cause: "neither a cluster's name"},
		{parse: ParseCertificateARN, text: certificate + " ", want: certificate},
		{parse: ParseCertificateARN, text: "*.example.com", cause: "not a certificate's ARN"},
		{parse: ParseMatcher, text: "200, 204", want: "200,204"},
		{parse: ParseMatcher, text: "200 - 299", want: "200-299"},
		{parse: ParseMatcher, text: "2xx", cause: "a range such as"},
		{parse: elasticIP, text: " 203.0.113.10/32", want: "203.0.113.10"},
		{parse: elasticIP, text: "eipalloc-0123", cause: "give it as allocation_id"},
		{parse: SubnetID.Parse, text: " Subnet-0A ", want: "subnet-0a"},
		{parse: SubnetID.Parse, text: "subnet-0a, subnet-0b", cause: "not an ID"},
	} {
		got, err := test.parse(test.text)
		if test.cause != "" {
			check.Fails(t, err, test.cause)
			continue
		}
		check.Must(t, err)
		equal(t, test.want, got)
	}
	check.Fails(t, HealthCheck{Path: "healthz"}.check(), "start with a slash")
}

// Whatever parses is written back in a form that parses to the same.
func FuzzImportIDs(f *testing.F) {
	for text := range references {
		f.Add(text)
		f.Add(text + ":443")
	}
	f.Add("prod/istio-system/gateway")
	f.Add("//:")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ARN(text).Name(), ARN(text).InterfaceDescription()
		if selector, err := ParseSelector(text); err == nil {
			canonical := selector.Reference.String()
			if canonical == "" {
				canonical = selector.Cluster + "/" + selector.Service.String()
			}
			again, err := ParseSelector(canonical)
			check.Must(t, err)
			equal(t, selector, again)
		}
		if id, err := ParseBindingID(text); err == nil {
			again, err := ParseBindingID(id.String())
			check.Must(t, err)
			equal(t, id, again)
		}
	})
}

// A value that is accepted is accepted again as it was returned, so that a refresh never makes a change of it.
func FuzzPastedValues(f *testing.F) {
	for _, seed := range []string{
		"", " SUBNET-0AB ", "eipalloc-0123", "203.0.113.10", "sg-", prodARN, " prod ", prodARN + "/", "200, 204", "200-399",
		"arn:aws:acm:eu-west-1:111122223333:certificate/0123", "arn:aws:iam::111122223333:server-certificate/a/b", "arn:::::",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for i, parse := range []func(string) (string, error){
			SubnetID.Parse, AllocationID.Parse, SecurityGroupID.Parse, ParseCertificateARN, ParseMatcher, ParseClusterName,
		} {
			if value, err := parse(text); err == nil {
				if again, err := parse(value); err != nil || again != value {
					t.Errorf("parser %d reads %q as %q, and that as %q (%v)", i, text, value, again, err)
				}
			}
		}
	})
}

// Whatever a Service's annotations hold, it asks only for addresses that the zone has, and a zone's own are found among any others.
func FuzzAddressAnnotations(f *testing.F) {
	for _, seed := range []string{"", ",", " , ", "eipalloc-1, eipalloc-2", "10.0.10.5,10.0.11.5", "2001:DB8:0::5", "::ffff:10.0.10.5", "subnet-1", "="} {
		f.Add(seed)
	}
	zone := Zone{SubnetID: "subnet-1", PrivateIP: netip.MustParseAddr("10.0.10.5"), IPv6: netip.MustParseAddr("2001:db8::5")}
	f.Fuzz(func(t *testing.T, text string) {
		annotations := map[string]string{annotationAllocations: text, annotationSubnets: text, annotationPrivateIPs: text, annotationIPv6: text}
		if addr, asks := askedOf(gatewayService(annotations), zone); asks && addr != zone.PrivateIP && addr != zone.IPv6 {
			t.Errorf("with %q it asks for %v", text, addr)
		}
		annotations[annotationSubnets] += ", " + zone.SubnetID
		annotations[annotationPrivateIPs] += ", " + zone.PrivateIP.String()
		if _, asks := askedOf(gatewayService(annotations), zone); !asks {
			t.Errorf("%q hides the zone's address", text)
		}
	})
}

// Tags that a lent load balancer may have come back unchanged from the Service's annotation.
func FuzzMirroredTags(f *testing.F) {
	f.Add("team", "voice")
	f.Add("a b", "c=d")
	f.Add("a=b", " c")
	f.Add("list", "a,b")
	f.Add("empty", "")
	f.Fuzz(func(t *testing.T, key, value string) {
		spec := lent(Spec{Tags: Tags{"other": "1"}.with(Tags{key: value})})
		if spec.Check() == nil {
			equal(t, spec.Tags, annotatedTags(gatewayService(map[string]string{annotationTags: spec.Tags.annotation()})))
		}
	})
}

// No tag by which a controller knows its own can be declared, whatever its value.
func FuzzOrigin(f *testing.F) {
	for _, tag := range stackTags {
		f.Add(tag.key, "ns/name")
		f.Add(tag.key, "\x1b[2J")
	}
	f.Add(tagClusterPrefix+"prod", "owned")
	f.Fuzz(func(t *testing.T, key, value string) {
		tags := Tags{key: value}
		origin := tags.Origin()
		if !origin.IsZero() && (len(tags.Declarable()) > 0 || strings.ContainsAny(origin.String(), "\x1b\n")) {
			t.Errorf("%q gives %q, and %v may be declared", tags, origin, tags.Declarable())
		}
	})
}

func TestOrigin(t *testing.T) {
	for _, test := range []struct {
		tags Tags
		want Origin
	}{
		{Tags{tagClusterPrefix + "prod": "owned"}, Origin{}},
		{Tags{tagServiceName: "istio-system/gateway", tagClusterPrefix + "other": "shared", tagClusterPrefix + "prod": "owned"},
			Origin{CloudProvider, "prod", workload.KindService, "istio-system/gateway", gateway}},
		{Loan{"prod", gateway}.tags().with(Tags{tagServiceName: "old/name"}),
			Origin{LoadBalancerController, "prod", workload.KindService, "istio-system/gateway", gateway}},
		{Tags{tagAutoModeCluster: "prod", "service.eks.amazonaws.com/stack": "istio-system/gateway"},
			Origin{AutoMode, "prod", workload.KindService, "istio-system/gateway", gateway}},
		{Tags{tagControllerCluster: "prod", "ingress.k8s.aws/stack": "web/front"},
			Origin{LoadBalancerController, "prod", workload.KindIngress, "web/front", workload.Name{}}},
	} {
		equal(t, test.want, test.tags.Origin())
	}
}

func TestCheckName(t *testing.T) {
	check.Must(t, CheckName(strings.Repeat("a", 32)))
	for name, want := range map[string]string{
		strings.Repeat("a", 33): "at most 32", "-a": "hyphen", "a-": "hyphen", "a_b": "letters", "": "letters", "Internal-a": "internal-",
	} {
		check.Fails(t, CheckName(name), want)
	}
}

func TestSpecCheck(t *testing.T) {
	public, private, v6 := netip.MustParseAddr("203.0.113.10"), netip.MustParseAddr("10.0.0.9"), netip.MustParseAddr("2001:db8::9")
	many := Tags{}
	for i := range 47 {
		many[strings.Repeat("k", i+1)] = ""
	}
	check.Must(t, Spec{Tags: many, Mappings: []Mapping{{PublicIP: public, IPv6: v6}}}.Check())
	for want, spec := range map[string]Spec{
		"an Elastic IP is IPv4":        {Mappings: []Mapping{{PublicIP: v6}}},
		"is an IPv4 address":           {Mappings: []Mapping{{IPv6: public}}},
		"is a private address":         {Mappings: []Mapping{{PublicIP: private}}},
		"Public beside private":        {Mappings: []Mapping{{SubnetID: "subnet-a", PublicIP: public}, {PrivateIP: private}}},
		"on an internal load balancer": {Scheme: Internal, Mappings: []Mapping{{AllocationID: "eipalloc-1"}}},
		"dualstack":                    {AddressType: IPv4, Mappings: []Mapping{{IPv6: v6}}},
		"mapped twice":                 {Mappings: []Mapping{{SubnetID: "subnet-a"}, {SubnetID: "subnet-a"}}},
		"the Kubernetes controllers":   {Tags: Tags{tagControllerStack: "ns/name"}},
		"reserved by AWS":              {Tags: Tags{"AWS:x": ""}},
		"reserved by this provider":    {Tags: Tags{tagMark: ""}},
		"has a character":              {Tags: Tags{"a": "b,c"}},
		"Too many tags":                lent(Spec{Tags: many}),
	} {
		err := spec.Check()
		wantRefusal(t, err, want)
		equal(t, 1, len(refusal.Split(err)))
	}
}

func TestGroupNameFitsAndFollowsTheService(t *testing.T) {
	spec := bindingOn(65535)
	name := spec.GroupName(edgeARN)
	check.Must(t, CheckName(name))
	if spec.Service = gateway; spec.GroupName(edgeARN) == name {
		t.Error("two Services that race for one port would share a target group")
	}
}
