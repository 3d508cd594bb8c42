package aws_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	edgeARN     = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/net/Edge/0123456789abcdef"
	prodARN     = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	edgeDNSName = "edge-0123456789abcdef.elb.eu-west-1.amazonaws.com"
)

var references = map[string]model.Reference{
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
		got, err := model.ParseReference(text)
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
		_, err := model.ParseReference(text)
		check.Fails(t, err, want)
	}
}

func TestParseImportIDs(t *testing.T) {
	query, err := find.ParseQuery(" prod / istio-system / gateway/")
	check.Must(t, err)
	equal(t, find.Query{Cluster: "prod", Workload: workload.ServiceRef(gateway)}, query)
	query, err = find.ParseQuery(prodARN + "/istio-system/gateway")
	check.Must(t, err)
	equal(t, find.Query{Cluster: "prod", Workload: workload.ServiceRef(gateway)}, query)
	_, err = find.ParseQuery("web-123.eu-west-1.elb.amazonaws.com")
	check.Fails(t, err, "Application or Classic")
	_, err = find.ParseQuery("istio-system/gateway")
	check.Fails(t, err, "<cluster>/<namespace>/<service>")

	id, err := binding.ParseID(edgeARN + ": 443 ")
	check.Must(t, err)
	equal(t, edgeARN+":443", id.String())
	for _, text := range []string{"", "443", edgeARN, edgeARN + ":0", edgeARN + ":65536"} {
		_, err := binding.ParseID(text)
		check.Fails(t, err, "<load balancer ARN>:<port>")
	}
}

