package azure_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/batch"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/frontend"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

func TestWriteSurvivesEverySetback(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		failure arm.Failure
		writes  int
	}{
		"throttled":                {arm.Throttled, 2},
		"a server error":           {arm.ServerError, 2},
		"a conflict":               {arm.Conflict, 2},
		"a stale ETag":             {arm.PreconditionFailed, 2},
		"an expired token":         {arm.ExpiredToken, 2},
		"superseded":               {arm.Superseded, 2},
		"a failed operation":       {arm.OperationFailed, 2},
		"slow":                     {arm.Slow, 1},
		"a lost answer":            {arm.AnswerLost, 1},
		"superseded, but made":     {arm.SupersededLate, 1},
		"a server error after all": {arm.ServerErrorLate, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newPublicWorld(t)
			w.Inject(arm.Fault{Match: writesToLB, Failure: test.failure})
			defer w.wantWrites(test.writes)()
			spec := w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
			w.wantNames(publicLB, arm.NATRules, spec.Token.PinName())
			wantEqual(t, "the state", w.Get(publicLB).Text("properties.provisioningState"), "Succeeded")
		})
	}
}

func TestWriteKeepsWhatCameBetweenAndWhatTheSDKDoesNotKnow(t *testing.T) {
	w := newPublicWorld(t)
	w.hand.Edit(publicLB, func(lb arm.Doc) {
		lb.Set("properties.futureField", "<kept>").Child(arm.Frontends, "base").Set("properties.futureField", "&kept")
	})
	var web served
	w.BeforeNext(writesToLB, func() { web = w.servePublic("web") })
	w.create(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))

	w.wantNames(publicLB, arm.Frontends, "base", "ingress", web.frontend)
	wantEqual(t, "the load balancer's field", w.Get(publicLB).Text("properties.futureField"), "<kept>")
	wantEqual(t, "the frontend's field", w.Get(frontendID(publicLB, "base")).Text("properties.futureField"), "&kept")
}

func TestLoadBalancerThatGoesBeforeTheWriteIsNotBroughtBack(t *testing.T) {
	w := newPublicWorld(t)
	w.BeforeNext(writesToLB, func() { w.hand.Delete(publicLB) })
	wantRefusal(t, w.try(creating(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))).Err, "load_balancer_id", "does not exist")
	wantEqual(t, "whether it is gone", w.Get(publicLB) == nil, true)
}

// together applies the updates as one run of Terraform does.
func together(ctx context.Context, client *frontend.Writer, requests []edit.Request) []frontend.Result {
	results := make([]frontend.Result, len(requests))
	var resources sync.WaitGroup
	for i, request := range requests {
		resources.Go(func() { results[i] = client.Apply(ctx, request) })
	}
	resources.Wait()
	return results
}

func TestASharedWriteIsNotedForEachResourceInIt(t *testing.T) {
	w := newPublicWorld(t)
	held := w.create(publicLB, publicClaim("held", w.hand.PublicIP(group, "held")))
	requests := []edit.Request{
		updating(publicLB, held, held),
		creating(publicLB, publicClaim("a", w.hand.PublicIP(group, "a"))),
		creating(publicLB, publicClaim("b", w.hand.PublicIP(group, "b"))),
	}
	defer w.Journal.BeginApply()()
	client, noted := w.client(), make([][]string, len(requests))
	var resources sync.WaitGroup
	for i, request := range requests {
		resources.Go(func() {
			ctx, writes := wait.WatchWrites(w.ctx)
			if err := client.Apply(ctx, request).Err; err != nil {
				t.Error(err)
			}
			noted[i] = writes()
		})
	}
	resources.Wait()
	write := fmt.Sprintf("update load balancer %q", id(publicLB).Name)
	wantSame(t, "the writes of the resource with nothing to do", noted[0])
	wantSame(t, "the writes of a", noted[1], write)
	wantSame(t, "the writes of b", noted[2], write)
}

