package main

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/stage"
)

func TestHelpNamesEveryController(t *testing.T) {
	var out strings.Builder
	_, err := parseOptions([]string{"-h"}, &out)
	check.Equal(t, errors.Is(err, flag.ErrHelp), true)
	for _, controller := range stage.Controllers {
		check.Contains(t, out.String(), "\n  "+string(controller)+" ")
	}
}

func TestAWrongControllerGetsTheUsage(t *testing.T) {
	for _, args := range [][]string{{"oke"}, {"aws", "azure"}} {
		var out strings.Builder
		_, err := parseOptions(args, &out)
		check.Fails(t, err, args[0])
		check.Contains(t, out.String(), "Usage:")
	}
}

func TestTheLinkBelongsToTheLatestSandbox(t *testing.T) {
	name := filepath.Join(t.TempDir(), "sandbox.sh")
	unlinkFirst, err := link("first", name)
	check.Must(t, err)
	unlinkSecond, err := link("second", name)
	check.Must(t, err)

	unlinkFirst()
	target, err := os.Readlink(name)
	check.Must(t, err)
	check.Equal(t, target, "second")

	unlinkSecond()
	_, err = os.Lstat(name)
	check.Equal(t, errors.Is(err, os.ErrNotExist), true)
}

func TestTheLinkReplacesNoFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "sandbox.sh")
	check.Must(t, os.WriteFile(name, nil, 0o600))
	_, err := link("script", name)
	check.Equal(t, errors.Is(err, os.ErrExist), true)
}
