package edit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// RefuseUndone turns the warnings about what a controller would undo into a refusal.
func RefuseUndone(undone []refusal.Warning) error {
	faults := make([]error, len(undone))
	for i, w := range undone {
		faults[i] = &refusal.Error{
			Summary: w.Summary, Detail: w.Detail, Cure: w.Cure, Argument: w.Argument, Live: true,
			Unless: "Unless this run first makes the same change in the cluster, the apply fails.",
		}
	}
	return errors.Join(faults...)
}

// clash is a part of a change that a controller would undo, or fail on.
type clash struct {
	at refusal.Path
	// needs are the annotations with which the Service would agree.
	needs map[string]string
	// more is a further sentence for the cure, if any.
	more string
}

// UndoneBy lists the writes that a live workload's controller would reverse at its next pass, or that would make every pass fail.
func (ch Change) UndoneBy(hold owners.Hold, lb model.LoadBalancer, desired Spec) (warnings []refusal.Warning) {
	for _, found := range ch.clashes(hold, lb, desired) {
		warnings = append(warnings, found.warning(hold))
	}
	return warnings
}

// awaitedBy is UndoneBy for a Service that follows the resource's annotations.
func (ch Change) awaitedBy(hold owners.Hold, lb model.LoadBalancer, desired Spec) (warnings []refusal.Warning) {
	const cure = "If the Service takes service_annotations from this resource, this apply updates them. If you copied them, copy them again. "
	for _, found := range ch.clashes(hold, lb, desired) {
		warning := found.warning(hold)
		warning.Summary, warning.Cure = "The Service needs the new annotations", strings.TrimSpace(cure+found.more)
		warnings = append(warnings, warning)
	}
	return warnings
}

func (ch Change) clashes(hold owners.Hold, lb model.LoadBalancer, desired Spec) []clash {
	controller, forService := hold.Origin.Controller, hold.Origin.Workload == workload.KindService
	unread := !forService && hold.Presence != workload.Absent
	if hold.Origin.IsZero() || hold.Presence != workload.Present && !unread {
		return nil
	}
	var clashes []clash
	if forService {
		clashes = ch.attributeClashes(controller, hold.Service, desired)
	}
	if controller.Rewrites() {
		clashes = slices.Concat(ch.tagClashes(controller, hold.Service), ch.groupClashes(hold.Service, desired),
			ch.zoneClashes(hold, lb), ch.typeClashes(hold.Service, desired), clashes)
	}
	return clashes
}

func (c clash) warning(hold owners.Hold) refusal.Warning {
	argument := c.at[0].Attribute
	warning := refusal.Warning{Summary: "The controller would undo this", Argument: c.at}
	if hold.Origin.Workload != workload.KindService {
		warning.Detail = fmt.Sprintf("The controller %s sets %s from %s. So it would undo this change.", hold.Origin.Controller, argument, hold.Origin)
		warning.Cure = fmt.Sprintf("Make the change there first. For an Ingress, use the %s* annotations. For a Gateway, use its LoadBalancerConfiguration. "+
			"When the load balancer has the change, you can declare it here.", model.IngressAnnotationPrefix)
		return warning
	}
	var annotations []string
	for _, key := range slices.Sorted(maps.Keys(c.needs)) {
		annotations = append(annotations, fmt.Sprintf("%s: %q", key, c.needs[key]))
	}
	warning.Detail = fmt.Sprintf("The controller %s sets %s from the annotations of Service %s. "+
		"To keep this change, the Service needs these annotations:\n\n%s",
		hold.Origin.Controller, argument, hold.Service.Name, refusal.List(annotations))
	warning.Cure = strings.TrimSpace("Add them to the Service first, or give it this resource's service_annotations. " + c.more)
	return warning
}

func (ch Change) tagClashes(controller model.Controller, svc workload.Service) []clash {
	annotated := model.AnnotatedTags(svc)
	missing := ch.AddTags.Declarable().MissingFrom(annotated)
	if len(missing) == 0 {
		return nil
	}
	found := clash{at: refusal.At("tags").Key(missing.Keys()[0]), needs: map[string]string{model.AnnotationTags: annotated.With(missing).Annotation()}}
	if controller == model.AutoMode {
		found.more = "First, allow the new tag keys in the cluster's IAM role. The default policy of EKS Auto Mode refuses them, and the Service can then get stuck."
	}
	return []clash{found}
}

func (ch Change) groupClashes(svc workload.Service, desired Spec) []clash {
	listed := model.ListAnnotation(svc, model.AnnotationSecurityGroups)
	if ch.SecurityGroups == nil || mayInclude(listed, model.SecurityGroupID, desired.SecurityGroups) {
		return nil
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, desired.SecurityGroups))))
	found := clash{at: refusal.At("security_groups"), needs: map[string]string{
		model.AnnotationSecurityGroups: strings.Join(all, ","), model.AnnotationNodeRules: nodeRulesOf(svc),
	}}
	if len(listed) == 0 {
		found.more = "Set both annotations at the same time, or the controller closes the nodes to the load balancer. " +
			"The controller removes its own security group, so the Service's loadBalancerSourceRanges have no effect. Only your groups decide which clients get in."
	}
	return []clash{found}
}

