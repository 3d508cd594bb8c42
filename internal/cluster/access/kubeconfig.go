package access

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs with an oidc auth-provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/home"
)

var (
	lineNumber  = regexp.MustCompile(`yaml: (line \d+)`)
	urlPassword = regexp.MustCompile(`(://|")[^/"\s]*:[^"\s]*@`)
)

// restConfig builds the connection from a resolved configuration. It uses clientcmd's direct
// loader, because the deferred one falls back to localhost and to the pod's own cluster.
func (c Config) restConfig() (*rest.Config, error) {
	overrides, err := c.overrides()
	if err != nil {
		return nil, err
	}
	kubeconfig, rules := clientcmdapi.NewConfig(), &clientcmd.ClientConfigLoadingRules{}
	if len(c.ConfigPaths) > 0 {
		if rules.Precedence, err = existingKubeconfigs(c.ConfigPaths); err != nil {
			return nil, err
		}
		if kubeconfig, err = rules.Load(); err != nil {
			return nil, fmt.Errorf("merging the kubeconfig files: %w", err)
		}
		overrides.CurrentContext = strings.TrimSpace(c.ConfigContext)
		overrides.Context.AuthInfo = strings.TrimSpace(c.ConfigContextAuthInfo)
		overrides.Context.Cluster = strings.TrimSpace(c.ConfigContextCluster)
		if err := checkContext(kubeconfig, overrides); err != nil {
			return nil, fmt.Errorf("kubeconfig %s: %w", strings.Join(rules.Precedence, ", "), err)
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, overrides.CurrentContext, overrides, rules).ClientConfig()
	if err != nil {
		// Not wrapped: clientcmd quotes a bad proxy URL with its password.
		return nil, errors.New(urlPassword.ReplaceAllString(err.Error(), "${1}xxxxx@"))
	}
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
		config.ExecProvider.StdinUnavailableMessage = "Terraform gives providers no terminal"
	}
	return config, nil
}

func (c Config) overrides() (*clientcmd.ConfigOverrides, error) {
	server, hostErr := serverURL(c.host())
	authority, authorityErr := pemData("cluster_ca_certificate", c.ClusterCACertificate)
	certificate, certificateErr := pemData("client_certificate", c.ClientCertificate)
	key, keyErr := pemData("client_key", c.ClientKey)
	if err := errors.Join(hostErr, authorityErr, certificateErr, keyErr); err != nil {
		return nil, err
	}
	return &clientcmd.ConfigOverrides{
		ClusterInfo: clientcmdapi.Cluster{
			Server:                   server,
			TLSServerName:            strings.TrimSpace(c.TLSServerName),
			ProxyURL:                 strings.TrimSpace(c.ProxyURL),
			InsecureSkipTLSVerify:    c.Insecure != nil && *c.Insecure,
			CertificateAuthorityData: authority,
		},
		AuthInfo: clientcmdapi.AuthInfo{
			Token:                 strings.TrimSpace(c.Token),
			Username:              c.Username,
			Password:              c.Password,
			ClientCertificateData: certificate,
			ClientKeyData:         key,
			Exec:                  c.Exec.plugin(),
		},
	}, nil
}

func (e *Exec) plugin() *clientcmdapi.ExecConfig {
	if e == nil {
		return nil
	}
	plugin := &clientcmdapi.ExecConfig{
		APIVersion:      strings.TrimSpace(e.APIVersion),
		Command:         strings.TrimSpace(e.Command),
		Args:            e.Args,
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		plugin.Env = append(plugin.Env, clientcmdapi.ExecEnvVar{Name: name, Value: e.Env[name]})
	}
	return plugin
}

// serverURL gives a bare host the https scheme, where client-go would choose plain http.
func serverURL(host string) (string, error) {
	if host == "" {
		return "", nil
	}
	if !strings.Contains(host, "://") {
		host = "https://" + host
	}
	server, err := url.Parse(host)
	switch {
	case err != nil || server.Hostname() == "" || (server.Scheme != "https" && server.Scheme != "http"):
		return "", errors.New("kubernetes.host is not the address of an API server, such as https://203.0.113.10:6443")
	case server.User != nil:
		return "", errors.New("kubernetes.host holds credentials. Give them as username and password, or token")
	}
	return strings.TrimRight(server.String(), "/"), nil
}

