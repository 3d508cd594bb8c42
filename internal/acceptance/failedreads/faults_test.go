package failedreads_test

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
)

type fault string

const (
	forbidden   fault = "403"
	notFound    fault = "404"
	serverError fault = "500"
	// cutShort is a body that ends in the middle, and foreignBody a page that a proxy sends with status 200.
	cutShort    fault = "a body that is cut short"
	foreignBody fault = "another server's body"
	emptyBody   fault = "an empty body"
	// timeout is no answer until the resource's time is up.
	timeout fault = "timeout"
)

var faults = []fault{forbidden, notFound, serverError, cutShort, foreignBody, emptyBody, timeout}

// A read is a request that may be made several times in a run.
type read struct {
	// subject is what is read, in the API's own word. A bar separates other words for it.
	subject string
	// detail tells the reads of one subject apart.
	detail string
}

// An occurrence is the nth time that a phase makes a read.
type occurrence struct {
	read
	phase story.Phase
	nth   int
}

// A breakage fails one read from one occurrence on, or breaks the kubernetes setting from one phase on.
type breakage struct {
	at    occurrence
	fault fault

	connection story.Setting
	from       story.Phase
}

func (b breakage) String() string {
	if b.fault == "" {
		return fmt.Sprintf("a broken kubeconfig from the %s on", b.from)
	}
	return fmt.Sprintf("%s at read %d in the %s of %s %s", b.fault, b.at.nth, b.at.phase, b.at.subject, path.Base(b.at.detail))
}

// isNamedIn ignores case, spaces and the plural, so that "load balancer" names loadBalancers.
func (b breakage) isNamedIn(text string) bool {
	if b.fault == "" {
		return regexp.MustCompile(`lost\.key|missing|mistyped`).MatchString(text)
	}
	fold := func(s string) string { return strings.ToLower(strings.Join(strings.Fields(s), "")) }
	return regexp.MustCompile(strings.TrimRight(fold(b.at.subject), "es")).MatchString(fold(text))
}

// breakages gives each read one fault, in turn, and with -every-fault all of them. Turn says which comes first.
func breakages(base *story.Story, reads []occurrence, turn int) []breakage {
	var all []breakage
	for i, at := range reads {
		for j, f := range faults {
			if *everyFault || j == (turn+i)%len(faults) {
				all = append(all, breakage{at: at, fault: f})
			}
		}
	}
	connections := base.BrokenConnections()
	for j, connection := range connections {
		if *everyFault || j == turn%len(connections) {
			all = append(all, breakage{connection: connection, from: story.Plan}, breakage{connection: connection, from: story.Apply})
		}
	}
	return all
}

// A protocol is how one API's reads look, and how it refuses.
type protocol struct {
	// readOf returns false for a write and for a sign-in. It may make the request ask for smaller pages.
	readOf      func(*http.Request) (read, bool)
	contentType string
	// refusal is the body of an error, given the status and a code.
	refusal string
	// start is how a good body begins.
	start string
}

var azure = protocol{
	readOf: func(r *http.Request) (read, bool) {
		_, below, isResource := strings.Cut(r.URL.Path, "/providers/Microsoft.Network/")
		subject, _, _ := strings.Cut(below, "/")
		query := r.URL.Query()
		query.Del("api-version")
		return read{subject, r.URL.Path + " " + query.Encode()}, r.Method == http.MethodGet && isResource && !strings.Contains(r.URL.Path, "/locations/")
	},
	contentType: "application/json", refusal: `{"error": {"code": "%[2]s", "message": "status %[1]d"}}`, start: `{"value": [`,
}

var aws = protocol{
	readOf: func(r *http.Request) (read, bool) {
		action, detail := r.Form.Get("Action"), r.Form.Get("Version")
		if r.Form.Has("Marker") || r.Form.Has("NextToken") {
			detail += " on a later page"
		}
		return read{action, detail}, strings.HasPrefix(action, "Describe")
	},
	contentType: "text/xml", start: `<?xml version="1.0"?><`,
	// EC2 and Elastic Load Balancing look for the error in different places.
	refusal: `<Response><Error><Code>%[2]s</Code><Message>status %[1]d</Message></Error><Errors><Error><Code>%[2]s</Code></Error></Errors></Response>`,
}

var computePath = regexp.MustCompile(`^/compute/v1/projects/[^/]+/(?:aggregated/|global/|(?:regions|zones)/[^/]+/)?(\w+)(/[^/]+)?$`)

var gcp = protocol{
	readOf: func(r *http.Request) (read, bool) {
		match := computePath.FindStringSubmatch(r.URL.Path)
		if match == nil || r.Method != http.MethodGet {
			return read{}, false
		}
		if r.URL.Query().Get("pageToken") != "" {
			return read{match[1], "on a later page"}, true
		}
		return read{match[1], r.URL.Path}, true
	},
	contentType: "application/json", start: `{"items": [`,
	refusal: `{"error": {"code": %[1]d, "message": "status %[1]d", "errors": [{"reason": "%[2]s"}]}}`,
}

var kubernetesPath = regexp.MustCompile(`^/(?:api/v1|apis/[^/]+/[^/]+)(?:/namespaces/[^/]+)?/([^/]+)(/.+)?$`)

var kubernetes = protocol{
	readOf: func(r *http.Request) (read, bool) {
		// Any other path asks which APIs the cluster serves.
		found := read{subject: "API|asking the cluster for", detail: r.URL.Path}
		if match := kubernetesPath.FindStringSubmatch(r.URL.Path); match != nil {
			found = read{subject: match[1], detail: "as a list"}
			if match[2] != "" {
				found.detail = "by name"
			}
		}
		if query := r.URL.Query(); query.Has("continue") {
			found.detail = "on a later page"
		} else if query.Has("limit") {
			// The first page then has only the API server's own Service.
			query.Set("limit", "1")
			r.URL.RawQuery = query.Encode()
		}
		return found, r.Method == http.MethodGet
	},
	contentType: "application/json", start: `{"items": [`,
	refusal: `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %[1]d, "reason": "%[2]s", "message": "status %[1]d"}`,
}

func (p protocol) fail(w http.ResponseWriter, f fault) {
	w.Header().Set("Content-Type", p.contentType)
	w.Header().Set("Retry-After-Ms", "1") // It spares the Azure SDK's pauses.
	refuse := func(status int, code string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, p.refusal, status, code)
	}
	switch f {
	case forbidden:
		refuse(http.StatusForbidden, "Forbidden")
	case notFound:
		// This is the 404 of a gateway that lost its route. No client can see through one that says all that the real one says.
		w.Header().Set("Content-Type", "text/plain")
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, "404 page not found")
	case serverError:
		refuse(http.StatusInternalServerError, "InternalError")
	case emptyBody:
	case cutShort:
		fmt.Fprint(w, p.start)
	default:
		fmt.Fprint(w, map[string]string{"application/json": `{"message": "Sign in to the proxy"}`, "text/xml": "<html><body>Sign in to the proxy</body></html>"}[p.contentType])
	}
}
