package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

// Tracked is a provider whose processes are known by their IDs, so that they can be signalled and measured.
type Tracked struct {
	pidFile string
}

// Track makes binary the folder's only provider. It is started through a script that notes its process ID.
func (f *Folder) Track(source, binary string) (Tracked, error) {
	dir, name := filepath.Join(f.Home(), "tracked"), filepath.Base(source)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Tracked{}, err
	}
	tracked := Tracked{pidFile: filepath.Join(dir, "pid")}
	script := fmt.Sprintf("#!/bin/sh\necho $$ >%s\nexec %s \"$@\"\n", process.Quote(tracked.pidFile), process.Quote(binary))

	// A fork elsewhere would inherit the open file, and running the script would fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return tracked, errors.Join(
		os.WriteFile(filepath.Join(dir, "terraform-provider-"+name), []byte(script), 0o700),
		f.UseInstallation(fmt.Sprintf("  dev_overrides {\n    %q = %q\n  }\n", source, dir)),
		f.Write("versions.tf", fmt.Sprintf("terraform {\n  required_providers {\n    %s = { source = %q }\n  }\n}\n", name, source)),
	)
}

// PID returns the ID of the process that started last. The CLI starts one for each of its phases.
func (t Tracked) PID() (int, error) {
	text, err := os.ReadFile(t.pidFile)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}
