package sweep_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/findings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// vpc is an account of the AWS stand-in, in which the test plays the
// controllers. Its journal is checked when the test ends.
type vpc struct {
	*awsapi.Server
	t       *testing.T
	cluster *fakecluster.Cluster
	named   model.ClusterInVPC
}

func newVPC(t *testing.T) *vpc {
	t.Helper()
	t.Parallel()
	server, err := awsapi.Start(journal.New())
	check.Must(t, err)
	t.Cleanup(server.Close)
	t.Cleanup(func() { server.Journal.Check(t) })
	return &vpc{
		Server: server, t: t, named: model.ClusterInVPC{Cluster: awsapi.ClusterName, VPCID: server.Network.VPCID},
		cluster: fakecluster.New(workload.Node{ProviderID: server.Network.NodeProviderID()}),
	}
}

// client has read nothing yet, as in each Terraform command.
func (v *vpc) client() *api.Client {
	v.t.Helper()
	keys := v.Credentials(journal.Provider)
	client, err := api.New(v.t.Context(), api.Config{
		Region: awsapi.Region, AccessKey: keys.AccessKey, SecretKey: keys.SecretKey, SkipMetadata: true,
		Endpoints: api.Endpoints{EC2: v.URL, ELB: v.URL, ELBv2: v.URL, STS: v.URL},
	})
	check.Must(v.t, err)
	return client
}

// do may be called from a hook, and so does not end the test.
func (v *vpc) do(actor journal.Actor, change func(*awsapi.Account) error) {
	v.t.Helper()
	if err := v.Do(actor, change); err != nil {
		v.t.Error(err)
	}
}

// stack is a Service with what a controller made for it. ID is its load balancer's ARN or Classic name.
type stack struct {
	workload.Service
	id, name, targetGroup, securityGroup string
}

func (v *vpc) mappings() []awsapi.Mapping {
	return []awsapi.Mapping{{SubnetID: v.Network.Public[0].ID}}
}

// build makes a load balancer with a listener and a target group, and leaves the cluster as it is.
func (v *vpc) build(svc workload.Service, lb awsapi.LoadBalancer) stack {
	v.t.Helper()
	if lb.Mappings == nil {
		lb.Mappings = v.mappings()
	}
	lb, err := v.Seed(journal.Controller, lb, 80)
	if err != nil {
		v.t.Error(err)
	}
	svc.Hostnames = []string{lb.DNSName}
	return stack{Service: svc, id: lb.ARN, name: lb.Name, targetGroup: v.Account().ListenersOf(lb.ARN)[80].TargetGroupARN}
}

func (v *vpc) newGroup(group awsapi.SecurityGroup, toNodes awsapi.Permission) (id string) {
	group.VPCID = v.Network.VPCID
	v.do(journal.Controller, func(a *awsapi.Account) error {
		made, err := a.CreateSecurityGroup(group)
		id, toNodes.GroupID = made.ID, made.ID
		return errors.Join(err, a.AuthorizeIngress(v.Network.NodeGroup, toNodes))
	})
	return id
}

func (v *vpc) admit(s stack) stack {
	v.cluster.Put(s.Service)
	return s
}

// serveByUID serves a new Service as cloud-provider-aws does.
func (v *vpc) serveByUID(name string) stack {
	svc := v.cluster.NewService(name)
	return v.admit(v.build(svc, awsapi.LoadBalancer{Name: svc.CloudName(), Tags: awsapi.CloudProviderTags(awsapi.ClusterName, name)}))
}

func generatedName(cluster string, svc workload.Service) string {
	return fmt.Sprintf("k8s-%.8s-%.8s-%.5x", svc.Name.Namespace, svc.Name.Name, sha256.Sum256([]byte(cluster+svc.UID+awsapi.InternetFacing)))
}

// serveByTags serves a new Service as the AWS Load Balancer Controller does.
func (v *vpc) serveByTags(name string) stack {
	svc, tags := v.cluster.NewService(name), awsapi.ControllerTags(awsapi.ClusterName, name)
	generated := generatedName(awsapi.ClusterName, svc)
	group := v.newGroup(awsapi.SecurityGroup{Name: generated, Description: "managed", Tags: tags},
		awsapi.Permission{Protocol: "tcp", FromPort: 80, ToPort: 80, Description: "elbv2.k8s.aws/targetGroupBinding=shared"})
	s := v.build(svc, awsapi.LoadBalancer{Name: generated, Tags: tags, SecurityGroups: []string{group}})
	s.securityGroup = group
	return v.admit(s)
}

