package tf

import (
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	referenceFormat       = attrs.NewFormat("load balancer", model.ParseReference)
	nameFormat            = attrs.NewFormat("load balancer name", func(text string) (string, error) { return text, model.CheckName(text) })
	textFormat            = attrs.NewFormat("value", func(text string) (string, error) { return text, nil })
	clusterFormat         = attrs.NewFormat("cluster name", model.ParseClusterName)
	elasticIPFormat       = attrs.NewFormat("IP address", model.ParseElasticIP)
	subnetFormat          = attrs.NewFormat("subnet ID", model.SubnetID.Parse)
	allocationFormat      = attrs.NewFormat("allocation ID", model.AllocationID.Parse)
	securityGroupFormat   = attrs.NewFormat("security group ID", model.SecurityGroupID.Parse)
	sourceNATPrefixFormat = attrs.NewFormat("source NAT prefix", model.ParseSourceNATPrefix)
	schemeFormat          = attrs.OneOf("scheme", model.InternetFacing, model.Internal)
	addressTypeFormat     = attrs.OneOf("IP address type", model.IPv4, model.DualStack)
)

// refreshOptional is Format.Refresh for an optional and computed argument, whose blank stays.
func refreshOptional[T any](format attrs.Format[T], prior types.String, live string) types.String {
	if attrs.IsBlank(prior) {
		return prior
	}
	return format.Refresh(prior, live)
}

func stringObjectType(names ...string) types.ObjectType {
	attributes := make(map[string]attr.Type, len(names))
	for _, name := range names {
		attributes[name] = types.StringType
	}
	return types.ObjectType{AttrTypes: attributes}
}

// refreshKeys gives each declared key its live value, and drops those that are not there.
func refreshKeys(prior types.Map, live map[string]string) types.Map {
	if prior.IsNull() {
		return prior
	}
	elements := map[string]attr.Value{}
	for key, element := range prior.Elements() {
		if value, present := live[key]; element.IsNull() {
			elements[key] = element
		} else if present {
			elements[key] = types.StringValue(value)
		}
	}
	return types.MapValueMust(types.StringType, elements)
}

// refreshItems drops the declared items that are not there.
func refreshItems(format attrs.Format[string], prior types.Set, live []string) types.Set {
	if prior.IsNull() {
		return prior
	}
	return types.SetValueMust(types.StringType, slices.DeleteFunc(prior.Elements(), func(element attr.Value) bool {
		text, _ := element.(types.String)
		item := format.Value(text)
		return item != "" && !slices.Contains(live, item)
	}))
}

// itemsOf returns the known items of a set in their one spelling, sorted and each once.
func itemsOf(format attrs.Format[string], set types.Set) []string {
	var items []string
	for _, text := range attrs.Texts(set) {
		items = append(items, format.Value(types.StringValue(text)))
	}
	slices.Sort(items)
	return slices.Compact(items)
}

func setAttribute(format attrs.Format[string], description string) schema.SetAttribute {
	return schema.SetAttribute{
		MarkdownDescription: description, Optional: true, ElementType: types.StringType,
		Validators: []validator.Set{setvalidator.ValueStringsAre(format.Optional()...)},
	}
}

func mapOrNull(texts map[string]string) types.Map {
	if len(texts) == 0 {
		return types.MapNull(types.StringType)
	}
	return attrs.StringMap(texts)
}

// bySubnet maps each subnet to a value of its zone, where it has one.
func bySubnet(zones model.Zones, value func(model.Zone) string) types.Map {
	texts := map[string]string{}
	for id, zone := range zones {
		if text := value(zone); text != "" {
			texts[id] = text
		}
	}
	return attrs.StringMap(texts)
}

func publicIPs(zones model.Zones) types.List {
	var texts []string
	for _, addr := range zones.Addresses() {
		for _, zone := range zones {
			if zone.PublicIP == addr {
				texts = append(texts, addr.String())
			}
		}
	}
	return attrs.StringList(texts)
}

func listenerARNs(listeners []model.Listener) types.Map {
	arns := make(map[string]string, len(listeners))
	for _, listener := range listeners {
		arns[strconv.Itoa(int(listener.Port))] = string(listener.ARN)
	}
	return attrs.StringMap(arns)
}

// Descriptions that several schemas share.
const (
	describeARN        = "The load balancer's ARN."
	describeDNSName    = "The load balancer's DNS name."
	describeZoneID     = "The Route 53 hosted zone of the DNS name, for alias records."
	describeVPCID      = "The VPC that the load balancer is in."
	describeController = "The controller that owns the load balancer: `cloud-provider-aws`, `aws-load-balancer-controller` or `eks-auto-mode`."
	describePublicIPs  = "The public IPv4 addresses in ascending order. These are Elastic IPs, or addresses that AWS chose."
	describeServices   = "The Services that use the load balancer, as `namespace/name`. A Service uses it through a controller or a binding."
)
