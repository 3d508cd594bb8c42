package aws_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// front renders a load balancer whose security group admits clients on port 443, and a binding that admits that group.
type front struct {
	group string
	// arguments are the load balancer's.
	arguments string
}

func newFront(a *story.AWS) front {
	allocate(a, ipA)
	group := a.ClientGroup("clients", 443)
	return front{group: group, arguments: mappings(bySubnet{a.Public[0]: ipA}) + fmt.Sprintf("\nsecurity_groups = [%q]", group)}
}

func (f front) binding(service, more string) string {
	return binding("api", edge+".arn", 443, service, fmt.Sprintf("allow_from_security_groups = [%q]\n%s", f.group, more))
}

func (f front) config(service, more string) string {
	return loadBalancer("edge", f.arguments) + f.binding(service, more)
}

// patchBinding changes the only TargetGroupBinding as kubectl patch would.
func patchBinding(a *story.AWS, patch string) {
	a.T.Helper()
	only := wantBindings(a, 1)[0]
	_, err := a.Cluster.Dynamic.Resource(awslbc.Bindings).Namespace(only.Namespace).
		Patch(a.T.Context(), only.Name, types.JSONPatchType, []byte(patch), metav1.PatchOptions{FieldManager: "kubectl-patch"})
	a.Must(err)
}

// waitAdmitted waits until the nodes' security group admits exactly these other groups.
func waitAdmitted(a *story.AWS, want ...string) {
	a.T.Helper()
	slices.Sort(want)
	a.Eventually(fmt.Sprintf("the nodes to admit %v", want), func() error {
		nodes, err := a.Cloud.Account().SecurityGroup(a.Cloud.Network.NodeGroup)
		if err != nil {
			return err
		}
		var got []string
		for _, rule := range nodes.Ingress {
			got = append(got, rule.GroupID)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			return fmt.Errorf("they admit %v", got)
		}
		return nil
	})
}

func TestABindingOpensTheNodesAndKeepsWhatOthersPutOnIt(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "web/api", "web/api-v2", "shop/api")
	front, monitors := newFront(a), a.ClientGroup("monitors")
	closed := func(service string) string {
		return loadBalancer("edge", front.arguments) + binding("api", edge+".arn", 443, service, "")
	}
	w := a.Workspace().Config(closed("web/api"))
	w.Apply().OK().Warned(naming("opens no security group", "allow_from_security_groups"))
	arn := w.State()[edge]["arn"]
	a.Unreachable(arn, 443, "web/api", "security group")

	w.Config(front.config("web/api", "")).Apply().OK()
	a.Reachable(arn, 443, "web/api")
	patchBinding(a, fmt.Sprintf(`[
		{"op": "add", "path": "/spec/networking/ingress/0", "value": {"from": [{"securityGroup": {"groupID": %q}}], "ports": [{"protocol": "TCP"}]}},
		{"op": "add", "path": "/metadata/labels/team", "value": "shop"},
		{"op": "add", "path": "/spec/multiClusterTargetGroup", "value": true}]`, monitors))
	w.Apply().Does(actions{api: "update"})
	w.Plan().Empty()

	for _, service := range []string{"web/api-v2", "shop/api"} {
		w.Config(front.config(service, "")).Apply().Quiet()
		a.Reachable(arn, 443, service)
		waitAdmitted(a, front.group, monitors)
		equal(t, "the label", wantBindings(a, 1)[0].Labels["team"], "shop")
	}
	a.NoNodeOpen()

	importing := a.Workspace().Config(importBlock(api, arn+":443"))
	importing.GenerateConfig()
	importing.Apply().Does(actions{api: "import"})
	equal(t, "the imported groups", importing.State()[api].Strings("allow_from_security_groups"), []string{front.group})

	replacing := loadBalancer("edge", front.arguments) + front.binding("shop/api", `protocol = "UDP"`)
	w.Config(replacing).Plan().Does(actions{api: "replace"}).Warned(naming("rules are deleted with the TargetGroupBinding"))

	w.Config(closed("shop/api")).Apply().OK().Warned(naming("opens no security group"))
	waitAdmitted(a, monitors)

	mistyped := loadBalancer("edge", front.arguments) + binding("api", edge+".arn", 443, "shop/api", `allow_from_security_groups = ["sg-0123456789abcdef0"]`)
	refusedAtApply(w.Config(mistyped), on("allow_from_security_groups", naming("No such security group")))
	w.Config(closed("shop/api")).Destroy().OK()
	waitAdmitted(a)
}

func TestABindingSaysSoWhenNoControllerTakesIt(t *testing.T) {
	a := story.NewAWS(t)
	a.Must(awslbc.InstallCRDs(a.Cluster))
	createBackends(a, "web/api")
	front := newFront(a)
	const short = `timeouts { create = "4s" }`

	w := a.Workspace().Config(front.config("web/api", "wait_for_targets = true\n"+short))
	w.Apply().Refused(on("wait_for_targets", naming("No healthy target", "no controller has looked")))
	wantBindings(a, 0)
	equal(t, "target groups", a.Cloud.Account().TargetGroups, nil)

	w.Config(front.config("web/api", short)).Apply().OK().Warned(naming("has not confirmed", "no controller has looked"))
}

