package nlb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// Result is what a create or an update leaves.
type Result struct {
	// LoadBalancer is the last read. After an error it is set only if the load balancer exists.
	LoadBalancer model.LoadBalancer
	// Found is an update's first read.
	Found model.LoadBalancer
	// Adopted says that a create took a controller's load balancer.
	Adopted  bool
	Warnings []refusal.Warning
}

// Gained returns the part of a spec that an update brought about before it failed.
// What the load balancer had already, or still lacks, may be somebody else's.
func (r Result) Gained(desired edit.Spec) edit.Spec {
	now, was := r.LoadBalancer, r.Found
	gained := edit.Spec{DefaultKeys: desired.DefaultKeys}
	for _, mapping := range desired.Mappings {
		if edit.Satisfies(now.Zones, mapping) && !edit.Satisfies(was.Zones, mapping) {
			gained.Mappings = append(gained.Mappings, mapping)
		}
	}
	for _, id := range desired.SecurityGroups {
		if slices.Contains(now.SecurityGroups, id) && !slices.Contains(was.SecurityGroups, id) {
			gained.SecurityGroups = append(gained.SecurityGroups, id)
		}
	}
	gained.Tags = desired.Tags.MissingFrom(was.Tags).Without(desired.Tags.MissingFrom(now.Tags).Keys())
	gained.Attributes = model.Attributes(model.Tags(desired.Attributes.MissingFrom(was.Attributes)).Without(desired.Attributes.MissingFrom(now.Attributes).Keys()))
	if loan := desired.LendTo; loan != nil && now.LentTo(*loan) && !was.LentTo(*loan) {
		gained.LendTo = loan
	}
	return gained
}

