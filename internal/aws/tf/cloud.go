// Package tf is AWS's part of the provider: its settings, resources, data sources and list
// resources. Their methods decode, call the packages beside this one, and encode.
package tf

import (
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	awsdialect "github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/cloud"
)

const cloudName = "aws"

// Cloud returns all that AWS adds to the provider.
func Cloud(shared *clients.Set) cloud.Cloud {
	c := configured{
		clients: shared, aws: clients.NewConnection(cloudName, readSettings),
		defaultTagsUnknown: &atomic.Bool{}, writtenDefaultTags: &atomic.Pointer[types.Map]{},
	}
	return cloud.Cloud{
		Name: cloudName, Settings: settingsAttribute(), Configure: c.configure,
		Resources: []func() resource.Resource{
			func() resource.Resource { return &loadBalancerResource{c} },
			func() resource.Resource { return &serviceFrontendResource{c} },
			func() resource.Resource { return &bindingResource{c} },
			func() resource.Resource { return &targetBindingResource{c} },
		},
		DataSources: []func() datasource.DataSource{
			func() datasource.DataSource { return &loadBalancerDataSource{c} },
		},
		ListResources: []func() list.ListResource{
			func() list.ListResource { return &loadBalancerResource{c} },
			func() list.ListResource { return &serviceFrontendResource{c} },
		},
		Dialects: []dialect.Dialect{awsdialect.New(c.connect)},
		Scope:    c.scopeArgument(),
	}
}