func TestValuesAsPeoplePasteThem(t *testing.T) {
	const certificate = "arn:aws:acm:eu-west-1:111122223333:certificate/0123"
	elasticIP := func(text string) (string, error) {
		addr, err := model.ParseElasticIP(text)
		return addr.String(), err
	}
	for _, test := range []struct {
		parse             func(string) (string, error)
		text, want, cause string
	}{
		{parse: model.ParseClusterName, text: " Prod_1.example.com ", want: "Prod_1.example.com"},
		{parse: model.ParseClusterName, text: prodARN + "\n", want: "prod"},
		{parse: model.ParseClusterName, text: "https://0123.gr7.eu-west-1.eks.amazonaws.com", cause: "not a cluster's name"},
		{parse: model.ParseClusterName, text: edgeARN, cause: "not a cluster's name"},
		{parse: model.ParseCertificateARN, text: certificate + " ", want: certificate},
		{parse: model.ParseCertificateARN, text: "*.example.com", cause: "not a certificate's ARN"},
		{parse: model.ParseMatcher, text: "200, 204", want: "200,204"},
		{parse: model.ParseMatcher, text: "200 - 299", want: "200-299"},
		{parse: model.ParseMatcher, text: "2xx", cause: "a range such as"},
		{parse: elasticIP, text: " 203.0.113.10/32", want: "203.0.113.10"},
		{parse: elasticIP, text: "eipalloc-0123", cause: "Give it as allocation_id"},
		{parse: model.SubnetID.Parse, text: " Subnet-0A ", want: "subnet-0a"},
		{parse: model.SubnetID.Parse, text: "subnet-0a, subnet-0b", cause: "not an ID"},
	} {
		got, err := test.parse(test.text)
		if test.cause != "" {
			check.Fails(t, err, test.cause)
			continue
		}
		check.Must(t, err)
		equal(t, test.want, got)
	}
	check.Fails(t, model.HealthCheck{Path: "healthz"}.Check(), "start with a slash")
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
		_, _ = model.ARN(text).Name(), model.ARN(text).InterfaceDescription()
		if query, err := find.ParseQuery(text); err == nil {
			canonical := query.Reference.String()
			if canonical == "" {
				canonical = query.ID()
			}
			again, err := find.ParseQuery(canonical)
			check.Must(t, err)
			equal(t, query, again)
		}
		if id, err := binding.ParseID(text); err == nil {
			again, err := binding.ParseID(id.String())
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
			model.SubnetID.Parse, model.AllocationID.Parse, model.SecurityGroupID.Parse, model.ParseCertificateARN, model.ParseMatcher, model.ParseClusterName,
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
	zone := model.Zone{SubnetID: "subnet-1", PrivateIP: netip.MustParseAddr("10.0.10.5"), IPv6: netip.MustParseAddr("2001:db8::5")}
	f.Fuzz(func(t *testing.T, text string) {
		annotations := map[string]string{model.AnnotationAllocations: text, model.AnnotationSubnets: text, model.AnnotationPrivateIPs: text, model.AnnotationIPv6: text}
		if addr, asks := nlb.AskedOf(gatewayService(annotations), zone); asks && addr != zone.PrivateIP && addr != zone.IPv6 {
			t.Errorf("with %q it asks for %v", text, addr)
		}
		annotations[model.AnnotationSubnets] += ", " + zone.SubnetID
		annotations[model.AnnotationPrivateIPs] += ", " + zone.PrivateIP.String()
		if _, asks := nlb.AskedOf(gatewayService(annotations), zone); !asks {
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
		spec := lent(edit.Spec{Tags: model.Tags{"other": "1"}.With(model.Tags{key: value})})
		if spec.Check() == nil {
			equal(t, spec.Tags, model.AnnotatedTags(gatewayService(map[string]string{model.AnnotationTags: spec.Tags.Annotation()})))
		}
	})
}

// No tag by which a controller knows its own can be declared, whatever its value.
func FuzzOrigin(f *testing.F) {
	for _, tag := range model.StackTags {
		f.Add(tag.Key, "ns/name")
		f.Add(tag.Key, "\x1b[2J")
	}
	f.Add(model.TagClusterPrefix+"prod", "owned")
	f.Fuzz(func(t *testing.T, key, value string) {
		tags := model.Tags{key: value}
		origin := tags.Origin()
		if !origin.IsZero() && (len(tags.Declarable()) > 0 || strings.ContainsAny(origin.String(), "\x1b\n")) {
			t.Errorf("%q gives %q, and %v may be declared", tags, origin, tags.Declarable())
		}
	})
}

func TestOrigin(t *testing.T) {
	for _, test := range []struct {
		tags model.Tags
		want model.Origin
	}{
		{model.Tags{model.TagClusterPrefix + "prod": "owned"}, model.Origin{}},
		{model.Tags{model.TagServiceName: "istio-system/gateway", model.TagClusterPrefix + "other": "shared", model.TagClusterPrefix + "prod": "owned"},
			model.Origin{Controller: model.CloudProvider, Cluster: "prod", Workload: workload.KindService, Stack: "istio-system/gateway", Service: gateway}},
		{model.Loan{Cluster: "prod", Service: gateway}.Tags().With(model.Tags{model.TagServiceName: "old/name"}),
			model.Origin{Controller: model.LoadBalancerController, Cluster: "prod", Workload: workload.KindService, Stack: "istio-system/gateway", Service: gateway}},
		{model.Tags{model.TagAutoModeCluster: "prod", "service.eks.amazonaws.com/stack": "istio-system/gateway"},
			model.Origin{Controller: model.AutoMode, Cluster: "prod", Workload: workload.KindService, Stack: "istio-system/gateway", Service: gateway}},
		{model.Tags{model.TagControllerCluster: "prod", "ingress.k8s.aws/stack": "web/front"},
			model.Origin{Controller: model.LoadBalancerController, Cluster: "prod", Workload: workload.KindIngress, Stack: "web/front", Service: workload.Name{}}},
	} {
		equal(t, test.want, test.tags.Origin())
	}
}

func TestCheckName(t *testing.T) {
	check.Must(t, model.CheckName(strings.Repeat("a", 32)))
	for name, want := range map[string]string{
		strings.Repeat("a", 33): "at most 32", "-a": "hyphen", "a-": "hyphen", "a_b": "letters", "": "letters", "Internal-a": "internal-",
	} {
		check.Fails(t, model.CheckName(name), want)
	}
}

func TestSpecCheck(t *testing.T) {
	public, private, v6 := netip.MustParseAddr("203.0.113.10"), netip.MustParseAddr("10.0.0.9"), netip.MustParseAddr("2001:db8::9")
	many := model.Tags{}
	for i := range 47 {
		many[strings.Repeat("k", i+1)] = ""
	}
	check.Must(t, edit.Spec{Tags: many, Mappings: []edit.Mapping{{PublicIP: public, IPv6: v6}}}.Check())
	for want, spec := range map[string]edit.Spec{
		"an Elastic IP is IPv4":        {Mappings: []edit.Mapping{{PublicIP: v6}}},
		"is an IPv4 address":           {Mappings: []edit.Mapping{{IPv6: public}}},
		"is a private address":         {Mappings: []edit.Mapping{{PublicIP: private}}},
		"Public and private":           {Mappings: []edit.Mapping{{SubnetID: "subnet-a", PublicIP: public}, {PrivateIP: private}}},
		"on an internal load balancer": {Scheme: model.Internal, Mappings: []edit.Mapping{{AllocationID: "eipalloc-1"}}},
		"dualstack":                    {AddressType: model.IPv4, Mappings: []edit.Mapping{{IPv6: v6}}},
		"mapped twice":                 {Mappings: []edit.Mapping{{SubnetID: "subnet-a"}, {SubnetID: "subnet-a"}}},
		"the Kubernetes controllers":   {Tags: model.Tags{model.TagControllerStack: "ns/name"}},
		"reserved by AWS":              {Tags: model.Tags{"AWS:x": ""}},
		"reserved by this provider":    {Tags: model.Tags{model.TagMark: ""}},
		"has a character":              {Tags: model.Tags{"a": "b,c"}},
		"Too many tags":                lent(edit.Spec{Tags: many}),
	} {
		err := spec.Check()
		wantRefusal(t, err, want)
		equal(t, 1, len(refusal.Split(err)))
	}
}

func TestGroupNameFitsAndFollowsTheService(t *testing.T) {
	spec := bindingOn(65535)
	name := spec.GroupName(edgeARN)
	check.Must(t, model.CheckName(name))
	spec.Service = gateway
	if spec.GroupName(edgeARN) == name {
		t.Error("two Services that race for one port would share a target group")
	}
}
