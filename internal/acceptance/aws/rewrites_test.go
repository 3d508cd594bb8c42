package aws_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// These stories are about what a controller sets from a Service's annotations.

const (
	sipService     = "voice/sip"
	tagsAnnotation = story.AWSAnnotation + "additional-resource-tags"
	crossZone      = "load_balancing.cross_zone.enabled"
)

// onElasticIPs allocates the addresses, and returns annotations that put each in the public subnet of its position.
func onElasticIPs(a *story.AWS, ips ...string) map[string]string {
	ids, listed := allocate(a, ips...), make([]string, len(ips))
	for i, ip := range ips {
		listed[i] = ids[ip]
	}
	return map[string]string{
		story.AWSAnnotation + "scheme": awsapi.InternetFacing, story.AWSAnnotation + "subnets": strings.Join(a.Public[:len(ips)], ","),
		story.AWSAnnotation + "eip-allocations": strings.Join(listed, ","),
	}
}

// annotate adds annotations to the Service, and waits until the controller has acted on them.
func annotate(a *story.AWS, lbc story.AWSController, annotations map[string]string) {
	a.T.Helper()
	a.UpdateService(sipService, func(service *corev1.Service) { maps.Copy(service.Annotations, annotations) })
	lbc.Reconcile(sipService)
}

func TestFollowingTheAdviceOnSecurityGroupsKeepsTheNodesOpenToTheLoadBalancer(t *testing.T) {
	a := story.NewAWS(t)
	lbc := a.StartController()
	served := a.ServeNLB(story.ClassService(awslbc.Class, sipService, onElasticIPs(a, ipA), 5060))
	group := a.ClientGroup("clients", 5060)
	w := a.Workspace().Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}), fmt.Sprintf("security_groups = [%q]", group)))

	advice := map[string]string{story.AWSAnnotation + "security-groups": group, story.AWSAnnotation + "manage-backend-security-group-rules": "true"}
	refusedAtApply(w, on("security_groups", naming(`security-groups: "`+group, `manage-backend-security-group-rules: "true"`)))
	annotate(a, lbc, advice)
	w.Apply().OK()

	given := serviceAnnotations(w)
	for key, value := range advice {
		equal(t, key, given[key], value)
	}
	a.Reachable(served.ARN, 5060, sipService)
	a.NoNodeOpen()
	w.Plan().Empty().Quiet()
}

// adoptAndFollow adopts the load balancer of a Service, which then takes the resource's annotations.
func adoptAndFollow(a *story.AWS, lbc story.AWSController) (arn string, apply func(more ...string) story.Result, w *story.Workspace) {
	a.T.Helper()
	arn = a.ServeNLB(story.ClassService(awslbc.Class, sipService, onElasticIPs(a, ipA), 5060)).ARN
	w = a.Workspace()
	apply = func(more ...string) story.Result {
		return w.Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}), strings.Join(more, "\n"))).Apply()
	}
	apply().OK()
	annotate(a, lbc, serviceAnnotations(w))
	return arn, apply, w
}

func TestTheLastDeclaredSecurityGroupStaysInTheAnnotations(t *testing.T) {
	const groupsAnnotation = story.AWSAnnotation + "security-groups"
	a := story.NewAWS(t)
	lbc := a.StartController()
	arn, apply, w := adoptAndFollow(a, lbc)
	first, second := a.ClientGroup("first", 5060), a.ClientGroup("second", 5060)

	apply(fmt.Sprintf("security_groups = [%q]", first)).OK().Warned(naming("needs the new annotations", "loadBalancerSourceRanges"))
	annotate(a, lbc, serviceAnnotations(w))

	apply().OK().Warned(naming("security groups stay"))
	w.Apply("-refresh-only").OK()
	equal(t, "the annotation", serviceAnnotations(w)[groupsAnnotation], first)

	apply(fmt.Sprintf("security_groups = [%q]", second)).OK()
	annotate(a, lbc, serviceAnnotations(w))
	equal(t, "the groups", []bool{slices.Contains(a.NLB(arn).SecurityGroups, first), slices.Contains(a.NLB(arn).SecurityGroups, second)}, []bool{false, true})
}

func TestAnApplyThatStopsBeforeTheServiceIsAnnotatedCanBeRepeated(t *testing.T) {
	a := story.NewAWS(t)
	lbc := a.StartController()
	arn, apply, w := adoptAndFollow(a, lbc)
	group := a.ClientGroup("clients", 5060)
	declared := []string{fmt.Sprintf("security_groups = [%q]", group), fmt.Sprintf("attributes = { %q = true, %q = true }", crossZone, "deletion_protection.enabled")}
	apply(declared...).OK()

	// The controller detaches the group and leaves the attributes, so the state's annotations are neither the old nor the new.
	a.Journal.Allow(journal.Selector{Kind: awsapi.KindSecurityGroup, Name: group})
	lbc.Reconcile(sipService)
	equal(t, "whether the group is still attached", slices.Contains(a.NLB(arn).SecurityGroups, group), false)
	apply(declared...).Does(actions{edge: "update"})
	annotate(a, lbc, serviceAnnotations(w))
	w.Plan().Empty().Quiet()
	w.Plan("-destroy").OK().Warned(naming("stays protected"))
}

