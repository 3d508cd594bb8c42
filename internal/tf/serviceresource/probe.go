package serviceresource

import (
	"fmt"
	"math"
	"net/url"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/probe"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	probePath   = attrs.NewFormat("path", parseProbePath)
	probeHost   = attrs.NewFormat("host name", parseProbeHost)
	probeScheme = attrs.OneOf("scheme", probe.HTTP, probe.HTTPS)

	probeType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"port": types.Int32Type, "path": types.StringType, "host": types.StringType, "scheme": types.StringType, "timeout": types.StringType,
	}}
)

// probeAttribute returns the `probe` argument. Consequence says what a probe that fails leads to.
func probeAttribute(consequence string) schema.SingleNestedAttribute {
	return schema.SingleNestedAttribute{
		Optional: true,
		MarkdownDescription: "A test that each address really answers, since a Service's status can show an address that is down. " +
			"It runs from the machine that runs Terraform, after the apply's change and at each refresh. " + consequence +
			" If that machine cannot reach the addresses, set `" + probe.ProxyVariable + "` to the URL of a SOCKS5 proxy.",
		Attributes: map[string]schema.Attribute{
			"port":   attrs.RequiredNumber("A TCP port of the Service. Without `path`, the probe passes if it can connect.", 1, math.MaxUint16),
			"path":   attrs.OptionalString(probePath, "Makes the probe a GET request for this path, such as `/healthz`. A status below 400 passes. Redirects are not followed."),
			"host":   attrs.OptionalString(probeHost, "The host name of that request, also for TLS. By default it is the address."),
			"scheme": attrs.OptionalString(probeScheme, "`http` or `https`. By default it is `https` on port 443, and `http` on any other. Any certificate passes."),
			"timeout": attrs.OptionalString(attrs.Duration,
				fmt.Sprintf("How long an address may take to answer after it is served. Defaults to `%s`.", probe.DefaultPatience)),
		},
	}
}

func parseProbePath(text string) (string, error) {
	if _, err := url.ParseRequestURI(text); err != nil || !strings.HasPrefix(text, "/") {
		return "", fmt.Errorf("%q is not the path of a URL. Write a path that starts with a slash, such as \"/healthz\"", text)
	}
	return text, nil
}

func parseProbeHost(text string) (string, error) {
	if parsed, err := url.Parse("//" + text); err != nil || parsed.Host != text {
		return "", fmt.Errorf("%q is not a host name. Write it without a scheme or a path, such as \"shop.example.com\"", text)
	}
	return strings.ToLower(text), nil
}

// validateProbe refuses the settings of a request in a probe that only connects. It would pass where its author expects it to fail.
func validateProbe(object types.Object) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, name := range []string{"host", "scheme"} {
		if attrs.Text(attrs.Field(object, name)) != "" && attrs.IsUnset(attrs.Field(object, "path")) {
			diags.AddAttributeError(path.Root("probe").AtName(name), "The probe has no path",
				"A probe without path only opens a TCP connection, so "+name+" has no effect.\n\nSet path too, or remove "+name+".")
		}
	}
	return diags
}

// probeOf reads a validated probe. One that is null or not known always passes.
func probeOf(object types.Object) probe.Probe {
	port, _ := object.Attributes()["port"].(types.Int32)
	return probe.Probe{
		Port:     uint16(port.ValueInt32()), //nolint:gosec // The schema checks the range.
		Path:     probePath.Value(attrs.Field(object, "path")),
		Host:     probeHost.Value(attrs.Field(object, "host")),
		Scheme:   probeScheme.Value(attrs.Field(object, "scheme")),
		Patience: attrs.Duration.Value(attrs.Field(object, "timeout")),
	}
}
