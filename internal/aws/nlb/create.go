package nlb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/evidence"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/find"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/siblings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const outliveServices = "If the load balancer must stay when its Services are deleted, use " + model.BindingType + " instead."

// CheckCreate makes the checks of Create and writes nothing. The load balancer
// that the resource is replacing, if any, is taken to be gone by then.
func CheckCreate(ctx context.Context, client *api.Client, request edit.Request, replaced model.ARN) ([]refusal.Warning, error) {
	return confirmed(func(freshness snapshot.Freshness) ([]refusal.Warning, error) {
		all, err := client.NetworkLoadBalancers(ctx, freshness)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(all, func(lb model.LoadBalancer) bool { return request.Desired.Adopts(lb) })
		if at < 0 {
			_, warnings, err := reviewNew(ctx, client, request, all, replaced, freshness)
			return warnings, err
		}
		lb, err := client.WithListeners(ctx, all[at], freshness)
		if err == nil {
			lb, err = WithAttributes(ctx, client, lb, request.Desired)
		}
		if err != nil {
			return nil, err
		}
		_, ch, err := review(ctx, client, lb, request.Adopting(), freshness)
		return append(ch.Warnings, refusal.Warning{
			Summary: "A controller's load balancer will be adopted",
			Detail: fmt.Sprintf("The %s already has these addresses. Terraform adopts it, and creates nothing. "+
				"It is still deleted with its %s. Its Elastic IPs stay.", lb.Describe(), lb.Origin().Workload),
			Cure: outliveServices,
		}), err
	})
}

// reviewNew checks that a load balancer can be made, and returns where.
func reviewNew(ctx context.Context, client *api.Client, request edit.Request, all []model.LoadBalancer, replaced model.ARN, freshness snapshot.Freshness) (edit.Placement, []refusal.Warning, error) {
	desired := request.Desired
	placed, err := place(ctx, client, desired.Mappings, freshness)
	if err != nil {
		return edit.Placement{}, nil, err
	}
	for _, lb := range all {
		if lb.ARN != replaced && strings.EqualFold(lb.Name, desired.Name) {
			return edit.Placement{}, nil, nameTaken(lb)
		}
	}
	if err := checkNewAttributes(ctx, client, desired.Attributes, all); err != nil {
		return edit.Placement{}, nil, err
	}
	var warnings []refusal.Warning
	if desired.LendTo != nil {
		future := desired.Shape(placed)
		future.ARN = replaced
		if warnings, err = checkLendable(ctx, client, future, request, freshness); err != nil {
			return edit.Placement{}, nil, err
		}
	}
	return placed, warnings, checkFree(ctx, client, placed, replaced, request, freshness)
}

func nameTaken(holder model.LoadBalancer) error {
	detail := fmt.Sprintf("The name is used by %s. Its ARN is %s.", holder.Describe(), holder.ARN)
	if holder.Tags.Marked() {
		detail += " This provider made it. It may belong to another resource, to an interrupted apply, or to this resource if that is tainted."
	}
	return &refusal.Error{
		Summary:  "Load balancer name in use",
		Detail:   detail,
		Unless:   fmt.Sprintf("Unless this run deletes load balancer %q first, the apply fails.", holder.Name),
		Cure:     "Choose another name. " + adviceOn(holder),
		Argument: refusal.At("name"),
		Live:     true,
		Obstacle: obstacleOf(holder),
	}
}

// adviceOn says what else can be done about a load balancer that is in the way.
func adviceOn(lb model.LoadBalancer) string {
	advice := "To manage that load balancer, import it:\n\n" + refusal.ImportBlock(model.LoadBalancerType, string(lb.ARN))
	if lb.Tags.Marked() {
		return siblings.DestroyFirst + " " + advice
	}
	return advice
}

func obstacleOf(lb model.LoadBalancer) refusal.Obstacle {
	return refusal.Obstacle{ID: string(lb.ARN), Ours: lb.Tags.Marked()}
}