func TestATagThatBecomesIgnoredStaysInTheAnnotations(t *testing.T) {
	a := story.NewAWS(t)
	lbc := a.StartController()
	_, apply, w := adoptAndFollow(a, lbc)
	apply(`tags = { team = "edge" }`).OK()
	annotate(a, lbc, serviceAnnotations(w))
	apply(`ignore = [{ kind = "tag", name = "team" }]`).OK()
	equal(t, "the list", serviceAnnotations(w)[tagsAnnotation], "team=edge")
}

func TestServiceAnnotationsAddToTheServicesOwnTags(t *testing.T) {
	a := story.NewAWS(t)
	lbc := a.StartController()
	own := onElasticIPs(a, ipA)
	own[tagsAnnotation] = "owner=shop, cost-centre=42"
	arn := a.ServeNLB(story.ClassService(awslbc.Class, sipService, own, 5060)).ARN
	config := func(tags string) string {
		return loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}), "tags = "+tags)
	}
	w := a.Workspace().Config(config("{}"))
	w.Apply().OK()
	annotate(a, lbc, serviceAnnotations(w))

	w.Config(config(`{ team = "edge" }`)).Apply().OK()
	equal(t, "the list", serviceAnnotations(w)[tagsAnnotation], "cost-centre=42,owner=shop,team=edge")
	annotate(a, lbc, serviceAnnotations(w))
	tags := a.NLB(arn).Tags
	equal(t, "the tags", []string{tags["cost-centre"], tags["owner"], tags["team"]}, []string{"42", "shop", "edge"})

	// A dropped tag must not pass for the Service's own, however many refreshes come before the annotations are copied.
	w.Config(config("{}")).Apply().OK()
	w.Apply("-refresh-only").OK()
	equal(t, "the list without the dropped tag", serviceAnnotations(w)[tagsAnnotation], "cost-centre=42,owner=shop")
	annotate(a, lbc, serviceAnnotations(w))
	equal(t, "the dropped tag", a.NLB(arn).Tags["team"], "")

	// Once it is gone, the Service may have a tag of that name for itself.
	w.Apply("-refresh-only").OK()
	annotate(a, lbc, map[string]string{tagsAnnotation: "cost-centre=42,team=shop"})
	w.Apply("-refresh-only").OK()
	equal(t, "the list with the Service's new tag", serviceAnnotations(w)[tagsAnnotation], "cost-centre=42,team=shop")
}

func TestAChangeOfZonesThatWouldStopTheControllerIsRefused(t *testing.T) {
	a := story.NewAWS(t)
	lbc := a.StartController()
	annotations := onElasticIPs(a, ipA, ipB, ipC)
	arn := a.ServeNLB(story.ClassService(awslbc.Class, sipService, annotations, 5060)).ARN
	spare := allocate(a, ipD)[ipD]
	ips := bySubnet{a.Public[0]: ipA, a.Public[1]: ipB, a.Public[2]: ipC}
	w := a.Workspace().Config(loadBalancer("edge", mappings(ips), allowOutage))
	w.Apply().OK()
	unchanged := a.Unchanged()

	// With its subnets listed, the controller would put the zone back on the old address while it is out.
	ips[a.Public[0]] = ipD
	refusedAtApply(w.Config(loadBalancer("edge", mappings(ips), allowOutage)), on("subnet_mappings", naming("eip-allocations", spare)))

	// Without them it would fail at every pass, because it has three addresses for two subnets.
	a.UpdateService(sipService, func(service *corev1.Service) { delete(service.Annotations, story.AWSAnnotation+"subnets") })
	w.Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA, a.Public[1]: ipB}), allowOutage))
	refusedAtApply(w, on("subnet_mappings", naming("eip-allocations", sipService)))
	unchanged()

	allocations := strings.Split(annotations[story.AWSAnnotation+"eip-allocations"], ",")
	a.UpdateService(sipService, func(service *corev1.Service) {
		service.Annotations[story.AWSAnnotation+"eip-allocations"] = strings.Join(allocations[:2], ",")
	})
	a.Journal.Allow(journal.Selector{Kind: awsapi.KindZone, Name: a.Public[2]})
	w.Apply().OK()
	lbc.Reconcile(sipService)
	a.Reachable(arn, 5060, sipService)
}

