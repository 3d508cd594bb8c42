package attrs

import (
	"context"
	"iter"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
)

// Listing is one result of a list block. State is called only if Terraform asks for whole resources.
type Listing[Identity, State any] struct {
	Name     string
	Identity Identity
	State    func(context.Context) (State, error)
}

// ListResults streams the diagnostics of a list block, and then its results up to the block's limit.
func ListResults[Identity, State any](ctx context.Context, req list.ListRequest, diags diag.Diagnostics, listings []Listing[Identity, State]) iter.Seq[list.ListResult] {
	return func(yield func(list.ListResult) bool) {
		if len(diags) > 0 && !yield(list.ListResult{Diagnostics: diags}) {
			return
		}
		for i, listing := range listings {
			if !yield(listing.result(ctx, req)) || int64(i+1) == req.Limit {
				return
			}
		}
	}
}

func (l Listing[Identity, State]) result(ctx context.Context, req list.ListRequest) list.ListResult {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	result := req.NewListResult(ctx)
	result.DisplayName = l.Name
	result.Diagnostics.Append(result.Identity.Set(ctx, l.Identity)...)
	if req.IncludeResource {
		state, err := l.State(ctx)
		result.Diagnostics.Append(Errors("Cannot read "+l.Name, err)...)
		if err == nil {
			result.Diagnostics.Append(result.Resource.Set(ctx, state)...)
		}
	}
	return result
}
