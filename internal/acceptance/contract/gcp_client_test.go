package contract

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/oauth2"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// google is one region of a project: the real one that the flag names, or else the stand-in's.
type google struct {
	*compute.Service
	t       *testing.T
	real    bool
	project string
	region  string
	subnet  *compute.Subnetwork
	// client is the provider's own.
	client *api.Client
}

func newGoogle(t *testing.T) google {
	t.Helper()
	g, subnet := google{t: t, real: *gcpSubnetwork != ""}, model.IDOf(*gcpSubnetwork)
	var config api.Config
	var options []option.ClientOption
	if !g.real {
		cloud := gcpapi.Start(journal.New())
		t.Cleanup(cloud.Close)
		check.Must(t, gcpcluster.AddNetwork(cloud))
		subnet, config = model.IDOf(string(gcpcluster.NodeSubnet)), api.Config{Endpoint: cloud.Endpoint, AccessToken: gcpapi.Token(journal.Test)}
		options = append(options, option.WithEndpoint(cloud.Endpoint),
			option.WithHTTPClient(oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: config.AccessToken}))))
	}
	g.project, g.region = subnet.Region.Project, subnet.Region.Name
	var err error
	g.Service, err = compute.NewService(context.WithoutCancel(t.Context()), options...)
	check.Must(t, err)
	g.client, err = api.New(t.Context(), config)
	check.Must(t, err)
	g.subnet, err = g.Subnetworks.Get(g.project, g.region, subnet.Name).Do()
	check.Must(t, err)
	return g
}

// named returns a name that no other test of this run has.
func (g google) named(name string) string {
	return prefix + strings.ToLower(g.t.Name()[len("TestGCP"):][:16]) + "-" + name
}

// finish waits for a write. A refusal may come at once or in the operation, and is spelt differently in each.
func (g google) finish(operation *compute.Operation, err error) outcome {
	for err == nil && operation.Status != "DONE" {
		if operation.Zone != "" {
			operation, err = g.ZoneOperations.Wait(g.project, operation.Zone[strings.LastIndex(operation.Zone, "/")+1:], operation.Name).Do()
		} else {
			operation, err = g.RegionOperations.Wait(g.project, g.region, operation.Name).Do()
		}
	}
	if err == nil && operation.Error != nil {
		problem := operation.Error.Errors[0]
		err = &googleapi.Error{Code: int(operation.HttpErrorStatusCode), Message: problem.Message, Errors: []googleapi.ErrorItem{{Reason: problem.Code}}}
	}
	got := outcome{err: err}
	if failed, ok := errors.AsType[*googleapi.Error](err); ok && len(failed.Errors) > 0 {
		aboutTheCaller := failed.Code == http.StatusUnauthorized || failed.Code == http.StatusForbidden || failed.Code >= http.StatusTooManyRequests
		if !aboutTheCaller {
			got.code = strings.ToLower(strings.ReplaceAll(failed.Errors[0].Reason, "_", ""))
		}
	}
	return got
}

// made has the test's end remove an object, if its creation succeeded.
func (g google) made(got outcome, name string, remove func(...googleapi.CallOption) (*compute.Operation, error)) outcome {
	if got.err == nil {
		afterwards(g.t, name, func(context.Context) error {
			if removed := g.finish(remove()); !strings.HasSuffix(removed.code, "notfound") {
				return removed.err
			}
			return nil
		})
	}
	return got
}

func (g google) expect(want answer, got outcome) {
	g.t.Helper()
	want.check(g.t, got, g.real)
}

func (g google) reserve(name string, address compute.Address) outcome {
	address.Name = g.named(name)
	return g.made(g.finish(g.Addresses.Insert(g.project, g.region, &address).Do()), address.Name, g.Addresses.Delete(g.project, g.region, address.Name).Do)
}

func (g google) reserved(name string) *compute.Address {
	g.t.Helper()
	address, err := g.Addresses.Get(g.project, g.region, g.named(name)).Do()
	check.Must(g.t, err)
	return address
}

// pool makes an empty target pool, and returns its link.
func (g google) pool() string {
	name := g.named("pool")
	g.expect(accepted, g.made(g.finish(g.TargetPools.Insert(g.project, g.region, &compute.TargetPool{Name: name}).Do()), name, g.TargetPools.Delete(g.project, g.region, name).Do))
	return "projects/" + g.project + "/regions/" + g.region + "/targetPools/" + name
}

func (g google) forward(name string, rule compute.ForwardingRule) outcome {
	rule.Name = g.named(name)
	return g.made(g.finish(g.ForwardingRules.Insert(g.project, g.region, &rule).Do()), rule.Name, g.ForwardingRules.Delete(g.project, g.region, rule.Name).Do)
}

// ephemeral makes a rule for port 80, and returns the IP that Google gave it.
func (g google) ephemeral(name, pool string) string {
	g.t.Helper()
	g.expect(accepted, g.forward(name, compute.ForwardingRule{Target: pool, PortRange: "80-80"}))
	rule, err := g.ForwardingRules.Get(g.project, g.region, g.named(name)).Do()
	check.Must(g.t, err)
	return rule.IPAddress
}

func (g google) deleteRule(name string) {
	g.t.Helper()
	g.expect(accepted, g.finish(g.ForwardingRules.Delete(g.project, g.region, g.named(name)).Do()))
}
