package serviceresource

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// validate checks as much of a configuration as is known.
func (m handoverModel) validate(ctx context.Context, dialects dialect.Set) diag.Diagnostics {
	diags := append(validateAddresses(ctx, path.Root("addresses"), m.Addresses, nil), validateProbe(m.Probe)...)
	keyOf := map[workload.Location]string{}
	for _, c := range m.candidates() {
		at := path.Root("candidates").AtMapKey(c.Key)
		invalid := c.workloads().CheckOne(at)
		diags.Append(append(invalid, m.validateStandby(ctx, at.AtName("standby_addresses"), c, dialects)...)...)
		if invalid.HasError() || !c.known() || c.location().Ref.IsZero() {
			continue
		}
		if other, twice := keyOf[c.location()]; twice {
			diags.AddAttributeError(at, "Two candidates are the same",
				fmt.Sprintf("The candidates %q and %q are both %s.\n\nCorrect one of them. If they are in different clusters, set cluster.", other, c.Key, c.location()))
		}
		keyOf[c.location()] = c.Key
	}
	candidates, active := m.Candidates.Elements(), attrs.Text(m.Active)
	if _, found := candidates[active]; !found && active != "" && !m.Candidates.IsUnknown() {
		diags.AddAttributeError(path.Root("active"), "No such candidate",
			fmt.Sprintf("%q is not a key of candidates. The keys are %q.\n\nSet active to one of the keys, or add the candidate.", active, slices.Sorted(maps.Keys(candidates))))
	}
	return diags
}

func (m handoverModel) validateStandby(ctx context.Context, at path.Path, c candidateModel, dialects dialect.Set) diag.Diagnostics {
	if attrs.FullyKnown(ctx, c.Standby) && len(itemsOf(c.Standby)) == 0 {
		return nil
	}
	diags := validateAddresses(ctx, at, c.Standby, controllerFormat(dialects).Value(c.Controller))
	standby := addressesOf(c.Standby)
	if both := address.Common(standby, addressesOf(m.Addresses)); len(both) > 0 {
		diags.AddAttributeError(at, "A standby address is handed over",
			fmt.Sprintf("%s is in addresses too. The candidate cannot stay there when it is idle.\n\nGive it another address, or leave standby_addresses out.", address.Phrase(both)))
	}
	return diags
}
