package scope

import (
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ErrNotDeleted is the cause of a refusal of cluster_deleted.
var ErrNotDeleted = errors.New("the cluster may still exist")

// fitsDeletion reports whether a failure to list the Services is one that a deleted cluster causes. The list is
// short on purpose. A living cluster causes a broken kubeconfig, an expired sign-in and a timeout just as well.
func fitsDeletion(gap error) bool {
	return errors.Is(gap, workload.ErrNoCluster) || errors.Is(gap, workload.ErrNoServer)
}

// Deletion is the user's statement that the cluster is deleted, once it has been checked. The zero Deletion says nothing.
type Deletion struct{ confirmed bool }

// ConfirmDeleted checks cluster_deleted against the cluster's answer and against the machines that the cloud shows.
func ConfirmDeleted(census workload.Census, livingMachine func() (string, error)) (Deletion, error) {
	const ifDeleted = "Remove cluster_deleted = true. " +
		"Only if you are sure that the cluster of this sweep is deleted, give the sweep a provider alias that has no kubernetes setting."
	switch gap := census.Gap(); {
	case gap == nil:
		return Deletion{}, notDeleted("You set cluster_deleted = true, but the cluster still answers. The sweep deletes nothing.", ifDeleted, nil)
	case !fitsDeletion(gap):
		return Deletion{}, notDeleted(fmt.Sprintf("You set cluster_deleted = true, but the cluster may still exist. The sweep deletes nothing.\n\n"+
			"A deleted cluster gives one of two errors: its host name is not found, or the connection is refused. This error is different: %v.", gap), ifDeleted, gap)
	}
	machine, err := livingMachine()
	switch {
	case err != nil:
		return Deletion{}, fmt.Errorf("looking for the cluster's machines: %w", err)
	case machine != "":
		return Deletion{}, notDeleted(
			fmt.Sprintf("You set cluster_deleted = true, but the cluster still has a machine in the cloud: %s. The sweep deletes nothing.", machine),
			"Remove cluster_deleted = true. If you are deleting the cluster now, wait until its machines and their network interfaces are gone.", nil)
	default:
		return Deletion{confirmed: true}, nil
	}
}

func notDeleted(detail, cure string, cause error) error {
	return &refusal.Error{
		Summary: "The cluster is not deleted", Detail: detail, Cure: cure,
		Unless:   "Unless this run deletes the cluster first, the apply fails.",
		Argument: refusal.At("cluster_deleted"), Live: true, Cause: errors.Join(ErrNotDeleted, cause),
	}
}

// Prove is the package's Prove, except that a confirmed deletion is proof enough while the cluster does not answer.
func (t Terms) Prove(census workload.Census, evidence func() Evidence) Proof {
	if t.Deleted.confirmed && fitsDeletion(census.Gap()) {
		return Proof{basis: deleted, census: census}
	}
	return Prove(census, evidence)
}

// Since returns the leftovers of a deleted cluster, given the IDs that it had left when cluster_deleted was applied.
// If there is anything newer, it returns only a doubt: the setting stays in the configuration, and must not sweep a
// new cluster in the same scope.
func (l Leftovers) Since(ids []string) Leftovers {
	recorded := Terms{}.Only(ids...)
	for _, made := range l.All() {
		if !made.Secondary && !recorded.Covers(made.ID) {
			return Leftovers{Doubts: []refusal.Warning{{
				Summary: "A new cluster may use this scope",
				Detail: fmt.Sprintf("The %s did not exist when you applied cluster_deleted = true. "+
					"It may belong to a new cluster. The sweep deletes nothing.", made),
				Cure: "Remove cluster_deleted = true. Only if the new cluster is deleted too, keep the setting and apply with -replace for this sweep.",
			}}}
		}
	}
	return l
}
