package sweep

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// generatedName is how the controllers that find a load balancer by its tags name one.
var generatedName = regexp.MustCompile(`^k8s-.+-[0-9a-f]{10}$`)

// awaitsService says whether the load balancer was tagged by somebody else, such as an aws_lb, for a controller to take over.
func awaitsService(lb model.LoadBalancer) bool {
	return lb.Origin().Controller.Rewrites() && len(lb.Listeners) == 0 && !generatedName.MatchString(lb.Name)
}

// claimIndex says, by ID, what needs each artifact. Another artifact's need is a
// use, which ends when that one goes.
type claimIndex struct {
	on   map[string][]ownership.Claim
	uses map[string][]ownership.Key
	// obstacles are the reasons to stay that name no user.
	obstacles map[string][]string
	// onPurpose are the load balancers that somebody made for a controller to take over.
	onPurpose map[string]bool
}

func (index claimIndex) addObstacle(id, sentence string) {
	index.obstacles[id] = append(index.obstacles[id], sentence)
}

func (index claimIndex) add(id, format string, args ...any) {
	index.on[id] = append(index.on[id], ownership.Claim{Holder: fmt.Sprintf(format, args...)})
}

func (index claimIndex) addWorkload(id string, ref workload.Ref, how string) {
	index.on[id] = append(index.on[id], ownership.Claim{Holder: ref.String() + how, Workload: ref})
}

func (p *Picture) claims() claimIndex {
	index := claimIndex{
		on: map[string][]ownership.Claim{}, uses: map[string][]ownership.Key{}, obstacles: map[string][]string{}, onPurpose: map[string]bool{},
	}
	served := servedHostnames(p.Census)
	origins := map[model.ARN]model.Origin{}
	for _, lb := range p.LoadBalancers {
		origins[lb.ARN] = lb.Origin()
		if ref, alive := served[strings.ToLower(lb.DNSName)]; alive {
			index.addWorkload(lb.ID(), ref, " (its status names the load balancer)")
		}
		if lb.Tags.Marked() {
			index.addObstacle(lb.ID(), "An "+model.LoadBalancerType+" made it, and lent it to the controller.")
		} else if awaitsService(lb) {
			index.addObstacle(lb.ID(), "It seems to be made for a future Service: it has no listener, and no controller chose its name.")
		}
		index.onPurpose[lb.ID()] = lb.Tags.Marked() || awaitsService(lb)
		if p.protected[lb.ARN] {
			index.addObstacle(lb.ID(), "It has deletion_protection.enabled, and the provider never turns that off.")
		}
	}
	p.claimTargetGroups(index, origins)
	p.claimForwarded(index)
	p.claimSecurityGroups(index)
	p.claimNodeRules(index)
	return index
}

// servedHostnames returns the workloads by the host names in their status, in lower case.
func servedHostnames(census workload.Census) map[string]workload.Ref {
	served := map[string]workload.Ref{}
	for _, object := range slices.Concat(census.Objects(workload.KindIngress), census.Objects(workload.KindGateway)) {
		for _, host := range object.Hostnames {
			served[strings.ToLower(host)] = object.Ref
		}
	}
	for _, svc := range census.Services() {
		for _, host := range svc.Hostnames {
			served[strings.ToLower(host)] = workload.ServiceRef(svc.Name)
		}
	}
	return served
}

// claimTargetGroups also lets a target group that is not its controller's keep a
// load balancer: somebody else's listener forwards to it.
func (p *Picture) claimTargetGroups(index claimIndex, origins map[model.ARN]model.Origin) {
	for _, group := range p.TargetGroups {
		id := string(group.ARN)
		name, bound := p.bound[id]
		if bound {
			index.addWorkload(id, workload.ServiceRef(name), " (through a TargetGroupBinding)")
		}
		for _, arn := range group.LoadBalancers {
			if p.Scope.Made(origins[arn]) {
				index.uses[string(arn)] = append(index.uses[string(arn)], ownership.FoldedKey(ownership.TargetGroup, id))
			} else {
				index.add(id, "load balancer %q", arn.Name())
			}
			if bound {
				index.addWorkload(string(arn), workload.ServiceRef(name), " (through a TargetGroupBinding)")
			} else if group.Tags.Origin() != origins[arn] {
				index.addObstacle(string(arn), fmt.Sprintf("It has a listener for target group %q, which belongs to somebody else.", group.Name))
			}
		}
	}
}

func (p *Picture) claimSecurityGroups(index claimIndex) {
	use := func(user, groupID string) {
		index.uses[user] = append(index.uses[user], ownership.FoldedKey(ownership.SecurityGroup, groupID))
	}
	for _, lb := range p.LoadBalancers {
		for _, id := range lb.SecurityGroups {
			if p.Scope.Made(lb.Origin()) {
				use(lb.ID(), id)
			} else {
				index.add(id, "load balancer %q", lb.Name)
			}
		}
	}
	for _, nic := range p.members {
		// A load balancer's interfaces go with it, if some minutes later.
		if !strings.HasPrefix(nic.Description, model.InterfacePrefix) {
			for _, id := range nic.SecurityGroups {
				index.add(id, "%s", nic)
			}
		}
	}
	for holder, reference := range p.references() {
		if reference.controllers {
			use(reference.ID(holder), reference.Source)
		} else {
			index.add(reference.Source, "rule %q of security group %q", reference, holder.Name)
		}
	}
}
