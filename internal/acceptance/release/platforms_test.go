//go:build release

package release

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

func TestEveryPlatformLinks(t *testing.T) {
	root, err := tools.Root()
	check.Must(t, err)
	goreleaser, err := tools.Find(t.Context(), tools.GoReleaser)
	check.Must(t, err)
	var config struct {
		Builds []struct {
			Targets []string `json:"targets"`
		} `json:"builds"`
	}
	original, dir := read(t, root, ".goreleaser.yml"), t.TempDir()
	check.Must(t, yaml.Unmarshal(original, &config))
	dist, configFile := filepath.Join(dir, "dist"), filepath.Join(dir, "goreleaser.yml")
	check.Must(t, os.WriteFile(configFile, append(original, "\ndist: "+dist+"\n"...), 0o600))
	run(t, root, nil, goreleaser, "build", "--snapshot", "--timeout=60m", "--parallelism=1", "--config", configFile)

	binaries, err := filepath.Glob(filepath.Join(dist, "*", project+"_v*"))
	check.Must(t, err)
	var linked []string
	for _, binary := range binaries {
		info, err := buildinfo.ReadFile(binary)
		check.Must(t, err)
		settings := map[string]string{}
		for _, setting := range info.Settings {
			settings[setting.Key] = setting.Value
		}
		file, err := os.Stat(binary)
		check.Must(t, err)
		linked = append(linked, settings["GOOS"]+"_"+settings["GOARCH"])
		t.Logf("%s has %.1f MB", linked[len(linked)-1], float64(file.Size())/1e6)
	}
	check.Equal(t, slices.Sorted(slices.Values(linked)), slices.Sorted(slices.Values(config.Builds[0].Targets)))
}
