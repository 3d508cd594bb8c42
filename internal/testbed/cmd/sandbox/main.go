// Command sandbox leaves the testbed up until Ctrl-C, and prints how to point a configuration at it.
//
//	sandbox [-link FILE] [-green] [-gateways] [azure|aks|aks-own-egress|aws|gcp|gke|metallb]
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/stage"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

//go:embed starter
var starters embed.FS

func main() {
	chosen, err := parseOptions(os.Args[1:], os.Stderr)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return
	case err != nil:
		os.Exit(2)
	}
	process.Main(func(ctx context.Context) error { return run(ctx, chosen) })
}

func run(ctx context.Context, chosen options) error {
	fmt.Println("Starting the sandbox.")
	bed, err := stage.StartWith(ctx, chosen.controller, chosen.Options)
	if err != nil {
		return err
	}
	defer bed.Close()

	inputs, err := populate[chosen.controller](ctx, bed)
	if err != nil {
		return err
	}
	s := sandbox{bed: bed, controller: chosen.controller, inputs: append(inputs, describeExtras(bed, chosen)...)}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	script := s.path("env.sh")
	if chosen.link != "" {
		unlink, err := link(script, chosen.link)
		if err != nil {
			return err
		}
		defer unlink()
		script = chosen.link
	}
	s.print(script)

	select {
	case <-ctx.Done():
		fmt.Println("\nStopping the testbed.")
		return nil
	case <-bed.Controller.Exited():
		return fmt.Errorf("the controller has ended:\n%s", bed.Controller.LogTail())
	}
}

type sandbox struct {
	bed        *stage.Stage
	controller stage.Controller
	inputs     []string

	program string
	exports string
}

func (s *sandbox) path(name string) string { return filepath.Join(s.bed.Dir, name) }

// forgetAccounts keeps a shell's own cloud and cluster settings from mixing with the sandbox's.
const forgetAccounts = `unset $(env | sed -n -E 's/^((ARM|AZURE|AWS|GOOGLE|GCLOUD|CLOUDSDK|GCE|KUBE)_[A-Za-z0-9_]*)=.*/\1/p')` + "\n"

func (s *sandbox) prepare(ctx context.Context) error {
	chosen, err := cli.Chosen()
	if err != nil {
		return err
	}
	if s.program, err = tools.Find(ctx, chosen); err != nil {
		return err
	}
	kubectl, err := tools.Find(ctx, tools.Kubectl)
	if err != nil {
		return err
	}
	for _, variable := range slices.Concat(s.bed.Environment(), s.inputs, []string{
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"KUBECACHEDIR=" + s.path("kubectl-cache"),
		"KUBECONFIG=" + s.bed.Cluster.Kubeconfig,
		"SANDBOX=" + s.bed.Dir,
		"SSL_CERT_FILE=" + s.path("ca.pem"),
		"TF_CLI_CONFIG_FILE=" + s.path("cli.tfrc"),
	}) {
		name, value, _ := strings.Cut(variable, "=")
		s.exports += fmt.Sprintf("export %s=%s\n", name, process.Quote(value))
	}
	// A folder with the CLI and kubectl alone, so that nothing else on the user's PATH is shadowed.
	s.exports += fmt.Sprintf("export PATH=%s:\"$PATH\"\n", process.Quote(s.path("bin")))
	return errors.Join(
		os.Mkdir(s.path("bin"), 0o700),
		os.Symlink(s.program, filepath.Join(s.path("bin"), chosen.Name)),
		os.Symlink(kubectl, filepath.Join(s.path("bin"), tools.Kubectl.Name)),
		certs.Loopback().WriteCAFile(s.path("ca.pem")),
		os.WriteFile(s.path("env.sh"), []byte(forgetAccounts+s.exports), 0o600),
		s.installProvider(ctx),
	)
}

// installProvider puts the provider in a mirror of the sandbox's own, and writes a configuration that uses it.
func (s *sandbox) installProvider(ctx context.Context) error {
	source, err := tools.ProviderSource()
	if err != nil {
		return err
	}
	binary, err := tools.Provider(ctx)
	if err != nil {
		return err
	}
	starter, err := fs.Sub(starters, "starter/"+strings.TrimSuffix(string(s.controller), "-own-egress"))
	if err != nil {
		return err
	}
	installation := fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n  direct { exclude = [%q] }\n}\n", s.path("mirror"), source)
	versions := fmt.Sprintf("terraform {\n  required_providers {\n    lbfrontend = { source = %q }\n  }\n}\n", source)
	return errors.Join(
		cli.Mirror(s.path("mirror"), source, "0.0.1", binary),
		os.WriteFile(s.path("cli.tfrc"), []byte(installation), 0o600),
		os.CopyFS(s.path("starter"), starter),
		os.WriteFile(s.path("starter/versions.tf"), []byte(versions), 0o600),
	)
}

func (s *sandbox) print(script string) {
	fmt.Printf(`
The sandbox is up: a real API server, the real %[1]s, and stand-ins for the clouds.
These variables point the provider and kubectl at it:

%[2]s
In a new shell, set them all and try the starter configuration, or your own:

  . %[3]s
  cd "$SANDBOX/starter"
  %[4]s init && %[4]s apply

That shell can reach only your own machine. To download other providers: HTTPS_PROXY= %[4]s init
No pod runs, but each Service that has a selector gets a ready endpoint. To see what answers at an address:

  curl --proxy "$LBFRONTEND_PROBE_PROXY" --noproxy '' http://ADDRESS

The controller's log is %[5]s
Ctrl-C stops the sandbox and removes these files, including the starter.
`, s.controller.Title(), s.exports, process.Quote(script), filepath.Base(s.program), s.bed.Controller.LogPath())
}
