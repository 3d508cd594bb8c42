package tf

import (
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	projectFormat    = checked("project", model.CheckProject)
	regionFormat     = checked("region", model.CheckRegion)
	zoneFormat       = checked("zone", model.CheckZone)
	groupName        = attrs.NewFormat("name", model.ParseName)
	addressName      = attrs.NewFormat("address name", model.ParseAddressName)
	subnetworkFormat = attrs.NewFormat("subnetwork", model.ParseSubnetwork)
	retainFormat     = attrs.OneOf("value of retain", frontend.RetainNone, frontend.RetainAddress)
)

func checked(noun string, check func(string) error) attrs.Format[string] {
	return attrs.NewFormat(noun, func(text string) (string, error) {
		if err := check(text); err != nil {
			return "", fmt.Errorf("the value is %q, but %w", text, err)
		}
		return text, nil
	})
}
