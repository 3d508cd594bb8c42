package binding

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// ArgTargetGroup is the argument that names somebody else's target group.
const ArgTargetGroup = "target_group_arn"

// GroupBinder binds a Service to a target group that somebody else has made. It changes nothing in AWS.
type GroupBinder struct {
	targets.Keeper
	Turns *Turns
}

// GroupResult is what a create or an update of a GroupBinder leaves.
type GroupResult struct {
	targets.Placed
	// Done says that the TargetGroupBinding is as declared. Only the wait for targets can have failed.
	Done bool
}

// nameOf is the same at every attempt, so a create that was interrupted finds what it made.
func nameOf(spec targets.Spec) string {
	const hashBytes = 8
	sum := sha256.Sum256(fmt.Appendln(nil, spec.TargetGroupARN, spec.Service(), spec.ServicePort))
	return fmt.Sprintf("%s%x", model.OwnPrefix, sum[:hashBytes])
}

func (b GroupBinder) awaitTurn(ctx context.Context, spec targets.Spec) (Turn, error) {
	return b.Turns.await(ctx, portKey{arn: model.ARN(spec.TargetGroupARN)}, spec.Entrance)
}

// Create makes the TargetGroupBinding. If the wait for targets fails, it stays: the next create finds it.
func (b GroupBinder) Create(ctx context.Context, want targets.Spec) (GroupResult, error) {
	turn, err := b.awaitTurn(ctx, want)
	if err != nil {
		return GroupResult{}, err
	}
	defer turn.End()
	want.Name = nameOf(want)
	out, err := b.apply(ctx, want, want)
	if out.Done {
		turn.Created(out.Spec.Name)
	}
	return out, err
}

// Update makes the TargetGroupBinding match its new declaration.
func (b GroupBinder) Update(ctx context.Context, want, prior targets.Spec) (GroupResult, error) {
	want.Name, want.TargetType = prior.Name, prior.TargetType
	if err := b.AwaitSuccessor(ctx, want, prior); err != nil {
		return GroupResult{}, err
	}
	return b.apply(ctx, want, prior)
}

func (b GroupBinder) apply(ctx context.Context, want, prior targets.Spec) (GroupResult, error) {
	group, err := b.awaitGroup(ctx, want)
	if err != nil {
		return GroupResult{}, err
	}
	want.TargetType, want.Admission.UDP = string(group.TargetType), group.Protocol.CarriesUDP()
	conn, err := b.Connect(ctx, want.Cluster)
	if err != nil {
		return GroupResult{}, err
	}
	if want.API, err = conn.ChooseAPI(want.API, prior.API); err != nil {
		return GroupResult{}, err
	}
	seen, err := b.Survey(ctx, conn, want, prior, group)
	if err != nil {
		return GroupResult{}, err
	}
	placed, err := b.Place(ctx, conn, want, seen)
	if err != nil {
		return GroupResult{Placed: placed}, err
	}
	warnings, err := b.Confirm(ctx, conn, placed.Spec)
	placed.Warnings = append(placed.Warnings, warnings...)
	if want.API == targetgroupbinding.AutoModeAPI && prior.API != want.API {
		placed.Warnings = append(placed.Warnings, refusal.Warning{
			Summary: "EKS Auto Mode will delete the target group",
			Detail:  fmt.Sprintf("EKS Auto Mode deletes %s together with this binding, or with the cluster. It registers targets only if the target group has the tag %s.", want.Entrance, model.TagAutoModeCluster),
			Cure:    "Give the target group that tag. Replace the target group whenever you replace this resource.", Argument: refusal.At(ArgTargetGroup),
		})
	}
	return GroupResult{Placed: placed, Done: true}, err
}

// awaitGroup is CheckGroup with a short wait, since AWS may not list yet what the same apply has made.
func (b GroupBinder) awaitGroup(ctx context.Context, want targets.Spec) (group model.TargetGroup, err error) {
	err = wait.Briefly(ctx, "AWS to list the target group and the security groups", b.AWS.ListingTime, func(ctx context.Context) error {
		var err error
		group, err = b.CheckGroup(ctx, want)
		if refused, ok := errors.AsType[*refusal.Error](err); ok && refused.Live {
			return wait.Again(err)
		}
		return err
	})
	return group, err
}

// CheckGroup returns the target group if the binding may fill it.
func (b GroupBinder) CheckGroup(ctx context.Context, want targets.Spec) (model.TargetGroup, error) {
	group, err := b.AWS.TargetGroup(ctx, model.ARN(want.TargetGroupARN))
	if err != nil {
		return group, refusal.Map(err, func(refused *refusal.Error) {
			refused.Argument, refused.Live = refusal.At(ArgTargetGroup), errors.Is(err, api.ErrNotFound)
		})
	}
	if group.TargetType != model.TargetPods && group.TargetType != model.TargetNodes {
		return group, &refusal.Error{
			Summary: "The target group cannot have a Service's targets",
			Detail:  fmt.Sprintf("Target group %q has the target type %q.", group.Name, group.TargetType),
			Cure:    `Give it the target type "ip" for pods, or "instance" for node ports.`, Argument: refusal.At(ArgTargetGroup),
		}
	}
	// The controller keeps the rules of all bindings in one set, so it would fail on the others too.
	if missing, _ := b.AWS.MissingSecurityGroups(ctx, group.VPCID, want.Admission.From); len(missing) > 0 {
		refused := model.NoSecurityGroup(group.VPCID, missing[0], refusal.At(targets.ArgAllowFrom))
		refused.Live = true
		return group, refused
	}
	return group, nil
}

// Group returns the target group, or the zero one if it is gone.
func (b GroupBinder) Group(ctx context.Context, applied targets.Spec) (model.TargetGroup, error) {
	group, err := b.AWS.TargetGroup(ctx, model.ARN(applied.TargetGroupARN))
	if errors.Is(err, api.ErrNotFound) {
		return model.TargetGroup{}, nil
	}
	return group, err
}

// Remove deletes the TargetGroupBinding. The controller then deregisters its targets.
func (b GroupBinder) Remove(ctx context.Context, applied targets.Spec) ([]refusal.Warning, error) {
	turn, err := b.awaitTurn(ctx, applied)
	if err != nil {
		return nil, err
	}
	defer turn.End()
	if turn.TakenOver(applied.Name) {
		return nil, nil
	}
	group, err := b.Group(ctx, applied)
	if err != nil {
		return nil, err
	}
	return targets.Removal{Keeper: b.Keeper, Applied: applied, Group: group}.Run(ctx)
}

// Adopt returns the TargetGroupBinding that an import names, unless another owner would fight over it.
func (b GroupBinder) Adopt(ctx context.Context, named targets.Spec) (targetgroupbinding.Binding, error) {
	const summary = "Cannot import the TargetGroupBinding"
	live, err := b.Read(ctx, named, model.TargetGroup{})
	switch {
	case err != nil:
		return live, err
	case live.Name != named.Name:
		return live, &refusal.Error{
			Summary: summary, Detail: fmt.Sprintf("The cluster has no %s.", named.BindingName),
			Cure: "Give the name of the TargetGroupBinding, and not that of the Service. The command kubectl get targetgroupbindings lists them.",
		}
	case live.MadeByOther():
		return live, &refusal.Error{
			Summary: summary, Detail: fmt.Sprintf("%s belongs to a load balancer of the controller, or to an %s.", live, model.BindingType),
			Cure: "Do not import it. Its owner would undo each change.",
		}
	}
	return live, nil
}
