package azure

import (
	"encoding/json"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v12"
)

// PrivateLink is a private link service.
type PrivateLink struct {
	Name      string
	Frontends []ID
}

func parsePrivateLink(raw json.RawMessage) (PrivateLink, error) {
	var service armnetwork.PrivateLinkService
	err := json.Unmarshal(raw, &service)
	parsed := PrivateLink{Name: value(service.Name)}
	for _, frontend := range value(service.Properties).LoadBalancerFrontendIPConfigurations {
		parsed.Frontends = append(parsed.Frontends, reference(value(frontend).ID))
	}
	return parsed, err
}
