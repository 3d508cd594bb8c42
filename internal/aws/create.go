package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// fits says that a controller holds the load balancer, and that it has every declared
// zone with the declared addresses. One that this provider still marks is another resource's.
func (s Spec) fits(lb LoadBalancer) bool {
	_, inPlace := settledPlacement(lb, s.Mappings)
	return !lb.Origin().IsZero() && !lb.Tags.Marked() && inPlace && lb.Scheme == s.Scheme
}

// adopts says whether a create takes the load balancer as it is: it fits, and is
// singled out by a fixed address, by its name or by the loan.
func (s Spec) adopts(lb LoadBalancer) bool {
	if !s.fits(lb) {
		return false
	}
	if s.LendTo != nil {
		return lb.Origin() == s.LendTo.origin()
	}
	fixed := func(m Mapping) bool { return m.HasElasticIP() || m.PrivateIP.IsValid() || m.IPv6.IsValid() }
	return slices.ContainsFunc(s.Mappings, fixed) || strings.EqualFold(lb.Name, s.Name)
}

// CheckCreate makes the checks of Create and writes nothing. The load balancer
// that the resource is replacing, if any, is taken to be gone by then.
func (c *Client) CheckCreate(ctx context.Context, request Request, replaced ARN) ([]refusal.Warning, error) {
	return confirmed(func(freshness snapshot.Freshness) ([]refusal.Warning, error) {
		all, err := c.NetworkLoadBalancers(ctx, freshness)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(all, func(lb LoadBalancer) bool { return request.Desired.adopts(lb) })
		if at < 0 {
			_, warnings, err := c.reviewNew(ctx, request, all, replaced, freshness)
			return warnings, err
		}
		lb, err := c.WithListeners(ctx, all[at], freshness)
		if err != nil {
			return nil, err
		}
		_, ch, err := c.review(ctx, lb, request, freshness)
		return append(ch.warnings, refusal.Warning{
			Summary: "A controller's load balancer will be adopted",
			Detail: fmt.Sprintf("The %s already has these addresses, so nothing is created. "+
				"It is still deleted with its Service; Elastic IPs stay.", lb.Describe()),
			Cure: "For a load balancer that outlives its Services, use " + bindingType + ".",
		}), err
	})
}

// reviewNew checks that a load balancer can be made, and returns where.
func (c *Client) reviewNew(
	ctx context.Context, request Request, all []LoadBalancer, replaced ARN, freshness snapshot.Freshness,
) (placement, []refusal.Warning, error) {
	desired := request.Desired
	placed, err := c.place(ctx, desired.Mappings, freshness)
	if err != nil {
		return placement{}, nil, err
	}
	for _, lb := range all {
		if lb.ARN != replaced && strings.EqualFold(lb.Name, desired.Name) {
			return placement{}, nil, nameTaken(lb)
		}
	}
	var warnings []refusal.Warning
	if desired.LendTo != nil {
		future := desired.shape(placed)
		future.ARN = replaced
		if warnings, err = c.checkBorrower(ctx, future, request, freshness); err != nil {
			return placement{}, nil, err
		}
	}
	return placed, warnings, c.checkFree(ctx, placed, replaced, request, freshness)
}

func nameTaken(holder LoadBalancer) error {
	detail := fmt.Sprintf("The name is taken by %s, %s.", holder.Describe(), holder.ARN)
	if holder.Tags.Marked() {
		detail += " This provider made it: for another resource, in an apply that was interrupted, or for this one if it is tainted."
	}
	return &refusal.Error{
		Summary:  "Load balancer name in use",
		Detail:   detail,
		Cure:     "Choose another name, or import it:\n\n" + refusal.ImportBlock(loadBalancerType, string(holder.ARN)),
		Argument: refusal.At("name"),
		Live:     true,
	}
}

// shape is the load balancer that the spec describes.
func (s Spec) shape(placed placement) LoadBalancer {
	return LoadBalancer{
		Name: s.Name, Scheme: s.Scheme, AddressType: s.AddressType, VPCID: placed.vpcID,
		Zones: placed.zones, SecurityGroups: s.SecurityGroups, Tags: s.allTags(),
	}
}

// checkBorrower refuses a loan that the controller would answer by deleting a
// load balancer, or by undoing what is declared.
func (c *Client) checkBorrower(ctx context.Context, lb LoadBalancer, request Request, freshness snapshot.Freshness) ([]refusal.Warning, error) {
	loan := *request.Desired.LendTo
	refuse := func(detail, cure string) error {
		return &refusal.Error{Summary: "Load balancer cannot be lent", Detail: detail, Cure: cure, Argument: refusal.At("lend_to"), Live: true}
	}
	rivals, err := c.Matching(ctx, Selector{Cluster: loan.Cluster, Service: loan.Service}, freshness)
	if err != nil {
		return nil, err
	}
	for _, rival := range rivals {
		if rival.ARN != lb.ARN {
			return nil, refuse(fmt.Sprintf("The Service already has %s, and the controller would delete one of the two.", rival.Describe()),
				"Delete the Service first, or import its load balancer:\n\n"+refusal.ImportBlock(loadBalancerType, string(rival.ARN)))
		}
	}

	tenant := tenancy{origin: loan.origin()}
	tenant.service, tenant.presence = censusFor(ctx, request.Witness, workload.ServiceRef(loan.Service), freshness).Lookup(loan.Service)
	if asked, ok := askedScheme(tenant.service); ok && asked != lb.Scheme {
		return nil, refuse(fmt.Sprintf("Service %s asks for an %s load balancer, so the controller would delete this %s one.", loan.Service, asked, lb.Scheme),
			"Make the two agree.")
	}
	everything := change{addTags: request.Desired.Tags, securityGroups: request.Desired.SecurityGroups, retyped: lb.Zones}
	return []refusal.Warning{{
		Summary: "A lent load balancer is deleted with its Service",
		Detail: fmt.Sprintf("Once the AWS Load Balancer Controller has taken it over, deleting Service %s deletes the load balancer. "+
			"Elastic IPs stay; the ARN and the DNS name do not.", loan.Service),
		Cure:     "For a load balancer that outlives its Services, use " + bindingType + ".",
		Argument: refusal.At("lend_to"),
	}}, refuseUndone(everything.undoneBy(tenant, LoadBalancer{}, request.Desired))
}

