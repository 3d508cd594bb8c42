package story

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

// GCP is a story with a Google Cloud project.
type GCP struct {
	*Story

	Cloud *gcpapi.Server
	// Home is the cluster's place in the project. It is nil with [NoCluster].
	Home *gcpcluster.Cluster
}

// NewGCP starts a story whose provider is pointed at a new Google Cloud stand-in. No controller runs yet.
func NewGCP(t *testing.T, options ...Option) *GCP {
	t.Helper()
	return New(t, options...).WithGCP()
}

// WithGCP adds a project to a story. The provider is allowed what the permissions guide lists, and no more.
func (s *Story) WithGCP() *GCP {
	s.T.Helper()
	g := &GCP{Story: s, Cloud: gcpapi.Start(s.Journal)}
	s.T.Cleanup(g.Cloud.Close)
	s.Must(g.Cloud.Restrict(journal.Provider, gcpapi.Plan, gcpapi.Apply, gcpapi.Sweep))
	s.Must(gcpcluster.AddNetwork(g.Cloud))
	s.Set(g.Setting(""))
	s.Setenv("GCE_METADATA_HOST=" + g.Cloud.Host)
	if s.Cluster != nil {
		g.join()
	}
	return g
}

func (g *GCP) join() {
	g.T.Helper()
	var err error
	g.Home, err = gcpcluster.Prepare(g.T.Context(), g.Cloud, g.Cluster, cmp.Or(g.ClusterName, "blue"))
	g.Must(err)
}

// Setting returns the provider's gcp setting, with more arguments.
func (g *GCP) Setting(more string) Setting {
	return Setting{Name: "gcp", HCL: fmt.Sprintf("{\nproject = %q\nregion = %q\naccess_token = %q\ncompute_custom_endpoint = %q\n%s\n}",
		gcpapi.Project, gcpapi.Region, gcpapi.Token(journal.Provider), g.Cloud.Endpoint, more)}
}

// AddCluster adds a second cluster in the same network. No controller runs in it yet.
func (g *GCP) AddCluster(name string) *GCP {
	g.T.Helper()
	second := &GCP{Story: g.Story.AddCluster(name), Cloud: g.Cloud}
	second.join()
	return second
}

// Start runs the real controllers of a profile until the story ends, and gives each Service a ready endpoint.
func (g *GCP) Start(profile gcpcluster.Profile) *process.Process {
	g.T.Helper()
	g.T.Cleanup(g.Home.RunPods())
	controller, err := g.Home.Start(g.T.Context(), g.T.TempDir(), profile)
	g.Must(err)
	g.Supervise(controller)
	return controller
}

// Insert makes an object as actor.
func (g *GCP) Insert(actor journal.Actor, id gcpapi.ID, object gcpapi.Object) gcpapi.Object {
	g.T.Helper()
	made, err := g.Cloud.Insert(actor, id, object)
	g.Must(err)
	return made
}

// Reserve makes an Address in the cluster's region, as google_compute_address would, and returns its IP.
func (g *GCP) Reserve(name string, address gcpapi.Object) string {
	g.T.Helper()
	return g.Insert(journal.Test, gcpapi.Regional(gcpapi.Region, gcpapi.Addresses, name), address).Address
}

// Names returns the names of a collection's objects.
func (g *GCP) Names(collection string) []string {
	var names []string
	for _, object := range g.Cloud.All(collection) {
		names = append(names, object.Name)
	}
	return names
}

// Forwarded returns the IPs of a Service's forwarding rules. Its status may show others.
func (g *GCP) Forwarded(service string) []string {
	g.T.Helper()
	var ips []string
	current := g.Service(service)
	for _, rule := range g.Cloud.All(gcpapi.Rules) {
		if gcpcluster.IsRuleOf(rule, current) {
			ips = append(ips, gcpapi.IPOf(rule).String())
		}
	}
	return ips
}

// WaitForwarded waits until a Service has forwarding rules on exactly these IPs, and its controller has released its own reservations.
func (g *GCP) WaitForwarded(service string, want ...string) {
	g.T.Helper()
	g.Eventually("the forwarding rules of "+service, func() error {
		if got := g.Forwarded(service); !slices.Equal(got, want) {
			return fmt.Errorf("they are on %q, want %q", got, want)
		}
		for _, address := range g.Cloud.All(gcpapi.Addresses) {
			if gcpcluster.IsRuleOf(address, g.Service(service)) {
				return fmt.Errorf("%s is still reserved", address.Name)
			}
		}
		return nil
	})
}

// WaitForGroups waits until the controller has made the endpoint groups that a Service asks for, if it asks for any.
func (g *GCP) WaitForGroups(service string) {
	g.T.Helper()
	g.Eventually("the endpoint groups of "+service, func() error {
		annotations := g.Service(service).Annotations
		isOwn := func(group gcpapi.Object) bool {
			return strings.Contains(annotations[gcpcluster.GroupsAnnotation+"-status"], strconv.Quote(group.Name)) && group.EndpointType == "GCE_VM_IP_PORT"
		}
		if annotations[gcpcluster.GroupsAnnotation] != "" && !slices.ContainsFunc(g.Cloud.All(gcpapi.EndpointGroups), isOwn) {
			return errors.New("they are not made yet")
		}
		return nil
	})
}
