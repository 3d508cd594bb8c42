package story

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

// Setting is one argument of the provider block. An empty HCL leaves the argument out.
type Setting struct {
	Name, HCL string
}

// Kubernetes connects the provider to the cluster as a user.
func Kubernetes(user kube.User) Setting {
	return Setting{Name: "kubernetes", HCL: fmt.Sprintf("{ config_path = %q }", user.Kubeconfig)}
}

// Without leaves an argument out of the provider block.
func Without(name string) Setting { return Setting{Name: name} }

// Set adds an argument to the story's provider block, or replaces the one of that name.
func (s *Story) Set(setting Setting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings = override(s.settings, setting)
}

// Setenv adds "NAME=value" variables to the story's future workspaces. The provider in this process does not
// see them, because stories run in parallel.
func (s *Story) Setenv(variables ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.env = append(s.env, variables...)
}

// Provider returns the story's provider block with some arguments changed. A configuration that has no
// provider block gets the unchanged one.
func (s *Story) Provider(changes ...Setting) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var block strings.Builder
	block.WriteString(providerHeader + " {\n")
	for _, setting := range override(s.settings, changes...) {
		if setting.HCL != "" {
			fmt.Fprintf(&block, "  %s = %s\n", setting.Name, strings.TrimSpace(setting.HCL))
		}
	}
	return block.String() + "}\n"
}

const providerHeader = `provider "lbfrontend"`

func (s *Story) withProvider(config string) string {
	if strings.Contains(config, providerHeader) {
		return config
	}
	return s.Provider() + config
}

func override(settings []Setting, changes ...Setting) []Setting {
	settings = slices.Clone(settings)
	for _, change := range changes {
		settings = append(slices.DeleteFunc(settings, func(s Setting) bool { return s.Name == change.Name }), change)
	}
	return settings
}

// BrokenConnections are kubernetes settings for the story's living cluster that fail before a request is sent.
func (s *Story) BrokenConnections() []Setting {
	s.T.Helper()
	dir := s.T.TempDir()
	config, err := clientcmd.LoadFromFile(s.Cluster.Provider.Kubeconfig)
	s.Must(err)
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{ClientCertificate: filepath.Join(dir, "lost.crt"), ClientKey: filepath.Join(dir, "lost.key")}
	}
	withoutKey := filepath.Join(dir, "kubeconfig")
	s.Must(clientcmd.WriteToFile(*config, withoutKey))
	return []Setting{
		Kubernetes(kube.User{Kubeconfig: withoutKey}),
		Kubernetes(kube.User{Kubeconfig: filepath.Join(dir, "missing")}),
		{Name: "kubernetes", HCL: fmt.Sprintf(`{ config_path = %q, config_context = "mistyped" }`, s.Cluster.Provider.Kubeconfig)},
	}
}
