//go:build release

package release

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

const (
	project = "terraform-provider-lbfrontend"
	version = "0.0.0-snapshot"

	zipName       = project + "_" + version + "_" + cli.Platform + ".zip"
	manifestName  = project + "_" + version + "_manifest.json"
	sumsName      = project + "_" + version + "_SHA256SUMS"
	signatureName = sumsName + ".sig"

	passphrase = "a throwaway passphrase"
)

func TestSnapshot(t *testing.T) {
	root, err := tools.Root()
	check.Must(t, err)
	key := newKey(t)
	dist := buildSnapshot(t, root, key)

	t.Run("the zip holds the binary under its versioned name", func(t *testing.T) {
		archive, err := zip.OpenReader(filepath.Join(dist, zipName))
		check.Must(t, err)
		defer archive.Close()
		executable := map[string]bool{}
		for _, file := range archive.File {
			executable[file.Name] = file.Mode()&0o100 != 0
		}
		if diff := cmp.Diff(map[string]bool{"LICENSE": false, project + "_v" + version: true}, executable); diff != "" {
			t.Errorf("files, and whether they are executable (-want +got):\n%s", diff)
		}
	})

	// GoReleaser uploads the manifest from the checkout under its release name.
	manifest := read(t, root, "terraform-registry-manifest.json")
	t.Run("the manifest names protocol 6", func(t *testing.T) {
		var got struct {
			Version  int `json:"version"`
			Metadata struct {
				Protocols []string `json:"protocol_versions"`
			} `json:"metadata"`
		}
		check.Must(t, json.Unmarshal(manifest, &got))
		if got.Version != 1 || !slices.Equal(got.Metadata.Protocols, []string{"6.0"}) {
			t.Errorf("got %+v", got)
		}
	})

	t.Run("the sums cover the zip and the manifest", func(t *testing.T) {
		want := []string{
			fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, dist, zipName)), zipName),
			fmt.Sprintf("%x  %s\n", sha256.Sum256(manifest), manifestName),
		}
		slices.Sort(want)
		if diff := cmp.Diff(want, slices.Sorted(strings.Lines(string(read(t, dist, sumsName))))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", sumsName, diff)
		}
	})

	t.Run("the signature is binary, detached and the key's", func(t *testing.T) {
		if strings.HasPrefix(string(read(t, dist, signatureName)), "-----BEGIN") {
			t.Error("the signature is armored")
		}
		status := run(t, dist, key.env, "gpg", "--status-fd=1", "--verify", signatureName, sumsName)
		if !strings.Contains(status, "VALIDSIG "+key.fingerprint) {
			t.Errorf("gpg says:\n%s", status)
		}
	})

	t.Run("the zip works from a filesystem mirror", func(t *testing.T) {
		source, err := tools.ProviderSource()
		check.Must(t, err)
		mirror := t.TempDir()
		for _, host := range cli.Hosts {
			dir := filepath.Join(mirror, host, source)
			check.Must(t, os.MkdirAll(dir, 0o700))
			check.Must(t, os.Link(filepath.Join(dist, zipName), filepath.Join(dir, zipName)))
		}
		useWithEachCLI(t, version, func(t *testing.T, folder *cli.Folder) {
			t.Helper()
			check.Must(t, folder.UseInstallation(fmt.Sprintf("  filesystem_mirror { path = %q }\n", mirror)))
		})
	})
}

type key struct {
	fingerprint string
	env         []string
}

// newKey makes an RSA key, as the registry demands, in a keyring that ends with the test.
func newKey(t *testing.T) key {
	t.Helper()
	if _, err := exec.LookPath("gpg"); err != nil {
		t.Fatal("signing a release needs gpg: install GnuPG 2")
	}
	home := t.TempDir()
	check.Must(t, os.Chmod(home, 0o700))
	env := []string{"GNUPGHOME=" + home}
	t.Cleanup(func() { run(t, home, env, "gpgconf", "--kill", "gpg-agent") })

	status := run(t, home, env, "gpg", "--batch", "--status-fd=1", "--pinentry-mode=loopback", "--passphrase", passphrase,
		"--quick-generate-key", "Release check <release@example.com>", "rsa3072", "sign", "1d")
	created := regexp.MustCompile(`KEY_CREATED \w (\w+)`).FindStringSubmatch(status)
	if created == nil {
		t.Fatalf("gpg made no key:\n%s", status)
	}
	// A new agent does not know the passphrase, so signing has to be given it.
	run(t, home, env, "gpgconf", "--kill", "gpg-agent")
	return key{fingerprint: created[1], env: append(env, "GPG_FINGERPRINT="+created[1], "GPG_PASSPHRASE="+passphrase)}
}

// buildSnapshot runs the release configuration, narrowed to this platform, and returns the output folder.
func buildSnapshot(t *testing.T, root string, signer key) string {
	t.Helper()
	goreleaser, err := tools.Find(t.Context(), tools.GoReleaser)
	check.Must(t, err)

	var config map[string]any
	var parts struct {
		Builds []map[string]any `json:"builds"`
	}
	original := read(t, root, ".goreleaser.yml")
	check.Must(t, yaml.Unmarshal(original, &config))
	check.Must(t, yaml.Unmarshal(original, &parts))
	for _, build := range parts.Builds {
		build["targets"] = []string{cli.Platform}
	}
	dir := t.TempDir()
	dist, configFile := filepath.Join(dir, "dist"), filepath.Join(dir, "goreleaser.yml")
	config["builds"], config["dist"] = parts.Builds, dist
	narrowed, err := yaml.Marshal(config)
	check.Must(t, err)
	check.Must(t, os.WriteFile(configFile, narrowed, 0o600))

	run(t, root, signer.env, goreleaser, "release", "--snapshot", "--timeout=35m", "--config", configFile)
	return dist
}