func TestOneBadFrontendAmongTenFailsAlone(t *testing.T) {
	w := newPublicWorld(t)
	requests := []edit.Request{creating(publicLB, onMissingPrefix("bad"))}
	names := []string{"base"}
	for i := range 9 {
		name := fmt.Sprint("good-", i)
		names, requests = append(names, name), append(requests, creating(publicLB, publicClaim(name, w.hand.PublicIP(group, name))))
	}
	defer w.Journal.BeginApply()()
	results := together(w.ctx, w.client(), requests)
	wantRefusal(t, results[0].Err, "public_ip_prefix_id", "InvalidResourceReference")
	for _, result := range results[1:] {
		check.Must(t, result.Err)
	}
	w.wantNames(publicLB, arm.Frontends, names...)
}

// This one is also for the race detector: two runs write and read while the controller does.
func TestRunsAndTheControllerWriteAtOnce(t *testing.T) {
	w := newInternalWorld(t)
	defer w.Journal.BeginApply()()
	// The controller's write makes the provider's stale, so another always follows it.
	var overtake func(times int)
	overtake = func(times int) {
		w.BeforeNext(writesToLB, func() {
			w.servePrivate(fmt.Sprint("web-", times), "")
			if times > 1 {
				overtake(times - 1)
			}
		})
	}
	overtake(4)
	var runs sync.WaitGroup
	for run := range 2 {
		client := w.client()
		var requests []edit.Request
		for i := range 4 {
			requests = append(requests, creating(internalLB, privateClaim(fmt.Sprintf("run%d-%d", run, i), "")))
		}
		runs.Go(func() {
			for _, result := range together(w.ctx, client, requests) {
				if result.Err != nil {
					t.Error(result.Err)
				}
			}
		})
		for _, request := range requests {
			runs.Go(func() { _, _ = client.Check(w.ctx, request) }) // It may or may not meet the frontend that it plans.
		}
	}
	runs.Wait()
	wantEqual(t, "the number of pins", len(w.Get(internalLB).Names(arm.NATRules)), 8)
}

// newMemoryCloud has a public load balancer, and returns the creations of some frontends on it.
func newMemoryCloud(frontends int) (*memory, []edit.Request) {
	cloud := newMemory()
	cloud.put(publicLB, arm.Doc{})
	requests := make([]edit.Request, frontends)
	for i := range requests {
		ip := cloud.put(arm.ID(group, arm.PublicIPAddresses, fmt.Sprint("ip-", i)), arm.Doc{})
		requests[i] = creating(publicLB, publicClaim("", ip.ID()))
	}
	return cloud, requests
}

func refusing(status int, code string) func(*http.Request, arm.Doc) (int, arm.Doc) {
	return func(req *http.Request, _ arm.Doc) (int, arm.Doc) {
		if req.Method == http.MethodGet {
			return 0, nil
		}
		return status, arm.Doc{}.Set("error.code", code)
	}
}

func TestChangesThatWaitTogetherShareOneWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud, requests := newMemoryCloud(10)
		for _, result := range together(t.Context(), newOver(cloud, newCluster()), requests) {
			check.Must(t, result.Err)
		}
		wantEqual(t, "the number of writes", len(cloud.writes), 1)
		wantEqual(t, "the number of frontends", len(cloud.get(publicLB).Names(arm.Frontends)), 10)
	})
}

func TestCallerThatTimesOutLeavesTheSharedWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud, requests := newMemoryCloud(2)
		busy, free := refusing(http.StatusConflict, "AnotherOperationInProgress"), time.Now().Add(time.Minute)
		cloud.intercept = func(req *http.Request, sent arm.Doc) (int, arm.Doc) {
			if time.Now().After(free) {
				return 0, nil
			}
			return busy(req, sent)
		}
		client := newOver(cloud, newCluster())
		impatient, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		go func() {
			check.Fails(t, client.Apply(impatient, requests[0]).Err, "timed out", "AnotherOperationInProgress")
		}()
		synctest.Wait()

		check.Must(t, client.Apply(t.Context(), requests[1]).Err)
		wantSame(t, "the frontends", cloud.get(publicLB).Names(arm.Frontends), "ip-1")
	})
}

