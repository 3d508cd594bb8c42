package groups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Prepared is a Spec that has passed every check. It has its zones.
type Prepared struct {
	Spec
	clusterUID string
	network    model.ID
	nodes      []model.ID
	// asked says that the Service asks for the groups already.
	asked bool
}

func (p Prepared) note() model.Note {
	return model.Note{Workload: workload.ServiceRef(p.Service), ClusterUID: p.clusterUID, Port: p.Port, Mark: model.Made}
}

func (p Prepared) groupAt(id model.ID) model.Object {
	group := model.Object{ID: id, Note: p.note(), Network: p.network, Subnetwork: p.Subnetwork}
	switch {
	case p.asked && hasNode(p.nodes, id.Zone):
		// The controller is about to make this one. With no mark it is the controller's, whoever was first, and the gate waits for it.
		group.Note.Mark = ""
	case p.asked:
		group.Note.Mark = model.Spare
	}
	return group
}

func (p Prepared) isOwn(group *model.Object) bool {
	return group.ID.Region == p.Region() && p.isFor(group) && group.Note.ClusterUID == p.clusterUID
}

// Check makes the checks of Prepare for a plan. Prior are the groups of the state.
func (m Manager) Check(ctx context.Context, spec Spec, prior []model.ID) error {
	p, err := m.prepare(ctx, spec, snapshot.Shared)
	if err != nil || p.Name == "" {
		return err
	}
	seen, err := m.read(ctx, p.Project, snapshot.Shared)
	if err != nil {
		return err
	}
	return p.checkAll(seen, prior)
}

// Prepare checks a Spec, and chooses what it leaves open. It writes nothing.
func (m Manager) Prepare(ctx context.Context, spec Spec, prior []model.ID) (Prepared, error) {
	p, err := m.prepare(ctx, spec, snapshot.Fresh)
	if err != nil {
		return p, err
	}
	svc, _, err := m.Witness.Service(ctx, p.Service, snapshot.Fresh)
	if err != nil {
		return p, err
	}
	seen, err := m.read(ctx, p.Project, snapshot.Fresh)
	if err == nil && p.Name == "" {
		p.Name, err = m.chooseName(ctx, p, svc, seen)
	}
	if err != nil {
		return p, err
	}
	p.asked = model.NamesGroup(svc, p.groupAt(p.IDs()[0]))
	return p, p.checkAll(seen, prior)
}

func (m Manager) prepare(ctx context.Context, spec Spec, freshness snapshot.Freshness) (p Prepared, err error) {
	p.Spec = spec
	subnet, err := m.Client.Subnet(ctx, spec.Subnetwork, freshness)
	if api.NotFound(err) {
		return p, &refusal.Error{
			Summary: "Subnetwork not found", Detail: fmt.Sprintf("%s does not exist.", spec.Subnetwork),
			Unless: "Unless this run creates it first, the apply fails.",
			Cure:   "Give the ID of the subnetwork of the cluster's Nodes.", Argument: refusal.At("subnetwork"), Live: true,
		}
	}
	if err != nil {
		return p, err
	}
	p.network = subnet.Network
	if p.Zones, err = m.Zones(ctx, spec); err != nil {
		return p, err
	}
	if p.clusterUID, err = m.uid(ctx); err != nil {
		return p, err
	}
	nodes, err := m.Witness.Nodes(ctx, freshness)
	if err != nil {
		return p, err
	}
	p.nodes = model.MachinesOf(nodes)
	return p, m.checkNodes(ctx, spec, p.nodes)
}

func hasNode(machines []model.ID, zone string) bool {
	return slices.ContainsFunc(machines, func(machine model.ID) bool { return machine.Zone == zone })
}

// Zones returns those of the Spec, or else all of its region.
func (m Manager) Zones(ctx context.Context, spec Spec) ([]string, error) {
	all, err := m.Client.Zones(ctx, spec.Region())
	if err != nil {
		return nil, err
	}
	foreign := slices.DeleteFunc(slices.Clone(spec.Zones), func(zone string) bool { return slices.Contains(all, zone) })
	switch {
	case len(all) == 0:
		return nil, &refusal.Error{
			Summary: "Unknown region", Detail: fmt.Sprintf("Google Cloud lists no zone in %s.", spec.Region()),
			Cure: "Check the region in the ID of the subnetwork.", Argument: refusal.At("subnetwork"),
		}
	case len(foreign) > 0:
		return nil, &refusal.Error{
			Summary: "Unknown zone", Detail: fmt.Sprintf("The subnetwork's region has no zone %s. Its zones are %s.", foreign[0], strings.Join(all, ", ")),
			Cure: "Choose among these, or leave zones out.", Argument: refusal.At("zones"),
		}
	case len(spec.Zones) > 0:
		return slices.Sorted(slices.Values(spec.Zones)), nil
	default:
		return all, nil
	}
}

