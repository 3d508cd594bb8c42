package edits_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/edits"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

var (
	awsLoadBalancer    = edits.Subject{Type: "lbfrontend_aws_load_balancer", Most: 2, Always: []string{"public_ip", "allow_zone_outage"}}
	awsBinding         = edits.Subject{Type: "lbfrontend_aws_binding", Most: 3, Always: []string{"service_port"}}
	awsServiceFrontend = edits.Subject{Type: "lbfrontend_aws_service_frontend", Most: 1, Always: []string{"service"}}
	awsTargetBinding   = edits.Subject{Type: "lbfrontend_aws_target_binding", Most: 1}
)

// awsWorld has the real AWS Load Balancer Controller.
type awsWorld struct {
	*story.AWS
	words edits.Words
	// visitor is a Service with a load balancer of the controller's, if there is one.
	visitor string
	visits  int
}

func startAWS(s *story.Story) *awsWorld {
	w := &awsWorld{AWS: s.WithAWS()}
	w.StartController()
	w.words = commonWords(edits.Words{
		"name": quoted("edge", "core", "side", "back", "spare"), "subnet_mappings.key": w.Public,
		"allocation_id": never, "private_ipv4_address": never, "ipv6_address": never, "scheme": quoted("internet-facing"),
		"ip_address_type": quoted("ipv4"), "lend_to": never, "cluster_name": quoted(awsapi.ClusterName),
		"attributes.key": {"load_balancing.cross_zone.enabled", "zonal_shift.config.enabled"}, "attributes": quoted("true", "false"),
		"ipv6_source_nat": {"false"}, "source_nat_ipv6_prefix": never,
	})
	for i := range 10 {
		ip := fmt.Sprint("203.0.113.", 10+i)
		w.Cloud.AllocateAddress(ip)
		w.words["public_ip"] = append(w.words["public_ip"], strconv.Quote(ip))
	}
	for i := range 3 {
		w.ByHand(func(account *awsapi.Account) error {
			group, err := account.CreateSecurityGroup(awsapi.SecurityGroup{Name: fmt.Sprint("group-", i), VPCID: w.Cloud.Network.Public[0].VPCID})
			w.words["security_groups"] = append(w.words["security_groups"], strconv.Quote(group.ID))
			return err
		})
	}
	return w
}

// newAWS has Services with load balancers of their own, and draws more kinds of address.
func newAWS(s *story.Story) world {
	w := startAWS(s)
	for _, name := range []string{"web/shop", "web/blog"} {
		w.ServeNLB(story.ClassService(awslbc.Class, name, nil))
		w.words["service"] = append(w.words["service"], strconv.Quote(name))
	}
	w.words["public_ip"] = append(w.words["public_ip"], "null")
	w.words["scheme"], w.words["ip_address_type"] = quoted("internet-facing", "internal"), quoted("ipv4", "dualstack")
	w.words["ipv6_source_nat"] = []string{"true", "false"}
	return w
}

func newAWSForBindings(s *story.Story) world { return startAWSForBindings(s) }

func startAWSForBindings(s *story.Story) *awsWorld {
	w := startAWS(s)
	for _, name := range []string{"web/shop", "web/blog", "sip/proxy"} {
		service := kube.LoadBalancer(name, nil, 8080, 8443)
		service.Spec.Type = corev1.ServiceTypeNodePort
		w.CreateService(service)
		w.words["service"] = append(w.words["service"], strconv.Quote(name))
	}
	for name, words := range (edits.Words{
		"load_balancer_arn": {"element(local." + awsLoadBalancer.Type + ", 0).arn", "element(local." + awsLoadBalancer.Type + ", 1).arn"},
		"port":              {"80", "443", "5060", "8080", "8443"}, "service_port": {"8080", "8443"}, "protocol": quoted("TCP", "UDP"),
		"target_type": quoted("ip", "instance"), "controller": quoted("aws-load-balancer-controller"), "certificate_arn": never, "ssl_policy": never,
		"alpn_policy": never, "additional_certificate_arns": never, "wait_for_targets": {"false"}, "allow_from_security_groups": w.words["security_groups"],
		"health_check.protocol": quoted("HTTP"), "health_check.port": quoted("8080", "traffic-port"), "path": quoted("/", "/healthz"), "matcher": quoted("200", "200-299"),
		"interval": {"20", "30"}, "timeout": {"5", "10"}, "healthy_threshold": {"2", "3"}, "unhealthy_threshold": {"2", "3"},
		"target_group_attributes.key": {"proxy_protocol_v2.enabled", "stickiness.enabled"}, "target_group_attributes": quoted("true", "false"),
	}) {
		w.words[name] = words
	}
	return w
}

// newAWSForTargets has somebody else's target groups, whose targets get healthy. So a new Service is a real move.
func newAWSForTargets(s *story.Story) world {
	w := startAWSForBindings(s)
	lb := w.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "theirs", Mappings: []awsapi.Mapping{{SubnetID: w.Public[0]}}})
	w.OpenNodes()
	w.words["target_group_arn"] = quoted(w.SeedTargetGroup(lb, 80), w.SeedTargetGroup(lb, 443))
	return w
}

func (w *awsWorld) Words() edits.Words { return w.words }

func (w *awsWorld) Served() (ports []port) {
	account := w.Cloud.Account()
	for _, lb := range account.LoadBalancers {
		for _, mapping := range lb.Mappings {
			ports = append(ports, port{address: lb.DNSName + " " + account.PublicIPs(lb.ARN)[mapping.SubnetID], what: mapping.SubnetID})
		}
		for number := range account.ListenersOf(lb.ARN) {
			ports = append(ports, port{address: lb.DNSName, what: fmt.Sprint("a listener ", number)})
		}
	}
	return ports
}

func (w *awsWorld) Made() (made []string) {
	byProvider := map[string]bool{}
	for _, change := range w.Journal.Requests().By(journal.Provider).Changes() {
		byProvider[change.Key.Object] = byProvider[change.Key.Object] || change.Before == nil
	}
	account := w.Cloud.Account()
	for _, lb := range account.LoadBalancers {
		if byProvider[lb.ARN] {
			made = append(made, lb.ARN)
		}
	}
	for _, group := range account.TargetGroups {
		if byProvider[group.ARN] {
			made = append(made, group.Name)
		}
	}
	return made
}

func (w *awsWorld) Stir(cli.State, *rand.Rand) {
	if w.visitor != "" {
		w.Clear()
		return
	}
	w.visits++
	w.visitor = fmt.Sprint("web/visitor-", w.visits)
	w.ServeNLB(story.ClassService(awslbc.Class, w.visitor, nil))
}

func (w *awsWorld) Clear() {
	if w.visitor != "" {
		w.DeleteService(w.visitor)
		w.visitor = ""
	}
}