func TestWriteThatCannotSucceedEndsAtOnce(t *testing.T) {
	for words, spoil := range map[string]func(*memory){
		"ScopeLocked":              func(cloud *memory) { cloud.intercept = refusing(http.StatusConflict, "ScopeLocked") },
		"does not keep the change": func(cloud *memory) { cloud.intercept = refusing(http.StatusOK, "") },
		"no ETag":                  func(cloud *memory) { cloud.get(publicLB).Set("etag", nil) },
	} {
		synctest.Test(t, func(t *testing.T) {
			cloud, requests := newMemoryCloud(1)
			spoil(cloud)
			started := time.Now()
			check.Fails(t, newOver(cloud, newCluster()).Apply(t.Context(), requests[0]).Err, words)
			if took := time.Since(started); took > time.Second {
				t.Errorf("%q took %v", words, took)
			}
		})
	}
}

func TestWriteWaitsForAnothersOperation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud, requests := newMemoryCloud(1)
		cloud.get(publicLB).Set("properties.provisioningState", "Updating")
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		check.Fails(t, newOver(cloud, newCluster()).Apply(ctx, requests[0]).Err, "timed out", "state Updating")
		wantEqual(t, "the number of writes", len(cloud.writes), 0)
	})
}

// After a failed operation Azure shows the document that it was sent.
func TestFailedOperationIsNoSuccessForAnyOfItsChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud, requests := newMemoryCloud(2)
		cloud.intercept = func(req *http.Request, sent arm.Doc) (int, arm.Doc) {
			switch {
			case req.Method == http.MethodPut:
				cloud.put(publicLB, sent.Set("properties.provisioningState", "Failed"))
				return http.StatusOK, arm.Doc{"operation": "https://arm.invalid/operation"}
			case req.URL.Path == "/operation":
				return http.StatusOK, arm.Doc{"status": "Failed"}.Set("error.code", "AllocationFailed")
			default:
				return 0, nil
			}
		}
		for _, result := range together(t.Context(), newOver(cloud, newCluster()), requests) {
			check.Fails(t, result.Err, "AllocationFailed")
		}
		warnings, err := newOver(cloud, newCluster()).Check(t.Context(), requests[0])
		check.Must(t, err)
		wantWarning(t, warnings, "state Failed", "may not be in effect")
	})
}

func TestFailedPublicIPHoldsUpNoOtherChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud, requests := newMemoryCloud(2)
		cloud.get(arm.ID(group, arm.PublicIPAddresses, "ip-0")).Set("properties.provisioningState", "Failed")
		results := together(t.Context(), newOver(cloud, newCluster()), requests)
		wantRefusal(t, results[0].Err, "public_ip_address_id", "state Failed")
		wantSame(t, "the frontends", cloud.get(publicLB).Names(arm.Frontends), "ip-1")
	})
}

func TestAzuresLimitsAreRefusedBeforeAWrite(t *testing.T) {
	for words, fill := range map[string]func(lb arm.Doc){
		"601 frontends. Azure allows 600": func(lb arm.Doc) {
			for i := range model.MaxFrontends {
				lb.Add(arm.Frontends, arm.PrefixFrontend(fmt.Sprint("f", i), arm.ID(group, arm.PublicIPPrefixes, fmt.Sprint("p", i))))
			}
		},
		"1501 rules (load balancing rules, NAT rules and pins). Azure allows 1500": func(lb arm.Doc) {
			for i := range model.MaxRules {
				lb.Add([]arm.Collection{arm.Rules, arm.NATRules}[i%2], arm.Doc{"name": fmt.Sprint("r", i)})
			}
		},
	} {
		cloud, requests := newMemoryCloud(1)
		fill(cloud.get(publicLB))
		client := newOver(cloud, newCluster())
		_, err := client.Check(t.Context(), requests[0])
		wantRefusal(t, err, "load_balancer_id", words)
		wantRefusal(t, client.Apply(t.Context(), requests[0]).Err, "load_balancer_id", words)
		wantEqual(t, "the number of writes", len(cloud.writes), 0)
	}
}

