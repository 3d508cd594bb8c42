package aws_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

func (a *account) annotations(controller model.Controller, addresses string, subnetIDs ...string) (map[string]string, error) {
	parsed, err := address.ParseList(addresses)
	check.Must(a.t, err)
	return nlb.Annotations(a.ctx, a.client.Client, edit.AnnotationRequest{Controller: controller, Addresses: parsed, SubnetIDs: subnetIDs})
}

func TestAnnotationsPairAsEachControllerWill(t *testing.T) {
	a := newAccount(t)
	want := map[string]string{
		a.subnet(2): a.allocation("203.0.113.10"), a.subnet(0): a.allocation("203.0.113.11"), a.subnet(1): a.allocation("203.0.113.12"),
	}
	for _, controller := range model.Controllers() {
		annotations, err := a.annotations(controller, "203.0.113.10,203.0.113.11,203.0.113.12", a.subnet(2), " "+strings.ToUpper(a.subnet(0)), a.subnet(1))
		check.Must(t, err)

		order := strings.Split(annotations[model.AnnotationSubnets], ",")
		if controller == model.CloudProvider {
			listed, err := a.client.DescribeSubnets(a.ctx, &ec2.DescribeSubnetsInput{SubnetIds: order})
			check.Must(t, err)
			for i, subnet := range listed {
				order[i] = subnet.ID
			}
		} else if !slices.IsSorted(order) {
			t.Errorf("an older %s would reorder %v", controller, order)
		}
		got := map[string]string{}
		for i, allocation := range strings.Split(annotations[model.AnnotationAllocations], ",") {
			got[order[i]] = allocation
		}
		equal(t, want, got)
	}
}

func TestCloudProviderAnnotationsFollowTheOrderOfEC2(t *testing.T) {
	lb := model.LoadBalancer{Scheme: model.Internal, Zones: model.Zones{
		"subnet-a": {SubnetID: "subnet-a", PrivateIP: netip.MustParseAddr("10.0.0.9")},
		"subnet-b": {SubnetID: "subnet-b", PrivateIP: netip.MustParseAddr("10.0.1.9")},
	}}
	equal(t, map[string]string{
		model.AnnotationType: "nlb", model.AnnotationInternal: "true", model.AnnotationSubnets: "subnet-b,subnet-a", model.AnnotationPrivateIPs: "10.0.1.9,10.0.0.9",
		model.AnnotationScheme: "internal",
	}, edit.AddressAnnotations(model.CloudProvider, lb, []model.Subnet{{ID: "subnet-b"}, {ID: "subnet-a"}}))
}

func TestAnnotationsForPrivateAndIPv6Addresses(t *testing.T) {
	a := newAccount(t)
	subnet := a.Network.Private[1].ID
	annotations, err := a.annotations(model.AutoMode, "2001:DB8:0:11::9, 10.0.11.200", subnet)
	check.Must(t, err)
	equal(t, map[string]string{
		model.AnnotationScheme: "internal", model.AnnotationSubnets: subnet, model.AnnotationPrivateIPs: "10.0.11.200",
		model.AnnotationAddressType: "dualstack", model.AnnotationIPv6: "2001:db8:0:11::9",
	}, annotations)
}

func TestAnnotationRefusals(t *testing.T) {
	a := newAccount(t)
	a.allocation("203.0.113.10")
	one, two := []string{a.subnet(0)}, []string{a.subnet(0), a.subnet(1)}
	for _, test := range []struct {
		addresses string
		subnets   []string
		text      string
		argument  string
	}{
		{"203.0.113.10", nil, "one subnet for each zone", "subnet_ids"},
		{"203.0.113.10", []string{"vpc-1"}, "not an ID", "subnet_ids"},
		{"203.0.113.10", []string{"subnet-0badbadbadbadbad0"}, "Subnet not found", "subnet_ids"},
		{"203.0.113.10", []string{a.subnet(0), a.subnet(0)}, "listed twice", "subnet_ids"},
		{"10.0.0.9,10.0.10.9", []string{a.subnet(0), a.Network.Private[0].ID}, "both in eu-west-1a", "subnet_ids"},
		{"203.0.113.99", one, "not an Elastic IP", "addresses"},
		{"203.0.113.10", two, "1 for 2 subnets", "addresses"},
		{"203.0.113.10,10.0.1.9", two, "Public and private", "addresses"},
		{"10.0.0.8,10.0.0.9", two, "second address", "addresses"},
		{"10.0.5.9", one, "outside all", "addresses"},
		{"10.0.0.1", one, "Reserved", "addresses"},
		{"2001:db8::9", one, "no annotation for an IPv6", "addresses"},
	} {
		_, err := a.annotations(model.CloudProvider, test.addresses, test.subnets...)
		refused := wantRefusal(t, err, test.text)
		equal(t, 1, len(refused.Argument))
		equal(t, test.argument, refused.Argument[0].Attribute)
	}
}
