package model

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// The attributes of a load balancer that the provider has to know.
const (
	AttributeProtection = "deletion_protection.enabled"
	// AttributeLogBucket cannot be emptied again. It does nothing while the logs are off.
	AttributeLogBucket = "access_logs.s3.bucket"
	attributeLogs      = "access_logs.s3.enabled"
	attributeLogPrefix = "access_logs.s3.prefix"
	attributeCrossZone = "load_balancing.cross_zone.enabled"
	attributeRouting   = "dns_record.client_routing_policy"
)

var routingPolicies = []string{"any_availability_zone", "availability_zone_affinity", "partial_availability_zone_affinity"}

// ownAnnotations are those that set one attribute each. They are the only ones that the cloud
// provider reads, and for the other controllers they win over AnnotationAttributes.
var ownAnnotations = map[string]string{
	attributeCrossZone: AnnotationPrefix + "cross-zone-load-balancing-enabled",
	attributeLogs:      AnnotationPrefix + "access-log-enabled",
	AttributeLogBucket: AnnotationPrefix + "access-log-s3-bucket-name",
	attributeLogPrefix: AnnotationPrefix + "access-log-s3-bucket-prefix",
}

// Attributes are the settings of a load balancer or a target group, by AWS's keys.
type Attributes map[string]string

// Keys lists the keys in order.
func (a Attributes) Keys() []string { return Tags(a).Keys() }

// With returns a copy in which the other's values win.
func (a Attributes) With(other Attributes) Attributes { return Attributes(Tags(a).With(Tags(other))) }

// MissingFrom returns those of the attributes that live lacks or has with another value.
func (a Attributes) MissingFrom(live Attributes) Attributes {
	return Attributes(Tags(a).MissingFrom(Tags(live)))
}

// DefaultAttributes are those of a new Network Load Balancer that can be set again, as the API reference gives them.
// AWS has no call that resets one.
func DefaultAttributes(scheme Scheme) Attributes {
	return Attributes{
		AttributeProtection:          "false",
		attributeCrossZone:           "false",
		attributeLogs:                "false",
		attributeLogPrefix:           "",
		attributeRouting:             routingPolicies[0],
		"ipv6.deny_all_igw_traffic":  strconv.FormatBool(scheme == Internal),
		"zonal_shift.config.enabled": "false",
	}
}

// IsKnownAttribute says whether every Network Load Balancer has the attribute.
func IsKnownAttribute(key string) bool {
	_, resettable := DefaultAttributes(Internal)[key]
	return resettable || key == AttributeLogBucket
}

// Protect says whether the attributes keep a load balancer from being deleted.
func (a Attributes) Protect() bool { return a[AttributeProtection] == "true" }

// ProtectedError is the refusal to delete a load balancer that has deletion protection.
func (lb LoadBalancer) ProtectedError() error {
	return &refusal.Error{
		Summary: "Load balancer is protected",
		Detail:  fmt.Sprintf("Load balancer %q has deletion protection. The provider never turns that off to delete a load balancer.", lb.Name),
		Cure: fmt.Sprintf("Set %s to false in its attributes, and apply only that. Then destroy or replace it. "+
			"If the resource is tainted, run terraform untaint first.", AttributeProtection),
	}
}

// Check refuses the values of a load balancer's attributes that AWS would refuse, or that an annotation cannot carry.
func (a Attributes) Check() error {
	var faults []error
	for _, key := range a.Keys() {
		value := a[key]
		fault := &refusal.Error{Summary: "Invalid attribute", Argument: refusal.At("attributes").Key(key)}
		switch {
		case key == "" || strings.ContainsAny(key, ",= "):
			fault.Detail = fmt.Sprintf("%q is not the key of an attribute.", key)
			fault.Cure = "Use a key of AWS, such as " + attributeCrossZone + "."
		case isFlag(DefaultAttributes(Internal)[key]) && !isFlag(value):
			fault.Detail, fault.Cure = fmt.Sprintf("The attribute %s cannot be %q.", key, value), "Set it to true or false."
		case key == attributeRouting && !slices.Contains(routingPolicies, value):
			fault.Detail = fmt.Sprintf("The attribute %s cannot be %q.", key, value)
			fault.Cure = fmt.Sprintf("Use one of these values: %s.", strings.Join(routingPolicies, ", "))
		case strings.Contains(value, ",") || value != strings.TrimSpace(value):
			fault.Detail, fault.Cure = fmt.Sprintf("The value %q has a comma, or a space at one end.", value), "Remove the comma or the space."
		case key == AttributeLogBucket && (value == "" || strings.ContainsAny(value, ":/")):
			fault.Detail, fault.Cure = fmt.Sprintf("%q is not the name of a bucket.", value), "Give only the name, not an ARN or a URL."
		default:
			continue
		}
		faults = append(faults, fault)
	}
	return errors.Join(faults...)
}

func isFlag(value string) bool { return value == "true" || value == "false" }

// CheckComplete refuses access logs that have nowhere to go.
func (a Attributes) CheckComplete() error {
	if a[attributeLogs] != "true" || a[AttributeLogBucket] != "" {
		return nil
	}
	return &refusal.Error{
		Summary: "Access logs need a bucket", Detail: fmt.Sprintf("%s is true, and the load balancer has no %s.", attributeLogs, AttributeLogBucket),
		Cure: "Add " + AttributeLogBucket + " to attributes.", Argument: refusal.At("attributes").Key(attributeLogs),
	}
}

// EnforcedAttributes returns what the controller sets at every pass for the Service. It leaves all other attributes alone.
func (c Controller) EnforcedAttributes(svc workload.Service) Attributes {
	if c == CloudProvider {
		return Attributes{attributeCrossZone: "false", attributeLogs: "false"}.With(c.ownAnnotated(svc))
	}
	return Attributes(ParsePairs(svc.Annotations[AnnotationAttributes])).With(c.ownAnnotated(svc))
}

// ownAnnotated reads the ownAnnotations. Those of the access logs count only while they turn the logs on.
func (c Controller) ownAnnotated(svc workload.Service) Attributes {
	found := Attributes{}
	if on, err := strconv.ParseBool(svc.Annotations[ownAnnotations[attributeCrossZone]]); err == nil {
		found[attributeCrossZone] = strconv.FormatBool(on)
	}
	if on, _ := strconv.ParseBool(svc.Annotations[ownAnnotations[attributeLogs]]); !on {
		return found
	}
	found[attributeLogs] = "true"
	for _, key := range []string{AttributeLogBucket, attributeLogPrefix} {
		if value, given := svc.Annotations[ownAnnotations[key]]; given || c == CloudProvider {
			found[key] = value
		}
	}
	return found
}

// OwnAnnotations returns the annotations besides AnnotationAttributes that the Service needs for the controller to keep these attributes.
func (c Controller) OwnAnnotations(svc workload.Service, wanted Attributes) map[string]string {
	annotations, governed := map[string]string{}, c.ownAnnotated(svc)
	for key, annotation := range ownAnnotations {
		value, isWanted := wanted[key]
		_, isGoverned := governed[key]
		if isWanted && (isGoverned || c == CloudProvider) {
			annotations[annotation] = value
		}
	}
	return annotations
}
