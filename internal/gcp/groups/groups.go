// Package groups makes the endpoint groups of a Service's port before the controller does, or adopts the controller's.
// It never writes an endpoint or a backend service.
package groups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Spec is what one resource declares.
type Spec struct {
	Service workload.Name
	Port    int32
	// Name is empty if the provider is to choose.
	Name       string
	Project    string
	Subnetwork model.ID
	// Zones are empty for all of the subnetwork's region.
	Zones []string
}

// Region returns that of the groups.
func (s Spec) Region() model.Region {
	return model.Region{Project: s.Project, Name: s.Subnetwork.Region.Name}
}

// IDs returns the group of each zone.
func (s Spec) IDs() []model.ID {
	ids := make([]model.ID, len(s.Zones))
	for i, zone := range s.Zones {
		ids[i] = model.InZone(s.Project, zone, model.EndpointGroups, s.Name)
	}
	return ids
}

// isFor reports whether a group's description names the Service and the port.
func (s Spec) isFor(group *model.Object) bool {
	return group.Note.Workload == workload.ServiceRef(s.Service) && group.Note.Port == s.Port && group.Note.ClusterUID != ""
}

// Run is what the resources of one Terraform run know of each other's groups. The zero Run is ready for use.
type Run struct {
	// work lets one resource at a time make or delete the groups of a name.
	work sync.Map
	// declared has the ID of each group that a resource of this run has applied.
	declared sync.Map
}

func (r *Run) lock(name string) (unlock func()) {
	stored, _ := r.work.LoadOrStore(name, &sync.Mutex{})
	lock, _ := stored.(*sync.Mutex)
	lock.Lock()
	return lock.Unlock
}

func (r *Run) hasDeclared(id model.ID) bool {
	_, declared := r.declared.Load(id)
	return declared
}

// Manager works on the groups of one cluster.
type Manager struct {
	Client  *api.Client
	Witness workload.Witness
	Ignore  ownership.IgnoreRules
	Run     *Run
}

// Status is what exists of a Spec.
type Status struct {
	// Groups lacks each zone whose group is missing.
	Groups          []model.Object
	BackendServices []model.Object
	Warnings        []refusal.Warning
}

// view is a project's groups and backend services at one moment.
type view struct{ groups, backendServices []model.Object }

func (m Manager) read(ctx context.Context, project string, freshness snapshot.Freshness) (view, error) {
	objects, err := m.Client.Everywhere(ctx, project, freshness, model.EndpointGroups, model.BackendServices)
	in := func(collection model.Collection) []model.Object {
		return model.Where(objects, func(o *model.Object) bool { return o.ID.Collection == collection })
	}
	return view{groups: in(model.EndpointGroups), backendServices: in(model.BackendServices)}, err
}

func (v view) group(id model.ID) *model.Object {
	return model.First(v.groups, func(group *model.Object) bool { return group.ID == id })
}

// Observe reads the groups of a Spec that has its name and its zones.
func (m Manager) Observe(ctx context.Context, spec Spec, freshness snapshot.Freshness) (Status, error) {
	seen, err := m.read(ctx, spec.Project, freshness)
	if err != nil {
		return Status{}, err
	}
	ids := spec.IDs()
	status := Status{Groups: model.Where(seen.groups, func(group *model.Object) bool { return slices.Contains(ids, group.ID) && spec.isFor(group) })}
	status.BackendServices = owners.Holders(seen.backendServices, status.Groups...)
	status.Warnings = m.warnings(ctx, spec, seen, status.Groups, freshness)
	return status, nil
}

// Ensure makes each group that is missing. The Spec must be one that Prepare returned.
func (m Manager) Ensure(ctx context.Context, prepared Prepared) error {
	defer m.Run.lock(prepared.Name)()
	var all errgroup.Group
	for _, id := range prepared.IDs() {
		m.Run.declared.Store(id, true)
		all.Go(func() error {
			return m.Client.Converge(ctx, "the endpoint group in "+id.Zone, func(ctx context.Context) (*api.Write, error) {
				found, err := m.Client.Get(ctx, id, snapshot.Fresh)
				if err == nil {
					return nil, prepared.checkAdoption(found, nil)
				}
				if !api.NotFound(err) {
					return nil, err
				}
				wanted := prepared.groupAt(id)
				return &api.Write{Object: wanted, Intent: ownership.Intent{Declared: ownership.SetOf(wanted.Key())}}, nil
			})
		})
	}
	return all.Wait()
}

// Find returns the Spec of a Service's groups, for an import.
func (m Manager) Find(ctx context.Context, region model.Region, service workload.Name, port int32) (Spec, error) {
	spec := Spec{Service: service, Port: port, Project: region.Project}
	uid, errUID := m.uid(ctx)
	seen, err := m.read(ctx, region.Project, snapshot.Shared)
	if err := errors.Join(errUID, err); err != nil {
		return spec, err
	}
	found := model.Where(seen.groups, func(group *model.Object) bool {
		return group.ID.Region == region && spec.isFor(group) && group.Note.ClusterUID == uid
	})
	svc, _, _ := m.Witness.Service(ctx, service, snapshot.Shared) // Without the Service, there must be only one name.
	if named := model.Where(found, func(group *model.Object) bool { return model.NamesGroup(svc, *group) }); len(named) > 0 {
		found = named
	}
	if names := namesOf(found); len(names) != 1 {
		return spec, &refusal.Error{
			Summary: "Cannot tell which endpoint groups to import",
			Detail: fmt.Sprintf("In %s, this cluster has groups of %d names for port %d of Service %s. %s",
				region, len(names), port, service, strings.Join(names, ", ")),
			Cure: "Check the ID. You need no import: declare the resource with name, and it adopts the groups that exist.",
		}
	}
	spec.Name, spec.Subnetwork = found[0].ID.Name, found[0].Subnetwork
	for _, group := range found {
		spec.Zones = append(spec.Zones, group.ID.Zone)
	}
	return spec, nil
}

func namesOf(groups []model.Object) []string {
	var names []string
	for _, group := range groups {
		names = append(names, group.ID.Name)
	}
	return slices.Compact(names)
}

// awaitControllersName waits for the groups of a Service that leaves their name to the controller.
func (m Manager) awaitControllersName(ctx context.Context, p Prepared, svc workload.Service) (name string, err error) {
	err = wait.Until(ctx, "the controller to make the endpoint groups of Service "+svc.Name.String(), func(ctx context.Context) error {
		seen, err := m.read(ctx, p.Project, snapshot.Fresh)
		if err != nil {
			return err
		}
		made := model.First(seen.groups, func(group *model.Object) bool { return p.isOwn(group) && model.NamesGroup(svc, *group) })
		if made == nil {
			return wait.Again(errors.New("the Service's annotation has no name for them, so the controller chooses one"))
		}
		name = made.ID.Name
		return nil
	})
	return name, err
}
