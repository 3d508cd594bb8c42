package tf

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

const (
	bindingTimeout = 10 * time.Minute
	maxPort        = 65535
)

// targetFamily is the IP version of a target group.
type targetFamily string

const (
	targetsIPv4 targetFamily = "ipv4"
	targetsIPv6 targetFamily = "ipv6"
)

var (
	listenerProtocolFormat  = attrs.OneOf("protocol", model.TCP, model.UDP, model.TCPAndUDP, model.TLS)
	probeProtocolFormat     = attrs.OneOf("protocol", model.TCP, model.HTTP, model.HTTPS)
	targetTypeFormat        = attrs.OneOf("target type", model.TargetPods, model.TargetNodes)
	targetFamilyFormat      = attrs.OneOf("IP address type", targetsIPv4, targetsIPv6)
	bindingControllerFormat = attrs.OneOf("controller", model.LoadBalancerController, model.AutoMode)
	servicePortFormat       = attrs.NewFormat("Service port", parseServicePort)
	matcherFormat           = attrs.NewFormat("matcher", model.ParseMatcher)
	certificateFormat       = attrs.NewFormat("certificate ARN", model.ParseCertificateARN)
	alpnFormat              = attrs.OneOf("ALPN policy", model.ALPNPolicies()...)
	probePortFormat         = attrs.NewFormat("port", parseProbePort)
)

func parsePortNumber(text string) (string, bool) {
	number, err := strconv.ParseUint(text, 10, 16)
	return strconv.FormatUint(number, 10), err == nil && number > 0
}

func parseServicePort(text string) (string, error) {
	if number, ok := parsePortNumber(text); ok {
		return number, nil
	}
	if strings.Trim(text, "0123456789") == "" || len(validation.IsDNS1123Label(text)) > 0 {
		return "", fmt.Errorf("%q is neither a port from 1 to %d nor the name of a port. A name has lower-case letters, digits and hyphens", text, maxPort)
	}
	return text, nil
}

func parseProbePort(text string) (string, error) {
	if number, ok := parsePortNumber(text); ok {
		return number, nil
	}
	if !strings.EqualFold(text, model.TrafficPort) {
		return "", fmt.Errorf("%q is neither a port from 1 to %d nor %q", text, maxPort, model.TrafficPort)
	}
	return model.TrafficPort, nil
}

const (
	describeBoundARN  = "The load balancer's ARN."
	describeBoundPort = "The port that the load balancer listens on."
)

const describeMove = " If you change this, `service_port` or `cluster`, the old targets [stay until a new one is healthy](../guides/blue-green.md#on-aws). " +
	"The apply waits ten seconds for the new Service to have that port and a ready endpoint. If it does not, the apply fails, and nothing moves."

func bindingControllerAttribute() schema.StringAttribute {
	return attrs.SettledString(bindingControllerFormat, "`aws-load-balancer-controller` or `eks-auto-mode`. The provider detects it. Set it if the cluster has both.")
}

func allowFromAttribute() schema.SetAttribute {
	return setAttribute(securityGroupFormat,
		"The load balancer's security groups. The controller adds rules that admit them to the security groups of the pods or nodes. "+
			"The rules open every port, for TCP and for the binding's protocol. If you manage such a rule yourself, set `[]`.")
}

func tlsAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"certificate_arn": attrs.OptionalString(certificateFormat, "The default certificate of a `TLS` listener."),
		"ssl_policy": attrs.OptionalString(textFormat, "The security policy of a `TLS` listener. If you never set it, AWS chooses. "+
			"If you remove it, the listener gets `ELBSecurityPolicy-2016-08`, the default of AWS."),
		"alpn_policy": attrs.OptionalString(alpnFormat, "The versions of HTTP that a `TLS` listener offers: `HTTP1Only`, `HTTP2Only`, `HTTP2Optional`, "+
			"`HTTP2Preferred` or `None`. If you remove it, the listener gets `None`."),
		"additional_certificate_arns": setAttribute(certificateFormat,
			"More certificates for a `TLS` listener. The client's host name decides which is used. Certificates that others add stay."),
	}
}

