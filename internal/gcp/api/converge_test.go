package api_test

import (
	"context"
	"errors"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// reserved returns a project with one Address of the provider's, and the write that deletes it.
func reserved(t *testing.T) (*gcpapi.Server, *api.Client, api.Write) {
	t.Helper()
	cloud := gcpapi.Start(journal.New())
	t.Cleanup(cloud.Close)
	_, err := cloud.Insert(journal.Provider, gcpapi.ID(web.String()), gcpapi.Object{Description: `{"lbfrontend":"made"}`})
	check.Must(t, err)
	client, err := api.New(t.Context(), api.Config{Endpoint: cloud.Endpoint, AccessToken: gcpapi.Token(journal.Provider)})
	check.Must(t, err)
	object, err := client.Get(t.Context(), web, snapshot.Fresh)
	check.Must(t, err)
	return cloud, client, api.Write{
		Object: object, Delete: true, Read: []ownership.Entry{object.Entry()}, Intent: ownership.Intent{Prior: ownership.SetOf(object.Key())},
	}
}

func sendOnce(ctx context.Context, client *api.Client, write api.Write) error {
	next := &write
	return client.Converge(ctx, "the test's write", func(context.Context) (now *api.Write, _ error) {
		now, next = next, nil
		return now, nil
	})
}

func TestTheGuardStopsADeletionThatNothingAllows(t *testing.T) {
	for name, spoil := range map[string]func(*api.Write){
		"no intent": func(w *api.Write) { w.Intent = ownership.Intent{} },
		"not read":  func(w *api.Write) { w.Read = nil },
		"in use":    func(w *api.Write) { w.Read[0].Claims = []ownership.Claim{{Holder: "a rule"}} },
	} {
		cloud, client, write := reserved(t)
		spoil(&write)
		_, stopped := errors.AsType[*ownership.TrespassError](sendOnce(t.Context(), client, write))
		check.Same(t, name, stopped && len(cloud.All("")) == 1, true)
	}
	cloud, client, write := reserved(t)
	check.Must(t, sendOnce(t.Context(), client, write))
	check.Equal(t, len(cloud.All("")), 0)
}

func TestANewObjectOfTheSameNameIsNotDeleted(t *testing.T) {
	cloud, client, write := reserved(t)
	id := gcpapi.ID(web.String())
	check.Must(t, cloud.Delete(journal.Test, id))
	_, err := cloud.Insert(journal.Test, id, gcpapi.Object{})
	check.Must(t, err)
	check.Must(t, sendOnce(t.Context(), client, write))
	check.Equal(t, len(cloud.All("")), 1)
}