// mayInclude says whether an annotation's items can stand for all of these IDs. It may give names in their place.
func mayInclude(items []string, kind model.IDKind, ids []string) bool {
	names := slices.DeleteFunc(slices.Clone(items), func(item string) bool { return strings.HasPrefix(item, string(kind)) })
	unlisted := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(items, id) })
	return len(unlisted) <= len(names)
}

// zoneClashes knows three habits of the controller. It puts back the subnets that the Service lists. It does
// so with the Service's addresses, also while a zone is out for a new one. And it fails at every pass if a
// list of addresses does not fit the subnets.
func (ch Change) zoneClashes(hold owners.Hold, lb model.LoadBalancer) []clash {
	svc, final := hold.Service, lb
	final.Zones = ch.finalZones()
	subnets, listed := final.Zones.SubnetIDs(), model.ListAnnotation(svc, model.AnnotationSubnets)
	moved, pinned := !slices.Equal(subnets, lb.Zones.SubnetIDs()), len(listed) > 0
	if !moved && len(ch.ZoneSteps) == 0 {
		return nil
	}
	fitting := AddressAnnotations(hold.Origin.Controller, final, nil)
	needs := map[string]string{}
	if pinned && (len(listed) != len(subnets) || !mayInclude(listed, model.SubnetID, subnets)) {
		needs[model.AnnotationSubnets] = fitting[model.AnnotationSubnets]
	}
	for _, key := range []string{model.AnnotationAllocations, model.AnnotationPrivateIPs, model.AnnotationIPv6, model.AnnotationSourceNATPrefixes} {
		items := model.ListAnnotation(svc, key)
		stale := slices.ContainsFunc(model.ParseList(fitting[key]), func(item string) bool { return !slices.Contains(items, item) })
		if len(items) > 0 && (len(items) != len(subnets) || stale && (moved || pinned)) {
			needs[key] = fitting[key]
		}
	}
	unread := moved && hold.Origin.Workload != workload.KindService
	if len(needs) == 0 && !unread {
		return nil
	}
	found := clash{at: refusal.At("subnet_mappings"), needs: needs}
	if pinned {
		needs[model.AnnotationSubnets] = fitting[model.AnnotationSubnets] // The lists pair by position.
	}
	if slices.Contains(slices.Collect(maps.Values(needs)), "") {
		found.more = "If an annotation above has an empty value, remove it from the Service."
	}
	return []clash{found}
}

func (ch Change) typeClashes(svc workload.Service, desired Spec) []clash {
	var clashes []clash
	asksDualStack := svc.Annotations[model.AnnotationAddressType] == string(model.DualStack)
	if ch.AddressType != "" && asksDualStack != (ch.AddressType == model.DualStack) {
		clashes = append(clashes, clash{at: refusal.At("ip_address_type"), needs: map[string]string{model.AnnotationAddressType: string(ch.AddressType)}})
	}
	step := ch.SourceNAT
	if step == nil {
		return clashes
	}
	needs := map[string]string{}
	if (svc.Annotations[model.AnnotationSourceNAT] == "on") != step.On {
		needs[model.AnnotationSourceNAT] = map[bool]string{true: "on", false: "off"}[step.On]
	}
	listed := model.ListAnnotation(svc, model.AnnotationSourceNATPrefixes)
	unlisted := func(m Mapping) bool {
		return m.SourceNATPrefix.IsValid() && !slices.Contains(listed, m.SourceNATPrefix.String())
	}
	if slices.ContainsFunc(desired.Mappings, unlisted) {
		needs[model.AnnotationSourceNATPrefixes] = sourceNATPrefixes(step.Zones)
	}
	if len(needs) > 0 {
		clashes = append(clashes, clash{at: refusal.At(ArgSourceNAT), needs: needs})
	}
	return clashes
}

func (ch Change) attributeClashes(controller model.Controller, svc workload.Service, desired Spec) []clash {
	enforced := controller.EnforcedAttributes(svc)
	for _, key := range desired.Attributes.Keys() {
		value, changes := ch.Attributes[key]
		if theirs, isEnforced := enforced[key]; !changes || !isEnforced || theirs == value {
			continue
		}
		needs := controller.OwnAnnotations(svc, desired.Attributes)
		if controller.Rewrites() {
			needs[model.AnnotationAttributes] = model.ParsePairs(svc.Annotations[model.AnnotationAttributes]).With(model.Tags(desired.Attributes)).Annotation()
		}
		return []clash{{at: refusal.At("attributes").Key(key), needs: needs}}
	}
	return nil
}
