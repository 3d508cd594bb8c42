package tf

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

const memoryKey = "memory"

// memory is in private state. It has what the last read found and the attributes do not show. Names are in lower case.
type memory struct {
	// Services are those that an apply found on each frontend, after the plan had fixed `services` and `ownership`.
	// They keep their frontend as the Services in those attributes do.
	Services map[string][]string `json:"services,omitempty"`
	// NeededPools would stay if the load balancer resource dropped them.
	NeededPools []string `json:"needed_pools,omitempty"`
}

func loadMemory(ctx context.Context, private attrs.PrivateState) (m memory) {
	encoded, _ := private.GetKey(ctx, memoryKey)
	_ = json.Unmarshal(encoded, &m) // With no key there is nothing to decode.
	return m
}

func (m memory) store(ctx context.Context, private attrs.PrivateState) diag.Diagnostics {
	encoded, _ := json.Marshal(m) // It has only strings.
	return private.SetKey(ctx, memoryKey, encoded)
}

func (m memory) known() owners.Known {
	known := owners.Known{}
	for frontend, services := range m.Services {
		for _, text := range services {
			known.Add(frontend, attrs.ServiceName.Value(types.StringValue(text)))
		}
	}
	return known
}

// after returns the memory that follows an observation. Shown are the Services that the new state has.
func (m memory) after(o observation, shown owners.Known) memory {
	next := memory{Services: map[string][]string{}, NeededPools: o.NeededPools}
	for key, names := range o.Users(m.known()) {
		for _, name := range names {
			if !slices.Contains(shown[key], name) {
				next.Services[key.ID] = append(next.Services[key.ID], name.String())
			}
		}
	}
	return next
}
