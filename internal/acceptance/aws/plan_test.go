package aws_test

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// These stories are about what a reviewer sees in the plan of an update.

const longestTagPlan = 30

var (
	controllersEntryChanges = regexp.MustCompile(`(?m)^ +[-~] (owner += "controller"|name += "TCP:)`)
	collectionIsUnknown     = regexp.MustCompile(`[\]}] -> \(known after apply\)`)
)

// planShowsOnlyTheChange plans an update, and returns what it shows.
func planShowsOnlyTheChange(a *story.AWS, w *story.Workspace, flags ...string) string {
	a.T.Helper()
	equal(a.T, "the action", w.Plan(flags...).OK().Actions[edge], "update")
	shown := w.ShownChanges()
	if controllersEntryChanges.MatchString(shown) || collectionIsUnknown.MatchString(shown) {
		a.T.Errorf("the plan shows more than the change:\n%s", shown)
	}
	return shown
}

// updateAsForecast applies an update, and checks that the next refresh finds what the plan said.
func updateAsForecast(a *story.AWS, w *story.Workspace, flags ...string) string {
	a.T.Helper()
	shown := planShowsOnlyTheChange(a, w, flags...)
	w.ApplySaved().OK()
	applied := w.State()[edge]
	w.Apply("-refresh-only").OK()
	equal(a.T, "the state after a refresh", w.State()[edge], applied)
	return shown
}

// wantShortPlan allows four more lines where the tag also changes an annotation of the Service.
func wantShortPlan(t *testing.T, shown string) {
	t.Helper()
	lines, limit := strings.Count(shown, "\n")+1, longestTagPlan
	if strings.Contains(shown, tagsAnnotation) {
		limit += 4
	}
	t.Logf("the plan of one tag has %d lines", lines)
	if lines > limit {
		t.Errorf("want at most %d lines:\n%s", limit, shown)
	}
}

func TestEachEditOfTerraformsOwnLoadBalancerIsForecast(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA, ipB)
	one, two := mappings(bySubnet{a.Public[0]: ipA}), mappings(bySubnet{a.Public[0]: ipA, a.Public[1]: ipB})
	first := fmt.Sprintf("security_groups = [%q]", a.ClientGroup("first", 443))
	second := fmt.Sprintf("security_groups = [%q]", a.ClientGroup("second", 443))
	w := a.Workspace().Config(loadBalancer("edge", one, first))
	w.Apply().OK()
	lb := a.NLB(w.State()[edge]["arn"])
	a.ByHand(func(account *awsapi.Account) error { return account.Forward(lb, 443) })
	a.ByHand(func(account *awsapi.Account) error {
		return account.AddTags(lb.ARN, awsapi.Tags{"stray": "x", "audit": "y"})
	})
	a.Journal.Allow(journal.Selector{Kind: awsapi.KindTag, Name: "stray"})
	edit := func(arguments ...string) *story.Workspace { return w.Config(loadBalancer("edge", arguments...)) }

	wantShortPlan(t, updateAsForecast(a, edit(one, first, `tags = { team = "voice" }`)))
	updateAsForecast(a, edit(two, second, `tags = { env = "prod" }`, fmt.Sprintf("attributes = { %q = true }", crossZone)), "-refresh=false")
	updateAsForecast(a, edit(one, second, allowOutage, `tags = { env = "prod" }`))
	updateAsForecast(a, edit(one, second, `ignore = [{ kind = "tag", name = "*" }, { kind = "listener", name = "443" }]`))
	updateAsForecast(a, edit(one, `ignore = [{ kind = "tag", name = "audit" }]`))
	updateAsForecast(a, edit(one, `unmanaged = "remove"`))
	equal(t, "what the next apply removes", w.State()[edge]["unmanaged_entries.0.name"], "audit")
}