func bindingResults() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"id":               attrs.ComputedString("`<load balancer ARN>:<port>`."),
		"dns_name":         attrs.ComputedString(describeDNSName),
		"listener_arn":     attrs.ComputedString("The listener's ARN."),
		"target_group_arn": attrs.ComputedString("The target group's ARN."),
		"binding_name":     attrs.ComputedString("The name of the target group and of the TargetGroupBinding. The TargetGroupBinding is in the Service's namespace. After a move within one namespace, its name may have `-b` at the end."),
		"default_tags":     defaultTagsAttribute("The provider's `default_tags` that this resource sets on the target group."),
		"in_sync": schema.BoolAttribute{
			MarkdownDescription: "`false` if the listener, the target group or the TargetGroupBinding is gone or was changed outside Terraform. " +
				"The plan then has a warning that names the part. The next apply repairs it.",
			Computed: true,
		},
	}
}

func (*bindingResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Connects one port of a Network Load Balancer that Terraform owns to a Service. It creates a listener, a target group and a " +
			"TargetGroupBinding. The AWS Load Balancer Controller or EKS Auto Mode then registers the Service's endpoints as targets. " +
			"Many Services can share one load balancer. The load balancer and its addresses stay when the Services are deleted.\n\n" +
			"Use a Service of type `ClusterIP`, or `NodePort` for `instance` targets. It does not have to exist yet. A plan needs no connection to the cluster. " +
			"Traffic flows only if the pods or nodes admit the load balancer. Set `allow_from_security_groups` for that.",
		Attributes: map[string]schema.Attribute{
			"load_balancer_arn": schema.StringAttribute{
				MarkdownDescription: describeBoundARN + " You can also give its DNS name. A load balancer that a controller owns is an error, " +
					"because the controller would delete the listener. A change replaces the binding.",
				Required: true, Validators: referenceFormat.Required(),
			},
			"port": schema.Int32Attribute{
				MarkdownDescription: describeBoundPort + " A change replaces the binding.",
				Required:            true, Validators: []validator.Int32{int32validator.Between(1, maxPort)},
			},
			"protocol": choice(listenerProtocolFormat, model.TCP, "`TCP`, `UDP`, `TCP_UDP`, or `TLS`. With `TLS`, the load balancer decrypts the traffic."),
			"service":  attrs.RequiredString(attrs.ServiceName, describeService+describeMove+" On EKS Auto Mode, a new namespace replaces the binding."),
			"cluster":  attrs.ClusterAttribute("The cluster of the Service"),
			"service_port": schema.StringAttribute{
				MarkdownDescription: "The Service's port, by number or by name. Defaults to `port`.",
				Optional:            true, Computed: true, Validators: servicePortFormat.Optional(), PlanModifiers: servicePortFormat.Updates(),
			},
			"target_type":     choice(targetTypeFormat, model.TargetPods, "`ip` sends traffic to the pods. `instance` sends it to the node port on each node."),
			"ip_address_type": choice(targetFamilyFormat, targetsIPv4, "The targets' IP version: `ipv4`, or `ipv6` on a dual-stack load balancer."),
			"multi_cluster": schema.BoolAttribute{
				MarkdownDescription: "Whether to keep targets that others register. A second cluster does that with its own TargetGroupBinding for " +
					"`target_group_arn`. After a move, such targets are kept even without this. While such targets exist and this is set, a destroy leaves the listener in place. Defaults to `false`.",
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
			},
			"controller":         bindingControllerAttribute(),
			targets.ArgAllowFrom: allowFromAttribute(),
			"wait_for_targets": schema.BoolAttribute{
				MarkdownDescription: "Whether a create or an update waits until a target is healthy. If the timeout ends first, the apply fails. " +
					"A failed create is undone. The changes of a failed update stay. Defaults to `false`.",
				Optional: true,
			},
			"health_check": healthCheckAttribute(),
			"tags": schema.MapAttribute{
				MarkdownDescription: "The target group's tags. Terraform owns only the keys that you declare. EKS Auto Mode needs the tag `eks:eks-cluster-name`.",
				Optional:            true, ElementType: types.StringType,
			},
			"target_group_attributes": schema.MapAttribute{
				MarkdownDescription: "Attributes of the target group, such as `proxy_protocol_v2.enabled` or `preserve_client_ip.enabled`. " +
					"If you remove a key, it goes back to the default of AWS.",
				Optional: true, ElementType: types.StringType,
			},
			"force_destroy": schema.BoolAttribute{
				MarkdownDescription: "Use this if the cluster is already gone. A destroy then deletes the listener and the target group, even if it cannot delete the " +
					"TargetGroupBinding. It also deletes them if others still have targets there. Apply it before the destroy. " +
					"It also lets a change of `cluster` go on when the old cluster does not answer. Defaults to `false`.",
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
			},
		},
		Blocks: map[string]schema.Block{"timeouts": attrs.TimeoutsBlock(ctx, bindingTimeout)},
	}
	maps.Copy(resp.Schema.Attributes, tlsAttributes())
	maps.Copy(resp.Schema.Attributes, bindingResults())
}

