package model

import (
	"encoding/json"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v12"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
)

// PrivateLink is a private link service.
type PrivateLink struct {
	Name      string
	Frontends []armid.ID
}

// ParsePrivateLink reads a private link service as Azure gives it.
func ParsePrivateLink(raw json.RawMessage) (PrivateLink, error) {
	var service armnetwork.PrivateLinkService
	err := json.Unmarshal(raw, &service)
	parsed := PrivateLink{Name: Value(service.Name)}
	for _, frontend := range Value(service.Properties).LoadBalancerFrontendIPConfigurations {
		parsed.Frontends = append(parsed.Frontends, armid.Reference(Value(frontend).ID))
	}
	return parsed, err
}
