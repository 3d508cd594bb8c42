package story

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsnode"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awspolicy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsreach"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// AWSAnnotation is the prefix of the annotations that the AWS controllers read.
const AWSAnnotation = "service.beta.kubernetes.io/aws-load-balancer-"

// AWS is a story with an AWS account. Its cluster, if it has one, is [awsapi.ClusterName].
type AWS struct {
	*Story

	Cloud *awsapi.Server
	// Public and Private are the IDs of the subnets in zones a, b and c.
	Public, Private []string

	network awsapi.Network
	pods    sync.Once
}

// NewAWS starts a story whose provider is pointed at a new AWS stand-in. No controller runs yet.
func NewAWS(t *testing.T, options ...Option) *AWS {
	t.Helper()
	return New(t, options...).WithAWS()
}

// WithAWS adds an AWS account to a story. The provider is allowed what the permissions guide lists, and no more.
func (s *Story) WithAWS() *AWS {
	s.T.Helper()
	cloud, err := awsapi.Start(s.Journal)
	s.Must(err)
	s.T.Cleanup(func() {
		cloud.Close()
		if strays := cloud.Strays(); len(strays) > 0 {
			s.T.Errorf("requests were meant for %v, past the configured endpoints", strays)
		}
	})
	a := &AWS{Story: s, Cloud: cloud, network: cloud.Network}
	cloud.Restrict(journal.Provider, a.GuidePolicy(awspolicy.Plan, awspolicy.Apply))
	cloud.JudgeHealth(awsreach.Health)
	for i := range awsapi.Zones {
		a.Public, a.Private = append(a.Public, cloud.Network.Public[i].ID), append(a.Private, cloud.Network.Private[i].ID)
	}
	s.Set(a.SignIn(a.Keys(journal.Provider)))
	for name, value := range cloud.Fence() {
		s.Setenv(name + "=" + value)
	}
	if s.Cluster != nil {
		s.Must(awsnode.Join(s.T.Context(), s.Cluster, cloud.Network))
	}
	return a
}

// AddCluster adds a second cluster in the same VPC, with a node and a security group of its own. No controller runs in it yet.
func (a *AWS) AddCluster(name string) *AWS {
	a.T.Helper()
	network, err := a.Cloud.AddNeighbour(name)
	a.Must(err)
	second := &AWS{Story: a.Story.AddCluster(name), Cloud: a.Cloud, Public: a.Public, Private: a.Private, network: network}
	a.Must(awsnode.Join(a.T.Context(), second.Cluster, network))
	return second
}

// GuidePolicy returns the actions that the permissions guide lists for these phases.
func (a *AWS) GuidePolicy(phases ...awspolicy.Phase) awsapi.Policy {
	a.T.Helper()
	policy, err := awspolicy.Of(phases...)
	a.Must(err)
	return policy
}

// Keys returns the arguments with which either provider acts as actor.
func (a *AWS) Keys(actor journal.Actor) string {
	keys := a.Cloud.Credentials(actor)
	return fmt.Sprintf("access_key = %q\nsecret_key = %q\n", keys.AccessKey, keys.SecretKey)
}

// SignIn returns the provider's aws setting, with the given arguments for its credentials.
func (a *AWS) SignIn(credentials string) Setting {
	return Setting{Name: "aws", HCL: fmt.Sprintf(`{
		region                  = %q
		skip_metadata_api_check = true
		endpoints               = { ec2 = %[2]q, elb = %[2]q, elbv2 = %[2]q, sts = %[2]q }
		%s
	}`, awsapi.Region, a.Cloud.URL, credentials)}
}

// PeerProvider returns a provider block for hashicorp/aws, which acts as [journal.Peer].
func (a *AWS) PeerProvider() string {
	return fmt.Sprintf("provider \"aws\" {\nregion = %q\nskip_metadata_api_check = true\n%s}\n", awsapi.Region, a.Keys(journal.Peer))
}

// ServeNLB creates a Service, waits until a client can reach it on each of its ports, and returns its load balancer.
func (a *AWS) ServeNLB(service *corev1.Service) awsapi.LoadBalancer {
	a.T.Helper()
	name := service.Namespace + "/" + service.Name
	a.CreateService(service)
	arn := a.NLBOf(name).ARN
	for _, port := range service.Spec.Ports {
		a.Reachable(arn, int(port.Port), name)
	}
	return a.NLB(arn)
}

// NLBOf waits until a Service's status names a load balancer, and returns it. It does not ask whether traffic flows.
func (a *AWS) NLBOf(service string) awsapi.LoadBalancer {
	a.T.Helper()
	return a.loadBalancerAt(a.WaitServed(service)[0])
}

func (a *AWS) loadBalancerAt(hostname string) awsapi.LoadBalancer {
	a.T.Helper()
	all := a.Cloud.Account().LoadBalancers
	i := slices.IndexFunc(all, func(lb awsapi.LoadBalancer) bool { return strings.EqualFold(lb.DNSName, hostname) })
	if i < 0 {
		a.T.Fatalf("a status shows %s, which no load balancer has", hostname)
	}
	return all[i]
}

// NLB returns the load balancer with that ARN, which must exist.
func (a *AWS) NLB(arn string) awsapi.LoadBalancer {
	a.T.Helper()
	lb, err := a.Cloud.Account().LoadBalancer(arn)
	a.Must(err)
	return *lb
}

// SeedNLB makes a load balancer in actor's name; see [awsapi.Server.Seed].
func (a *AWS) SeedNLB(actor journal.Actor, lb awsapi.LoadBalancer, ports ...int) awsapi.LoadBalancer {
	a.T.Helper()
	lb, err := a.Cloud.Seed(actor, lb, ports...)
	a.Must(err)
	return lb
}

// SeedTargetGroup gives a port of a Network Load Balancer a listener and an empty target group for pods, and returns the group's ARN.
func (a *AWS) SeedTargetGroup(lb awsapi.LoadBalancer, port int) (arn string) {
	a.T.Helper()
	a.ByHand(func(account *awsapi.Account) error {
		group, err := account.CreateTargetGroup(awsapi.TargetGroup{Name: fmt.Sprint("pods-", port), VPCID: lb.VPCID, Protocol: "TCP", Port: port, TargetType: "ip"})
		if err != nil {
			return err
		}
		arn = group.ARN
		_, err = account.CreateListener(awsapi.Listener{LoadBalancerARN: lb.ARN, Port: port, Protocol: "TCP", TargetGroupARN: arn})
		return err
	})
	return arn
}

// ByHand changes the account as a person at the console would.
func (a *AWS) ByHand(change func(*awsapi.Account) error) {
	a.T.Helper()
	a.Must(a.Cloud.Do(journal.Test, change))
}

// Unchanged fails the story if the provider changes anything in the account before the returned check is called.
func (a *AWS) Unchanged() (check func()) {
	mark := a.Journal.Len()
	return func() {
		a.T.Helper()
		if changes := a.Journal.Since(mark).By(journal.Provider).Changes(); len(changes) > 0 {
			a.T.Errorf("want no change by the provider, but it %v", changes)
		}
	}
}

// DeleteMachines terminates every instance, as the deletion of the cluster does.
func (a *AWS) DeleteMachines() {
	a.T.Helper()
	a.ByHand(func(account *awsapi.Account) error {
		account.Instances = nil
		return nil
	})
}
