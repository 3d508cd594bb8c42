package model

import (
	"encoding/json"
	"errors"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v12"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
)

// LinkOwnerTag names the one Service that may configure a private link service that the controller made.
const LinkOwnerTag = "k8s-azure-owner-service"

// PrivateLink is a private link service.
type PrivateLink struct {
	ID        armid.ID
	Name      string
	Frontends []armid.ID

	Document
}

// ParsePrivateLink reads a private link service as Azure gives it.
func ParsePrivateLink(raw json.RawMessage) (PrivateLink, error) {
	var service armnetwork.PrivateLinkService
	doc, err := parseDocument(raw)
	err = errors.Join(err, json.Unmarshal(raw, &service))
	parsed := PrivateLink{ID: doc.resourceID(), Name: Value(service.Name), Document: doc}
	for _, frontend := range Value(service.Properties).LoadBalancerFrontendIPConfigurations {
		parsed.Frontends = append(parsed.Frontends, armid.Reference(Value(frontend).ID))
	}
	return parsed, err
}
