package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
)

// undoTimeout bounds the undoing of a step that failed, perhaps for lack of time.
const undoTimeout = time.Minute

func undoContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
}

// Declaration is a binding as one resource declares it, in AWS and in the cluster.
type Declaration struct {
	ID   ID
	Spec Spec
	// InCluster is the TargetGroupBinding. Its API, name and target group are zero until they are known.
	InCluster cluster.Binding
	// Force lets a destroy go on although the TargetGroupBinding cannot be deleted.
	Force bool
	// WaitForTargets makes a create or an update wait for a healthy target.
	WaitForTargets bool
}

// Result is what a create or an update leaves.
type Result struct {
	LoadBalancer model.LoadBalancer
	// Made is the declaration with the names and ARNs of the parts that exist.
	Made     Declaration
	Warnings []refusal.Warning
	// Begun says that something may have been written, and is still there.
	Begun bool
	// Done says that every part is as declared. Only the wait for targets can have failed.
	Done bool
}

// Binder orders a binding's steps across AWS and the cluster.
//
// The listener is made last. Until it exists, every step can simply be made again,
// so a create that was killed converges; once it does, a second create is refused
// with the import block.
type Binder struct {
	AWS     *api.Client
	Turns   *Turns
	Cluster func(context.Context) (*cluster.Client, error)
	Ignore  ownership.IgnoreRules
}

// Create makes a binding. After an error it undoes what it can.
func (b Binder) Create(ctx context.Context, want Declaration) (Result, error) {
	turn, err := b.Turns.Await(ctx, b.AWS, want.ID)
	if err != nil {
		return Result{}, err
	}
	defer turn.End()

	out, err := b.apply(ctx, want, nil)
	if err == nil {
		turn.Created(out.Made.ID.GroupName)
	} else if out.Begun {
		out.Begun = !b.undo(ctx, out.Made)
	}
	return out, err
}

// Update makes every part of a binding match its new declaration.
func (b Binder) Update(ctx context.Context, want, prior Declaration) (Result, error) {
	want.ID.Listener = prior.ID.Listener
	if err := b.awaitSuccessor(ctx, want, prior); err != nil {
		return Result{}, err
	}
	var warnings []refusal.Warning
	want.Spec, warnings = want.Spec.after(prior.Spec)
	out, err := b.apply(ctx, want, &prior)
	out.Warnings = append(out.Warnings, warnings...)
	return out, err
}

// apply takes a nil prior for a new binding.
func (b Binder) apply(ctx context.Context, want Declaration, prior *Declaration) (Result, error) {
	lb, err := Check(ctx, b.AWS, want.ID, want.Spec, snapshot.Fresh)
	if err != nil {
		return Result{}, err
	}
	half, err := b.connect(ctx)
	if err != nil {
		return Result{}, err
	}
	before := *cmp.Or(prior, &Declaration{})
	if err := b.awaitAdmitted(ctx, lb, want, before); err != nil {
		return Result{}, err
	}
	if want.InCluster.API, err = chooseAPI(half.served, want.InCluster.API, before.InCluster.API); err != nil {
		return Result{}, err
	}
	want.ID.LoadBalancer, want.ID.GroupName = model.Reference{ARN: lb.ARN}, cmp.Or(want.ID.GroupName, want.Spec.GroupName(lb.ARN))
	want.InCluster.Name = want.ID.GroupName
	var old cluster.Binding
	if prior != nil {
		if old, err = b.existing(ctx, half, want, before); err != nil {
			return Result{}, err
		}
	}

	out := Result{LoadBalancer: lb, Made: want, Begun: true}
	request := GroupRequest{Name: want.ID.GroupName, VPCID: lb.VPCID, Spec: want.Spec, PriorTags: before.Spec.Tags, Ignore: b.Ignore}
	group, err := EnsureGroup(ctx, b.AWS, request)
	if err != nil {
		return out, err
	}
	out.Made.InCluster.TargetGroupARN = string(group.ARN)
	if err := rebind(ctx, half.client, old, out.Made.InCluster); err != nil {
		return out, errors.Join(err, b.restoreGroup(ctx, request, prior))
	}
	listener, err := EnsureListener(ctx, b.AWS, want.ID, want.Spec, group.ARN)
	if err != nil {
		return out, err
	}
	out.Made.ID.Listener = listener.ARN
	if err := ensureCertificates(ctx, b.AWS, listener, want.Spec.MoreCertificates, before.Spec.MoreCertificates); err != nil {
		return out, err
	}

	out.Done = true
	out.Warnings, err = b.confirm(ctx, half.client, out.Made)
	out.Warnings = append(out.Warnings, notAdmittedWarnings(lb, want, before)...)
	return out, err
}

