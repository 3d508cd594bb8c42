package gcpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// Role names one of the roles that the permissions guide shows.
type Role string

// The guide's roles.
const (
	Plan  Role = "plan"
	Apply Role = "apply"
	Sweep Role = "sweep"
)

// Restrict gives an actor exactly the permissions that the guide's own files list for these roles. Any other actor may do anything.
func (s *Server) Restrict(actor journal.Actor, roles ...Role) error {
	root, err := tools.Root()
	if err != nil {
		return err
	}
	granted := []string{}
	for _, role := range roles {
		var document struct{ IncludedPermissions []string }
		text, err := os.ReadFile(filepath.Join(root, "examples", "permissions", "gcp-"+string(role)+".yaml"))
		if err == nil {
			err = yaml.Unmarshal(text, &document)
		}
		if err != nil {
			return fmt.Errorf("reading the role %q: %w", role, err)
		}
		granted = append(granted, document.IncludedPermissions...)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.granted[actor] = granted
	return nil
}

// authorize refuses a call for which the actor lacks a permission. The caller holds the lock.
func (s *Server) authorize(c call) *Error {
	granted, restricted := s.granted[c.actor]
	if !restricted {
		return nil
	}
	for _, permission := range s.needs(c) {
		if !slices.Contains(granted, "compute."+permission) {
			return &Error{Status: http.StatusForbidden, Reason: "forbidden", Message: fmt.Sprintf("Required 'compute.%s' permission for '%s'", permission, IDOf(c.path))}
		}
	}
	return nil
}

func (s *Server) needs(c call) []string {
	kind, _, _ := strings.Cut(c.place, "/")
	collection := c.collection
	upper := strings.ToUpper(collection[:1]) + collection[1:]
	switch {
	case collection == operations:
		collection = strings.TrimSuffix(kind, "s") + upper
	case kind == "global" && (collection == Addresses || collection == Rules):
		collection = "global" + upper
	case kind == "regions" && (collection == BackendServices || collection == HealthChecks):
		collection = "region" + upper
	}
	needs := []string{collection + "." + c.action()}
	subject := s.project.objects[c.id()]
	if c.action() == "create" {
		subject = Object{}
		_ = json.Unmarshal(c.body, &subject) // parse has decoded it once.
	}
	switch {
	case !c.writes():
	case collection == Addresses && isInternal(subject):
		needs[0] += "Internal"
	case collection == Firewalls:
		needs = append(needs, "networks.updatePolicy")
	}
	if c.action() == "create" && subject.Subnetwork != "" {
		needs = append(needs, "subnetworks.use")
	}
	return needs
}
