// Package story is the harness of the acceptance tests. A story gets a real cluster and a journal, runs the
// real CLI, and ends with a check that the provider kept its promises.
//
// [Story.Run] runs terraform-plugin-testing steps on the provider in this process. A [Workspace] runs single
// commands on the built binary. [Direct] calls the provider with no CLI, for tables with hundreds of rows.
package story

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/probe"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/protocol"
)

var (
	clusters kube.Pool
	chosen   tools.Tool
)

// Main runs a package's stories. Call it from TestMain. It replaces the process's environment, so that only
// LBFRONTEND_*, TF_LOG*, TF_ACC_LOG* and RAPID_* variables are left of the caller's.
func Main(m *testing.M) {
	debug.SetGCPercent(400) // Memory is cheaper than processor time.
	home, err := os.MkdirTemp("", "lbfrontend-home-")
	if err == nil {
		err = isolate(home)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	clusters.Close()
	_ = os.RemoveAll(home)
	os.Exit(code)
}

func isolate(home string) (err error) {
	if chosen, err = cli.Chosen(); err != nil {
		return err
	}
	program, err := tools.Find(context.Background(), chosen)
	if err != nil {
		return err
	}
	if err := process.Isolate(home, "LBFRONTEND_", "TF_LOG", "TF_ACC_LOG", "RAPID_"); err != nil {
		return err
	}
	// With an empty mirror as the only source, a provider that is not attached fails without a download.
	cliConfig := filepath.Join(home, "cli.tfrc")
	installation := fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", home)
	if err := os.WriteFile(cliConfig, []byte(installation), 0o600); err != nil {
		return err
	}
	for name, value := range map[string]string{
		probe.ProxyVariable:         "none", // It is no URL, so a probe that has no data plane fails before it connects.
		"TF_CLI_CONFIG_FILE":        cliConfig,
		"TF_ACC_TERRAFORM_PATH":     program,
		"TF_ACC_PROVIDER_HOST":      registryHost(),
		"TF_ACC_PROVIDER_NAMESPACE": attachedNamespace,
	} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

// registryHost is the host that the CLI assumes in a provider's source address.
func registryHost() string {
	if IsTofu() {
		return "registry.opentofu.org"
	}
	return "registry.terraform.io"
}

// IsTofu says whether the stories run on OpenTofu, which has neither query nor import by identity.
func IsTofu() bool { return chosen.Name == tools.Tofu.Name }

// Story is one test's world.
type Story struct {
	T *testing.T
	// Journal is for the cloud stand-ins to write to.
	Journal *journal.Journal
	// Cluster is nil with [NoCluster].
	Cluster *kube.Cluster

	// ClusterName is empty, except in the story of a second cluster.
	ClusterName string
	// Second is nil until [Story.AddCluster].
	Second *Story

	mu       sync.Mutex
	settings []Setting
	env      []string
	heard    []heard
	command  int
	verify   []func()
	// wrap, if set, stands between the CLI and the provider.
	wrap func(protocol.Server) protocol.Server
}

// Option changes how a story is set up.
type Option int

const (
	// NoCluster leaves out the cluster and the provider's kubernetes setting.
	NoCluster Option = iota
	// Serial keeps the story from running in parallel, for a test that needs its outcome at once.
	Serial
)

// New starts a story, in parallel with the others.
func New(t *testing.T, options ...Option) *Story {
	t.Helper()
	if chosen.Name == "" {
		t.Fatal("the package's TestMain must call story.Main")
	}
	if !slices.Contains(options, Serial) {
		t.Parallel()
	}
	s := &Story{T: t, Journal: journal.New()}
	if !slices.Contains(options, NoCluster) {
		s.Cluster = clusters.Lease(t)
		s.Set(Kubernetes(s.Cluster.Provider))
	}
	t.Cleanup(s.checkPromises)
	return s
}

func (s *Story) checkPromises() {
	s.Journal.Check(s.T)
	if s.Cluster != nil {
		for _, violation := range s.Cluster.Proxy.Requests().Violations() {
			s.T.Error(violation)
		}
	}
}

// Clusters returns the story's clusters: none, one or two.
func (s *Story) Clusters() []*kube.Cluster {
	switch {
	case s.Cluster == nil:
		return nil
	case s.Second == nil:
		return []*kube.Cluster{s.Cluster}
	default:
		return []*kube.Cluster{s.Cluster, s.Second.Cluster}
	}
}

// AddCluster adds a second cluster, which the provider knows under that name. The story that it returns is for
// that cluster's controllers and Services. It shares this one's journal.
func (s *Story) AddCluster(name string) *Story {
	s.T.Helper()
	s.Second = &Story{T: s.T, Journal: s.Journal, Cluster: clusters.Lease(s.T), ClusterName: name}
	s.Set(Setting{Name: "clusters", HCL: fmt.Sprintf("{ %s = %s }", name, Kubernetes(s.Second.Cluster.Provider).HCL)})
	s.T.Cleanup(s.Second.checkPromises)
	return s.Second
}

// BeginApply lets the provider write, to the clouds and the cluster, until end is called.
// [Story.Run] and [Workspace.Apply] call it themselves.
func (s *Story) BeginApply() (end func()) {
	ends := []func(){s.Journal.BeginApply()}
	for _, cluster := range s.Clusters() {
		ends = append(ends, cluster.Proxy.BeginApply())
	}
	return func() {
		for _, end := range ends {
			end()
		}
	}
}

// Must ends the story if err is not nil.
func (s *Story) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Eventually polls check until it returns nil, and ends the story if it never does.
func (s *Story) Eventually(what string, check func() error) {
	s.T.Helper()
	s.Must(kube.Eventually(s.T.Context(), what, func(context.Context) error { return check() }))
}

// Supervise kills a controller when the story ends, and shows the end of its log if the story failed.
func (s *Story) Supervise(controller *process.Process) {
	s.T.Cleanup(func() {
		controller.Kill()
		if s.T.Failed() {
			s.T.Logf("%s ends:\n%s", filepath.Base(controller.LogPath()), controller.LogTail())
		}
	})
}

// Branch starts a story with a journal and a proxy of its own on this story's cluster. It has no cloud yet.
func (s *Story) Branch(t *testing.T) *Story {
	t.Helper()
	cluster, err := s.Cluster.Branch()
	check.Must(t, err)
	t.Cleanup(cluster.Stop)
	branch := &Story{T: t, Journal: journal.New(), Cluster: cluster}
	branch.Set(Kubernetes(cluster.Provider))
	t.Cleanup(branch.checkPromises)
	return branch
}
