package awsapi_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func TestOnlyALostAnswerTakesEffect(t *testing.T) {
	for trouble, code := range map[awsapi.Trouble]string{
		awsapi.Throttled: "ThrottlingException", awsapi.ServerError: "InternalFailure", awsapi.AccessDenied: "AccessDenied",
		awsapi.NotFound: "LoadBalancerNotFound", awsapi.LostAnswer: "no answer",
	} {
		t.Run(string(trouble), func(t *testing.T) {
			b := newBed(t)
			arn := b.create("edge", b.zone(0))
			b.Inject(awsapi.Fault{Match: awsapi.Match{Action: "AddTags", Skip: 1}, Trouble: trouble})
			check.Must(t, b.addTag(arn, "before", ""))
			wantCode(t, b.addTag(arn, "during", ""), code)
			check.Must(t, b.addTag(arn, "after", ""))
			if _, written := b.Account().LoadBalancers[0].Tags["during"]; written != (trouble == awsapi.LostAnswer) {
				t.Errorf("took effect: %t", written)
			}
		})
	}
}

func TestAStaleReadMissesTheLastWrite(t *testing.T) {
	b := newBed(t)
	b.Inject(awsapi.Fault{Trouble: awsapi.StaleRead})
	arn := b.create("edge", b.zone(0))
	wantCode(t, errorOf(b.describe(arn)), "LoadBalancerNotFound")
	wantCode(t, errorOf(b.describe(arn)), "")
}

func TestASeededFaultRepeats(t *testing.T) {
	b := newBed(t)
	draw := func() (failed []bool, hits int) {
		remove := b.Inject(awsapi.Fault{Trouble: awsapi.Throttled, Rate: 0.5, Seed: 7})
		for range 20 {
			failed = append(failed, errorOf(b.ec2.DescribeVpcs(t.Context(), &ec2.DescribeVpcsInput{})) != nil)
		}
		return failed, remove()
	}
	first, hits := draw()
	if second, _ := draw(); !slices.Equal(first, second) || hits == 0 || hits == len(first) {
		t.Errorf("%d hits, in %v and then %v", hits, first, second)
	}
}

func TestCreatesRunIntoTheRateLimit(t *testing.T) {
	b := newBed(t)
	b.EnforceRateLimits()
	var err error
	created := 0
	for ; err == nil; created++ {
		_, err = b.tryCreate(fmt.Sprint("lb", created), b.zone(0))
	}
	wantCode(t, err, "ThrottlingException")
	if created <= 10 {
		t.Errorf("create number %d was throttled", created)
	}
	b.Advance(5 * time.Second)
	b.create("later", b.zone(0))
}

func TestAHookRunsBeforeItsRequest(t *testing.T) {
	b := newBed(t)
	arn := b.create("edge", b.zone(0))
	b.Before(awsapi.Match{Writes: true}, func(request awsapi.Request) {
		if err := b.Do(journal.Test, func(a *awsapi.Account) error { return a.DeleteLoadBalancer(request.Params["ResourceArns.1"]) }); err != nil {
			t.Error(err)
		}
	})
	wantCode(t, errorOf(b.describe(arn)), "")
	wantCode(t, b.addTag(arn, "team", "a"), "LoadBalancerNotFound")
}

func TestCallersAreToldApart(t *testing.T) {
	b, ctx := newBed(t), t.Context()
	role := b.AddRole(awsapi.Role{Name: "deploy", Actor: "deployer", ExternalID: "agreed", WebIdentityToken: "jwt"})
	tokens := sts.NewFromConfig(b.config)
	assume := func(externalID string) error {
		config := b.config
		config.Credentials = stscreds.NewAssumeRoleProvider(tokens, role, func(o *stscreds.AssumeRoleOptions) { o.ExternalID = &externalID })
		return errorOf(sts.NewFromConfig(config).GetCallerIdentity(ctx, nil))
	}
	federate := func(token string) error {
		return errorOf(tokens.AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{RoleArn: &role, RoleSessionName: new("ci"), WebIdentityToken: &token}))
	}
	wantCode(t, assume("guessed"), "AccessDenied")
	wantCode(t, assume("agreed"), "")
	wantCode(t, federate("other"), "AccessDenied")
	wantCode(t, federate("jwt"), "")
	if got := len(b.Journal.Requests().By("deployer")); got != 1 {
		t.Errorf("the role made %d requests, want 1", got)
	}

	stranger := b.config
	stranger.Credentials = credentials.NewStaticCredentialsProvider("UNKNOWN", "secret", "")
	wantCode(t, errorOf(ec2.NewFromConfig(stranger).DescribeVpcs(ctx, nil)), "AuthFailure")
	b.create("edge", b.zone(0))
	elsewhere, err := b.elb.DescribeLoadBalancers(ctx, nil, func(o *elb.Options) { o.Region = "us-east-1" })
	check.Must(t, err)
	if len(elsewhere.LoadBalancers) != 0 {
		t.Error("another region shows the load balancer")
	}
}

func TestTheFenceForwardsNothing(t *testing.T) {
	b := newBed(t)
	proxy, err := url.Parse(b.Fence()["HTTPS_PROXY"])
	check.Must(t, err)
	beyond := httptest.NewTLSServer(http.NotFoundHandler())
	defer beyond.Close()
	config := b.config
	config.BaseEndpoint, config.HTTPClient = &beyond.URL, &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	wantCode(t, errorOf(sts.NewFromConfig(config).GetCallerIdentity(t.Context(), nil)), "no answer")
	if got := b.Strays(); !slices.Equal(got, []string{beyond.Listener.Addr().String()}) {
		t.Errorf("the strays are %v", got)
	}
}

func TestTheJournalSeesWhatAControllerLoses(t *testing.T) {
	for want, harm := range map[string]func(b *bed, arn *string) error{
		`removed listener "443"`: (*bed).delete,
		`removed zone`:           func(b *bed, arn *string) error { return b.setSubnets(arn, b.zone(0)) },
		`changed tag "team"`:     func(b *bed, arn *string) error { return b.addTag(arn, "team", "b") },
	} {
		t.Run(want, func(t *testing.T) {
			b := newBed(t)
			defer b.Journal.BeginApply()()
			arn := b.create("edge", b.zone(0), b.zone(1))
			check.Must(t, b.Do(journal.Controller, func(a *awsapi.Account) error {
				check.Must(t, a.AddTags(*arn, awsapi.Tags{"team": "a"}))
				return a.Forward(a.LoadBalancers[0], 443)
			}))
			check.Must(t, b.addTag(arn, "own", "a"))
			b.Journal.Check(t)
			check.Must(t, harm(b, arn))
			if err := b.Journal.Err(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("the journal says %v", err)
			}
		})
	}
}