// askedScheme reads a Service as the AWS Load Balancer Controller does.
func askedScheme(svc workload.Service) (Scheme, bool) {
	if scheme, ok := svc.Annotations[annotationScheme]; ok {
		return Scheme(scheme), true
	}
	internal, ok := svc.Annotations[annotationInternal]
	if strings.EqualFold(internal, "false") {
		return InternetFacing, true
	}
	return Internal, ok
}

// Create makes the load balancer, or adopts the controller's that has its
// addresses, and waits until it is active. After an error, the outcome has a load
// balancer only if this call made one.
func (w *Writer) Create(ctx context.Context, request Request) (Outcome, error) {
	run := &creation{client: w.Client, arrivalTime: w.ArrivalTime, request: request, token: uuid.NewString(), started: time.Now()}
	err := w.converge(ctx, fmt.Sprintf("load balancer %q to be created", request.Desired.Name), run.next)
	if err != nil || run.adopted == "" {
		return Outcome{LoadBalancer: run.made}, run.explainDoubt(err)
	}
	outcome, err := w.Update(ctx, run.adopted, request)
	if err != nil {
		return Outcome{}, err
	}
	w.adopted.Store(run.adopted, true)
	return outcome, nil
}

// creation is the state of one Create between its rounds.
type creation struct {
	client      *Client
	request     Request
	token       string
	arrivalTime time.Duration
	started     time.Time

	// answered is the ARN that AWS answered with. It does not prove that the load
	// balancer is new: a create with equal settings returns an existing one.
	answered ARN
	// inDoubt is set while a request may have taken effect unseen.
	inDoubt bool
	made    LoadBalancer
	adopted ARN
}

func (run *creation) next(ctx context.Context) (*write, error) {
	if run.answered != "" {
		return nil, run.confirm(ctx)
	}
	all, err := run.client.NetworkLoadBalancers(ctx, snapshot.Fresh)
	if err != nil {
		return nil, err
	}
	for _, lb := range all {
		switch {
		case lb.Tags[tagMark] == run.token:
			run.answered = lb.ARN
			return nil, run.confirm(ctx)
		case run.request.Desired.adopts(lb):
			run.adopted = lb.ARN
			return nil, nil
		}
	}
	placed, _, err := run.client.reviewNew(ctx, run.request, all, "", snapshot.Fresh)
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
	return slices.ContainsFunc(all, func(lb LoadBalancer) bool { return lb.Tags[tagMark] == run.token || run.request.Desired.adopts(lb) })
}

func (run *creation) confirm(ctx context.Context) error {
	lb, err := run.client.readParts(ctx, run.answered)
	switch {
	case errors.Is(err, ErrNotFound):
		return wait.Again(errors.New("AWS accepted the request, and does not show the load balancer yet"))
	case err != nil:
		return err
	}
	// The borrower's controller may have removed the mark already.
	loan := run.request.Desired.LendTo
	takenUp := loan != nil && !lb.Tags.Marked() && lb.Origin() == loan.origin()
	run.inDoubt = false
	if lb.Tags[tagMark] != run.token && !takenUp {
		return nameTaken(lb)
	}
	run.made = lb
	return lb.checkActive()
}

func (run *creation) create(placed placement) *write {
	lb := run.request.Desired.shape(placed)
	lb.Tags = lb.Tags.with(Tags{tagMark: run.token})
	declared := run.request.Desired.keys()
	declared[selfKey], declared[tagKey(tagMark)] = true, true
	return &write{
		what:     fmt.Sprintf("create load balancer %q", lb.Name),
		after:    lb.Entries(workload.Census{}),
		intent:   ownership.Intent{Declared: declared},
		lagCodes: []string{"ResourceInUse"},
		send: func(ctx context.Context, w Writers) error {
			answered, err := w.CreateLoadBalancer(ctx, lb)
			run.inDoubt = run.inDoubt || !isRefused(err)
			if hasCode(err, "DuplicateLoadBalancerName") {
				return &refusal.Error{
					Summary:  "Load balancer name in use",
					Detail:   fmt.Sprintf("Another load balancer of this account and region, of whichever type, is named %q.", lb.Name),
					Cure:     "Choose another name.",
					Argument: refusal.At("name"),
				}
			}
			run.answered = answered
			return err
		},
	}
}

// explainDoubt adds to an error that a load balancer may exist which no state records.
func (run *creation) explainDoubt(err error) error {
	if err == nil || !run.inDoubt {
		return err
	}
	return errors.Join(err, &refusal.Error{
		Summary: "The load balancer may exist",
		Detail:  fmt.Sprintf("The request to create load balancer %q was sent, and its result could not be read.", run.request.Desired.Name),
		Cure:    "Apply again. If it exists, that apply gives the import block for it.",
	})
}
