package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/access"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var web = workload.Name{Namespace: "apps", Name: "web"}

// serve returns a client of a server with canned answers, and the count of its requests.
func serve(t *testing.T, config access.Config, timeout time.Duration, handler http.HandlerFunc) (*Client, *atomic.Int32) {
	t.Helper()
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	config.Host, config.Insecure, config.NoVariables = &server.URL, new(true), true
	loaded, err := config.Load()
	if err != nil {
		t.Fatal(err)
	}
	loaded.Timeout = timeout
	connection, err := apiserver.Connect(loaded)
	if err != nil {
		t.Fatal(err)
	}
	return newClient(connection), &requests
}

func answer(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func TestTheCensusIsPagedAndShared(t *testing.T) {
	const pages = 3
	client, requests := serve(t, access.Config{}, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		list := corev1.ServiceList{
			ListMeta: metav1.ListMeta{ResourceVersion: "1"},
			Items:    []corev1.Service{{ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: fmt.Sprint("app-", page)}}},
		}
		if page+1 < pages {
			list.Continue = strconv.Itoa(page + 1)
		}
		_ = json.NewEncoder(w).Encode(list)
	})
	if census := client.Census(t.Context(), snapshot.Shared); census.Gap() != nil || len(census.Services()) != pages {
		t.Fatalf("got %v, with the gap %v", census.Services(), census.Gap())
	}
	_, last, _ := client.Service(t.Context(), workload.Name{Namespace: "apps", Name: "app-2"}, snapshot.Shared)
	_, other, _ := client.Service(t.Context(), web, snapshot.Shared)
	if last != workload.Present || other != workload.Absent || requests.Load() != pages {
		t.Errorf("got presences %v and %v after %d requests", last, other, requests.Load())
	}
	if client.Census(t.Context(), snapshot.Fresh); requests.Load() != 2*pages {
		t.Errorf("a fresh census made %d requests", requests.Load()-pages)
	}
}

func TestLoadBalancersAreFoundOnAServerThatCannotSelectThem(t *testing.T) {
	client, _ := serve(t, access.Config{}, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("fieldSelector") {
			answer(w, http.StatusBadRequest, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "BadRequest", "code": 400}`)
			return
		}
		answer(w, http.StatusOK, `{"metadata": {"resourceVersion": "1"}, "items": [
			{"metadata": {"name": "plain"}, "spec": {"type": "ClusterIP"}}, {"metadata": {"name": "web"}, "spec": {"type": "LoadBalancer"}}]}`)
	})
	if found, err := client.LoadBalancers(t.Context(), "apps"); err != nil || len(found) != 1 || found[0].Name.Name != "web" {
		t.Errorf("got %v and %v", found, err)
	}
}

func TestOnlyTheAPIServersOwnWordProvesAbsence(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"a proxy's 404": http.NotFound,
		"a wrong path": func(w http.ResponseWriter, _ *http.Request) {
			answer(w, 404, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"NotFound","details":{},"code":404}`)
		},
		"an empty object": func(w http.ResponseWriter, _ *http.Request) { answer(w, 200, `{}`) },
		"a sign-in page":  func(w http.ResponseWriter, _ *http.Request) { answer(w, 200, `<html>`) },
		"unauthorized":    func(w http.ResponseWriter, _ *http.Request) { answer(w, 401, "") },
		"a redirect":      func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
	} {
		t.Run(name, func(t *testing.T) {
			client, requests := serve(t, access.Config{}, time.Minute, handler)
			_, shared, sharedErr := client.Service(t.Context(), web, snapshot.Shared)
			if client.Census(t.Context(), snapshot.Shared).Gap() == nil || requests.Load() != 1 {
				t.Errorf("want an incomplete census from one request, after %d", requests.Load())
			}
			_, fresh, freshErr := client.Service(t.Context(), web, snapshot.Fresh)
			if shared != workload.Unknown || fresh != workload.Unknown || sharedErr == nil || freshErr == nil {
				t.Errorf("got %v (%v) and %v (%v), want Unknown", shared, sharedErr, fresh, freshErr)
			}
		})
	}
}

func TestAReadOutlastsAPassingServerFaultAndAWriteIsSentOnce(t *testing.T) {
	var faults atomic.Int32
	client, requests := serve(t, access.Config{}, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
		if faults.Add(-1) >= 0 {
			answer(w, http.StatusServiceUnavailable, "")
			return
		}
		answer(w, http.StatusOK, `{"metadata": {"namespace": "apps", "name": "web", "uid": "1", "resourceVersion": "1"}}`)
	})
	faults.Store(2)
	read, err := client.Live(t.Context(), web, snapshot.Fresh)
	if err != nil || requests.Swap(0) != 3 {
		t.Fatalf("want the Service from a third request, got %v", err)
	}
	faults.Store(100)
	if _, presence, err := client.Service(t.Context(), web, snapshot.Fresh); presence != workload.Unknown || !apiserver.Transient(err) || requests.Swap(0) != 3 {
		t.Errorf("want Unknown after three requests, got %v (%v)", presence, err)
	}
	if _, err := client.Nudge(t.Context(), read); !apiserver.Transient(err) || requests.Load() != 1 {
		t.Errorf("want one failed write, got %d (%v)", requests.Load(), err)
	}
}

func TestALaterPageThatFailsLeavesTheCensusIncomplete(t *testing.T) {
	client, _ := serve(t, access.Config{}, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("continue") {
			answer(w, http.StatusGone, "")
			return
		}
		answer(w, http.StatusOK, `{"metadata": {"resourceVersion": "1", "continue": "more"}}`)
	})
	if _, presence := client.Census(t.Context(), snapshot.Shared).Lookup(web); presence != workload.Unknown {
		t.Errorf("got %v, want Unknown", presence)
	}
}