func TestAnAttributeOfALentLoadBalancerLastsAndIsReset(t *testing.T) {
	a := story.NewAWS(t)
	lbc := a.StartController()
	allocate(a, ipA)
	common := []string{mappings(bySubnet{a.Public[0]: ipA}), lendToSIP, fmt.Sprintf("security_groups = [%q]", a.ClientGroup("clients", 5060))}
	w := a.Workspace().Config(loadBalancer("edge", append(common, fmt.Sprintf("attributes = { %q = true }", crossZone))...))
	w.Apply().OK()
	arn := a.ServeNLB(kube.LoadBalancer(sipService, serviceAnnotations(w), 5060)).ARN
	equal(t, "the declared attribute", a.NLB(arn).Attributes[crossZone], "true")

	const routing = "dns_record.client_routing_policy"
	annotate(a, lbc, map[string]string{story.AWSAnnotation + "attributes": crossZone + "=true," + routing + "=availability_zone_affinity"})
	w.Config(loadBalancer("edge", common...)).Apply().OK()
	annotate(a, lbc, serviceAnnotations(w))
	attributes := a.NLB(arn).Attributes
	equal(t, "the dropped attribute and the Service's own", []string{attributes[crossZone], attributes[routing]}, []string{"false", "availability_zone_affinity"})
	w.Plan().Empty().Quiet()
}

func TestAnAttributeThatTheCloudProviderResetsIsRefusedUntilTheServiceAsksForIt(t *testing.T) {
	const annotation = story.AWSAnnotation + "cross-zone-load-balancing-enabled"
	a := story.NewAWS(t)
	a.StartCloudProvider()
	annotations := onElasticIPs(a, ipA)
	annotations[story.AWSAnnotation+"type"] = "nlb"
	arn := a.ServeNLB(kube.LoadBalancer(sipService, annotations, 5060)).ARN
	w := a.Workspace().Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}), fmt.Sprintf("attributes = { %q = true }", crossZone)))

	refused(w, naming("would undo", annotation))
	a.UpdateService(sipService, func(service *corev1.Service) { service.Annotations[annotation] = "true" })
	w.Apply().OK()
	equal(t, "the attribute and its annotation", []string{a.NLB(arn).Attributes[crossZone], serviceAnnotations(w)[annotation]}, []string{"true", "true"})
}

func TestALoanWarnsOfOpenNodesAndOfTheControllersCache(t *testing.T) {
	a := story.NewAWS(t)
	allocate(a, ipA)
	ips := mappings(bySubnet{a.Public[0]: ipA})
	w := a.Workspace().Config(loadBalancer("edge", ips, lendToSIP))
	w.Apply().OK().Warned(on("lend_to", naming("nodes will be open", "security_groups")))
	w.Plan().Empty().Quiet()
	w.Config(loadBalancer("edge", ips)).Plan().OK().Warned(naming("20 minutes", sipService))
}

func TestAnnotationsForTheCloudProviderAlsoSuitTheControllerThatTakesEveryService(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	allocate(a, ipA, ipB)
	w := a.Workspace().Config(annotationsFor("sip", cloudProvider, []string{ipA, ipB}, a.Public[:2]))
	w.Apply().OK()
	equal(t, "the scheme", a.ServeNLB(kube.LoadBalancer(sipService, annotationsOf(w, "sip"), 5060)).Scheme, awsapi.InternetFacing)
}

func TestTheLoadBalancerOfAnIngressIsItsControllers(t *testing.T) {
	a := story.NewAWS(t)
	lbc := a.StartController()
	createBackends(a, "shop/web")
	ids := allocate(a, ipA, ipB, ipC)
	_, frontend := a.ServeIngress(story.WithFrontendNLB(story.Ingress("shop/site", "web", 8080), a.Public[:2], []string{ids[ipA], ids[ipB]}))
	defer a.Unchanged()()
	ips := mappings(bySubnet{a.Public[0]: ipA, a.Public[1]: ipB})

	w := a.Workspace()
	refused(w.Config(loadBalancer("edge", ips, `tags = { team = "edge" }`)), naming("would undo", "Ingress shop/site"))
	w.Config(loadBalancer("edge", ips, "force_destroy = true")).Apply().OK().Warned(naming("deleted with its Ingress"))
	w.Destroy().OK().Warned(naming("left in place", "Ingress shop/site"))
	a.NLB(frontend.ARN)

	lbc.Uninstall()
	a.CreateIngress(story.WithFrontendNLB(story.Ingress("shop/next", "web", 8080), a.Public[:1], []string{ids[ipC]}))
	refusedAtApply(w.Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipC}), `timeouts { create = "8s" }`)), naming("Ingress shop/next asks for "+ipC))
}

func TestWaitingForAServiceThatHasAClassicLoadBalancerEndsAtOnce(t *testing.T) {
	a := story.NewAWS(t)
	a.StartCloudProvider()
	a.Serve(kube.LoadBalancer(sipService, map[string]string{story.AWSAnnotation + "type": "elb"}))
	w := a.Workspace().Config(`resource "lbfrontend_aws_service_frontend" "sip" {
		cluster_name = "prod"
		service      = "voice/sip"
		timeouts { create = "1m" }
	}`)
	w.Apply().Refused(on("service", naming("has a Classic Load Balancer", "Create the Service again")))
}
