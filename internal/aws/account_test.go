package aws

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// TestMain keeps the caller's own AWS settings, the metadata service and every host but loopback out of the tests.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "lbfrontend-aws-")
	if err == nil {
		defer func() { _ = os.RemoveAll(home) }()
		err = process.Isolate(home, "RAPID_")
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

var gateway = workload.Name{Namespace: "istio-system", Name: "gateway"}

// account is a stand-in with a client. Its journal is checked when the test ends.
type account struct {
	*awsapi.Server
	t       *testing.T
	ctx     context.Context
	client  *Writer
	cluster *fakecluster.Cluster
}

func newAccount(t *testing.T) *account {
	t.Helper()
	t.Parallel()
	return newSerialAccount(t)
}

func newSerialAccount(t *testing.T) *account {
	t.Helper()
	server, err := awsapi.Start(journal.New())
	check.Must(t, err)
	t.Cleanup(server.Close)
	t.Cleanup(func() { server.Journal.Check(t) })
	server.Journal.BeginApply()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	a := &account{Server: server, t: t, ctx: ctx, cluster: fakecluster.New()}
	a.cluster.Fail(workload.ErrNoCluster)
	a.restart()
	return a
}

func (a *account) endpoints() Endpoints {
	return Endpoints{EC2: a.URL, ELB: a.URL, ELBv2: a.URL, STS: a.URL}
}

func (a *account) config() Config {
	keys := a.Credentials(journal.Provider)
	return Config{Region: awsapi.Region, AccessKey: keys.AccessKey, SecretKey: keys.SecretKey, SkipMetadata: true, Endpoints: a.endpoints()}
}

// restart gives the account a client that has read nothing, as each Terraform command has.
func (a *account) restart() {
	a.t.Helper()
	client, err := New(a.ctx, a.config())
	check.Must(a.t, err)
	a.client = &Writer{Client: client}
}

func (a *account) subnet(zone int) string { return a.Network.Public[zone].ID }

// mapping puts an address in a zone's public subnet, or if it is private in the private one.
func (a *account) mapping(zone int, address string) Mapping {
	m := Mapping{SubnetID: a.subnet(zone)}
	if address != "" {
		m.PublicIP = netip.MustParseAddr(address)
	}
	if m.PublicIP.IsPrivate() {
		m = Mapping{SubnetID: a.Network.Private[zone].ID, PrivateIP: m.PublicIP}
	}
	m.At = refusal.At("subnet_mappings").Key(m.SubnetID)
	return m
}

// spec has one zone for each address, in order. It allocates the public ones.
func (a *account) spec(addresses ...string) Spec {
	spec := Spec{Name: "edge", Scheme: InternetFacing}
	for zone, address := range addresses {
		mapping := a.mapping(zone, address)
		if mapping.PublicIP.IsValid() {
			a.allocation(address)
		}
		spec.Mappings = append(spec.Mappings, mapping)
	}
	if spec.ImpliedScheme() == Internal {
		spec.Scheme = Internal
	}
	return spec
}

func (a *account) allocation(address string) string {
	for _, allocated := range a.Account().Addresses {
		if allocated.PublicIP == address {
			return allocated.AllocationID
		}
	}
	return a.AllocateAddress(address).AllocationID
}

func (a *account) request(desired, prior Spec) Request {
	return Request{Desired: desired, Prior: prior, Witness: a.cluster}
}

func (a *account) removal(prior Spec) Removal { return Removal{Request: a.request(Spec{}, prior)} }

func (a *account) create(spec Spec) ARN {
	a.t.Helper()
	outcome, err := a.client.Create(a.ctx, a.request(spec, Spec{}))
	check.Must(a.t, err)
	a.restart()
	return outcome.LoadBalancer.ARN
}

func (a *account) update(arn ARN, desired, prior Spec) error {
	_, err := a.client.Update(a.ctx, arn, a.request(desired, prior))
	return err
}

// seed makes a controller's load balancer on the spec's addresses, with a listener on port 443.
func (a *account) seed(name string, spec Spec, tags awsapi.Tags) ARN {
	a.t.Helper()
	lb := awsapi.LoadBalancer{Name: name, Scheme: string(spec.Scheme), Tags: tags, SecurityGroups: spec.SecurityGroups}
	for _, m := range spec.Mappings {
		mapping := awsapi.Mapping{SubnetID: m.SubnetID}
		if m.PublicIP.IsValid() {
			mapping.AllocationID = a.allocation(m.PublicIP.String())
		}
		if m.PrivateIP.IsValid() {
			mapping.PrivateIPv4 = m.PrivateIP.String()
		}
		lb.Mappings = append(lb.Mappings, mapping)
	}
	seeded, err := a.Seed(journal.Controller, lb, 443)
	check.Must(a.t, err)
	return ARN(seeded.ARN)
}

func (a *account) seedForGateway(spec Spec) ARN {
	a.t.Helper()
	return a.seed("k8s-istiosys-gateway-0123456789", spec, awsapi.ControllerTags(awsapi.ClusterName, gateway.String()))
}

func (a *account) securityGroup(name string) (id string) {
	a.byHand(func(account *awsapi.Account) error {
		group, err := account.CreateSecurityGroup(awsapi.SecurityGroup{Name: name, Description: name, VPCID: a.Network.VPCID})
		id = group.ID
		return err
	})
	return id
}

func (a *account) byHand(change func(*awsapi.Account) error) {
	a.t.Helper()
	if err := a.Do(journal.Test, change); err != nil {
		a.t.Error(err)
	}
}

func (a *account) live(arn ARN) awsapi.LoadBalancer {
	a.t.Helper()
	lb, err := a.Account().LoadBalancer(string(arn))
	check.Must(a.t, err)
	return *lb
}

func (a *account) wantAddresses(arn ARN, addresses ...string) {
	a.t.Helper()
	want := map[string]string{}
	for zone, address := range addresses {
		if address != "" {
			want[a.subnet(zone)] = address
		}
	}
	equal(a.t, want, a.Account().PublicIPs(string(arn)))
}

// writesSince lists the operations of the provider's writes, refused ones included.
func (a *account) writesSince(mark int) []string {
	var operations []string
	for _, request := range a.Journal.Since(mark).By(journal.Provider).Writes() {
		operations = append(operations, request.Operation)
	}
	return operations
}

// refuses demands a refusal whose text has each of the parts, and no write.
func (a *account) refuses(do func() error, parts ...string) refusal.Error {
	a.t.Helper()
	mark := a.Journal.Len()
	refused := wantRefusal(a.t, do(), parts...)
	equal(a.t, nil, a.writesSince(mark))
	return refused
}

func (a *account) refusesCreate(spec Spec, parts ...string) refusal.Error {
	a.t.Helper()
	return a.refuses(func() error {
		_, err := a.client.Create(a.ctx, a.request(spec, Spec{}))
		return err
	}, parts...)
}

func gatewayService(annotations map[string]string) workload.Service {
	return workload.Service{
		Name: gateway, UID: "01234567-89ab-cdef-0123-456789abcdef", Type: workload.LoadBalancer,
		Annotations: annotations, Ports: []workload.Port{{Number: 443}},
	}
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{}, Zone{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantRefusal(t *testing.T, err error, parts ...string) refusal.Error {
	t.Helper()
	check.Fails(t, err, parts...)
	refused, ok := errors.AsType[*refusal.Error](err)
	if !ok {
		t.Fatalf("not a refusal: %v", err)
	}
	return *refused
}

func wantWarning(t *testing.T, warnings []refusal.Warning, part string) {
	t.Helper()
	for _, warning := range warnings {
		if strings.Contains(warning.Summary+": "+warning.Detail, part) {
			return
		}
	}
	t.Errorf("no warning has %q: %v", part, warnings)
}
