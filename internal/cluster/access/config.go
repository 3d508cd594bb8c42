// Package access turns the provider's settings, the KUBE_* variables and kubeconfig files into the address of
// one cluster and the credentials for it. It sends no request.
package access

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Config holds the connection arguments of hashicorp/kubernetes. An argument that is left empty is
// taken from its KUBE_* variable.
type Config struct {
	// Host is nil when it is not set. Set but empty, it is the endpoint of a cluster that does not
	// exist at the moment, and no other cluster may stand in for that one.
	Host          *string
	TLSServerName string
	ProxyURL      string
	Insecure      *bool

	ClusterCACertificate string
	ClientCertificate    string
	ClientKey            string
	Token                string
	Username             string
	Password             string
	Exec                 *Exec

	ConfigPaths           []string
	ConfigContext         string
	ConfigContextAuthInfo string
	ConfigContextCluster  string

	// NoVariables leaves the environment out. It names one cluster, whose credentials must not go to another.
	NoVariables bool
	UserAgent   string
}

// Exec is a credential plugin, such as kubelogin or `aws eks get-token`.
type Exec struct {
	APIVersion string
	Command    string
	Args       []string
	Env        map[string]string
}

// Load reads the environment and the kubeconfig. The error is workload.ErrNoCluster if nothing names a cluster.
func (c Config) Load() (*rest.Config, error) {
	if c.NoVariables {
		return c.load(func(string) string { return "" })
	}
	return c.load(os.Getenv)
}

func (c Config) load(getenv func(string) string) (*rest.Config, error) {
	c, err := c.resolve(getenv)
	if err != nil {
		return nil, err
	}
	loaded, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	loaded.UserAgent = c.UserAgent
	return loaded, nil
}

func (c Config) host() string {
	if c.Host == nil {
		return ""
	}
	return strings.TrimSpace(*c.Host)
}

// resolve completes the configuration from the environment.
func (c Config) resolve(getenv func(string) string) (Config, error) {
	c.ConfigPaths = splitPaths(c.ConfigPaths...)
	if c.Host != nil && c.host() == "" {
		if len(c.ConfigPaths) > 0 && strings.TrimSpace(c.ConfigContext) != "" {
			return c, nil
		}
		return c, fmt.Errorf("%w: kubernetes.host is empty (leave it null to use a kubeconfig or the KUBE_* variables)", workload.ErrNoCluster)
	}

	c.ConfigContext = cmp.Or(c.ConfigContext, getenv("KUBE_CTX"))
	c.ConfigContextAuthInfo = cmp.Or(c.ConfigContextAuthInfo, getenv("KUBE_CTX_AUTH_INFO"))
	c.ConfigContextCluster = cmp.Or(c.ConfigContextCluster, getenv("KUBE_CTX_CLUSTER"))

	// A cluster that the configuration names is never mixed with one that the environment names:
	// the credentials of one would be sent to the other.
	hostVariable := strings.TrimSpace(getenv("KUBE_HOST"))
	switch {
	case c.Host == nil && len(c.ConfigPaths) == 0:
		c.Host = &hostVariable
		c.ConfigPaths = splitPaths(cmp.Or(strings.TrimSpace(getenv("KUBE_CONFIG_PATH")), getenv("KUBE_CONFIG_PATHS")))
	case hostVariable != "" && !sameHost(hostVariable, c.host()):
		return c, nil
	}
	unnamed := c.host() == "" && len(c.ConfigPaths) == 0
	if unnamed && c.NoVariables {
		return c, fmt.Errorf("%w: set config_path or host for this cluster. The KUBE_* variables do not apply to it", workload.ErrNoCluster)
	}
	if unnamed {
		return c, fmt.Errorf("%w: set kubernetes.config_path or kubernetes.host on the provider, or KUBE_CONFIG_PATH or KUBE_HOST", workload.ErrNoCluster)
	}
	return c.withCredentialVariables(getenv)
}

func (c Config) withCredentialVariables(getenv func(string) string) (Config, error) {
	for variable, argument := range map[string]*string{
		"KUBE_TOKEN":                &c.Token,
		"KUBE_USER":                 &c.Username,
		"KUBE_PASSWORD":             &c.Password,
		"KUBE_CLIENT_CERT_DATA":     &c.ClientCertificate,
		"KUBE_CLIENT_KEY_DATA":      &c.ClientKey,
		"KUBE_CLUSTER_CA_CERT_DATA": &c.ClusterCACertificate,
		"KUBE_TLS_SERVER_NAME":      &c.TLSServerName,
		"KUBE_PROXY_URL":            &c.ProxyURL,
	} {
		*argument = cmp.Or(*argument, getenv(variable))
	}
	if text := strings.TrimSpace(getenv("KUBE_INSECURE")); c.Insecure == nil && text != "" {
		insecure, err := strconv.ParseBool(text)
		if err != nil {
			return c, fmt.Errorf("KUBE_INSECURE is %q. It must be true or false", text)
		}
		c.Insecure = &insecure
	}
	return c, nil
}

func sameHost(a, b string) bool {
	bare := func(host string) string { return strings.TrimRight(strings.TrimPrefix(host, "https://"), "/") }
	return strings.EqualFold(bare(a), bare(b))
}

// splitPaths accepts lists in the form of KUBECONFIG wherever it accepts a path, and drops empty entries.
// A file's own name may hold the separator, as one named after an EKS cluster's ARN does.
func splitPaths(lists ...string) []string {
	var paths []string
	for _, list := range lists {
		if whole := strings.TrimSpace(list); looksLikeKubeconfig(whole) || exists(whole) {
			paths = append(paths, whole)
			continue
		}
		for _, path := range filepath.SplitList(list) {
			paths = append(paths, strings.TrimSpace(path))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}
