package reservation

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Release deletes an Address that the provider made, unless something has its IP or asks for it. It returns why the Address stays, if it does.
func (r *Reserver) Release(ctx context.Context, id model.ID, ip netip.Addr, witness workload.Witness, ignore ownership.IgnoreRules) (why string, err error) {
	frontends, err := r.Client.Frontends(ctx, id.Region, snapshot.Fresh)
	first := frontends.AddressNamed(id.Name)
	if err != nil || first == nil || first.IP != ip {
		return "", err
	}
	lock := r.lock(first.Spot())
	defer lock.Unlock()
	if lock.reliedOn {
		return "another resource of this run retains it", nil
	}
	patient := time.Now().Add(wait.Patience(ctx, owners.LeavingPatience))
	err = r.Client.Converge(ctx, ip.String()+" to be released", func(ctx context.Context) (*api.Write, error) {
		why = ""
		frontends, err := r.Client.Frontends(ctx, id.Region, snapshot.Fresh)
		reserved := frontends.AddressNamed(id.Name)
		if err != nil || reserved == nil || reserved.Number != first.Number {
			return nil, err
		}
		census := witness.Census(ctx, snapshot.Fresh)
		proof := scope.Prove(census, func() scope.Evidence { return runsIn(ctx, witness, id.Region) })
		entry := reserved.Entry()
		entry.Claims = slices.Concat(owners.AddressClaims(*reserved, frontends.Rules, census.Services()), owners.Unproved(proof))
		write := api.Write{Object: *reserved, Delete: true, Read: []ownership.Entry{entry}, Intent: ownership.Intent{Ignore: ignore}}
		if reserved.Note.Mark == "" {
			why = "somebody else reserved it"
			return nil, nil
		}
		write.Intent.Prior = ownership.SetOf(entry.Key)
		kept, stays := ownership.Decide(write.Read, write.Intent).Keeps(entry.Key)
		if !stays {
			return &write, nil
		}
		if why = kept.Why(); isBeingLeft(*reserved, census) && time.Now().Before(patient) {
			return nil, wait.Again(errors.New(why))
		}
		return nil, nil
	})
	return why, err
}

func isBeingLeft(reserved model.Object, census workload.Census) bool {
	return slices.ContainsFunc(census.Services(), func(svc workload.Service) bool { return svc.Terminating && model.Wants(svc, reserved) })
}

// runsIn is the evidence that the cluster is one whose Services could have the region's addresses.
func runsIn(ctx context.Context, witness workload.Witness, region model.Region) scope.Evidence {
	nodes, err := witness.Nodes(ctx, snapshot.Fresh)
	if err != nil {
		return scope.Evidence{Against: err}
	}
	if !slices.ContainsFunc(model.MachinesOf(nodes), func(machine model.ID) bool { return machine.Region == region }) {
		return scope.Evidence{Against: fmt.Errorf("the configured cluster has no Node in %s", region)}
	}
	return scope.Evidence{Identified: true}
}

// StaysReserved warns of an Address of the provider's that no resource will stand for any more. Why follows the word "because".
func StaysReserved(id model.ID, ip netip.Addr, why string) refusal.Warning {
	return refusal.Warning{
		Summary: "The address stays reserved",
		Detail:  fmt.Sprintf("%s stays reserved as %q, because %s.", ip, id.Name, why),
		Cure: "Google charges for an idle external address, and does not delete a subnetwork that has an internal one. When nothing needs the address, delete it:\n\n" +
			fmt.Sprintf("  gcloud compute addresses delete %s --region %s --project %s", id.Name, id.Region.Name, id.Region.Project),
	}
}
