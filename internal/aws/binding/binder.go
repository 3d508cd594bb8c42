package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Declaration is a binding as one resource declares it, in AWS and in the cluster.
type Declaration struct {
	ID      ID
	Spec    Spec
	Cluster workload.ClusterName
	// InCluster is the TargetGroupBinding. Its API, name and target group are zero until they are known.
	InCluster targetgroupbinding.Binding
	// Force lets a destroy go on although the TargetGroupBinding cannot be deleted.
	Force bool
	// WaitForTargets makes a create or an update wait for a healthy target.
	WaitForTargets bool
}

// Targets returns the part that is in the cluster.
func (d Declaration) Targets() targets.Spec {
	return targets.Spec{Cluster: d.Cluster, Binding: d.InCluster, Entrance: fmt.Sprintf("port %d", d.ID.Port), Force: d.Force, WaitForTargets: d.WaitForTargets}
}

// Result is what a create or an update leaves.
type Result struct {
	LoadBalancer model.LoadBalancer
	// Made is the declaration with the names and ARNs of the parts that exist.
	Made     Declaration
	Warnings []refusal.Warning
	// Begun says that something may have been written, and is still there.
	Begun bool
	// Committed says that the traffic has moved to the new TargetGroupBinding, even if there is an error.
	Committed bool
	// Done says that every part is as declared. Only the wait for targets can have failed.
	Done bool
}

// Binder orders a binding's steps across AWS and the cluster.
//
// The listener is made last. Until it exists, every step can simply be made again,
// so a create that was killed converges; once it does, a second create is refused
// with the import block.
type Binder struct {
	targets.Keeper
	Turns  *Turns
	Ignore ownership.IgnoreRules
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
	if err := b.AwaitSuccessor(ctx, want.Targets(), prior.Targets()); err != nil {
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
	conn, err := b.Connect(ctx, want.Cluster)
	if err != nil {
		return Result{}, err
	}
	before := *cmp.Or(prior, &Declaration{})
	if err := b.awaitAdmitted(ctx, lb, want, before); err != nil {
		return Result{}, err
	}
	if want.InCluster.API, err = conn.ChooseAPI(want.InCluster.API, before.InCluster.API); err != nil {
		return Result{}, err
	}
	want.ID.LoadBalancer, want.ID.GroupName = model.Reference{ARN: lb.ARN}, cmp.Or(want.ID.GroupName, want.Spec.GroupName(lb.ARN))
	want.InCluster.Name = want.ID.GroupName
	var old targets.Survey
	if prior != nil {
		if old, err = b.existing(ctx, conn, want, before); err != nil {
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
	placed, err := b.Place(ctx, conn, out.Made.Targets(), old)
	out.Warnings, out.Committed = placed.Warnings, placed.Committed
	if err != nil && placed.Committed {
		return out, err
	}
	if err != nil {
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
	warnings, err := b.Confirm(ctx, conn, placed.Spec, untaggedWarnings(want)...)
	out.Warnings = slices.Concat(out.Warnings, warnings, notAdmittedWarnings(lb, want, before))
	return out, err
}

// existing returns the TargetGroupBindings that an update starts from.
func (b Binder) existing(ctx context.Context, conn targets.Connection, want, prior Declaration) (targets.Survey, error) {
	live, err := Read(ctx, b.AWS, want.ID, snapshot.Fresh)
	if err != nil {
		return targets.Survey{}, err
	}
	return b.Survey(ctx, conn, want.Targets(), prior.Targets(), live.Group)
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
	ctx, cancel := targets.UndoContext(ctx)
	defer cancel()
	// Whatever refused the TargetGroupBinding may also forbid reading it.
	made.Force = false
	_, err := b.removal(made, model.TargetGroup{}).Run(ctx)
	return (err == nil || apiserver.Forbidden(err)) && Unbind(ctx, b.AWS, made.ID) == nil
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
	warnings, err := b.removal(prior, live.Group).Run(ctx)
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

func (b Binder) removal(applied Declaration, group model.TargetGroup) targets.Removal {
	return targets.Removal{
		Keeper: b.Keeper, Applied: applied.Targets(), Group: group,
		FreeGroup: func(ctx context.Context) error { return closePort(ctx, b.AWS, applied.ID) },
	}
}

func sharedGroupWarning(id ID, others int) []refusal.Warning {
	if others == 0 {
		return nil
	}
	return []refusal.Warning{{
		Summary: "Listener left in place",
		Detail:  fmt.Sprintf("Target group %q still has %d targets that others registered. So the target group and its listener on port %d stay.", id.GroupName, others, id.Port),
		Cure:    fmt.Sprintf("To remove them later, import %s and destroy it again.", id),
	}}
}