func TestAnUpdateThatGetsNoHealthyTargetFailsAndIsRecorded(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "web/api")
	front := newFront(a)
	const waits = "wait_for_targets = true\ntimeouts { update = \"15s\" }"
	w := a.Workspace().Config(front.config("web/api", waits))
	w.Apply().Quiet()

	w.Config(loadBalancer("edge", front.arguments) + binding("api", edge+".arn", 443, "web/api", waits+"\nhealth_check = { port = 9 }")).Apply().
		Refused(on("wait_for_targets", naming("No healthy target", "none of its 1 targets")))
	w.Plan().Does(nil).Warned(naming("no healthy target"))
}

func TestALoadBalancerThatChangesItsSecurityGroupWarnsOfItsBindings(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "web/api")
	front, next := newFront(a), a.ClientGroup("next", 443)
	w := a.Workspace().Config(front.config("web/api", ""))
	w.Apply().Quiet()

	w.Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}), fmt.Sprintf("security_groups = [%q]", next)) + front.binding("web/api", ""))
	w.Apply().OK().Warned(naming("bindings must admit", front.group, next))
	w.Plan().Does(nil).Warned(naming("no healthy target"))
}

func TestABindingOutlastsALaggingWebhookAndANewCertificate(t *testing.T) {
	const acm = "arn:aws:acm:eu-west-1:111122223333:certificate/"
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "web/api")
	front := newFront(a)
	config := func(more string) string {
		return front.config("web/api", fmt.Sprintf("protocol = \"TLS\"\ncertificate_arn = %q\n%s", acm+"default", more))
	}
	further := func(names ...string) string {
		for i, name := range names {
			names[i] = acm + name
		}
		return fmt.Sprintf("additional_certificate_arns = [%q, %q]\n", names[0], names[1])
	}
	var removers []func() int
	for _, fault := range []awsapi.Fault{
		{Match: awsapi.Match{Actor: journal.Controller, Action: "DescribeTargetGroups"}, Trouble: awsapi.NotFound, Times: 2},
		{Match: awsapi.Match{Naming: acm + "default"}, Trouble: awsapi.Unknown, Times: 2},
		{Match: awsapi.Match{Naming: acm + "a"}, Trouble: awsapi.Unknown, Times: 2},
	} {
		removers = append(removers, a.Cloud.Inject(fault))
	}
	w := a.Workspace().Config(config(further("a", "b") + `alpn_policy = "http2preferred"`))
	w.Apply().OK()
	for i, remove := range removers {
		equal(t, fmt.Sprint("requests that met fault ", i), remove(), 2)
	}
	arn := w.State()[edge]["arn"]
	a.Reachable(arn, 443, "web/api")
	live := func() []string {
		listener := a.Cloud.Account().ListenersOf(arn)[443]
		return append(slices.Sorted(slices.Values(listener.Certificates)), listener.ALPNPolicy)
	}
	equal(t, "the certificates and the policy", live(), []string{acm + "a", acm + "b", "HTTP2Preferred"})

	a.ByHand(func(account *awsapi.Account) error {
		return account.AddListenerCertificate(w.State()[api]["listener_arn"], acm+"theirs")
	})
	w.Plan().Empty()
	w.Config(config(further("b", "c"))).Apply().Quiet()
	equal(t, "after a change", live(), []string{acm + "b", acm + "c", acm + "theirs", "None"})
	w.Plan().Empty()

	// A certificate of the list that becomes the default cannot leave the list until it is replaced.
	for _, name := range []string{"b", "d"} {
		w.Config(front.config("web/api", fmt.Sprintf("protocol = \"TLS\"\ncertificate_arn = %q", acm+name))).Apply().Quiet()
	}
	equal(t, "after two rotations", live(), []string{acm + "theirs", "None"})
}

func TestSomebodysListenerRuleKeepsABinding(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	createBackends(a, "web/api")
	a.OpenNodes()
	lb := a.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "edge", IPAddressType: "dualstack", Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}}}, 22)
	w := a.Workspace().Config(binding("api", strconv.Quote(lb.ARN), 443, "web/api", ""))
	w.Apply().OK()
	listeners := a.Cloud.Account().ListenersOf(lb.ARN)

	for want, rule := range map[string]awsapi.Rule{
		"Target group still in use": {ListenerARN: listeners[22].ARN, TargetGroupARN: listeners[443].TargetGroupARN},
		"Listener still in use":     {ListenerARN: listeners[443].ARN, TargetGroupARN: listeners[22].TargetGroupARN},
	} {
		rule.Priority, rule.Conditions = 7, awsapi.ClientsOf("ipv4")
		a.ByHand(func(account *awsapi.Account) (err error) {
			rule, err = account.CreateRule(rule)
			return err
		})
		w.Destroy().Refused(naming(want, "priority 7"))
		a.ByHand(func(account *awsapi.Account) error { return account.DeleteRule(rule.ARN) })
		wantBindings(a, 1)
		a.Reachable(lb.ARN, 443, "web/api")
	}
	w.Destroy().OK()
}

func TestOnEKSAutoModeABindingThatChangesNamespaceIsReplaced(t *testing.T) {
	a := story.NewAWS(t)
	a.StartAutoMode()
	createBackends(a, "web/api", "shop/api")
	front := newFront(a)
	a.OpenNodesTo(front.group)
	const tagged = `tags = { "eks:eks-cluster-name" = "prod" }`
	w := a.Workspace().Config(front.config("web/api", tagged))
	w.Apply().Quiet()

	w.Config(front.config("shop/api", tagged)).Apply().Does(actions{api: "replace"})
	a.Reachable(w.State()[edge]["arn"], 443, "shop/api")
	w.Destroy().OK()
	equal(t, "target groups", a.Cloud.Account().TargetGroups, nil)
}