// CheckUpdate makes the checks of Update and writes nothing.
func CheckUpdate(ctx context.Context, client *api.Client, arn model.ARN, request edit.Request) ([]refusal.Warning, error) {
	return confirmed(func(freshness snapshot.Freshness) ([]refusal.Warning, error) {
		lb, err := client.LoadBalancer(ctx, model.Reference{ARN: arn}, freshness)
		if err == nil {
			lb, err = WithAttributes(ctx, client, lb, request.Desired, request.Prior)
		}
		if err != nil {
			return nil, err
		}
		_, ch, err := review(ctx, client, lb, request, freshness)
		return ch.Warnings, err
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
func review(ctx context.Context, client *api.Client, lb model.LoadBalancer, request edit.Request, freshness snapshot.Freshness) (owners.Hold, edit.Change, error) {
	desired := request.Desired
	placed, settled := edit.SettledPlacement(lb, desired.Mappings)
	if !settled {
		var err error
		if placed, err = place(ctx, client, desired.Mappings, freshness); err != nil {
			return owners.Hold{}, edit.Change{}, err
		}
	}
	hold := holdOf(ctx, lb, request, freshness)
	ch, err := edit.DecideChange(lb, hold, request, placed)
	if err == nil && !settled {
		err = checkFree(ctx, client, placed, lb.ARN, request, freshness)
	}
	if err == nil && desired.LendTo != nil && hold.Origin != desired.LendTo.Origin() {
		var warnings []refusal.Warning
		warnings, err = checkLendable(ctx, client, lb, request, freshness)
		ch.Warnings = append(ch.Warnings, warnings...)
	}
	return hold, ch, err
}

// Update brings a load balancer's declared entries in line with the request, and
// returns when it is active and the addresses that it gave up are free.
func (w *Writer) Update(ctx context.Context, arn model.ARN, request edit.Request) (Result, error) {
	run := &update{client: w.Client, arn: arn, request: request, token: uuid.NewString()}
	err := w.Converge(ctx, fmt.Sprintf("load balancer %q to match the configuration", arn.Name()), run.next)
	if err != nil && run.removedSubnet != "" {
		err = errors.Join(err, &refusal.Error{
			Summary: "A zone is out of service",
			Detail:  fmt.Sprintf("The apply stopped after it removed %s from load balancer %q. That zone gets no traffic. The other zones still work.", run.removedSubnet, arn.Name()),
			Cure:    "Apply again. The change continues where it stopped.",
		})
	}
	return run.result, err
}

// update is the state of one Update between its rounds.
type update struct {
	client  *api.Client
	arn     model.ARN
	request edit.Request
	token   string

	result Result
	// removedSubnet is a declared subnet that this update took out and has not seen back.
	removedSubnet string
	// released are the Elastic IPs of the zones that it took out.
	released []string
}

func (u *update) next(ctx context.Context) (*model.Write, error) {
	lb, err := u.client.ReadLoadBalancer(ctx, u.arn)
	if err == nil {
		lb, err = WithAttributes(ctx, u.client, lb, u.request.Desired, u.request.Prior)
	}
	if err != nil {
		return nil, err
	}
	u.result.LoadBalancer = lb
	if u.result.Found.ARN == "" {
		u.result.Found = lb
	}
	hold, ch, err := review(ctx, u.client, lb, u.request, snapshot.Fresh)
	if errors.Is(err, errReleasing) {
		return nil, wait.Again(err)
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range ch.Warnings {
		if !slices.ContainsFunc(u.result.Warnings, func(w refusal.Warning) bool { return w.Detail == warning.Detail }) {
			u.result.Warnings = append(u.result.Warnings, warning)
		}
	}

	next := u.choose(edit.Editor{LoadBalancer: lb, Hold: hold, Intent: u.request.Intent()}, ch)
	if next == nil || next.NeedsRest {
		if err := u.atRest(ctx, lb); err != nil || next == nil {
			return nil, err
		}
	}
	if next.Out.SubnetID != "" {
		next.Send = u.recordingRemoval(next.Out, next.Send)
	}
	return &next.Write, u.client.Unchanged(ctx, lb)
}

// choose lends last, so that the controller finds the load balancer finished.
func (u *update) choose(edit edit.Editor, ch edit.Change) *edit.Step {
	declared := ch.AddTags.Declarable()
	switch {
	case len(ch.RemoveTags) > 0:
		return edit.RemoveTags(ch.RemoveTags)
	case len(declared) > 0:
		return edit.AddTags(declared)
	case len(ch.Attributes) > 0:
		return edit.SetAttributes(ch.Attributes)
	case ch.SecurityGroups != nil:
		return edit.SetSecurityGroups(ch.SecurityGroups)
	case ch.SourceNAT != nil && !ch.SourceNAT.On:
		return edit.SetSourceNAT(*ch.SourceNAT)
	case ch.AddressType != "":
		return edit.SetAddressType(ch.AddressType, ch.Retyped)
	case len(ch.ZoneSteps) > 0:
		return edit.SetZones(ch.ZoneSteps[0])
	case ch.SourceNAT != nil:
		return edit.SetSourceNAT(*ch.SourceNAT)
	case len(ch.AddTags) > 0 && !edit.Hold.Held && !edit.LoadBalancer.Tags.Marked():
		edit.Intent.Declared[owners.TagKey(model.TagMark)] = true
		return edit.AddTags(ch.AddTags.With(model.Tags{model.TagMark: u.token}))
	case len(ch.AddTags) > 0:
		return edit.AddTags(ch.AddTags)
	}
	u.removedSubnet = ""
	return nil
}

// recordingRemoval records a zone as out once a request to take it out may have had effect.
func (u *update) recordingRemoval(zone model.Zone, send func(context.Context, model.Writers) error) func(context.Context, model.Writers) error {
	return func(ctx context.Context, w model.Writers) error {
		err := send(ctx, w)
		if !api.IsRefused(err) {
			u.released = append(u.released, zone.AllocationID)
			if u.request.Desired.Keys()[owners.ZoneKey(zone.SubnetID)] {
				u.removedSubnet = zone.SubnetID
			}
		}
		return err
	}
}

// atRest waits until the load balancer is active and no zone of it is still on its way out.
func (u *update) atRest(ctx context.Context, lb model.LoadBalancer) error {
	if err := lb.CheckActive(); err != nil {
		return err
	}
	stillUsed := func(id string) bool {
		return id == "" || slices.ContainsFunc(lb.Zones.Sorted(), func(z model.Zone) bool { return z.AllocationID == id })
	}
	return checkReleased(ctx, u.client, lb, slices.DeleteFunc(slices.Clone(u.released), stillUsed))
}

// checkReleased returns wait.Again while the load balancer has an interface outside
// its zones, or one of the Elastic IPs is associated with an interface that is gone.
func checkReleased(ctx context.Context, client *api.Client, lb model.LoadBalancer, allocationIDs []string) error {
	interfaces, err := client.InterfacesOf(ctx, lb.ARN)
	if err != nil {
		return err
	}
	for _, nic := range interfaces {
		if _, mapped := lb.Zones[nic.SubnetID]; !mapped {
			return wait.Again(fmt.Errorf("AWS has not removed network interface %s from %s yet", nic.ID, nic.SubnetID))
		}
	}
	if len(allocationIDs) == 0 {
		return nil
	}
	elasticIPs, err := client.ElasticIPs(ctx, snapshot.Fresh)
	if err != nil {
		return err
	}
	for _, elastic := range elasticIPs {
		if elastic.InterfaceID == "" || !slices.Contains(allocationIDs, elastic.AllocationID) {
			continue
		}
		holders, err := client.DescribeInterfaces(ctx, "network-interface-id", elastic.InterfaceID)
		if err != nil {
			return err
		}
		if len(holders) == 0 {
			return wait.Again(fmt.Errorf("%s is still associated", elastic))
		}
	}
	return nil
}
