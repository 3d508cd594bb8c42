package arm_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azarm "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v12"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// sdk is the real SDK, signed in by secret and with its retries off.
type sdk struct {
	*armnetwork.LoadBalancersClient
	t *testing.T
}

func newSDK(t *testing.T, s *arm.Server, principal arm.Principal) sdk {
	t.Helper()
	options := azcore.ClientOptions{
		Transport: certs.Loopback().Client(),
		Retry:     policy.RetryOptions{MaxRetries: -1},
		Cloud: cloud.Configuration{
			ActiveDirectoryAuthorityHost: s.URL,
			Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: s.URL, Audience: s.URL}},
		},
	}
	credential, err := azidentity.NewClientSecretCredential(arm.TenantID, principal.ClientID, principal.ClientSecret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	if err != nil {
		t.Fatal(err)
	}
	client, err := armnetwork.NewLoadBalancersClient(arm.SubscriptionID, credential, &azarm.ClientOptions{ClientOptions: options})
	if err != nil {
		t.Fatal(err)
	}
	return sdk{client, t}
}

// tag reads the public load balancer and writes it back, tagged, under a
// condition on the ETag that it read. It returns "ok" or what went wrong.
func (c sdk) tag(condition string) string {
	read, err := c.Get(c.t.Context(), group, "public", nil)
	if err != nil {
		return outcome(err)
	}
	read.Tags = map[string]*string{"by": new("sdk")}
	poller, err := c.BeginCreateOrUpdate(policy.WithHTTPHeader(c.t.Context(), http.Header{condition: {*read.Etag}}), group, "public", read.LoadBalancer, nil)
	if err == nil {
		_, err = poller.PollUntilDone(c.t.Context(), nil)
	}
	return outcome(err)
}

func outcome(err error) string {
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return strings.TrimSpace(refusal.ErrorCode + " " + refusal.RawResponse.Header.Get("Retry-After"))
	}
	if err != nil {
		return "no answer"
	}
	return "ok"
}

const ifMatch = "If-Match"

func TestFailures(t *testing.T) {
	for failure, want := range map[arm.Failure]struct {
		outcome    string
		tookEffect bool
	}{
		arm.Throttled:          {"RetryableErrorDueToAnotherOperation 1", false},
		arm.ServerError:        {"InternalServerError", false},
		arm.Forbidden:          {"AuthorizationFailed", false},
		arm.ExpiredToken:       {"ExpiredAuthenticationToken", false},
		arm.AnswerLost:         {"no answer", true},
		arm.Conflict:           {"AnotherOperationInProgress", false},
		arm.PreconditionFailed: {"PreconditionFailed", false},
		arm.Slow:               {"ok", true},
		arm.Superseded:         {"Canceled", false},
		arm.SupersededLate:     {"Canceled", true},
		arm.OperationFailed:    {"InternalServerError", true},
		arm.ServerErrorLate:    {"InternalServerError", true},
	} {
		t.Run(fmt.Sprint(failure), func(t *testing.T) {
			s, _ := seeded(t)
			client := newSDK(t, s, s.Provider)
			s.Inject(arm.Fault{Match: arm.Match{Writes: true}, Failure: failure, Delay: 100 * time.Millisecond})
			equal(t, "outcome", client.tag(ifMatch), want.outcome)
			equal(t, "effect", s.Get(publicLB).Text("tags.by") != "", want.tookEffect)
			equal(t, "changes in the journal", len(s.Journal.Requests().By(journal.Provider).Changes()) > 0, want.tookEffect)
			equal(t, "the next outcome", client.tag(ifMatch), "ok")
		})
	}
}

func TestARateOfFailureRepeatsWithItsSeed(t *testing.T) {
	s, _ := seeded(t)
	client := newSDK(t, s, s.Provider)
	run := func() (outcomes string) {
		defer s.Inject(arm.Fault{Failure: arm.Conflict, Rate: 0.5, Seed: 7}).Remove()
		for range 16 {
			outcomes += client.tag(ifMatch)[:1]
		}
		return outcomes
	}
	first := run()
	equal(t, "the second run", run(), first)
	equal(t, "both outcomes occur", strings.Contains(first, "o") && strings.Contains(first, "A"), true)
}

func TestAWriteSupersedesASlowOperation(t *testing.T) {
	s, hand := seeded(t)
	s.Inject(arm.Fault{Failure: arm.Slow, Delay: time.Hour})
	s.BeforeNext(arm.Match{Type: arm.Operations}, func() { hand.Add(publicLB, arm.Pools, arm.Pool("more")) })
	equal(t, "outcome", newSDK(t, s, s.Provider).tag(ifMatch), "Canceled")
}

func TestConditions(t *testing.T) {
	s, hand := seeded(t)
	client := newSDK(t, s, s.Provider)
	equal(t, "If-None-Match", client.tag("If-None-Match"), "PreconditionFailed")

	s.BeforeEach(arm.Match{Writes: true}, func() { hand.Edit(publicLB, func(lb arm.Doc) { lb.SetTag("raced", "yes") }) })
	equal(t, "a raced If-Match", client.tag(ifMatch), "PreconditionFailed")
	equal(t, "a raced write with an etag in the body alone", client.tag("X-Unrelated"), "ok")
	equal(t, "the racing tag", s.Get(publicLB).Text("tags.raced"), "")
}

func TestAccess(t *testing.T) {
	s, _ := seeded(t)
	as := func(role arm.Role) string { return newSDK(t, s, s.NewPrincipal(journal.Peer, role)).tag(ifMatch) }
	equal(t, "reader", as(arm.Reader), "AuthorizationFailed")
	equal(t, "no access", as(arm.NoAccess), "AuthorizationFailed")
	equal(t, "no join", as(arm.Except("Microsoft.Network/publicIPAddresses/join/action")), "LinkedAuthorizationFailed")
	equal(t, "object by object", as(arm.ObjectsOnly), "ok")
	s.LockDown(group)
	equal(t, "locked down", as(arm.Contributor), "DenyAssignmentAuthorizationFailed")

	client := newSDK(t, s, s.NewPrincipal(journal.Peer, arm.ObjectsOnly))
	_, err := client.NewListPager(group, nil).NextPage(t.Context())
	equal(t, "a list, object by object", outcome(err), "AuthorizationFailed")
	s.ExpireTokens(journal.Peer)
	equal(t, "expired", client.tag(ifMatch), "ExpiredAuthenticationToken")

	impostor := s.Provider
	impostor.ClientSecret = "wrong"
	signIns := len(s.SignIns())
	equal(t, "a wrong secret", newSDK(t, s, impostor).tag(ifMatch), "no answer")
	equal(t, "sign-ins", len(s.SignIns()), signIns)
}

func TestListsArePaged(t *testing.T) {
	s, hand := seeded(t)
	hand.Group("other")
	hand.LoadBalancer("other", "third")
	s.SetPageSize(2)
	s.UpperCaseGroups(true)

	var ids []string
	for pager := newSDK(t, s, s.Provider).NewListAllPager(nil); pager.More(); {
		page, err := pager.NextPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, loadBalancer := range page.Value {
			ids = append(ids, *loadBalancer.ID)
		}
	}
	equal(t, "IDs", ids, []string{arm.ID("OTHER", arm.LoadBalancers, "third"), arm.ID("RG", arm.LoadBalancers, "private"), arm.ID("RG", arm.LoadBalancers, "public")})
	equal(t, "requests", len(s.Journal.Requests().By(journal.Provider)), 2)
}