func TestValuesThatAreUnknownAtPlanAreForecast(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA)
	w := a.Workspace()
	config := func(later, defaults, tags string) *story.Workspace {
		return w.Config(a.Provider(a.SignIn(a.Keys(journal.Provider)+"default_tags = { tags = "+defaults+" }")) +
			`resource "terraform_data" "later" { input = ` + later + " }\n" +
			loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}), "tags = "+tags))
	}
	const later = "terraform_data.later.output"
	config(`"1"`, `{ env = "prod" }`, "{}").Apply().OK()
	updateAsForecast(a, config(`"2"`, `{ env = "prod", team = "voice" }`, "{}"))
	updateAsForecast(a, config(`"3"`, "{}", "{ release = "+later+" }"))

	// The apply plans again. It must agree with the plan if the value turns out to be null, or the same.
	config("tostring(null)", "{}", "{ release = tostring("+later+"), other = tostring("+later+") }").Apply().OK()
	config(`"4"`, `{ env = "prod" }`, "{}").Apply().OK()
	config(`"prod"`, "{ env = "+later+" }", "{}").Apply().OK()
	w.Plan().Empty()
}

// seedControllers makes a load balancer as the controller does, for a Service that exists. No controller runs, so nobody else writes.
func seedControllers(a *story.AWS, ids map[string]string) awsapi.LoadBalancer {
	a.T.Helper()
	a.CreateService(story.ClassService(awslbc.Class, sipService, map[string]string{tagsAnnotation: "tier=edge"}, 5060, 5061))
	tags := awsapi.ControllerTags(awsapi.ClusterName, sipService)
	tags["tier"] = "edge"
	return a.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "k8s-voice-sip", Tags: tags, SecurityGroups: []string{a.ClientGroup("theirs", 5060)},
		Mappings: []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: ids[ipA]}},
	}, 5060, 5061)
}

func TestEachEditOfAnAdoptedLoadBalancerIsForecast(t *testing.T) {
	a := story.NewAWS(t)
	seedControllers(a, allocate(a, ipA, ipB, ipC))
	one := mappings(bySubnet{a.Public[0]: ipA})
	w := a.Workspace().Config(loadBalancer("edge", one))
	w.Apply().OK()
	edit := func(arguments ...string) *story.Workspace {
		a.UpdateService(sipService, func(service *corev1.Service) { maps.Copy(service.Annotations, serviceAnnotations(w)) })
		return w.Config(loadBalancer("edge", arguments...))
	}
	groups := fmt.Sprintf("security_groups = [%q]", a.ClientGroup("clients", 5060))

	wantShortPlan(t, updateAsForecast(a, edit(one, `tags = { team = "voice" }`)))
	wantShortPlan(t, updateAsForecast(a, edit(one, `tags = { team = "voice", env = "prod" }`)))
	updateAsForecast(a, edit(one, groups, `tags = { env = "prod" }`, fmt.Sprintf("attributes = { %q = true }", crossZone)))
	updateAsForecast(a, edit(mappings(bySubnet{a.Public[0]: ipA, a.Public[1]: ipB}), `ignore = [{ kind = "tag", name = "*" }]`))
	updateAsForecast(a, edit(mappings(bySubnet{a.Public[0]: ipA, a.Public[1]: ipC}), allowOutage, `unmanaged = "remove"`))
	updateAsForecast(a, edit(one, allowOutage))
}

func TestALoanIsForecast(t *testing.T) {
	a := story.NewAWS(t)
	lbc := a.StartController()
	allocate(a, ipA)
	base := []string{mappings(bySubnet{a.Public[0]: ipA}), fmt.Sprintf("security_groups = [%q]", a.ClientGroup("sip", 5060))}
	w := a.Workspace().Config(loadBalancer("edge", base...))
	w.Apply().OK()
	edit := func(arguments ...string) *story.Workspace {
		return w.Config(loadBalancer("edge", append(arguments, base...)...))
	}

	edit(lendToSIP).Plan().OK()
	if shown := w.ShownChanges(); strings.Contains(shown, "- owner") {
		t.Errorf("the loan removes an entry:\n%s", shown)
	}
	w.ApplySaved().OK()
	applied := w.State()[edge]
	w.Apply("-refresh-only").OK()
	equal(t, "the state after a refresh", w.State()[edge], applied)

	a.ServeNLB(story.ClassService(awslbc.Class, sipService, serviceAnnotations(w), 5060))
	wantShortPlan(t, planShowsOnlyTheChange(a, edit(lendToSIP, `tags = { team = "voice" }`)))
	lbc.Stop()
	updateAsForecast(a, edit())
	equal(t, "the Services", w.State()[edge].Strings("services"), []string{sipService})
}