// checkLendable refuses a loan that the controller would answer by deleting a
// load balancer, or by undoing what is declared.
func checkLendable(ctx context.Context, client *api.Client, lb model.LoadBalancer, request edit.Request, freshness snapshot.Freshness) ([]refusal.Warning, error) {
	loan := *request.Desired.LendTo
	refuse := func(detail, unless, cure string) error {
		return &refusal.Error{Summary: "Load balancer cannot be lent", Detail: detail, Unless: unless, Cure: cure, Argument: refusal.At("lend_to"), Live: true}
	}
	rivals, err := find.Matching(ctx, client, find.Query{Cluster: loan.Cluster, Workload: workload.ServiceRef(loan.Service)}, freshness)
	if err != nil {
		return nil, err
	}
	for _, rival := range rivals {
		if rival.ARN != lb.ARN {
			return nil, refuse(fmt.Sprintf("The Service already has %s. The controller would delete one of the two load balancers.", rival.Describe()),
				fmt.Sprintf("Unless this run deletes load balancer %q first, the apply fails.", rival.Name),
				"Delete the Service first, or import its load balancer:\n\n"+refusal.ImportBlock(model.LoadBalancerType, string(rival.ARN)))
		}
	}

	hold := owners.Hold{Origin: loan.Origin()}
	hold.Service, hold.Presence = evidence.CensusFor(ctx, request.Witness, workload.ServiceRef(loan.Service), freshness).Lookup(loan.Service)
	if askedFor, ok := askedScheme(hold.Service); ok && askedFor != lb.Scheme {
		return nil, refuse(fmt.Sprintf("Service %s asks for an %s load balancer, but this one is %s. The controller would delete it.", loan.Service, askedFor, lb.Scheme),
			fmt.Sprintf("Unless this run changes the scheme of Service %s first, the apply fails.", loan.Service),
			"Give the Service and the load balancer the same scheme.")
	}
	everything := edit.Change{AddTags: request.Desired.Tags, SecurityGroups: request.Desired.SecurityGroups, Retyped: lb.Zones, Attributes: request.Desired.Attributes}
	if lb.SourceNAT {
		everything.SourceNAT = &edit.SourceNATStep{On: true, Zones: lb.Zones}
	}
	return []refusal.Warning{{
		Summary: "A lent load balancer is deleted with its Service",
		Detail: fmt.Sprintf("The AWS Load Balancer Controller will own this load balancer. When you delete Service %s, the controller deletes the load balancer. "+
			"The Elastic IPs stay. The ARN and the DNS name are lost.", loan.Service),
		Cure:     outliveServices,
		Argument: refusal.At("lend_to"),
	}}, edit.RefuseUndone(everything.UndoneBy(hold, model.LoadBalancer{Scheme: lb.Scheme, AddressType: lb.AddressType, SourceNAT: lb.SourceNAT}, request.Desired))
}

// askedScheme reads a Service as the AWS Load Balancer Controller does.
func askedScheme(svc workload.Service) (model.Scheme, bool) {
	if scheme, ok := svc.Annotations[model.AnnotationScheme]; ok {
		return model.Scheme(scheme), true
	}
	internal, ok := svc.Annotations[model.AnnotationInternal]
	if strings.EqualFold(internal, "false") {
		return model.InternetFacing, true
	}
	return model.Internal, ok
}

// Create makes the load balancer, or adopts the controller's that has its
// addresses, and waits until it is active. After an error, the result has a load
// balancer only if this call made one.
func (w *Writer) Create(ctx context.Context, request edit.Request) (Result, error) {
	run := &creation{client: w.Client, arrivalTime: w.ArrivalTime, request: request, token: uuid.NewString(), started: time.Now()}
	err := w.Converge(ctx, fmt.Sprintf("load balancer %q to be created", request.Desired.Name), run.next)
	if err != nil {
		return Result{LoadBalancer: run.made}, run.explainUnconfirmed(err)
	}
	if run.adopted == "" {
		return Result{LoadBalancer: run.made}, w.setFirstAttributes(ctx, run.made, request.Desired)
	}
	result, err := w.Update(ctx, run.adopted, request.Adopting())
	if err != nil {
		return Result{}, err
	}
	w.adopted.Store(run.adopted, true)
	result.Adopted = true
	return result, nil
}

