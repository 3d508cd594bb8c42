package apiserver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// rereadDelays are the pauses before a read is tried again. They are short, since a cluster that is down must not hold up a plan.
var rereadDelays = []time.Duration{100 * time.Millisecond, 500 * time.Millisecond}

// rereading repeats a read that met a server's fault, as one does behind a load balancer while an API
// server restarts. client-go does so only if the answer has a Retry-After. A write is never repeated
// here: its caller decides it again on a fresh read.
type rereading struct{ next http.RoundTripper }

func (r rereading) RoundTrip(request *http.Request) (*http.Response, error) {
	for _, delay := range rereadDelays {
		response, err := r.next.RoundTrip(request)
		if err != nil || request.Method != http.MethodGet || response.StatusCode < http.StatusInternalServerError || response.Header.Get("Retry-After") != "" {
			return response, err
		}
		_ = response.Body.Close()
		select {
		case <-time.After(delay):
		case <-request.Context().Done():
			return nil, context.Cause(request.Context())
		}
	}
	return r.next.RoundTrip(request)
}

// abandoning ends a request with its context even while a credential plugin hangs: client-go runs
// plugins with no context.
type abandoning struct{ next http.RoundTripper }

func (a abandoning) RoundTrip(request *http.Request) (*http.Response, error) {
	type answer struct {
		response *http.Response
		err      error
	}
	answered := make(chan answer)
	go func() {
		response, err := a.next.RoundTrip(request)
		select {
		case answered <- answer{response, err}:
		case <-request.Context().Done():
			if err == nil {
				_ = response.Body.Close()
			}
		}
	}()
	select {
	case got := <-answered:
		return got.response, markNoServer(got.err)
	case <-request.Context().Done():
		return nil, context.Cause(request.Context())
	}
}

var errUnencrypted = errors.New("the API server wants credentials, and none are sent to an http:// address. Use https:// in kubernetes.host or in the kubeconfig")

// unencrypted explains a refusal over plain HTTP, where client-go leaves out all credentials without
// a word. Plain HTTP itself is allowed, since kubectl proxy needs no credentials.
type unencrypted struct{ next http.RoundTripper }

func (u unencrypted) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := u.next.RoundTrip(request)
	if err != nil || request.URL.Scheme != "http" || response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusUnauthorized || bytes.Contains(body, []byte("system:anonymous")):
		return nil, errUnencrypted
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// watched tells wait.Reading of each read.
type watched struct{ next http.RoundTripper }

func (w watched) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return w.next.RoundTrip(request)
	}
	end := wait.Reading(request.Context(), request.URL.Path+" in the cluster")
	response, err := w.next.RoundTrip(request)
	end(err == nil && response.StatusCode < http.StatusInternalServerError)
	return response, err
}