// startPatience is for an API server that the same apply has just created.
const startPatience = 10 * time.Second

func (m Manager) uid(ctx context.Context) (uid string, err error) {
	freshness := snapshot.Shared
	err = wait.Briefly(ctx, "the cluster to answer", startPatience, func(ctx context.Context) error {
		uid, err = m.Witness.UID(ctx, freshness)
		freshness = snapshot.Fresh // The shared read would repeat a failure.
		if apiserver.Transient(err) {
			return wait.Again(err)
		}
		return err
	})
	if _, refused := errors.AsType[*refusal.Error](err); err == nil || refused {
		return uid, err
	}
	return "", &refusal.Error{
		Summary: "Cannot read the cluster's UID",
		Detail:  fmt.Sprintf("The controller adopts only groups whose description has the UID of the namespace kube-system. The provider could not read that: %v.", err),
		Unless:  "Unless this run makes the cluster answer first, the apply fails.",
		Cure:    "Check the provider's kubernetes setting. Its user needs the verb get on the namespace kube-system.",
		Live:    true, Cause: err,
	}
}

// checkNodes refuses a subnetwork that the Nodes are not in. The controller would delete such groups, and make its own.
func (m Manager) checkNodes(ctx context.Context, spec Spec, machines []model.ID) error {
	if len(machines) == 0 {
		return nil
	}
	if project := machines[0].Region.Project; project != spec.Project {
		return &refusal.Error{
			Summary: "The cluster is in another project", Detail: fmt.Sprintf("The cluster's Nodes are in project %s. Its controller does not look for groups in project %s.", project, spec.Project),
			Cure: "Set project to that of the cluster. If this is the wrong cluster, correct the provider's kubernetes setting.", Argument: refusal.At("project"),
		}
	}
	all, err := m.Client.Everywhere(ctx, spec.Project, snapshot.Shared, model.Instances)
	own := model.Where(all, func(machine *model.Object) bool { return slices.Contains(machines, machine.ID) })
	if len(own) == 0 || slices.ContainsFunc(own, func(machine model.Object) bool { return machine.Subnetwork == spec.Subnetwork }) {
		return err
	}
	return &refusal.Error{
		Summary: "The Nodes are in another subnetwork",
		Detail:  fmt.Sprintf("The cluster's Nodes are in %s. The controller deletes an endpoint group that is in any other subnetwork.", own[0].Subnetwork),
		Cure:    "Set subnetwork to that one. If this is the wrong cluster, correct the provider's kubernetes setting.", Argument: refusal.At("subnetwork"),
	}
}

// chooseName takes the name that the Service asks for, or that of groups which exist for it, or else makes one.
func (m Manager) chooseName(ctx context.Context, p Prepared, svc workload.Service, seen view) (string, error) {
	usual := model.GroupName(p.note(), p.Subnetwork)
	name, asked := model.GroupAskedFor(svc, p.Port)
	existing := namesOf(model.Where(seen.groups, func(group *model.Object) bool { return p.isOwn(group) && group.Subnetwork == p.Subnetwork }))
	switch {
	case name != "":
		return name, nil
	case asked:
		return m.awaitControllersName(ctx, p, svc)
	case len(existing) == 1 && !strings.HasPrefix(existing[0], "k8s1-"): // Those may be an Ingress's.
		return existing[0], nil
	default:
		return usual, nil
	}
}

// checkAll looks at every zone before the first group is made.
func (p Prepared) checkAll(seen view, prior []model.ID) error {
	for _, id := range p.IDs() {
		if found := seen.group(id); found != nil {
			if err := p.checkAdoption(*found, prior); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkAdoption refuses a group that the controller would not fill for the Service.
func (p Prepared) checkAdoption(found model.Object, prior []model.ID) error {
	var why string
	switch note := found.Note; {
	case note.ClusterUID == "":
		why = "Its description names no cluster."
	case note.ClusterUID != p.clusterUID:
		why = "Its description names another cluster."
	case !p.isFor(&found):
		why = fmt.Sprintf("Its description names port %d of %s.", note.Port, note.Workload)
	case found.Subnetwork != p.Subnetwork:
		why = "It is in another subnetwork."
	default:
		return nil
	}
	return &refusal.Error{
		Summary:  "The name of the endpoint groups is taken",
		Detail:   fmt.Sprintf("The %s exists, and cannot be used for port %d of Service %s. %s A group cannot be changed.", found, p.Port, p.Service, why),
		Unless:   "Unless this run deletes that group first, the apply fails.",
		Cure:     "Choose another name. If this resource has the old groups, it deletes them once nothing uses them.",
		Argument: refusal.At("name"), Live: !slices.Contains(prior, found.ID), Obstacle: refusal.Obstacle{ID: found.ID.String(), Ours: found.Note.Mark != ""},
	}
}
