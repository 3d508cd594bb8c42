package process

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
)

// inherited lists the only variables that pass from the caller to a child. It is an allow list, so that a
// credential under a name nobody thought of stays out too.
var inherited = []string{"PATH", "TMPDIR", "TZ", "LANG", "GOCOVERDIR"}

// deadEnd returns the URL of a proxy that refuses every request. Go programs send it all but those for loopback.
var deadEnd = sync.OnceValue(func() string {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "the testbed reaches loopback only, and not "+r.Host, http.StatusForbidden)
	})).URL
})

// Environment returns variables that hold none of the caller's credentials, kubeconfig or proxies, stop
// requests that would reach beyond loopback, and trust the loopback certificate. It creates home, which
// takes the place of the caller's home folder.
func Environment(home string) ([]string, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	caFile := filepath.Join(home, "loopback-ca.pem")
	if err := certs.Loopback().WriteCAFile(caFile); err != nil {
		return nil, err
	}
	env := []string{
		"HOME=" + home,
		"SSL_CERT_FILE=" + caFile,
		"SSL_CERT_DIR=" + filepath.Join(home, "no-other-authorities"),
		"HTTP_PROXY=" + deadEnd(),
		"HTTPS_PROXY=" + deadEnd(),
		"CHECKPOINT_DISABLE=1",
		"AWS_EC2_METADATA_DISABLED=true",
		// Google's libraries use no proxy for the metadata server.
		"GCE_METADATA_HOST=" + strings.TrimPrefix(deadEnd(), "http://"),
		// The children are short-lived and memory is cheaper than processor time.
		"GOGC=400",
	}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

// Isolate replaces this process's own variables with those of [Environment], for code that reads them in
// process. Variables that start with one of keepPrefixes stay.
func Isolate(home string, keepPrefixes ...string) error {
	env, err := Environment(home)
	if err != nil {
		return err
	}
	for _, variable := range os.Environ() {
		for _, prefix := range keepPrefixes {
			if strings.HasPrefix(variable, prefix) {
				env = append(env, variable)
			}
		}
	}
	os.Clearenv()
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("setting %s: %w", name, err)
		}
	}
	return nil
}

// RunIsolated is Isolate around a package's tests, for its TestMain.
func RunIsolated(tests interface{ Run() int }, keep ...string) {
	home, err := os.MkdirTemp("", "lbfrontend-test-")
	if err == nil {
		defer func() { _ = os.RemoveAll(home) }()
		err = Isolate(home, keep...)
	}
	if err != nil {
		panic(err)
	}
	tests.Run()
}
