// Package dataplane lets a client connect to the testbed's addresses. No machine has those, so the client goes through a
// SOCKS5 listener on loopback. That asks where the controllers and the clouds would send the connection at this
// moment, and answers an HTTP request with the name of that backend. It never connects to anything itself.
package dataplane

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/proxy"
)

const connectionTime = 10 * time.Second

// Route returns the backends that have an address and port now. More than one is a conflict.
type Route func(netip.AddrPort) (backends []string)

// Plane is a running data plane.
type Plane struct {
	listener net.Listener
	working  sync.WaitGroup

	mu     sync.Mutex
	routes []Route
	broken map[string]bool
}

// Start listens until Close.
func Start(ctx context.Context) (*Plane, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Plane{listener: listener, broken: map[string]bool{}}
	p.working.Go(p.accept)
	return p, nil
}

// Close stops the plane.
func (p *Plane) Close() {
	_ = p.listener.Close()
	p.working.Wait()
}

// URL is the value for the provider's LBFRONTEND_PROBE_PROXY, and for curl's --proxy.
func (p *Plane) URL() string { return "socks5://" + p.listener.Addr().String() }

// Follow adds the routes of a cluster or a cloud.
func (p *Plane) Follow(route Route) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.routes = append(p.routes, route)
}

// SetBroken makes a backend take connections and answer each request with status 503, or ends that.
func (p *Plane) SetBroken(backend string, broken bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.broken[backend] = broken
}

// Backends returns all that have the address and port now.
func (p *Plane) Backends(target netip.AddrPort) []string {
	p.mu.Lock()
	routes := slices.Clone(p.routes)
	p.mu.Unlock()
	var backends []string
	for _, route := range routes {
		backends = append(backends, route(target)...)
	}
	return backends
}

func (p *Plane) accept() {
	for {
		conn, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.working.Go(func() {
			_ = conn.SetDeadline(time.Now().Add(connectionTime))
			_ = p.serve(conn) // The client sees the connection end.
			_ = conn.Close()
		})
	}
}

// The parts of SOCKS5 that a connection to an IP address needs.
const (
	socksVersion = 5
	addressIPv4  = 1
	addressIPv6  = 4
	succeeded    = 0
	refused      = 5
)

func (p *Plane) serve(conn net.Conn) error {
	in := bufio.NewReader(conn)
	target, err := handshake(in, conn)
	if err != nil {
		return err
	}
	backends := p.Backends(target)
	reply := []byte{socksVersion, succeeded, 0, addressIPv4, 0, 0, 0, 0, 0, 0}
	if len(backends) == 0 {
		reply[1] = refused
	}
	if _, err := conn.Write(reply); err != nil || len(backends) == 0 {
		return err
	}
	if _, err := http.ReadRequest(in); err != nil {
		return err
	}
	name := strings.Join(backends, " and ")
	response := http.Response{ProtoMajor: 1, ProtoMinor: 1, StatusCode: p.statusOf(name), Close: true, Body: io.NopCloser(strings.NewReader(name + "\n"))}
	return response.Write(conn)
}

func (p *Plane) statusOf(backend string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.broken[backend] {
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}

// handshake asks for no authentication, and returns where the client wants to go.
func handshake(in *bufio.Reader, out io.Writer) (netip.AddrPort, error) {
	var greeting [2]byte
	if _, err := io.ReadFull(in, greeting[:]); err != nil {
		return netip.AddrPort{}, err
	}
	_, errMethods := in.Discard(int(greeting[1]))
	_, errAnswer := out.Write([]byte{socksVersion, 0})
	var request [4]byte
	_, errRequest := io.ReadFull(in, request[:])
	length := map[byte]int{addressIPv4: net.IPv4len, addressIPv6: net.IPv6len}[request[3]]
	if err := errors.Join(errMethods, errAnswer, errRequest); err != nil || length == 0 {
		return netip.AddrPort{}, errors.Join(errors.New("the client names no IP address"), err)
	}
	destination := make([]byte, length+2)
	_, err := io.ReadFull(in, destination)
	addr, _ := netip.AddrFromSlice(destination[:length])
	return netip.AddrPortFrom(addr, binary.BigEndian.Uint16(destination[length:])), err
}

// Get sends one request as a client would, and returns the backend that answered.
func (p *Plane) Get(ctx context.Context, target netip.AddrPort) (string, error) {
	dialer, err := proxy.SOCKS5("tcp", p.listener.Addr().String(), nil, proxy.Direct)
	if err != nil {
		return "", err
	}
	withContext, _ := dialer.(proxy.ContextDialer)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+target.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Transport{DialContext: withContext.DialContext, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers with status %d", strings.TrimSpace(string(body)), response.StatusCode)
	}
	return strings.TrimSpace(string(body)), err
}
