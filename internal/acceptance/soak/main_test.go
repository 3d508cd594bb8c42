// Package soak_test tries to break the promise that an apply destroys nothing of the cluster's: with long runs
// under faults, with a kill or an interrupt at each write, and with searches for secrets and endless waits.
//
// The flags' defaults are the short form. make/soak.mk has the long one.
package soak_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

var (
	seed       = flag.Uint64("seed", 1, "fixes the soak's configurations, Services and faults, though not their timing")
	writes     = flag.Int("writes", 30, "how many writes the provider must send to each cloud")
	limit      = flag.Duration("limit", 15*time.Minute, "how long each cloud's soak may take to get there")
	everyWrite = flag.Bool("every-write", false, "cut the apply at each write of each resource, and not at a sample")
	binary     = flag.String("provider", "", "a provider binary to test in place of the checkout's")
)

func TestMain(m *testing.M) { story.Main(m) }

// trackedWorkspace returns a workspace whose provider can be signalled.
func trackedWorkspace(s *story.Story) (*story.Workspace, cli.Tracked) {
	s.T.Helper()
	w, path := s.Workspace(), *binary
	source, err := tools.ProviderSource()
	if path == "" && err == nil {
		path, err = tools.Provider(s.T.Context())
	}
	s.Must(err)
	tracked, err := w.Folder.Track(source, path)
	s.Must(err)
	return w, tracked
}

// block renders the resource or data source at address.
func block(address string, arguments ...string) string {
	mode := "resource"
	if rest, ok := strings.CutPrefix(address, "data."); ok {
		mode, address = "data", rest
	}
	kind, name, _ := strings.Cut(address, ".")
	return fmt.Sprintf("%s %q %q {\n%s\n}\n", mode, kind, name, strings.Join(arguments, "\n"))
}

// is renders an argument whose value is a string.
func is(name, value string) string { return fmt.Sprintf("%s = %q", name, value) }

// object renders an argument whose value is an object or a map.
func object(name string, arguments ...string) string {
	return fmt.Sprintf("%s = {\n%s\n}", name, strings.Join(arguments, "\n"))
}
