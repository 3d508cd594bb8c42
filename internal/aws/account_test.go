package aws_test

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/nlb"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func TestMain(m *testing.M) { process.RunIsolated(m, "RAPID_") }

var gateway = workload.Name{Namespace: "istio-system", Name: "gateway"}

// account is a stand-in with a client. Its journal is checked when the test ends.
type account struct {
	*awsapi.Server
	t       *testing.T
	ctx     context.Context
	client  *nlb.Writer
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

func (a *account) endpoints() api.Endpoints {
	return api.Endpoints{EC2: a.URL, ELB: a.URL, ELBv2: a.URL, STS: a.URL}
}

func (a *account) config() api.Config {
	keys := a.Credentials(journal.Provider)
	return api.Config{Region: awsapi.Region, AccessKey: keys.AccessKey, SecretKey: keys.SecretKey, SkipMetadata: true, Endpoints: a.endpoints()}
}

// restart gives the account a client that has read nothing, as each Terraform command has.
func (a *account) restart() {
	a.t.Helper()
	client, err := api.New(a.ctx, a.config())
	check.Must(a.t, err)
	a.client = &nlb.Writer{Client: client}
}

func (a *account) subnet(zone int) string { return a.Network.Public[zone].ID }

// mapping puts an address in a zone's public subnet, or if it is private in the private one.
func (a *account) mapping(zone int, address string) edit.Mapping {
	m := edit.Mapping{SubnetID: a.subnet(zone)}
	if address != "" {
		m.PublicIP = netip.MustParseAddr(address)
	}
	if m.PublicIP.IsPrivate() {
		m = edit.Mapping{SubnetID: a.Network.Private[zone].ID, PrivateIP: m.PublicIP}
	}
	m.At = refusal.At("subnet_mappings").Key(m.SubnetID)
	return m
}

// spec has one zone for each address, in order. It allocates the public ones.
func (a *account) spec(addresses ...string) edit.Spec {
	spec := edit.Spec{Name: "edge", Scheme: model.InternetFacing}
	for zone, address := range addresses {
		mapping := a.mapping(zone, address)
		if mapping.PublicIP.IsValid() {
			a.allocation(address)
		}
		spec.Mappings = append(spec.Mappings, mapping)
	}
	if spec.ImpliedScheme() == model.Internal {
		spec.Scheme = model.Internal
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

func (a *account) request(desired, prior edit.Spec) edit.Request {
	return edit.Request{Desired: desired, Prior: prior, Witness: a.cluster}
}

func (a *account) removal(prior edit.Spec) nlb.Removal {
	return nlb.Removal{Request: a.request(edit.Spec{}, prior)}
}

func (a *account) create(spec edit.Spec) model.ARN {
	a.t.Helper()
	result, err := a.client.Create(a.ctx, a.request(spec, edit.Spec{}))
	check.Must(a.t, err)
	a.restart()
	return result.LoadBalancer.ARN
}

func (a *account) update(arn model.ARN, desired, prior edit.Spec) error {
	_, err := a.client.Update(a.ctx, arn, a.request(desired, prior))
	return err
}

// seed makes a controller's load balancer on the spec's addresses, with a listener on port 443.
func (a *account) seed(name string, spec edit.Spec, tags awsapi.Tags) model.ARN {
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
	return model.ARN(seeded.ARN)
}

func (a *account) seedForGateway(spec edit.Spec) model.ARN {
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

func (a *account) live(arn model.ARN) awsapi.LoadBalancer {
	a.t.Helper()
	lb, err := a.Account().LoadBalancer(string(arn))
	check.Must(a.t, err)
	return *lb
}

func (a *account) wantAddresses(arn model.ARN, addresses ...string) {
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

func (a *account) refusesCreate(spec edit.Spec, parts ...string) refusal.Error {
	a.t.Helper()
	return a.refuses(func() error {
		_, err := a.client.Create(a.ctx, a.request(spec, edit.Spec{}))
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
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{}, model.Zone{})); diff != "" {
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
