package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/google/uuid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Outcome is what a create or an update leaves.
type Outcome struct {
	// LoadBalancer is the last read. After an error it is set only if the load balancer exists.
	LoadBalancer LoadBalancer
	// Found is an update's first read.
	Found    LoadBalancer
	Warnings []refusal.Warning
}

// Gained returns the part of a spec that an update brought about before it failed.
// What the load balancer had already, or still lacks, may be somebody else's.
func (o Outcome) Gained(desired Spec) Spec {
	now, was := o.LoadBalancer, o.Found
	var gained Spec
	for _, mapping := range desired.Mappings {
		if now.Zones.satisfy(mapping) && !was.Zones.satisfy(mapping) {
			gained.Mappings = append(gained.Mappings, mapping)
		}
	}
	for _, id := range desired.SecurityGroups {
		if slices.Contains(now.SecurityGroups, id) && !slices.Contains(was.SecurityGroups, id) {
			gained.SecurityGroups = append(gained.SecurityGroups, id)
		}
	}
	gained.Tags = desired.Tags.missingFrom(was.Tags).without(desired.Tags.missingFrom(now.Tags).Keys())
	if loan := desired.LendTo; loan != nil && now.LentTo(*loan) && !was.LentTo(*loan) {
		gained.LendTo = loan
	}
	return gained
}

// CheckUpdate makes the checks of Update and writes nothing.
func (c *Client) CheckUpdate(ctx context.Context, arn ARN, request Request) ([]refusal.Warning, error) {
	return confirmed(func(freshness snapshot.Freshness) ([]refusal.Warning, error) {
		lb, err := c.LoadBalancer(ctx, Reference{ARN: arn}, freshness)
		if err != nil {
			return nil, err
		}
		_, ch, err := c.review(ctx, lb, request, freshness)
		return ch.warnings, err
	})
}

// confirmed runs a plan check on the shared reads, and again on fresh ones if it fails.
func confirmed(check func(snapshot.Freshness) ([]refusal.Warning, error)) ([]refusal.Warning, error) {
	warnings, err := check(snapshot.Shared)
	if err != nil {
		warnings, err = check(snapshot.Fresh)
	}
	if errors.Is(err, errReleasing) {
		return warnings, nil // The apply waits for it.
	}
	return warnings, err
}

// review reads what a change depends on, and decides it.
func (c *Client) review(ctx context.Context, lb LoadBalancer, request Request, freshness snapshot.Freshness) (tenancy, change, error) {
	desired := request.Desired
	placed, settled := settledPlacement(lb, desired.Mappings)
	if !settled {
		var err error
		if placed, err = c.place(ctx, desired.Mappings, freshness); err != nil {
			return tenancy{}, change{}, err
		}
	}
	tenant := tenancyOf(ctx, lb, request, freshness)
	ch, err := decideChange(lb, tenant, request, placed)
	if err == nil && !settled {
		err = c.checkFree(ctx, placed, lb.ARN, request, freshness)
	}
	if err == nil && desired.LendTo != nil && tenant.origin != desired.LendTo.origin() {
		var warnings []refusal.Warning
		warnings, err = c.checkBorrower(ctx, lb, request, freshness)
		ch.warnings = append(ch.warnings, warnings...)
	}
	return tenant, ch, err
}

// settledPlacement spares the EC2 reads when every mapping is in place already.
func settledPlacement(lb LoadBalancer, mappings []Mapping) (placement, bool) {
	placed := placement{zones: Zones{}}
	for _, mapping := range mappings {
		if !lb.Zones.satisfy(mapping) {
			return placement{}, false
		}
		zone := lb.Zones[mapping.SubnetID]
		zone.PrivateIP, zone.IPv6 = mapping.PrivateIP, mapping.IPv6 // What is not asked for may go.
		placed.zones[zone.SubnetID] = zone
	}
	return placed, true
}

// Update brings a load balancer's declared entries in line with the request, and
// returns when it is active and the addresses that it gave up are free.
func (w *Writer) Update(ctx context.Context, arn ARN, request Request) (Outcome, error) {
	run := &update{client: w.Client, arn: arn, request: request, token: uuid.NewString()}
	err := w.converge(ctx, fmt.Sprintf("load balancer %q to match the configuration", arn.Name()), run.next)
	if err != nil && run.out != "" {
		err = errors.Join(err, &refusal.Error{
			Summary: "A zone is out of service",
			Detail:  fmt.Sprintf("The change stopped after %s was taken out of load balancer %q. The other zones serve.", run.out, arn.Name()),
			Cure:    "Apply again: the change resumes where it stopped.",
		})
	}
	return run.outcome, err
}

// update is the state of one Update between its rounds.
type update struct {
	client  *Client
	arn     ARN
	request Request
	token   string

	outcome Outcome
	// out is a declared subnet that this update took out and has not seen back.
	out string
	// released are the Elastic IPs of the zones that it took out.
	released []string
}

