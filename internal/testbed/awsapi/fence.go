package awsapi

import (
	"net/http"
	"slices"
)

// Fence returns variables that keep a program's requests on loopback. AWS_ENDPOINT_URL alone does not: the SDK
// builds its STS client for a profile's role before it reads that. So the stand-in is also the program's proxy,
// which Go skips for loopback addresses, and forwards nothing.
func (s *Server) Fence() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL":          s.URL,
		"AWS_EC2_METADATA_DISABLED": "true",
		"HTTP_PROXY":                s.URL,
		"HTTPS_PROXY":               s.URL,
	}
}

// Strays lists the other hosts that fenced programs have asked for.
func (s *Server) Strays() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.strays)
}

func (s *Server) turnAway(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.strays, r.Host) {
		s.strays = append(s.strays, r.Host)
	}
	http.Error(w, "the stand-in forwards nothing", http.StatusForbidden)
}
