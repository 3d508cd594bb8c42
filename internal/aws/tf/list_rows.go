package tf

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// itemsInARow is how many Services, and how many addresses, a row of terraform query shows.
const itemsInARow = 2

// rowLabel is what a person knows a load balancer by.
type rowLabel struct {
	workloads []string
	served    []netip.Addr
}

// rowLabels reads the labels of listed load balancers, with no request for each one.
func rowLabels(ctx context.Context, client *api.Client, found []model.LoadBalancer, diags *diag.Diagnostics) map[model.ARN]rowLabel {
	ctx, cancel := context.WithTimeout(ctx, attrs.ReadTimeout)
	defer cancel()
	var groups []model.TargetGroup
	var groupsErr error
	if slices.ContainsFunc(found, func(lb model.LoadBalancer) bool { return lb.Origin().IsZero() }) {
		groups, groupsErr = client.BindingGroups(ctx, snapshot.Shared)
	}
	labels := map[model.ARN]rowLabel{}
	for _, lb := range found {
		zones, zonesErr := client.ServedZones(ctx, lb, snapshot.Shared)
		if err := cmp.Or(groupsErr, zonesErr); err != nil {
			diags.Append(attrs.Errors("Cannot list the load balancers", err)...)
			break
		}
		labels[lb.ARN] = rowLabel{workloads: workloadsOf(lb, groups), served: zones.Addresses()}
	}
	return labels
}

func workloadsOf(lb model.LoadBalancer, bindingGroups []model.TargetGroup) []string {
	origin := lb.Origin()
	if origin.Stack != "" && origin.Service.IsZero() {
		return []string{refusal.Plain(origin.Ref().String())}
	}
	services := []workload.Name{origin.Service}
	for _, group := range bindingGroups {
		if slices.Contains(group.LoadBalancers, lb.ARN) {
			services = append(services, group.BoundService())
		}
	}
	return workload.Strings(workload.Distinct(services))
}

func (l rowLabel) services() string  { return shortList(" for ", l.workloads) }
func (l rowLabel) addresses() string { return shortList(" at ", address.Strings(l.served)) }

func shortList(prefix string, items []string) string {
	switch {
	case len(items) == 0:
		return ""
	case len(items) > itemsInARow:
		return fmt.Sprintf("%s%s and %d more", prefix, strings.Join(items[:itemsInARow], ", "), len(items)-itemsInARow)
	default:
		return prefix + strings.Join(items, ", ")
	}
}