// creation is the state of one Create between its rounds.
type creation struct {
	client      *api.Client
	request     edit.Request
	token       string
	arrivalTime time.Duration
	started     time.Time

	// answered is the ARN that AWS answered with. It does not prove that the load
	// balancer is new: a create with equal settings returns an existing one.
	answered model.ARN
	// unconfirmed is set while a request may have taken effect unseen.
	unconfirmed bool
	made        model.LoadBalancer
	adopted     model.ARN
}

func (run *creation) next(ctx context.Context) (*model.Write, error) {
	if run.answered != "" {
		return nil, run.confirm(ctx)
	}
	all, err := run.client.NetworkLoadBalancers(ctx, snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	for _, lb := range all {
		switch {
		case lb.Tags[model.TagMark] == run.token:
			run.answered = lb.ARN
			return nil, run.confirm(ctx)
		case run.request.Desired.Adopts(lb):
			run.adopted = lb.ARN
			return nil, nil
		}
	}
	placed, _, err := reviewNew(ctx, run.client, run.request, all, "", snapshot.Fresh)
	arriving := errors.Is(err, errAsked) && withinGrace(ctx, run.started, run.arrivalTime)
	if arriving || errors.Is(err, errReleasing) || err != nil && run.overtaken(ctx) {
		return nil, wait.Again(err)
	}
	if err != nil {
		return nil, err
	}
	return run.create(placed), nil
}

// overtaken tells whether what is in the way has come since the round began, and is
// the result of this create's own lost request or a load balancer to adopt.
func (run *creation) overtaken(ctx context.Context) bool {
	all, _ := run.client.NetworkLoadBalancers(ctx, snapshot.Fresh) // On failure, the refusal at hand stands.
	return slices.ContainsFunc(all, func(lb model.LoadBalancer) bool {
		return lb.Tags[model.TagMark] == run.token || run.request.Desired.Adopts(lb)
	})
}

func (run *creation) confirm(ctx context.Context) error {
	lb, err := run.client.ReadParts(ctx, run.answered)
	switch {
	case errors.Is(err, api.ErrNotFound):
		return wait.Again(errors.New("AWS accepted the request, and does not show the load balancer yet"))
	case err != nil:
		return err
	}
	// The Service's controller may have removed the mark already.
	loan := run.request.Desired.LendTo
	takenUp := loan != nil && !lb.Tags.Marked() && lb.Origin() == loan.Origin()
	run.unconfirmed = false
	if lb.Tags[model.TagMark] != run.token && !takenUp {
		return nameTaken(lb)
	}
	run.made = lb
	return lb.CheckActive()
}

func (run *creation) create(placed edit.Placement) *model.Write {
	lb := run.request.Desired.Shape(placed)
	lb.Tags = lb.Tags.With(model.Tags{model.TagMark: run.token})
	declared := run.request.Desired.Keys()
	declared[owners.SelfKey], declared[owners.TagKey(model.TagMark)] = true, true
	return &model.Write{
		What:     fmt.Sprintf("create load balancer %q", lb.Name),
		After:    owners.Entries(lb, workload.Census{}),
		Intent:   ownership.Intent{Declared: declared},
		LagCodes: []string{"ResourceInUse"}, UnseenCodes: edit.UnseenCodes,
		Send: func(ctx context.Context, w model.Writers) error {
			answered, err := w.CreateLoadBalancer(ctx, lb)
			run.unconfirmed = run.unconfirmed || !api.IsRefused(err)
			if api.HasCode(err, "DuplicateLoadBalancerName") {
				return &refusal.Error{
					Summary:  "Load balancer name in use",
					Detail:   fmt.Sprintf("Another load balancer in this account and region is named %q. It may be of another type.", lb.Name),
					Cure:     "Choose another name.",
					Argument: refusal.At("name"),
				}
			}
			run.answered = answered
			return err
		},
	}
}

// explainUnconfirmed adds to an error that a load balancer may exist which no state records.
func (run *creation) explainUnconfirmed(err error) error {
	if err == nil || !run.unconfirmed {
		return err
	}
	return errors.Join(err, &refusal.Error{
		Summary: "The load balancer may exist",
		Detail:  fmt.Sprintf("The provider asked AWS to create load balancer %q, but could not confirm the result.", run.request.Desired.Name),
		Cure:    "Apply again. If the load balancer exists, that apply shows the import block for it.",
	})
}
