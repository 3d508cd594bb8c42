package model

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// TrafficPort is the health check port that means each target's own.
const TrafficPort = "traffic-port"

// HealthCheck is how a target group probes its targets.
type HealthCheck struct {
	Protocol           Protocol
	Port               string
	Path               string
	Matcher            string
	IntervalSeconds    int32
	TimeoutSeconds     int32
	HealthyThreshold   int32
	UnhealthyThreshold int32
}

var validMatcher = regexp.MustCompile(`^[2-5]\d\d(-[2-5]\d\d|(,[2-5]\d\d)*)$`)

// ParseMatcher reads the status codes that mean healthy, with or without spaces.
func ParseMatcher(text string) (string, error) {
	matcher := strings.Join(strings.Fields(text), "")
	if !validMatcher.MatchString(matcher) {
		return "", fmt.Errorf("%q is not a status code from 200 to 599, a list such as 200,204 or a range such as 200-399", text)
	}
	return matcher, nil
}

// WithDefaults fills each zero field. The values are AWS's own, except that a path
// implies HTTP and the timeout stays below a short interval.
func (h HealthCheck) WithDefaults() HealthCheck {
	if h.Path != "" || h.Matcher != "" {
		h.Protocol = cmp.Or(h.Protocol, HTTP)
	}
	h.Protocol, h.Port = cmp.Or(h.Protocol, TCP), cmp.Or(h.Port, TrafficPort)
	if h.Protocol != TCP {
		h.Path, h.Matcher = cmp.Or(h.Path, "/"), cmp.Or(h.Matcher, "200-399")
	}
	timeout := int32(10)
	if h.Protocol == HTTP {
		timeout = 6
	}
	h.IntervalSeconds = cmp.Or(h.IntervalSeconds, 30)
	h.TimeoutSeconds = cmp.Or(h.TimeoutSeconds, min(timeout, h.IntervalSeconds-1))
	h.HealthyThreshold, h.UnhealthyThreshold = cmp.Or(h.HealthyThreshold, 5), cmp.Or(h.UnhealthyThreshold, 2)
	return h
}

// Check refuses a health check that AWS would refuse.
func (h HealthCheck) Check() error {
	refused := &refusal.Error{Summary: "Invalid health check", Argument: refusal.At("health_check")}
	switch h = h.WithDefaults(); {
	case h.Protocol == TCP && (h.Path != "" || h.Matcher != ""):
		refused.Detail = "A path and a matcher are for HTTP and HTTPS, not for TCP."
		refused.Cure = "Change the protocol of the health check, or remove path and matcher."
	case h.Path != "" && !strings.HasPrefix(h.Path, "/"):
		refused.Detail = fmt.Sprintf("The path %q does not start with a slash.", h.Path)
		refused.Cure = "Start it with a slash, as in /healthz."
	case h.TimeoutSeconds > h.IntervalSeconds:
		refused.Detail = fmt.Sprintf("The timeout of %d seconds is longer than the interval of %d seconds.", h.TimeoutSeconds, h.IntervalSeconds)
		refused.Cure = "Use a shorter timeout or a longer interval."
	default:
		return nil
	}
	return refused
}