// serveClassic serves a new Service with a Classic Load Balancer.
func (v *vpc) serveClassic(name string) stack {
	svc := v.cluster.NewService(name)
	s := stack{Service: svc, id: svc.CloudName(), name: svc.CloudName()}
	s.securityGroup = v.newGroup(awsapi.SecurityGroup{
		Name: "k8s-elb-" + s.name, Description: "for " + name, Tags: awsapi.Tags{"kubernetes.io/cluster/" + awsapi.ClusterName: "owned"},
	}, awsapi.Permission{Protocol: "-1"})
	v.do(journal.Controller, func(a *awsapi.Account) error {
		lb, err := a.CreateClassic(awsapi.Classic{
			Name: s.name, Subnets: []string{v.Network.Public[0].ID}, SecurityGroups: []string{s.securityGroup},
			Tags: awsapi.CloudProviderTags(awsapi.ClusterName, name),
		})
		s.Hostnames = []string{lb.DNSName}
		return err
	})
	return v.admit(s)
}

// serveIngress makes an Ingress and its Application Load Balancer.
func (v *vpc) serveIngress() stack {
	v.cluster.HasOthers(workload.Object{Ref: workload.Ref{Kind: workload.KindIngress, Name: workload.Name{Namespace: "shop", Name: "site"}}})
	return v.build(workload.Service{}, awsapi.LoadBalancer{
		Name: "k8s-shop-site-0123456789", Type: awsapi.TypeApplication,
		Mappings: append(v.mappings(), awsapi.Mapping{SubnetID: v.Network.Public[1].ID}),
		Tags:     awsapi.Tags{"elbv2.k8s.aws/cluster": awsapi.ClusterName, "ingress.k8s.aws/stack": "shop/site"},
	})
}

// lose removes the Service from the cluster, and lets the journal accept the removal of all that it had.
func (v *vpc) lose(s stack) stack {
	v.cluster.Remove(s.Name)
	for _, id := range []string{s.id, s.targetGroup, s.securityGroup} {
		if id != "" {
			v.Journal.ServiceGone(journal.Selector{Object: id}, journal.Selector{Kind: awsapi.KindRule, Name: "*" + id + "*"})
		}
	}
	return s
}

func (v *vpc) holdings(sweep scope.Terms) *sweep.Picture {
	v.t.Helper()
	picture, err := v.scope().Picture(v.t.Context(), v.cluster, sweep)
	check.Must(v.t, err)
	return picture
}

func (v *vpc) look(sweep scope.Terms) scope.Leftovers {
	return v.holdings(sweep).LeftoversAndStrangers()
}

func (v *vpc) inventory(ignore ownership.IgnoreRules) inventory.Inventory {
	return findings.Of(v.holdings(scope.Terms{Ignore: ignore}), ignore, nil)
}

func (v *vpc) trySweep(sweep scope.Terms) (scope.Leftovers, error) {
	defer v.Journal.BeginApply()()
	return v.scope().Sweep(v.t.Context(), v.cluster, sweep)
}

func (v *vpc) sweep(sweep scope.Terms) scope.Leftovers {
	v.t.Helper()
	left, err := v.trySweep(sweep)
	check.Must(v.t, err)
	return left
}

func (v *vpc) blockers(ignore ownership.IgnoreRules) []scope.Made {
	v.t.Helper()
	blockers, err := v.scope().Blockers(v.t.Context(), v.cluster, ignore)
	check.Must(v.t, err)
	return blockers
}

// removals returns the provider's writes that took effect.
func (v *vpc) removals() []string {
	var operations []string
	for _, request := range v.Journal.Requests().By(journal.Provider).Writes() {
		if len(request.Changes) > 0 {
			operations = append(operations, request.Operation)
		}
	}
	return operations
}

func (v *vpc) scope() sweep.Scope { return sweep.New(v.client(), v.named) }

func TestMain(m *testing.M) { process.RunIsolated(m) }
