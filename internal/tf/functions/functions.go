// Package functions holds the provider's functions.
package functions

import "github.com/hashicorp/terraform-plugin-framework/function"

// All returns the functions.
func All() []func() function.Function {
	return []func() function.Function{
		func() function.Function { return staticAddress{} },
		func() function.Function { return staticAddresses{} },
	}
}

var cidrParameter = function.StringParameter{Name: "cidr", MarkdownDescription: "The subnet's IPv4 or IPv6 range, such as `10.50.1.0/27`."}
