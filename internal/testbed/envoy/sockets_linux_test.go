package envoy_test

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/envoy"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

func TestTheControllersOnlySocketsLeadToTheAPIServer(t *testing.T) {
	var pool kube.Pool
	t.Cleanup(pool.Close)
	ctx, cluster := t.Context(), pool.Lease(t)
	controller, err := envoy.Start(ctx, t.TempDir(), cluster)
	check.Must(t, err)
	defer controller.Kill()

	// Once there is a Service, every runner has started.
	_, err = cluster.CreateGateway(ctx, kube.Gateway("web/edge", envoy.Class))
	check.Must(t, err)
	_, err = cluster.GatewayService(ctx, "web/edge")
	check.Must(t, err)
	check.Must(t, controller.WaitForLog(ctx, "failed to start wasm cache"))

	log, err := os.ReadFile(controller.LogPath())
	check.Must(t, err)
	var pid int
	_, err = fmt.Sscanf(string(log), "process %d", &pid)
	check.Must(t, err)
	apiServer := strings.Trim(strings.TrimPrefix(cluster.Config.Host, "https://"), "/")
	check.Same(t, "the list of its sockets", sockets(t, pid), []string{"tcp to " + apiServer})
}

func TestAListenerShowsAmongTheSockets(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.Must(t, err)
	defer listener.Close()
	if found := sockets(t, os.Getpid()); !slices.Contains(found, "tcp listening on "+listener.Addr().String()) {
		t.Errorf("%s is not among %q", listener.Addr(), found)
	}
}

// sockets describes each socket that a process holds, sorted and without repeats.
func sockets(t *testing.T, pid int) []string {
	t.Helper()
	dir := filepath.Join("/proc", strconv.Itoa(pid))
	files, err := os.ReadDir(filepath.Join(dir, "fd"))
	check.Must(t, err)
	var inodes, found []string
	for _, file := range files {
		target, _ := os.Readlink(filepath.Join(dir, "fd", file.Name())) // The file may have been closed since.
		if inode, isSocket := strings.CutPrefix(target, "socket:"); isSocket {
			inodes = append(inodes, strings.Trim(inode, "[]"))
		}
	}
	tcp := tcpSockets(t, dir)
	for _, inode := range inodes {
		if description, isTCP := tcp[inode]; isTCP {
			found = append(found, description)
		} else {
			found = append(found, "not tcp")
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// tcpSockets describes the kernel's TCP sockets, by inode.
func tcpSockets(t *testing.T, processDir string) map[string]string {
	t.Helper()
	const listening = "0A"
	described := map[string]string{}
	for _, name := range []string{"tcp", "tcp6"} {
		table, err := os.ReadFile(filepath.Join(processDir, "net", name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		check.Must(t, err)
		_, rows, _ := strings.Cut(string(table), "\n")
		for row := range strings.Lines(rows) {
			fields := strings.Fields(row)
			local, remote, state, inode := fields[1], fields[2], fields[3], fields[9]
			described[inode] = "tcp to " + address(t, remote)
			if state == listening {
				described[inode] = "tcp listening on " + address(t, local)
			}
		}
	}
	return described
}

// address reads the kernel's notation: hexadecimal, in words of four bytes in the machine's own order.
func address(t *testing.T, text string) string {
	t.Helper()
	raw, err := hex.DecodeString(strings.Replace(text, ":", "", 1))
	check.Must(t, err)
	host, port := raw[:len(raw)-2], raw[len(raw)-2:]
	for word := range slices.Chunk(host, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	ip, _ := netip.AddrFromSlice(host)
	return netip.AddrPortFrom(ip.Unmap(), binary.BigEndian.Uint16(port)).String()
}