func TestARefusedDiscoveryGivesTheServersReason(t *testing.T) {
	client, _ := serve(t, access.Config{}, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusForbidden, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Forbidden", "code": 403, "message": "alice cannot get /apis"}`)
	})
	_, err := client.Bindings.APIs(t.Context())
	if !apiserver.Forbidden(err) || !strings.HasSuffix(err.Error(), "alice cannot get /apis") {
		t.Errorf("got %v", err)
	}
}

func TestCredentialPlugin(t *testing.T) {
	const secret = "token-of-the-plugin"
	plugin := func(script string, variables map[string]string) access.Config {
		return access.Config{Exec: &access.Exec{APIVersion: "client.authentication.k8s.io/v1", Command: "sh", Args: []string{"-c", script}, Env: variables}}
	}
	admit := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret {
			answer(w, http.StatusUnauthorized, "")
			return
		}
		answer(w, http.StatusOK, `{"metadata": {"resourceVersion": "1"}}`)
	}
	credential := `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "` + secret + `"}}`
	client, _ := serve(t, plugin(`echo "$CREDENTIAL"`, map[string]string{"CREDENTIAL": credential}), time.Minute, admit)
	if gap := client.Census(t.Context(), snapshot.Shared).Gap(); gap != nil {
		t.Error(gap)
	}

	// This one hangs until the test's folder is removed.
	hold := filepath.Join(t.TempDir(), "hold")
	if err := os.WriteFile(hold, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	client, _ = serve(t, plugin(`exec 2>&-; while [ -e "$HOLD" ]; do sleep 0.1; done`, map[string]string{"HOLD": hold}), 50*time.Millisecond, admit)
	if gap := client.Census(t.Context(), snapshot.Shared).Gap(); !apiserver.Transient(gap) {
		t.Errorf("want a timeout, got %v", gap)
	}
}

func TestLatestWarningIsOfThisIncarnation(t *testing.T) {
	client, _ := serve(t, access.Config{}, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		if filepath.Base(r.URL.Path) == web.Name {
			answer(w, http.StatusOK, `{"metadata": {"uid": "u1"}}`)
			return
		}
		if want := "involvedObject.kind=Service,involvedObject.name=web,involvedObject.uid=u1,type=Warning"; r.URL.Query().Get("fieldSelector") != want {
			t.Errorf("got the selector %q", r.URL.Query().Get("fieldSelector"))
		}
		answer(w, http.StatusOK, `{"metadata": {"resourceVersion": "1"}, "items": [
			{"reason": "Old", "lastTimestamp": "2026-01-01T10:00:00Z"},
			{"reason": "Latest", "message": "no pool", "eventTime": "2026-01-01T09:00:00.000000Z", "series": {"lastObservedTime": "2026-01-01T12:00:00.000000Z"}},
			{"reason": "Newer", "eventTime": "2026-01-01T11:00:00.000000Z"}]}`)
	})
	if got := client.LatestWarning(t.Context(), web); got != "Latest: no pool" {
		t.Errorf("got %q", got)
	}
}

func TestAServiceThatWasNotReadIsNotWritten(t *testing.T) {
	client, requests := serve(t, access.Config{}, time.Minute, http.NotFound)
	_, err := client.Apply(t.Context(), &Live{Service: workload.Service{Name: web}}, Fields{Annotation("a"): "b"})
	if err == nil || errors.Is(err, apiserver.ErrStale) || requests.Load() != 0 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func FuzzManagedFields(f *testing.F) {
	f.Add(`{"f:metadata": {"f:annotations": {".": {}, "f:a/b": {}}, "f:labels": {"f:c": {}}}, "f:spec": {"f:loadBalancerIP": {}, "f:ports": {}}}`)
	f.Add(`{"f:metadata": []}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, raw string) {
		live := Live{ManagedFields: []metav1.ManagedFieldsEntry{
			{Manager: apiserver.FieldManager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(raw)},
		}}
		for field := range live.Applied() {
			if field.section == spec && field != LoadBalancerIP || !slices.Equal(live.Managers(field), []string{apiserver.FieldManager}) {
				t.Errorf("%s is managed by %v", field, live.Managers(field))
			}
		}
	})
}

func TestARefusalOverPlainHTTPSaysThatNoCredentialsWereSent(t *testing.T) {
	forbidden := func(user string) string {
		return `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Forbidden", "code": 403, "message": "User ` + user + ` cannot list"}`
	}
	for name, test := range map[string]struct {
		status    int
		body      string
		explained bool
	}{
		"unknown":                     {http.StatusUnauthorized, "", true},
		"anonymous":                   {http.StatusForbidden, forbidden("system:anonymous"), true},
		"the user of a kubectl proxy": {http.StatusForbidden, forbidden("alice"), false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				t.Error("the token was sent unencrypted")
			}
			w.Header().Set("Content-Type", "application/json")
			answer(w, test.status, test.body)
		}))
		t.Cleanup(server.Close)
		client, err := New(access.Config{Host: &server.URL, Token: "secret"})
		if err != nil {
			t.Fatal(err)
		}
		_, err = client.Nodes(t.Context(), snapshot.Fresh)
		explained := err != nil && strings.Contains(err.Error(), "none are sent to an http:// address")
		if explained != test.explained || apiserver.Forbidden(err) == test.explained || apiserver.Transient(err) {
			t.Errorf("%s: got %v", name, err)
		}
		if got := client.ServerAddress(); !got.IsLoopback() {
			t.Errorf("the server's address is %v", got)
		}
	}
}
