package aws_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// usersTags leaves out the provider's own mark.
func usersTags(a *story.AWS, arn string) awsapi.Tags {
	tags := a.NLB(arn).Tags
	maps.DeleteFunc(tags, func(key, _ string) bool { return strings.HasPrefix(key, "lbfrontend-") })
	return tags
}

func TestIgnoreRulesAndUnmanagedTags(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	a.Set(story.Setting{Name: "ignore", HCL: `[{ kind = "tag", name = "COST-*" }]`})
	allocate(a, ipA)
	w := a.Workspace()
	config := func(arguments ...string) *story.Workspace {
		return w.Config(loadBalancer("edge", append(arguments, mappings(bySubnet{a.Public[0]: ipA}))...))
	}
	const declared, ignore = `tags = { team = "voice", owner = "ops" }`, `ignore = [{ kind = "tag", name = "audit-?" }]`
	config(declared, ignore).Apply().Quiet()
	arn := w.State()[edge]["arn"]
	tag := func(tags awsapi.Tags) {
		a.ByHand(func(account *awsapi.Account) error { return account.AddTags(arn, tags) })
	}

	tag(awsapi.Tags{"cost-centre": "42", "audit-1": "yes", "stray": "x"})
	a.Must(a.Cloud.Do(journal.Platform, func(account *awsapi.Account) error {
		account.LoadBalancerNamed("edge").Tags["aws:servicecatalog:applicationArn"] = "app"
		return nil
	}))
	w.Apply().Empty().Quiet()
	got := owners(w.State()[edge])
	equal(t, "owners", []string{got["tag team"], got["tag cost-centre"], got["tag audit-1"], got["tag aws:servicecatalog:applicationArn"], got["tag stray"]},
		[]string{"terraform", "ignored", "ignored", "platform", "unmanaged"})
	config(declared, ignore, `unmanaged = "warn"`).Plan().OK().Warned(naming("stray"))

	// Only what the plan listed goes.
	a.Journal.Allow(journal.Selector{Kind: awsapi.KindTag, Name: "stray"})
	config(declared, ignore, `unmanaged = "remove"`).Plan().Does(actions{edge: "update"})
	tag(awsapi.Tags{"late": "x"})
	w.ApplySaved().OK()
	want := awsapi.Tags{"team": "voice", "owner": "ops", "cost-centre": "42", "audit-1": "yes", "late": "x", "aws:servicecatalog:applicationArn": "app"}
	equal(t, "tags after the removal", usersTags(a, arn), want)

	// No rule hides drift in a declared value, and a tag that is dropped and ignored in one edit is let go of.
	tag(awsapi.Tags{"team": "drifted"})
	config(`tags = { team = "voice" }`, `ignore = [{ kind = "tag", name = "*" }]`, `unmanaged = "remove"`).Apply().Does(actions{edge: "update"})
	equal(t, "tags after letting go", usersTags(a, arn), want)

	config().Apply().Does(actions{edge: "update"})
	delete(want, "team")
	equal(t, "tags after dropping the last declared one", usersTags(a, arn), want)
	w.Destroy().OK()
	equal(t, "load balancers", a.Cloud.Account().LoadBalancers, nil)
}

func TestAnothersListenerBlocksTheDestroy(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	ids := allocate(a, ipA)
	ips := mappings(bySubnet{a.Public[0]: ipA})
	w := a.Workspace().Config(loadBalancer("edge", ips))
	w.Apply().OK()
	lb := a.NLB(w.State()[edge]["arn"])

	w.Plan("-destroy").Quiet()
	a.ByHand(func(account *awsapi.Account) error { return account.Forward(lb, 2222) })
	w.ApplySaved().Refused(naming("2222"))
	refusedAtApply(w, naming("2222"), "-destroy")
	w.Apply("-replace=" + edge).Refused(naming("2222"))
	w.Text("taint", edge)
	w.Apply("-refresh=false").Refused(naming("2222"))
	w.Text("untaint", edge)

	w.Config(loadBalancer("edge", ips, "force_destroy = true")).Apply().OK()
	a.Journal.Allow(journal.Selector{Object: lb.ARN})
	a.Cloud.SetLags(awsapi.Lags{Release: time.Second})
	w.Destroy().OK()
	if account := a.Cloud.Account(); len(account.LoadBalancers) != 0 || account.Holder(ids[ipA]) != nil || account.Address(ids[ipA]) == nil {
		t.Errorf("want no load balancer and a free Elastic IP, got %+v", account)
	}
}

func TestDeletionProtectionIsRespected(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA)
	w := a.Workspace().Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA}), "force_destroy = true"))
	w.Apply().OK()
	a.ByHand(func(account *awsapi.Account) error {
		return account.ModifyAttributes(w.State()[edge]["arn"], map[string]string{awsapi.DeletionProtection: "true"})
	})
	defer a.Unchanged()()
	w.Destroy().Refused(naming("deletion protection"))
}

func TestCreateBeforeDestroyNeverEndsWithoutALoadBalancer(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA)
	ips := bySubnet{a.Public[0]: ipA}
	w := a.Workspace().Config(loadBalancer("edge", mappings(ips), "lifecycle { create_before_destroy = true }"))
	w.Apply().OK()
	w.Apply("-replace=" + edge).Refused(naming("edge"))
	wantServedOn(a, w.State()[edge]["arn"], ips)
}

func TestDriftInTheAddressesIsRepaired(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	ids := allocate(a, ipA, ipB)
	ips := bySubnet{a.Public[0]: ipA, a.Public[1]: ipB}
	w := a.Workspace().Config(loadBalancer("edge", mappings(ips)))
	w.Apply().OK()
	arn := w.State()[edge]["arn"]

	a.ByHand(func(account *awsapi.Account) error {
		return account.SetSubnets(arn, []awsapi.Mapping{{SubnetID: a.Public[0], AllocationID: ids[ipA]}}, "")
	})
	w.Apply().Does(actions{edge: "update"})
	wantServedOn(a, arn, ips)

	a.ByHand(func(account *awsapi.Account) error { return account.DeleteLoadBalancer(arn) })
	w.Apply().Does(actions{edge: "create"})
	wantServedOn(a, w.State()[edge]["arn"], ips)
}