// pemData also accepts PEM in base64, the form in which the clouds hand it out.
func pemData(argument, text string) ([]byte, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if text == "" {
		return nil, nil
	}
	data := []byte(text)
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		data = decoded
	}
	if block, _ := pem.Decode(data); block == nil {
		return nil, fmt.Errorf("kubernetes.%s is not PEM. Give the content, as in file(\"...\"), not a path", argument)
	}
	return data, nil
}

// existingKubeconfigs returns the files that exist, each checked to parse. As in kubectl, some of
// several may be missing.
func existingKubeconfigs(paths []string) ([]string, error) {
	var found []string
	for _, path := range paths {
		if looksLikeKubeconfig(path) {
			return nil, errors.New("kubernetes.config_path holds the content of a kubeconfig. Give the path of a file, or host and credentials")
		}
		path, err := home.Expand(path)
		if err != nil {
			return nil, err
		}
		_, err = clientcmd.LoadFromFile(path)
		var unreadable *fs.PathError
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case errors.As(err, &unreadable):
			return nil, fmt.Errorf("reading the kubeconfig: %w", err)
		case err != nil:
			return nil, fmt.Errorf("%s is not a valid kubeconfig: %s", path, syntaxProblem(path, err))
		default:
			found = append(found, path)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("kubeconfig %s: %w", strings.Join(paths, ", "), fs.ErrNotExist)
	}
	return found, nil
}

// syntaxProblem describes a parser's error without its text, which can quote credentials.
func syntaxProblem(path string, err error) string {
	content, _ := os.ReadFile(filepath.Clean(path))
	if bytes.HasPrefix(content, []byte("<<EOT")) || bytes.HasPrefix(content, []byte("```")) {
		return "its first line does not belong in a kubeconfig. If `terraform output` wrote the file, add -raw"
	}
	if runtime.IsNotRegisteredError(err) {
		return "its apiVersion must be v1 and its kind Config"
	}
	if match := lineNumber.FindStringSubmatch(err.Error()); match != nil {
		return "its YAML is malformed near " + match[1]
	}
	var corrupt base64.CorruptInputError
	if errors.As(err, &corrupt) {
		return "a certificate or key in it is not valid base64"
	}
	return "`kubectl config view --kubeconfig` on it shows why"
}

func looksLikeKubeconfig(path string) bool {
	path = strings.TrimSpace(path)
	if decoded, err := base64.StdEncoding.DecodeString(path); err == nil {
		return strings.Contains(string(decoded), "clusters")
	}
	return strings.Contains(path, "\n") || strings.Contains(path, `"clusters"`)
}

func exists(path string) bool {
	path, err := home.Expand(path)
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}

// checkContext names what is missing, where clientcmd would report an empty configuration or
// connect without credentials.
func checkContext(kubeconfig *clientcmdapi.Config, overrides *clientcmd.ConfigOverrides) error {
	chosen := clientcmdapi.Context{}
	name := cmp.Or(overrides.CurrentContext, kubeconfig.CurrentContext)
	if found := kubeconfig.Contexts[name]; found != nil {
		chosen = *found
	} else if name != "" {
		return fmt.Errorf("it has no context %q (it has %s)", name, namesOf(kubeconfig.Contexts))
	}
	if user := cmp.Or(overrides.Context.AuthInfo, chosen.AuthInfo); user != "" && kubeconfig.AuthInfos[user] == nil {
		return fmt.Errorf("it has no user %q (it has %s)", user, namesOf(kubeconfig.AuthInfos))
	}
	switch cluster := cmp.Or(overrides.Context.Cluster, chosen.Cluster); {
	case overrides.ClusterInfo.Server != "":
	case len(kubeconfig.Clusters) == 0:
		return errors.New("it names no cluster. Is it empty?")
	case cluster == "":
		return fmt.Errorf("it has no current context. Set kubernetes.config_context (it has %s)", namesOf(kubeconfig.Contexts))
	case kubeconfig.Clusters[cluster] == nil:
		return fmt.Errorf("it has no cluster %q (it has %s)", cluster, namesOf(kubeconfig.Clusters))
	case kubeconfig.Clusters[cluster].Server == "":
		return fmt.Errorf("its cluster %q has no server", cluster)
	}
	return nil
}

func namesOf[V any](entries map[string]V) string {
	if len(entries) == 0 {
		return "none"
	}
	return strings.Join(slices.Sorted(maps.Keys(entries)), ", ")
}
