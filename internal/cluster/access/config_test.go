package access

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"k8s.io/client-go/rest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	secret = "hunter2-s3cret"
	caPEM  = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"
)

func kubeconfig(name string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: %[1]s
contexts:
- name: %[1]s
  context: {cluster: %[1]s, user: %[1]s}
clusters:
- name: %[1]s
  cluster:
    server: https://%[1]s.test
users:
- name: %[1]s
  user:
    token: %[1]s-%[2]s
`, name, secret)
}

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type env = map[string]string

func connection(config Config, variables env) (*rest.Config, error) {
	return config.load(func(name string) string { return variables[name] })
}

func inUTF16(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		encoded = append(encoded, byte(unit&0xff), byte(unit>>8))
	}
	return string(encoded)
}

func TestWhichClusterAndCredentialsAreUsed(t *testing.T) {
	a, b := write(t, kubeconfig("a")), write(t, kubeconfig("b"))
	t.Setenv("HOME", filepath.Dir(a))
	t.Setenv("USERPROFILE", filepath.Dir(a))
	files := func(paths ...string) Config { return Config{ConfigPaths: paths} }
	list := b + string(filepath.ListSeparator) + a
	withSeparator := a + string(filepath.ListSeparator) + "prod"
	if err := os.WriteFile(withSeparator, []byte(kubeconfig("b")), 0o600); err != nil {
		t.Fatal(err)
	}

	for name, test := range map[string]struct {
		config      Config
		env         env
		host, token string // default: cluster a's
	}{
		"a file":                   {config: files(a)},
		"home directory":           {config: files(" ~/config ")},
		"CRLF and a BOM":           {config: files(write(t, "\ufeff"+strings.ReplaceAll(kubeconfig("a"), "\n", "\r\n")))},
		"UTF-16 from PowerShell":   {config: files(write(t, inUTF16(kubeconfig("a"))))},
		"a separator in a name":    {config: files(withSeparator), host: "https://b.test", token: "b-" + secret},
		"the first file wins":      {config: files("", "/no/such/file", a, b)},
		"a context in a later one": {config: Config{ConfigPaths: []string{list}, ConfigContext: "a"}},
		"variables alone":          {env: env{"KUBE_CONFIG_PATHS": list, "KUBE_CTX": "a"}},
		"another user":             {config: files(a, b), env: env{"KUBE_CTX_AUTH_INFO": "b"}, token: "b-" + secret},
		"another cluster":          {config: files(a, b), env: env{"KUBE_CTX_CLUSTER": "b"}, host: "https://b.test"},
		"host variables":           {env: env{"KUBE_HOST": "a.test/", "KUBE_TOKEN": "a-" + secret + "\n"}},
		"a token for the host":     {config: Config{Host: new(" a.test ")}, env: env{"KUBE_TOKEN": "a-" + secret, "KUBE_CTX": "b"}},
		"an empty host, a context": {config: Config{Host: new(""), ConfigPaths: []string{list}, ConfigContext: "a"}},
		"a file beats variables":   {config: files(a), env: env{"KUBE_HOST": "b.test", "KUBE_TOKEN": "b", "KUBE_CONFIG_PATH": b}},
		"a host beats a file":      {config: Config{Host: new("a.test")}, env: env{"KUBE_CONFIG_PATH": b}, token: "none"},
		"a host beats another's":   {config: Config{Host: new("a.test")}, env: env{"KUBE_HOST": "b.test", "KUBE_TOKEN": "b"}, token: "none"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := connection(test.config, test.env)
			if err != nil {
				t.Fatal(err)
			}
			host, token := cmp.Or(test.host, "https://a.test"), cmp.Or(test.token, "a-"+secret)
			if got.Host != host || cmp.Or(got.BearerToken, "none") != token {
				t.Errorf("got %s with token %q, want %s with %q", got.Host, got.BearerToken, host, token)
			}
		})
	}
}

func TestNoClusterIsAssumed(t *testing.T) {
	ambient := write(t, kubeconfig("ambient"))
	t.Setenv("KUBECONFIG", ambient)
	named := env{"KUBE_CONFIG_PATH": ambient, "KUBE_HOST": "ambient.test", "KUBE_CTX": "ambient"}
	for name, test := range map[string]struct {
		config Config
		env    env
	}{
		"nothing":                 {},
		"credentials alone":       {config: Config{Token: secret, ConfigPaths: []string{""}}},
		"empty host":              {config: Config{Host: new(" ")}, env: named},
		"empty host, and no name": {config: Config{Host: new(""), ConfigPaths: []string{ambient}}, env: named},
	} {
		if got, err := connection(test.config, test.env); !errors.Is(err, workload.ErrNoCluster) {
			t.Errorf("%s: got %v, %v; want workload.ErrNoCluster", name, got, err)
		}
	}
}

func TestCertificatesMayBeInBase64(t *testing.T) {
	for _, given := range []string{caPEM + "\n", base64.StdEncoding.EncodeToString([]byte(caPEM))} {
		got, err := connection(Config{Host: new("a.test"), ClusterCACertificate: given}, nil)
		if err != nil || string(got.CAData) != caPEM {
			t.Errorf("for %q got %v, %v", given, got, err)
		}
	}
}

func TestBadSettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	good := kubeconfig("a")
	file := func(from, to string) Config {
		return Config{ConfigPaths: []string{write(t, strings.Replace(good, from, to, 1))}}
	}
	for want, config := range map[string]Config{
		"file does not exist":            {ConfigPaths: []string{"/no/such/file"}},
		"holds the content":              {ConfigPaths: []string{good}},
		"content of a kubeconfig":        {ConfigPaths: []string{base64.StdEncoding.EncodeToString([]byte(good))}},
		"malformed near line":            file("    token:", "\ttoken:"),
		"is not a valid kubeconfig":      file("token: a-"+secret, "? {"+secret+": 1}\n    : 2"),
		"add -raw":                       {ConfigPaths: []string{write(t, "<<EOT\n"+good+"EOT\n")}},
		"Is it empty":                    {ConfigPaths: []string{write(t, "")}},
		"its kind Config":                file("kind: Config", "kind: Secret"),
		"not valid base64":               file("token:", "client-key-data:"),
		"no current context":             file("current-context: a", ""),
		`no context "b" (it has a)`:      file("current-context: a", "current-context: b"),
		`no user "b"`:                    file("user: a}", "user: b}"),
		`no cluster "b"`:                 file("{cluster: a", "{cluster: b"),
		`cluster "a" has no server`:      file("server: https://a.test", "{}"),
		"proxy":                          {Host: new("a.test"), ProxyURL: "ftp://me:" + secret + "@proxy.test"},
		"host holds credentials":         {Host: new("https://me:" + secret + "@a.test")},
		"not the address of an API":      {Host: new("https://")},
		"kubernetes.client_key is not P": {Host: new("a.test"), ClientKey: secret},
	} {
		_, err := connection(config, nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("want an error with %q and no secret, got: %v", want, err)
		}
	}
	if _, err := connection(Config{Host: new("a.test")}, env{"KUBE_INSECURE": "maybe"}); err == nil {
		t.Error("KUBE_INSECURE=maybe was accepted")
	}
}

func FuzzServerURL(f *testing.F) {
	for _, seed := range []string{"a.test", "https://[2001:db8::1]:6443/", "http://a.test/k8s/clusters/c-1", "u:p@a.test", "://", "ftp://a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, host string) {
		server, err := serverURL(host)
		if err != nil || host == "" {
			return
		}
		if !strings.HasPrefix(server, "https://") && !strings.HasPrefix(strings.ToLower(host), "http://") {
			t.Errorf("%q became %q, without TLS", host, server)
		}
	})
}
