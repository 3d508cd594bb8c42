package inventoryresource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

var errNotDeleted = errors.New("the cluster may still exist")

// fitsDeletion reports whether a failure to list the Services is one that a
// deleted cluster would cause: there is nothing to ask, or nothing at its address.
// An expired sign-in or a rotated certificate is what a living cluster causes.
func fitsDeletion(gap error) bool {
	if _, attempted := errors.AsType[*url.Error](gap); attempted {
		failure, ok := errors.AsType[*net.OpError](gap)
		return ok && failure.Op == "dial"
	}
	unasked := errors.Is(gap, clients.ErrUnknown) || errors.Is(gap, context.Canceled) || errors.Is(gap, context.DeadlineExceeded)
	return gap != nil && !unasked && !cluster.Answered(gap)
}

// checkDeleted refuses cluster_deleted while an API server answers, even if only to say no.
func (r *sweepResource) checkDeleted(ctx context.Context, m sweepModel) error {
	if !m.ClusterDeleted.ValueBool() {
		return nil
	}
	gap := r.clients.Witness().FreshCensus(ctx).Gap()
	sign := "The configured cluster answers"
	switch {
	case errors.Is(gap, clients.ErrUnknown):
		return gap
	case fitsDeletion(gap):
		return nil
	case gap != nil && !cluster.Answered(gap):
		sign = fmt.Sprintf("The configured cluster may well exist (%v)", gap)
	}
	return &refusal.Error{
		Summary: "The cluster is not deleted",
		Detail:  sign + ", so cluster_deleted = true is not believed and nothing is swept.",
		Cure: "Remove cluster_deleted. If the cluster is gone all the same, or the deleted one is another, " +
			"give the sweep a provider alias that has no kubernetes setting.",
		Argument: refusal.At("cluster_deleted"), Live: true, Cause: errNotDeleted,
	}
}

// estateKey holds, in private state, the IDs of all that the cluster had left when
// cluster_deleted was applied. The setting stays in the configuration, and must not
// sweep a successor that is built in the same scope.
const estateKey = "estate"

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func recordEstate(ctx context.Context, private privateState, found ownership.Leftovers) diag.Diagnostics {
	ids := []string{}
	for _, made := range found.All() {
		ids = append(ids, made.ID)
	}
	encoded, _ := json.Marshal(ids) // Strings always encode.
	return private.SetKey(ctx, estateKey, encoded)
}

// withinEstate returns what was found, or nothing but a doubt if any of it is newer than the record.
func withinEstate(ctx context.Context, private privateState, found ownership.Leftovers) ownership.Leftovers {
	var ids []string
	encoded, _ := private.GetKey(ctx, estateKey)
	_ = json.Unmarshal(encoded, &ids) // Without a record, everything is new.
	estate := ownership.Sweep{}.Only(ids...)
	for _, made := range found.All() {
		if !made.Incidental && !estate.Covers(made.ID) {
			return ownership.Leftovers{Doubts: []string{
				fmt.Sprintf("The %s has appeared since cluster_deleted = true was applied, so a controller may be at work and nothing is swept.", made),
				"Remove cluster_deleted. If that cluster is gone too, give your word anew: apply with -replace for this resource.",
			}}
		}
	}
	return found
}
