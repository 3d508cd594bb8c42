package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// AzureOptions shape a story's Azure. The zero value is a good one.
type AzureOptions struct {
	// Options are the cluster's. PublicIPCacheTTL is one second by default, and
	// the provider is told of it.
	azurecluster.Options

	// AKS is short for the profile [azurecluster.AKS].
	AKS bool
	// NoController leaves the controller out, as [NoCluster] does too.
	NoController bool
}

// Azure is the ARM stand-in with a cluster's group and network in it, and the
// real controller if the story has a cluster.
type Azure struct {
	*azurecluster.Cluster

	Cloud *arm.Server
	// Hand makes and edits things as a person at the portal would.
	Hand arm.Editor

	story *Story
}

// Azure starts the story's Azure and points the provider at it, with the roles of the permissions guide.
func (s *Story) Azure(options AzureOptions) *Azure {
	s.T.Helper()
	cloud := arm.StartOn(s.Journal)
	s.T.Cleanup(cloud.Close)
	role, err := azurecluster.RoleOf(azurecluster.Plan, azurecluster.Apply, azurecluster.DeleteAddresses)
	s.Must(err)
	cloud.Provider = cloud.NewPrincipal(journal.Provider, role)
	a := s.JoinAzure(cloud, options)
	s.Set(a.Setting(nil))
	s.Setenv("ARM_PROVIDER_ENHANCED_VALIDATION=false", "GO_AZURE_SDK_SKIP_POLLING_DELAY=true")
	return a
}

// JoinAzure puts the story's cluster in an Azure that runs already. A second cluster needs a Group of its own.
func (s *Story) JoinAzure(cloud *arm.Server, options AzureOptions) *Azure {
	s.T.Helper()
	options.PublicIPCacheTTL = cmp.Or(options.PublicIPCacheTTL, time.Second)
	if options.AKS {
		options.Profile = azurecluster.AKS
	}
	cluster, err := azurecluster.Prepare(s.T.Context(), cloud, s.Cluster, options.Options)
	s.Must(err)
	if s.Cluster != nil && !options.NoController {
		s.Must(cluster.StartController(s.T.Context(), s.T.TempDir()))
		s.Supervise(cluster.Controller)
	}
	return &Azure{Cluster: cluster, Cloud: cloud, Hand: cloud.As(s.T, journal.Test), story: s}
}

// Setting is the provider's azure argument with some of its own arguments
// changed. An empty value leaves one out.
func (a *Azure) Setting(changes map[string]string) Setting {
	arguments := signIn(a.Cloud, a.Cloud.Provider)
	arguments["controller_cache_ttl"] = a.PublicIPCacheTTL.String()
	arguments["controller_grace_period"] = "1s"
	maps.Copy(arguments, changes)
	return Setting{Name: "azure", HCL: "{\n" + quoteArguments(arguments) + "}"}
}

// SettingWithRole is the provider's azure argument for a principal with that role.
func (a *Azure) SettingWithRole(role arm.Role) Setting {
	return a.Setting(signIn(a.Cloud, a.Cloud.NewPrincipal(journal.Provider, role)))
}

// AzureRM is a provider block for the real azurerm, which the journal knows as the peer.
func (a *Azure) AzureRM() string {
	arguments := signIn(a.Cloud, a.Cloud.NewPrincipal(journal.Peer, arm.Contributor))
	maps.Copy(arguments, map[string]string{"use_msi": "false", "use_oidc": "false", "resource_provider_registrations": "none"})
	return "provider \"azurerm\" {\nfeatures {}\n" + quoteArguments(arguments) + "}\n"
}

func signIn(cloud *arm.Server, principal arm.Principal) map[string]string {
	return map[string]string{
		"metadata_host": cloud.Host(), "subscription_id": arm.SubscriptionID, "tenant_id": arm.TenantID,
		"client_id": principal.ClientID, "client_secret": principal.ClientSecret, "use_cli": "false",
	}
}

func quoteArguments(arguments map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if arguments[name] != "" {
			fmt.Fprintf(&text, "%s = %q\n", name, arguments[name])
		}
	}
	return text.String()
}

