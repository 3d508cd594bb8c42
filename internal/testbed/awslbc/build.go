package awslbc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const (
	upstream  = "sigs.k8s.io/aws-load-balancer-controller/v3"
	moduleDir = "internal/testbed/controllers/awslbc"
)

// No flag stops the controller's webhook from listening on every interface. It is built from a copy of its
// main.go with one more statement, and the import for it.
var loopbackOnly = []struct{ before, add string }{
	{"// +kubebuilder:scaffold:imports", `"sigs.k8s.io/controller-runtime/pkg/webhook"`},
	{"mgr, err := ctrl.NewManager(restCFG, rtOpts)", `rtOpts.WebhookServer.(*webhook.DefaultServer).Options.Host = "` + host + `"`},
}

// source returns the folder of the controller's module, which holds its definitions and webhooks too.
func source() (string, error) { return tools.Source(context.Background(), moduleDir, upstream) }

// Build builds the controller and returns the binary's path.
func Build(ctx context.Context) (string, error) {
	root, err := tools.Root()
	if err != nil {
		return "", err
	}
	pins, err := os.ReadFile(filepath.Join(root, moduleDir, "go.mod"))
	if err != nil {
		return "", err
	}
	generated := filepath.Join(".tools", fmt.Sprintf("awslbc-main-%.6x", sha256.Sum256(fmt.Append(pins, loopbackOnly))))
	err = tools.Generate(filepath.Join(root, generated), func(draft string) error { return fill(root, draft) })
	if err != nil {
		return "", fmt.Errorf("preparing the AWS Load Balancer Controller's source: %w", err)
	}
	return tools.Build(ctx, "awslbc-controller", generated, "./controller")
}

// fill makes a module with the pinned versions, whose one command is the changed main.go.
func fill(root, draft string) error {
	code, err := changedMain()
	if err != nil {
		return err
	}
	return errors.Join(
		os.CopyFS(draft, os.DirFS(filepath.Join(root, moduleDir))),
		os.Mkdir(filepath.Join(draft, "controller"), 0o750),
		os.WriteFile(filepath.Join(draft, "controller", "main.go"), []byte(code), 0o600),
	)
}

func changedMain() (string, error) {
	code, err := readSource("main.go")
	if err != nil {
		return "", err
	}
	for _, change := range loopbackOnly {
		if count := strings.Count(code, change.before); count != 1 {
			return "", fmt.Errorf("main.go holds %q %d times, not once", change.before, count)
		}
		code = strings.Replace(code, change.before, change.add+"\n\t"+change.before, 1)
	}
	return code, nil
}

func readSource(path string) (string, error) {
	dir, err := source()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(filepath.Join(dir, path))
	return string(content), err
}
