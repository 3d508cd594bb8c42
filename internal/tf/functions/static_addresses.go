package functions

import (
	"context"
	"fmt"
	"math"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

type staticAddresses struct{}

func (staticAddresses) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "static_addresses"
}

func (staticAddresses) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Static addresses that dynamic allocation will not reach",
		MarkdownDescription: "Returns `count` consecutive addresses, ascending, from the top of a subnet. It leaves out the addresses " +
			"that Azure and AWS reserve (the first four and the last). It also leaves `dynamic_count` addresses free at the bottom. " +
			"If the subnet is too small, the error says what size would fit. The function only calculates: it asks no cloud what is in use.\n\n" +
			"A larger `count` moves every address to another index. For a list that may grow, use [`static_address`](static_address.md).",
		Parameters: []function.Parameter{
			cidrParameter,
			function.Int64Parameter{
				Name:                "count",
				MarkdownDescription: fmt.Sprintf("How many static addresses to return, at most %d.", address.MaxStatic),
				Validators:          []function.Int64ParameterValidator{int64validator.Between(0, address.MaxStatic)},
			},
			function.Int64Parameter{
				Name:                "dynamic_count",
				MarkdownDescription: "How many addresses to leave for dynamic allocation.",
				Validators:          []function.Int64ParameterValidator{int64validator.Between(0, math.MaxUint32)},
			},
		},
		Return: function.ListReturn{ElementType: types.StringType},
	}
}

func (staticAddresses) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var cidr string
	var count, dynamic uint32
	resp.Error = req.Arguments.Get(ctx, &cidr, &count, &dynamic)
	if resp.Error != nil {
		return
	}
	prefix, err := address.ParseRange(cidr)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	addrs, err := address.NewSubnet(prefix).Static(count, dynamic)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, address.Strings(addrs))
}