// AzureService is a Service that the Azure controller has served.
type AzureService struct {
	Name string // "namespace/name"
	// Prefix names the frontend, and starts the names of the rules, made for it.
	Prefix string
	// Address is the first of Addresses.
	Address   string
	Addresses []string
	// PublicIPID is of the address allocated for it, if it asked for none.
	PublicIPID string
}

// Serve creates a Service and waits until it has the wanted addresses, or any.
func (a *Azure) Serve(service *corev1.Service, want ...string) AzureService {
	a.story.T.Helper()
	created := a.story.CreateService(service)
	name := created.Namespace + "/" + created.Name
	addresses := a.story.WaitServed(name, want...)
	return AzureService{
		Name: name, Prefix: azurecluster.Prefix(created), Address: addresses[0], Addresses: addresses, PublicIPID: a.PublicIPID(created),
	}
}

// Delete deletes a Service, waits for the controller, and tells the journal
// that whatever is left of the Service is a leftover.
func (a *Azure) Delete(service AzureService) {
	a.story.T.Helper()
	a.story.DeleteService(service.Name)
	a.Gone(service)
}

// Abandon removes a Service behind the back of the controller, which it stops.
func (a *Azure) Abandon(service AzureService) {
	a.story.T.Helper()
	a.Controller.Kill()
	a.story.AbandonService(service.Name)
	a.Gone(service)
}

// Gone tells the journal that a Service no longer exists.
func (a *Azure) Gone(service AzureService) {
	named := "*" + service.Prefix + "*"
	a.story.Journal.ServiceGone(journal.Selector{Name: named}, journal.Selector{Object: named})
}

// AllowUntagging grants the exception that retain asks for.
func (a *Azure) AllowUntagging(publicIPID string) {
	for _, name := range []string{"k8s-azure-service", "k8s-azure-cluster-name", "k8s-azure-dns-label-service", "service", "kubernetes-cluster-name"} {
		a.story.Journal.Allow(journal.Selector{Object: publicIPID, Kind: "tag", Name: name})
	}
}

// RequireServed asks Azure, since a Service's status keeps a dead address: each
// address must be on a frontend that has a rule of the Service's.
func (a *Azure) RequireServed(service AzureService) {
	a.story.T.Helper()
	var served []string
	for _, loadBalancer := range a.Cloud.List(a.Group, arm.LoadBalancers) {
		for _, rule := range loadBalancer.Children(arm.Rules) {
			if strings.HasPrefix(rule.Name(), service.Prefix) {
				served = append(served, a.FrontendAddress(rule.Text("properties.frontendIPConfiguration.id")))
			}
		}
	}
	for _, address := range service.Addresses {
		if !slices.Contains(served, address) {
			a.story.T.Fatalf("%s is not served on %s; it has rules on %v", service.Name, address, served)
		}
	}
}

// FrontendAddress is the public or private address of a frontend.
func (a *Azure) FrontendAddress(frontendID string) string {
	return a.Cloud.Address(cmp.Or(a.Cloud.Get(frontendID).Text("properties.publicIPAddress.id"), frontendID))
}

// RequireNames demands exactly these children, in any order.
func (a *Azure) RequireNames(loadBalancerID string, collection arm.Collection, want ...string) {
	a.story.T.Helper()
	got := a.Cloud.Get(loadBalancerID).Names(collection)
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		a.story.T.Fatalf("%s of %s = %v, want %v", collection, loadBalancerID, got, want)
	}
}

// Unchanged returns a check that the provider has changed nothing in the meantime.
func (a *Azure) Unchanged() (check func()) {
	mark := a.story.Journal.Len()
	return func() {
		a.story.T.Helper()
		if changes := a.story.Journal.Since(mark).By(journal.Provider).Changes(); len(changes) > 0 {
			a.story.T.Fatalf("want no change, but the provider %v", changes)
		}
	}
}

// DeleteMachines deletes the group's network interfaces and scale sets, as the deletion of the cluster does.
func (a *Azure) DeleteMachines() {
	for _, machine := range slices.Concat(a.Cloud.List(a.Group, arm.NetworkInterfaces), a.Cloud.List(a.Group, arm.ScaleSets)) {
		a.Hand.Delete(machine.ID())
	}
}
