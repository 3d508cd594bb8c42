package dataplane_test

import (
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/dataplane"
)

func TestAClientSeesEachBackendAndTheGapBetweenThem(t *testing.T) {
	plane, err := dataplane.Start(t.Context())
	check.Must(t, err)
	defer plane.Close()
	target := netip.MustParseAddrPort("[2001:db8::1]:443")
	var asked atomic.Int32
	done := make(chan struct{})
	plane.Follow(func(got netip.AddrPort) []string {
		switch nth := asked.Add(1); {
		case got != target || nth == 2 || nth == 3:
			return nil
		case nth == 1:
			return []string{"old"}
		case nth == 4:
			close(done)
		}
		return []string{"new"}
	})
	stop := plane.Watch(t.Context(), target)
	<-done
	visit := stop()
	check.Same(t, "the backends", visit.Backends, []string{"old", "new"})
	check.Same(t, "a gap of two requests", visit.Gap >= 2*dataplane.Interval, true)

	plane.SetBroken("new", true)
	_, err = plane.Get(t.Context(), target)
	check.Fails(t, err, "status 503")
}
