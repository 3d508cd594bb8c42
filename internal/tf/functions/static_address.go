package functions

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/function"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

type staticAddress struct{}

func (staticAddress) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "static_address"
}

func (staticAddress) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "One static address, counted down from the top of a subnet",
		MarkdownDescription: "Returns the highest usable address of a subnet for `index` 0, the one below it for 1, and so on. " +
			"An index always gives the same address, so you can add more at any time. " +
			"It never returns one that Azure and AWS reserve (the first four and the last).\n\n" +
			"The function only calculates: it asks no cloud what is in use. Dynamic allocation starts at the bottom of the subnet, so leave room there.",
		Parameters: []function.Parameter{
			cidrParameter,
			function.Int64Parameter{
				Name:                "index",
				MarkdownDescription: fmt.Sprintf("How far below the highest usable address, from 0 to %d.", address.MaxStatic-1),
				Validators:          []function.Int64ParameterValidator{int64validator.Between(0, address.MaxStatic-1)},
			},
		},
		Return: function.StringReturn{},
	}
}

func (staticAddress) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var cidr string
	var index uint32
	resp.Error = req.Arguments.Get(ctx, &cidr, &index)
	if resp.Error != nil {
		return
	}
	prefix, err := address.ParseRange(cidr)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	addr, err := address.NewSubnet(prefix).FromTop(index)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(1, err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, addr.String())
}
