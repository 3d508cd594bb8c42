package find

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// frontendNLBSuffix ends the ID of the Network Load Balancer that stands before an Ingress's own.
const frontendNLBSuffix = "/frontend_nlb"

// Query picks a load balancer. Every part that is set must match. Only an Ingress, a group or a Gateway matches an Application Load Balancer.
type Query struct {
	Reference model.Reference
	Name      string
	Address   netip.Addr
	Cluster   string
	Workload  workload.Ref
	// FrontendNLB picks the second load balancer of an Ingress or a group.
	FrontendNLB bool
	// Bindings lets a Service also match a load balancer that it is bound to.
	Bindings bool
}

// QueryOf returns the Query for a controller's load balancer.
func QueryOf(lb model.LoadBalancer) Query {
	query := Query{Cluster: lb.Origin().Cluster, Workload: lb.Origin().Ref()}
	query.FrontendNLB = query.IsForIngress() && lb.IsNetwork()
	return query
}

// ParseQuery reads an import ID: a Reference, or <cluster>/<namespace>/<service>.
func ParseQuery(id string) (Query, error) {
	ref, err := model.ParseReference(id)
	if err == nil || strings.Contains(model.WithoutClusterARN(id), ":") || model.OtherDNSName.MatchString(model.HostOf(id)) {
		return Query{Reference: ref}, err
	}
	query, err := ParseID(id)
	if err != nil {
		return Query{}, fmt.Errorf("%w. A load balancer's ARN or DNS name also works", err)
	}
	return query, nil
}

// ParseID reads what ID returns, for a Service or a workload of one of the kinds.
func ParseID(id string, kinds ...workload.Kind) (query Query, err error) {
	text := strings.TrimSuffix(model.WithoutClusterARN(id), "/")
	text, query.FrontendNLB = strings.CutSuffix(text, frontendNLBSuffix)
	cluster, rest, _ := strings.Cut(text, "/")
	query.Cluster = strings.TrimSpace(cluster)
	query.Workload, err = workload.ParseRef(rest, kinds...)
	switch {
	case query.Cluster == "" || err != nil && strings.Count(rest, "/") != 1:
		return Query{}, fmt.Errorf("%q is not of the form <cluster>/<namespace>/<service>%s", id, otherForms(kinds))
	case err == nil && query.FrontendNLB && !query.IsForIngress():
		return Query{}, fmt.Errorf("%q ends with %s, and only an Ingress or an Ingress group has one", id, frontendNLBSuffix)
	}
	return query, err
}

func otherForms(kinds []workload.Kind) string {
	if len(kinds) == 0 {
		return ""
	}
	return ". The other forms are <cluster>/gateway/<namespace>/<name>, <cluster>/ingress/<namespace>/<name> and <cluster>/ingress_group/<name>"
}

// ID names the cluster and the workload.
func (q Query) ID() string {
	if q.FrontendNLB {
		return q.Cluster + "/" + q.Workload.ID() + frontendNLBSuffix
	}
	return q.Cluster + "/" + q.Workload.ID()
}

// IsForIngress reports whether the workload is an Ingress or an Ingress group.
func (q Query) IsForIngress() bool {
	return q.Workload.Kind == workload.KindIngress || q.Workload.Kind == workload.KindIngressGroup
}

func (q Query) takesAnyType() bool {
	return !q.Workload.IsZero() && q.Workload.Kind != workload.KindService
}

// noun is what the Query looks for.
func (q Query) noun() string {
	if q.takesAnyType() && !q.FrontendNLB {
		return "load balancer"
	}
	return "Network Load Balancer"
}

// AsTagged returns the Query for what the load balancer's tags name: the group of an Ingress that is in one, or
// the Service that was generated for a Gateway. Known is false if the cluster could not say.
func (q Query) AsTagged(ctx context.Context, witness workload.Witness, freshness snapshot.Freshness) (_ Query, known bool) {
	switch q.Workload.Kind {
	case workload.KindIngress:
		ingress, presence := witness.Census(ctx, freshness, workload.KindIngress).Find(q.Workload)
		q.Workload = cmp.Or(ingress.Group, q.Workload)
		return q, presence != workload.Unknown
	case workload.KindGateway:
		svc, presence, _ := witness.ServiceOf(ctx, q.Workload, freshness)
		q.Workload = cmp.Or(workload.ServiceRef(svc.Name), q.Workload)
		return q, presence != workload.Unknown
	default:
		return q, true
	}
}

// WarnIfLeftOver tells of a load balancer that matches an Ingress, a group or a Gateway that the cluster does not have.
// It is no error, since the provider may be connected to another cluster.
func (q Query) WarnIfLeftOver(ctx context.Context, witness workload.Witness, lb model.LoadBalancer) []refusal.Warning {
	if !q.takesAnyType() || lb.Workload().Kind == workload.KindService {
		return nil
	}
	if _, presence := witness.Census(ctx, snapshot.Shared, lb.Workload().Kind).Find(lb.Workload()); presence != workload.Absent {
		return nil
	}
	return []refusal.Warning{{
		Summary: "The load balancer may be left over",
		Detail:  fmt.Sprintf("Load balancer %q was made for %s. The connected cluster does not have that, so the load balancer may serve nothing.", lb.Name, lb.Workload()),
		Cure:    "Check the name and the cluster before you point DNS at it. To remove a leftover, use lbfrontend_orphan_sweep.", Argument: refusal.At(q.Workload.Kind.Argument()),
	}}
}

func (q Query) String() string {
	var parts []string
	if ref := q.Reference.String(); ref != "" {
		parts = append(parts, ref)
	}
	if q.Name != "" {
		parts = append(parts, fmt.Sprintf("named %q", q.Name))
	}
	if q.Address.IsValid() {
		parts = append(parts, "with the address "+q.Address.String())
	}
	if !q.Workload.IsZero() {
		parts = append(parts, "for "+q.Workload.String())
	}
	if q.Cluster != "" {
		parts = append(parts, fmt.Sprintf("of cluster %q", q.Cluster))
	}
	return strings.Join(parts, " ")
}

func (q Query) admits(lb model.LoadBalancer) bool {
	origin := lb.Origin()
	return (q.Reference.String() == "" || q.Reference.Matches(lb)) &&
		(q.Name == "" || strings.EqualFold(q.Name, lb.Name)) &&
		(q.Cluster == "" || q.Cluster == origin.Cluster) &&
		(q.Workload.IsZero() || q.Workload == origin.Ref()) &&
		(!q.IsForIngress() || q.FrontendNLB == lb.IsNetwork())
}