// choice is an argument that a target group has for life.
func choice[T ~string](format attrs.Format[T], fallback T, description string) schema.StringAttribute {
	return schema.StringAttribute{
		MarkdownDescription: fmt.Sprintf("%s Defaults to `%s`. A change replaces the binding.", description, fallback),
		Optional:            true, Computed: true, Default: stringdefault.StaticString(string(fallback)),
		Validators: format.Optional(), PlanModifiers: format.Updates(),
	}
}

func healthCheckAttribute() schema.SingleNestedAttribute {
	number := func(least, most int32, description string) schema.Int32Attribute {
		return schema.Int32Attribute{
			MarkdownDescription: fmt.Sprintf("%s From %d to %d.", description, least, most),
			Optional:            true, Validators: []validator.Int32{int32validator.Between(least, most)},
		}
	}
	return schema.SingleNestedAttribute{
		MarkdownDescription: "How the load balancer checks the targets. By default, it opens a TCP connection to the traffic port. " +
			"It cannot check with UDP, so a `UDP` binding needs a TCP or HTTP port here.",
		Optional: true,
		Attributes: map[string]schema.Attribute{
			"protocol":            attrs.OptionalString(probeProtocolFormat, "`TCP`, `HTTP` or `HTTPS`. Defaults to `HTTP` with a `path` or a `matcher`, and otherwise to `TCP`."),
			"port":                attrs.OptionalString(probePortFormat, "The port to check on the targets. Defaults to `traffic-port`."),
			"path":                attrs.OptionalString(textFormat, "The path to ask for. Defaults to `/`."),
			"matcher":             attrs.OptionalString(matcherFormat, "The status codes that mean healthy, as a list such as `200,204` or a range. Defaults to `200-399`."),
			"interval":            number(5, 300, "The seconds between checks. Defaults to 30."),
			"timeout":             number(2, 120, "The seconds to wait for an answer. Defaults to 6 for HTTP, and otherwise to 10. The default is always less than the interval."),
			"healthy_threshold":   number(2, 10, "How many good checks in a row make a target healthy. Defaults to 5."),
			"unhealthy_threshold": number(2, 10, "How many failed checks in a row make a target unhealthy. Defaults to 2."),
		},
	}
}

type bindingIdentity struct {
	LoadBalancerARN types.String `tfsdk:"load_balancer_arn"`
	Port            types.Int32  `tfsdk:"port"`
}

func (*bindingResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"load_balancer_arn": identityschema.StringAttribute{RequiredForImport: true, Description: describeBoundARN},
		"port":              identityschema.Int32Attribute{RequiredForImport: true, Description: describeBoundPort},
	}}
}
