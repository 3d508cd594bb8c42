package tf

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var metadataModeFormat = attrs.OneOf("metadata endpoint mode", api.MetadataOverIPv4, api.MetadataOverIPv6)

type endpointSettings struct {
	EC2           types.String `tfsdk:"ec2"`
	ELB           types.String `tfsdk:"elb"`
	ELBLongName   types.String `tfsdk:"elasticloadbalancing"`
	ELBv2         types.String `tfsdk:"elbv2"`
	ELBv2LongName types.String `tfsdk:"elasticloadbalancingv2"`
	STS           types.String `tfsdk:"sts"`
}

// config lets a service's short name beat its long one.
func (s *endpointSettings) config(at path.Path, diags *diag.Diagnostics) api.Endpoints {
	if s == nil {
		return api.Endpoints{}
	}
	read := func(name string, value types.String) string { return endpoint(value, at.AtName(name), diags) }
	return api.Endpoints{
		EC2:   read("ec2", s.EC2),
		ELB:   cmp.Or(read("elb", s.ELB), read("elasticloadbalancing", s.ELBLongName)),
		ELBv2: cmp.Or(read("elbv2", s.ELBv2), read("elasticloadbalancingv2", s.ELBv2LongName)),
		STS:   read("sts", s.STS),
	}
}

func endpoint(value types.String, at path.Path, diags *diag.Diagnostics) string {
	given := attrs.Text(value)
	if given != "" && !isURL(given, "http", "https") {
		diags.AddAttributeError(at, "Invalid AWS endpoint",
			"An endpoint must be a URL with a scheme and a host, such as https://ec2.eu-west-1.amazonaws.com.")
	}
	return given
}

func (s settings) proxies(root path.Path, diags *diag.Diagnostics) api.Proxies {
	return api.Proxies{
		HTTP:   proxy(s.HTTPProxy, root.AtName("http_proxy"), diags),
		HTTPS:  proxy(s.HTTPSProxy, root.AtName("https_proxy"), diags),
		Except: attrs.Text(s.NoProxy),
	}
}

// proxy refuses a bad URL, which Go would take for no proxy. It does not show the URL, which may hold a password.
func proxy(value types.String, at path.Path, diags *diag.Diagnostics) *string {
	if value.IsNull() {
		return nil
	}
	given := attrs.Text(value)
	if given == "" {
		return &given
	}
	if !strings.Contains(given, "://") {
		given = "http://" + given
	}
	if !isURL(given, "http", "https", "socks5", "socks5h") {
		diags.AddAttributeError(at, "Invalid proxy",
			fmt.Sprintf("%s is not the URL of an http, https or socks5 proxy, such as http://proxy.example.com:3128.", at))
	}
	return &given
}

func isURL(text string, schemes ...string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && slices.Contains(schemes, parsed.Scheme)
}
