package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

// The client has no pipeline, so it could not send the write.
func TestWritePathRefusesAWriteThatTrespasses(t *testing.T) {
	faulty := &model.Write{Before: []ownership.Entry{{Key: model.TagKey("theirs"), Name: "theirs"}}}
	synctest.Test(t, func(t *testing.T) {
		err := new(Client).Converge(t.Context(), armid.ID{}, func(context.Context) (*model.Write, error) { return faulty, nil }, nil)
		if _, stopped := errors.AsType[*ownership.TrespassError](err); !stopped {
			t.Errorf("got %v", err)
		}
	})
}

// answering gives every request the same answer.
type answering string

func (body answering) Do(req *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Request: req, Body: io.NopCloser(strings.NewReader(string(body)))}, nil
}

func TestAnAnswerThatDoesNotParseIsNotTriedAgain(t *testing.T) {
	for _, body := range []answering{"<html>Sign in</html>", `{"value": 7}`} {
		client := &Client{pipeline: runtime.NewPipeline("test", "0", runtime.PipelineOptions{}, &policy.ClientOptions{Transport: body})}
		_, err := get[struct{ Value []string }](t.Context(), client, "https://arm.invalid/list")
		check.Fails(t, err, "does not look like one from Azure")
		_, passes := transient(err)
		check.Same(t, "whether it may pass", passes, false)
	}
}

// refusingExpand is a cloud that knows one subnet, and does not take $expand.
type refusingExpand struct{}

func (refusingExpand) Do(req *http.Request) (*http.Response, error) {
	if req.URL.Query().Has("$expand") {
		body := `{"error": {"code": "InvalidExpandQueryOptionValue", "message": "Not supported."}}`
		return &http.Response{StatusCode: http.StatusBadRequest, Request: req, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
	return answering(fmt.Sprintf(`{"id": %q, "properties": {"addressPrefix": "10.0.0.0/24"}}`, req.URL.Path)).Do(req)
}

func TestASubnetIsReadPlainlyWhereItsHoldersCannotBeListed(t *testing.T) {
	client := &Client{endpoint: "https://arm.invalid", pipeline: runtime.NewPipeline("test", "0", runtime.PipelineOptions{}, &policy.ClientOptions{Transport: refusingExpand{}})}
	id := "/subscriptions/5ab50000-0000-4000-8000-000000000002/resourceGroups/net/providers/Microsoft.Network/virtualNetworks/vnet/subnets/nodes"
	subnet, err := client.readSubnet(t.Context(), armid.Reference(&id))
	check.Must(t, err)
	check.Same(t, "the ranges", fmt.Sprint(subnet.Ranges), "[10.0.0.0/24]")
}

func TestWhichFailuresMayPass(t *testing.T) {
	for _, test := range []struct {
		err              error
		passes, notFound bool
	}{
		{err: errors.New("connection reset"), passes: true},
		{err: &Error{Status: 412}, passes: true},
		{err: &Error{Status: 429}, passes: true},
		{err: &Error{Status: 503}, passes: true},
		{err: &Error{Status: 200, Code: "Failed", Details: []string{"CanceledAndSupersededDueToAnotherOperation"}}, passes: true},
		{err: &Error{Status: 409, Code: "AnotherOperationInProgress"}, passes: true},
		{err: &Error{Status: 409, Code: "Conflict"}, passes: true},
		{err: &Error{Status: 409}, passes: true},
		{err: &Error{Status: 409, Code: "NotSeenBefore", RetryAfter: time.Second}, passes: true},
		{err: &Error{Status: 409, Code: "NotSeenBefore"}},
		{err: &Error{Status: 409, Code: "ScopeLocked"}},
		{err: &Error{Status: 409, Code: "ReadOnlyDisabledSubscription"}},
		{err: &Error{Status: 409, Code: "MissingSubscriptionRegistration"}},
		{err: &Error{Status: 409, Code: "ResourceGroupBeingDeleted"}},
		{err: &Error{Status: 409, Code: "Conflict", Details: []string{"InvalidResourceLocation"}}},
		{err: &Error{Status: 404, Code: "InvalidResourceType"}},
		{err: &Error{Status: 400, Code: "InvalidResourceReference"}},
		{err: &Error{Status: 403}},
		{err: &Error{Status: 404, Code: "ResourceGroupNotFound"}, notFound: true},
		{err: &Error{Status: 404, Code: "SubscriptionNotFound"}},
		{err: &signInError{cause: errors.New("bad secret")}},
		{err: &foreignURLError{}},
	} {
		if _, passes := transient(test.err); passes != test.passes || NotFound(test.err) != test.notFound {
			t.Errorf("%v: may pass is %t, and not found %t", test.err, passes, NotFound(test.err))
		}
	}
}

func TestSovereignClouds(t *testing.T) {
	for environment, want := range map[string]cloud.Configuration{
		"": cloud.AzurePublic, "Public": cloud.AzurePublic, "usgovernment": cloud.AzureGovernment, "AzureChinaCloud": cloud.AzureChina,
	} {
		got, err := Config{Environment: environment}.cloud(t.Context(), nil)
		check.Must(t, err)
		check.Same(t, "the cloud "+environment, fmt.Sprint(got), fmt.Sprint(want))
	}
	_, err := Config{Environment: "german"}.cloud(t.Context(), nil)
	check.Fails(t, err, `"german"`, "metadata_host")
}