// existing returns the TargetGroupBinding that an update starts from, or the zero one.
func (b Binder) existing(ctx context.Context, half clusterHalf, want, prior Declaration) (cluster.Binding, error) {
	live, err := Read(ctx, b.AWS, want.ID, snapshot.Fresh)
	if err != nil {
		return cluster.Binding{}, err
	}
	prior.InCluster.MultiCluster = want.InCluster.MultiCluster
	return b.find(ctx, half, prior.InCluster, live.Group)
}

// restoreGroup gives the target group back the settings of the Service that it stays with.
func (b Binder) restoreGroup(ctx context.Context, applied GroupRequest, prior *Declaration) error {
	if prior == nil || ctx.Err() != nil {
		return nil // After a wait that was cut short, the tag is the only trace of where the TargetGroupBinding may be.
	}
	applied.PriorTags = applied.Spec.Tags
	applied.Spec, _ = prior.Spec.after(applied.Spec) // The caller reports the failure, and needs no warning.
	_, err := EnsureGroup(ctx, b.AWS, applied)
	return err
}

// undo takes down what a failed create made, and reports whether nothing is left.
func (b Binder) undo(ctx context.Context, made Declaration) bool {
	if errors.Is(ctx.Err(), context.Canceled) {
		return false
	}
	ctx, cancel := undoContext(ctx)
	defer cancel()
	// Whatever refused the TargetGroupBinding may also forbid reading it.
	err := b.deleteInCluster(ctx, made, model.TargetGroup{})
	return (err == nil || cluster.Forbidden(err)) && Unbind(ctx, b.AWS, made.ID) == nil
}

// Remove takes a binding down. The TargetGroupBinding goes first, so that nothing
// changes if the cluster cannot be reached.
func (b Binder) Remove(ctx context.Context, prior Declaration) ([]refusal.Warning, error) {
	turn, err := b.Turns.Await(ctx, b.AWS, prior.ID)
	if err != nil {
		return nil, err
	}
	defer turn.End()
	if turn.TakenOver(prior.ID.GroupName) {
		return nil, nil
	}

	live, err := readWithRules(ctx, b.AWS, prior.ID)
	if err != nil {
		return nil, err
	}
	if ignored := live.Ignored(b.Ignore); ignored != nil {
		return ignored, nil
	}
	if err := live.CheckUnbind(); err != nil {
		return nil, err
	}
	warnings, err := b.removeInCluster(ctx, prior, live.Group)
	if err != nil {
		return nil, err
	}
	if prior.InCluster.MultiCluster && !prior.Force && live.Group.ARN != "" {
		if others, err := b.AWS.Targets(ctx, live.Group.ARN); err != nil || others.Registered > 0 {
			return sharedGroupWarning(prior.ID, others.Registered), err
		}
	}
	return warnings, Unbind(ctx, b.AWS, prior.ID)
}

// removeInCluster deletes the TargetGroupBinding. With Force, a failure is only a warning.
func (b Binder) removeInCluster(ctx context.Context, prior Declaration, group model.TargetGroup) ([]refusal.Warning, error) {
	if deadline, ok := ctx.Deadline(); ok && prior.Force {
		// A finalizer that no controller removes must leave time for the rest.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, min(undoTimeout, time.Until(deadline)/2))
		defer cancel()
	}
	err := b.deleteInCluster(ctx, prior, group)
	if err == nil || !prior.Force {
		return nil, err
	}
	return []refusal.Warning{{
		Summary: "TargetGroupBinding not deleted",
		Detail:  fmt.Sprintf("The provider could not delete %s. The destroy continues, because force_destroy is set. The cause was:\n\n%v", prior.InCluster, err),
		Cure:    "If the cluster still exists, delete the TargetGroupBinding there.",
	}}, nil
}

func sharedGroupWarning(id ID, targets int) []refusal.Warning {
	if targets == 0 {
		return nil
	}
	return []refusal.Warning{{
		Summary: "Listener left in place",
		Detail:  fmt.Sprintf("Target group %q still has %d targets that others registered. So the target group and its listener on port %d stay.", id.GroupName, targets, id.Port),
		Cure:    fmt.Sprintf("To remove them later, import %s and destroy it again.", id),
	}}
}