func TestRefreshesAndPlansShareOneReadOfEachObject(t *testing.T) {
	w := newPublicWorld(t)
	var specs []edit.FrontendSpec
	for _, name := range []string{"a", "b", "c"} {
		specs = append(specs, w.create(publicLB, publicClaim(name, w.hand.PublicIP(group, name))))
	}
	w.grant(arm.Reader)
	client, start := w.client(), w.Journal.Len()
	var resources sync.WaitGroup
	for i, spec := range slices.Repeat(specs, 4) {
		resources.Go(func() {
			lb := []string{publicLB, strings.ToUpper(publicLB)}[i%2]
			_, planErr := client.Check(w.ctx, updating(lb, spec, spec))
			view, err := client.View(w.ctx, id(lb), snapshot.Shared)
			if err == nil {
				_, err = client.Observe(w.ctx, view, creating(lb, spec))
			}
			if err = errors.Join(planErr, err); err != nil {
				t.Error(err)
			}
		})
	}
	resources.Wait()
	wantSame(t, "the requests", operations(w.Journal.Since(start).By(journal.Provider)), "GET loadBalancers", "LIST publicIPAddresses")
}

func TestPlanConfirmsARefusalOnAFreshRead(t *testing.T) {
	w := newWorld(t)
	client, request := w.client(), creating(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))
	_, err := client.Check(w.ctx, request)
	wantRefusal(t, err, "load_balancer_id", "does not exist")
	w.hand.LoadBalancer(group, "kubernetes")
	_, err = client.Check(w.ctx, request)
	check.Must(t, err)
}

func TestRightsOnSingleObjectsAreEnoughToCreate(t *testing.T) {
	w := newPublicWorld(t)
	w.grant(arm.ObjectsOnly)
	ip := w.hand.PublicIP(group, "ingress")
	wantEqual(t, "the address", w.status(publicLB, w.create(publicLB, publicClaim("ingress", ip))).IP.String(), w.Address(ip))
}

func TestMissingPermissionIsOneRefusal(t *testing.T) {
	t.Parallel()
	for action, argument := range map[string]string{
		"loadBalancers/read": "load_balancer_id", "loadBalancers/write": "load_balancer_id", "publicIPAddresses/read": "public_ip_address_id",
	} {
		t.Run(action, func(t *testing.T) {
			w := newPublicWorld(t)
			w.grant(arm.Except("Microsoft.Network/" + action))
			wantRefusal(t, w.try(creating(publicLB, publicClaim("ingress", w.hand.PublicIP(group, "ingress")))).Err, argument, "denied", action)
			w.wantNames(publicLB, arm.Frontends, "base")
		})
	}
}

// A destroy and a create of one frontend cancel each other in a shared write. Each must still end, and so must the rest.
func TestChangesThatUndoEachOtherAreWrittenInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud, requests := newMemoryCloud(3)
		client := newOver(cloud, newCluster())
		spec := inline(retaining(model.RetainNone, requests[0].Frontends[0]))
		spec.Name, spec.Key = "web", "web"
		check.Must(t, client.Apply(t.Context(), requests[1]).Err)
		check.Must(t, client.Apply(t.Context(), creating(publicLB, spec)).Err)
		cloud.writes = nil

		release := edit.Releasing{Request: destroying(publicLB, spec), Spec: spec}.Change()
		unrelated := requests[2].Hold(requests[2].Frontends[0])
		for _, result := range new(batch.Queues).Submit(t.Context(), client.Reader, id(publicLB), release, creating(publicLB, spec).Hold(spec), unrelated) {
			check.Must(t, result.Err)
		}
		wantSame(t, "the frontends", cloud.get(publicLB).Names(arm.Frontends), "ip-1", "web", "ip-2")
		wantEqual(t, "the number of writes", len(cloud.writes), 3)
	})
}