func (u *update) next(ctx context.Context) (*write, error) {
	lb, err := u.client.readLoadBalancer(ctx, u.arn)
	if err != nil {
		return nil, err
	}
	u.outcome.LoadBalancer = lb
	if u.outcome.Found.ARN == "" {
		u.outcome.Found = lb
	}
	tenant, ch, err := u.client.review(ctx, lb, u.request, snapshot.Fresh)
	if errors.Is(err, errReleasing) {
		return nil, wait.Again(err)
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range ch.warnings {
		if !slices.ContainsFunc(u.outcome.Warnings, func(w refusal.Warning) bool { return w.Detail == warning.Detail }) {
			u.outcome.Warnings = append(u.outcome.Warnings, warning)
		}
	}

	next := u.choose(editor{lb: lb, tenant: tenant, intent: u.request.intent()}, ch)
	if next == nil || next.needsRest {
		if err := u.atRest(ctx, lb); err != nil || next == nil {
			return nil, err
		}
	}
	if next.out.SubnetID != "" {
		next.send = u.noting(next.out, next.send)
	}
	return &next.write, u.client.unchanged(ctx, lb)
}

// choose lends last, so that the controller finds the load balancer finished.
func (u *update) choose(edit editor, ch change) *edition {
	declared := ch.addTags.Declarable()
	switch {
	case len(ch.removeTags) > 0:
		return edit.removeTags(ch.removeTags)
	case len(declared) > 0:
		return edit.addTags(declared)
	case ch.securityGroups != nil:
		return edit.setSecurityGroups(ch.securityGroups)
	case ch.addressType != "":
		return edit.setAddressType(ch.addressType, ch.retyped)
	case len(ch.zoneSteps) > 0:
		return edit.setZones(ch.zoneSteps[0])
	case len(ch.addTags) > 0 && !edit.tenant.held && !edit.lb.Tags.Marked():
		edit.intent.Declared[tagKey(tagMark)] = true
		return edit.addTags(ch.addTags.with(Tags{tagMark: u.token}))
	case len(ch.addTags) > 0:
		return edit.addTags(ch.addTags)
	}
	u.out = ""
	return nil
}

// noting records a zone as out once a request to take it out may have had effect.
func (u *update) noting(zone Zone, send func(context.Context, Writers) error) func(context.Context, Writers) error {
	return func(ctx context.Context, w Writers) error {
		err := send(ctx, w)
		if !isRefused(err) {
			u.released = append(u.released, zone.AllocationID)
			if u.request.Desired.keys()[zoneKey(zone.SubnetID)] {
				u.out = zone.SubnetID
			}
		}
		return err
	}
}

// atRest waits until the load balancer is active and no zone of it is still on its way out.
func (u *update) atRest(ctx context.Context, lb LoadBalancer) error {
	if err := lb.checkActive(); err != nil {
		return err
	}
	stillUsed := func(id string) bool {
		return id == "" || slices.ContainsFunc(lb.Zones.Sorted(), func(z Zone) bool { return z.AllocationID == id })
	}
	return u.client.checkReleased(ctx, lb, slices.DeleteFunc(slices.Clone(u.released), stillUsed))
}

// checkActive returns wait.Again while the load balancer is being provisioned.
func (lb LoadBalancer) checkActive() error {
	switch lb.State {
	case elbtypes.LoadBalancerStateEnumProvisioning:
		return wait.Again(fmt.Errorf("load balancer %q is still provisioning", lb.Name))
	case elbtypes.LoadBalancerStateEnumFailed:
		return &refusal.Error{
			Summary: "Load balancer failed",
			Detail:  strings.TrimSpace(fmt.Sprintf("AWS could not set up load balancer %q. %s", lb.Name, lb.StateReason)),
			Cure:    "Fix the cause, then replace the load balancer.",
		}
	default:
		return nil
	}
}

// Ailments warn of a load balancer that has its addresses and does not serve them well.
func (lb LoadBalancer) Ailments() []refusal.Warning {
	if lb.State != elbtypes.LoadBalancerStateEnumFailed && lb.State != elbtypes.LoadBalancerStateEnumActiveImpaired {
		return nil
	}
	return []refusal.Warning{{
		Summary: "Load balancer is not healthy",
		Detail:  strings.TrimSpace(fmt.Sprintf("AWS reports load balancer %q as %s. %s", lb.Name, lb.State, lb.StateReason)),
	}}
}

// checkReleased returns wait.Again while the load balancer has an interface outside
// its zones, or one of the Elastic IPs is associated with an interface that is gone.
func (c *Client) checkReleased(ctx context.Context, lb LoadBalancer, allocationIDs []string) error {
	interfaces, err := c.interfacesOf(ctx, lb.ARN)
	if err != nil {
		return err
	}
	for _, nic := range interfaces {
		if _, mapped := lb.Zones[nic.SubnetID]; !mapped {
			return wait.Again(fmt.Errorf("AWS has yet to remove network interface %s from %s", nic.ID, nic.SubnetID))
		}
	}
	if len(allocationIDs) == 0 {
		return nil
	}
	elasticIPs, err := c.ElasticIPs(ctx, snapshot.Fresh)
	if err != nil {
		return err
	}
	for _, elastic := range elasticIPs {
		if elastic.InterfaceID == "" || !slices.Contains(allocationIDs, elastic.AllocationID) {
			continue
		}
		holders, err := c.describeInterfaces(ctx, "network-interface-id", elastic.InterfaceID)
		if err != nil {
			return err
		}
		if len(holders) == 0 {
			return wait.Again(fmt.Errorf("%s is still associated", elastic))
		}
	}
	return nil
}