func TestWhatOthersDoAfterAPlanArrivesWithTheNextRefresh(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	lb := a.SeedNLB(journal.Controller, awsapi.LoadBalancer{
		Name: "edge", Tags: awsapi.CloudProviderTags(awsapi.ClusterName, sipService), Mappings: []awsapi.Mapping{{SubnetID: a.Public[0]}},
	}, 80, 443)
	config := func(tags string) string {
		return loadBalancer("edge", fmt.Sprintf("subnet_mappings = { %q = {} }", a.Public[0]), "tags = "+tags)
	}
	w := a.Workspace().Config(config("{}"))
	w.Apply().OK()

	wantShortPlan(t, planShowsOnlyTheChange(a, w.Config(config(`{ team = "voice" }`))))
	a.Must(a.Cloud.Do(journal.Controller, func(account *awsapi.Account) error {
		return account.DeleteListener(account.ListenersOf(lb.ARN)[80].ARN)
	}))
	w.ApplySaved().OK()
	planShowsOnlyTheChange(a, w.Config(config(`{ env = "prod" }`)), "-refresh=false")
	w.ApplySaved().OK()
	equal(t, "the listener before a refresh", owners(w.State()[edge])["listener TCP:80"], "controller")

	w.Apply().Empty()
	equal(t, "the listener after a refresh", owners(w.State()[edge])["listener TCP:80"], "")
}

func TestAMoveOfAnAddressSaysWhatTheRunMustDoFirst(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA)
	ips := bySubnet{a.Public[0]: ipA}
	w := a.Workspace().Config(loadBalancer("old", mappings(ips)))
	w.Apply().Quiet()

	w.Config(loadBalancer("edge", mappings(ips))).Apply().OK().Warned(naming("unless this run frees " + ipA + " first"))
	wantServedOn(a, w.State()[edge]["arn"], ips)
	w.Destroy().Quiet()
}

func TestThePlanSaysWhichPartOfABindingWasChanged(t *testing.T) {
	a := story.NewAWS(t)
	a.StartController()
	a.OpenNodes()
	createBackends(a, "web/api")
	allocate(a, ipA)
	w := a.Workspace().Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA})) + binding("api", edge+".arn", 443, "web/api", ""))
	w.Apply().OK()
	arn := w.State()[edge]["arn"]
	repairs := func(parts []string, flags ...string) {
		t.Helper()
		want := story.Want{Text: "changed outside Terraform: Traffic to port 443" + `[^\n]*\n\n  ` + strings.Join(parts, `\n  `) + `\n\nThe apply creates`}
		w.Apply(flags...).Does(actions{api: "update"}).Warned(want)
		waitForwarded(a, arn, 443, "web/api")
	}
	const bindingGone, listenerGone = "The TargetGroupBinding is gone from the cluster.", "The listener is gone."
	deleteListener := func(account *awsapi.Account) error { return account.DeleteListener(w.State()[api]["listener_arn"]) }
	waitForwarded(a, arn, 443, "web/api")

	deleteBinding(a)
	repairs([]string{bindingGone})

	a.ByHand(deleteListener)
	w.Apply("-refresh-only").OK()
	repairs([]string{listenerGone}, "-refresh=false")

	a.ByHand(deleteListener)
	a.ByHand(func(account *awsapi.Account) error {
		return account.DeleteTargetGroup(w.State()[api]["target_group_arn"])
	})
	repairs([]string{"The target group is gone.", listenerGone})
	w.Plan().Empty()
	w.Destroy().Quiet()
}
