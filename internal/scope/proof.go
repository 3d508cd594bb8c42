package scope

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	errNotProved    = errors.New("nothing shows that the configured cluster is the cluster of this scope")
	errAnswersAgain = errors.New("the cluster looked deleted at first, but now it may exist")
)

// Proof says which workloads are gone. A workload is missing from every cluster but its own, so a census
// alone cannot say that. The zero Proof proves nothing.
type Proof struct {
	basis  basis
	census workload.Census
	doubt  error
}

type basis int

const (
	unproved basis = iota
	// identified means that the census is of the right cluster.
	identified
	// deleted means that the cluster no longer exists.
	deleted
)

// Evidence is what a cloud shows of the cluster that gave a census. The zero Evidence shows nothing.
type Evidence struct {
	// Identified says that a Service's UID or a Node ties the cluster to what is judged.
	Identified bool
	// Against is a read that failed, a sign of a second cluster, or the reason why nothing identifies this one.
	Against error
}

// Prove returns the proof that a census gives. The cloud is asked for evidence only if every Service was listed.
func Prove(census workload.Census, evidence func() Evidence) Proof {
	if gap := census.Gap(); gap != nil {
		return Unproved(fmt.Errorf("the cluster could not be read: %w", gap))
	}
	shown := evidence()
	if !shown.Identified || shown.Against != nil {
		return Unproved(shown.Against)
	}
	return Proof{basis: identified, census: census}
}

// Unproved returns a proof that proves nothing, for the reason given.
func Unproved(why error) Proof { return Proof{doubt: why} }

// Forced returns the proof that force_destroy gives. The setting replaces the cloud's evidence, and no more.
// A cluster that does not answer must pass the same check as for cluster_deleted.
func Forced(census workload.Census, livingMachine func() (string, error)) Proof {
	if !fitsDeletion(census.Gap()) {
		return Prove(census, func() Evidence { return Evidence{Identified: true} })
	}
	switch machine, err := livingMachine(); {
	case err != nil:
		return Unproved(fmt.Errorf("force_destroy has no effect, because the search for the cluster's machines failed: %w", err))
	case machine != "":
		return Unproved(fmt.Errorf("force_destroy has no effect while the cloud shows a machine of the cluster: %s", machine))
	default:
		return Proof{basis: deleted, census: census}
	}
}

// Renew returns the proof for a newer census of the same cluster.
func (p Proof) Renew(census workload.Census) Proof {
	switch {
	case p.basis == identified:
		return Prove(census, func() Evidence { return Evidence{Identified: true} })
	case p.basis == deleted && !fitsDeletion(census.Gap()):
		return Unproved(errAnswersAgain)
	default:
		p.census = census
		return p
	}
}

// Holds reports whether the proof can show anything to be gone.
func (p Proof) Holds() bool { return p.basis != unproved }

// ClusterDeleted reports whether the proof rests on the setting which says that the cluster no longer exists.
func (p Proof) ClusterDeleted() bool { return p.basis == deleted }

// Doubt returns why the proof does not hold. It is for messages.
func (p Proof) Doubt() error {
	if p.Holds() {
		return nil
	}
	return cmp.Or(p.doubt, errNotProved)
}

// Gone reports whether the workload is proved to exist no longer. With the cluster, all is gone that was not seen alive.
func (p Proof) Gone(ref workload.Ref) bool {
	_, presence := p.census.Find(ref)
	switch p.basis {
	case identified:
		return presence == workload.Absent
	case deleted:
		return presence != workload.Present
	default:
		return false
	}
}

// MayHide reports whether the cluster may have Services that the census does not show: a cluster is
// configured, it could not be asked, and nobody has said that it is deleted.
func (p Proof) MayHide(census workload.Census) bool {
	gap := census.Gap()
	return gap != nil && !errors.Is(gap, workload.ErrNoCluster) && !p.ClusterDeleted()
}
