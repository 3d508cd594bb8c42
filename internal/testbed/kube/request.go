package kube

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Request is one request that came through the proxy.
type Request struct {
	User string
	// Verb is RBAC's: get, list, watch, create, update, patch, delete or deletecollection.
	Verb string
	// Resource is empty for discovery and health checks.
	Group, Resource, Subresource string
	Namespace, Name              string
	URL                          string
	Body                         string
	DryRun                       bool
	// Status is zero until the answer starts.
	Status int
	// Applying says whether it came between [Proxy.BeginApply] and its end.
	Applying bool
	// StrippedFinalizers lists the finalizers that it took off a Service.
	StrippedFinalizers []string
}

func (r Request) String() string { return fmt.Sprintf("%s %s (%d)", r.Verb, r.URL, r.Status) }

// IsWrite says whether the request needs more than read permission. A dry run does; an access review does not.
func (r Request) IsWrite() bool {
	isReview := r.Group == "authorization.k8s.io" || r.Group == "authentication.k8s.io"
	return !isReview && !slices.Contains([]string{"get", "list", "watch"}, r.Verb)
}

func (r Request) isAboutServices() bool { return r.Group == "" && r.Resource == "services" }

// violation says how the request breaks the provider's promises, if it does. A refused attempt counts.
func (r Request) violation() string {
	isDelete := strings.HasPrefix(r.Verb, "delete")
	switch {
	case r.isAboutServices() && (r.Verb == "create" || r.Status == http.StatusCreated):
		return "created a Service"
	case r.isAboutServices() && isDelete:
		return "deleted a Service"
	case (r.Resource == "gateways" || r.Resource == "ingresses") && (r.Verb == "create" || r.Status == http.StatusCreated || isDelete):
		return "created or deleted a Gateway or an Ingress"
	case r.Group == "" && r.Resource == "namespaces" && isDelete:
		return "deleted a namespace, and with it its Services"
	case len(r.StrippedFinalizers) > 0:
		return "stripped a Service of " + strings.Join(r.StrippedFinalizers, ", ")
	case r.IsWrite() && !r.Applying:
		return "wrote outside an apply"
	}
	return ""
}

// Requests is a sequence of requests, oldest first.
type Requests []Request

// Where returns the requests that match.
func (rs Requests) Where(match func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !match(r) })
}

// Writes returns the requests that need more than read permission.
func (rs Requests) Writes() Requests { return rs.Where(Request.IsWrite) }

// Violations describes each request that created or deleted a Service, stripped one of a finalizer, or wrote
// outside an apply.
func (rs Requests) Violations() []string {
	var violations []string
	for _, r := range rs {
		if what := r.violation(); what != "" {
			violations = append(violations, fmt.Sprintf("the provider %s: %s", what, r))
		}
	}
	return violations
}

func (rs Requests) String() string {
	var text strings.Builder
	for _, r := range rs {
		fmt.Fprintln(&text, r)
	}
	return text.String()
}

// describe reads /api/v1/... and /apis/<group>/<version>/..., which both go on with
// [namespaces/<namespace>/]<resource>[/<name>[/<subresource>]].
func describe(r *http.Request) Request {
	request := Request{URL: r.URL.RequestURI(), DryRun: r.URL.Query().Has("dryRun")}
	var rest []string
	switch parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/"); {
	case parts[0] == "api" && len(parts) > 2:
		rest = parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		request.Group, rest = parts[1], parts[3:]
	}
	if len(rest) > 2 && rest[0] == "namespaces" {
		request.Namespace, rest = rest[1], rest[2:]
	}
	rest = append(rest, "", "", "")
	request.Resource, request.Name, request.Subresource = rest[0], rest[1], rest[2]
	request.Verb = verb(r, request.Resource != "" && request.Name == "")
	return request
}

func verb(r *http.Request, isCollection bool) string {
	watch := r.URL.Query().Get("watch")
	switch {
	case r.Method == http.MethodPost:
		return "create"
	case r.Method == http.MethodPut:
		return "update"
	case r.Method == http.MethodDelete && isCollection:
		return "deletecollection"
	case r.Method == http.MethodGet && (watch == "true" || watch == "1"):
		return "watch"
	case r.Method == http.MethodGet && isCollection:
		return "list"
	}
	return strings.ToLower(r.Method)
}
