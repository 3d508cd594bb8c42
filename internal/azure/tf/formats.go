package tf

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	loadBalancerID = idFormat(armid.LoadBalancerType)
	frontendID     = idFormat(armid.FrontendType)
	poolID         = idFormat(armid.PoolType)
	publicIPID     = idFormat(armid.PublicIPType)
	prefixID       = idFormat(armid.PrefixType)
	subnetID       = idFormat(armid.SubnetType)

	groupName = attrs.Format[string]{Noun: "resource group name", Parse: armid.ParseGroupName, Equal: strings.EqualFold}
	azureName = attrs.Format[string]{Noun: "name", Parse: armid.ParseName, Equal: strings.EqualFold}
	location  = attrs.NewFormat("location", parseLocation)
	zone      = attrs.NewFormat("availability zone", parseZone)
	probePath = attrs.NewFormat("request path", parseRequestPath)

	sku           = attrs.OneOf("SKU", model.StandardSKU, model.BasicSKU, model.GatewaySKU)
	retain        = attrs.OneOf("retain value", model.RetainNone, model.RetainAddress, model.RetainFrontend)
	ruleProtocol  = attrs.OneOf("protocol", model.TCP, model.UDP, model.All)
	probeProtocol = attrs.OneOf("probe protocol", model.ProbeTCP, model.ProbeHTTP, model.ProbeHTTPS)
	distribution  = attrs.OneOf("load distribution", model.DefaultDistribution, model.SourceIP, model.SourceIPProtocol)
)

func idFormat(kind armid.ResourceType) attrs.Format[armid.ID] {
	return attrs.Format[armid.ID]{Noun: kind.Noun + " ID", Parse: kind.ParseID, Equal: armid.ID.Equal}
}

func parseLocation(text string) (string, error) {
	name := edit.NormalizeLocation(text)
	if name == "" || strings.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return "", fmt.Errorf(`%q is not an Azure region. Use a name such as "westeurope" or "West Europe"`, text)
	}
	return name, nil
}

func parseZone(text string) (string, error) {
	if len(text) != 1 || text < "1" || text > "9" {
		return "", fmt.Errorf(`%q is not a zone. Use a number such as "1"`, text)
	}
	return text, nil
}

func parseRequestPath(text string) (string, error) {
	if strings.Contains(text, "://") || strings.ContainsAny(text, " \t\r\n") {
		return "", errors.New(`use only the path, such as "/healthz". It must have no host and no spaces`)
	}
	return text, nil
}

// refreshDefaulted is Format.Refresh for an argument where a blank stands for the default.
func refreshDefaulted[T ~string](format attrs.Format[T], prior types.String, live, fallback T) types.String {
	if attrs.IsBlank(prior) && format.Equal(live, fallback) {
		return prior
	}
	return format.Refresh(prior, string(live))
}
