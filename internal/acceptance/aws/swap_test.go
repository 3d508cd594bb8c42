package aws_test

import (
	"errors"
	"maps"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

const allowOutage = "allow_zone_outage = true"

// wantOneZoneOutAtATime replays the journal from mark on a load balancer that had that many zones.
func wantOneZoneOutAtATime(a *story.AWS, mark, zones int) {
	a.T.Helper()
	up := zones
	for _, request := range a.Journal.Since(mark) {
		for _, change := range request.Changes {
			switch {
			case change.Key.Kind != awsapi.KindZone:
			case change.After == nil:
				up--
			case change.Before == nil:
				up++
			}
		}
		if up < zones-1 {
			a.T.Fatalf("only %d of %d zones were up after %v", up, zones, request.Changes)
		}
	}
}

func TestAnElasticIPIsSwappedInPlaceOnlyWithLeave(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	allocate(a, ipA, ipB, ipC, ipD)
	zoneA, zoneB, zoneC := a.Public[0], a.Public[1], a.Public[2]
	w := a.Workspace().Config(loadBalancer("edge", mappings(bySubnet{zoneA: ipA})))
	w.Apply().OK()
	created := w.State()[edge]
	change := func(ips bySubnet, more string) {
		t.Helper()
		w.Config(loadBalancer("edge", mappings(ips), more)).Apply().Does(actions{edge: "update"})
		wantServedOn(a, created["arn"], ips)
		now := w.State()[edge]
		equal(t, "the ARN and DNS name", []string{now["arn"], now["dns_name"]}, []string{created["arn"], created["dns_name"]})
		equal(t, "public_ips", slices.Sorted(slices.Values(now.Strings("public_ips"))), slices.Sorted(maps.Values(ips)))
	}
	refuse := func(ips bySubnet, more string, want story.Want) {
		t.Helper()
		defer a.Unchanged()()
		w.Config(loadBalancer("edge", mappings(ips), more)).Plan().Refused(want)
	}

	refuse(bySubnet{zoneA: ipD}, allowOutage, story.Want{Text: "(?i)(only|one|single|second) .*zone"})
	change(bySubnet{zoneA: ipA, zoneB: ipB, zoneC: ipC}, "")
	refuse(bySubnet{zoneA: ipD, zoneB: ipB, zoneC: ipC}, "", naming("allow_zone_outage"))
	refuse(bySubnet{zoneA: ipA, zoneB: ipB}, "", naming("allow_zone_outage"))

	a.Cloud.SetLags(awsapi.Lags{Release: 500 * time.Millisecond})
	mark := a.Journal.Len()
	change(bySubnet{zoneA: ipD, zoneB: ipA, zoneC: ipC}, allowOutage)
	wantOneZoneOutAtATime(a, mark, 3)

	// Two zones cannot trade addresses with only one of them out.
	refuse(bySubnet{zoneA: ipA, zoneB: ipD, zoneC: ipC}, allowOutage, on("subnet_mappings", story.Want{}))

	change(bySubnet{zoneA: ipD, zoneC: ipC}, allowOutage)
	w.Plan().Empty()
}

func TestASwapToAnAddressThatIsTakenLeavesTheZoneUp(t *testing.T) {
	a := story.NewAWS(t, story.NoCluster)
	ids := allocate(a, ipA, ipB, ipC)
	ips := bySubnet{a.Public[0]: ipA, a.Public[1]: ipB}
	w := a.Workspace().Config(loadBalancer("edge", mappings(ips), allowOutage))
	w.Apply().OK()

	w.Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipC, a.Public[1]: ipB}), allowOutage)).Plan().OK()
	a.SeedNLB(journal.Test, awsapi.LoadBalancer{Name: "latecomer", Mappings: []awsapi.Mapping{{SubnetID: a.Public[2], AllocationID: ids[ipC]}}})
	defer a.Unchanged()()
	w.ApplySaved().Refused(naming(ipC, "latecomer"))
	wantServedOn(a, w.State()[edge]["arn"], ips)
}

func TestASwapThatIsKilledHalfwayResumes(t *testing.T) {
	for name, flags := range map[string][]string{"refreshed": nil, "not refreshed": {"-refresh=false"}} {
		t.Run(name, func(t *testing.T) {
			a := story.NewAWS(t, story.NoCluster)
			allocate(a, ipA, ipB, ipC)
			w := a.Workspace().Config(loadBalancer("edge", mappings(bySubnet{a.Public[0]: ipA, a.Public[1]: ipB})))
			w.Apply().OK()
			arn, swapped := w.State()[edge]["arn"], bySubnet{a.Public[0]: ipC, a.Public[1]: ipB}

			a.Cloud.SetLags(awsapi.Lags{Release: time.Hour})
			w.Config(loadBalancer("edge", mappings(swapped), allowOutage))
			end := a.BeginApply()
			running, err := w.Folder.Start(t.Context(), "apply", "-auto-approve")
			a.Must(err)
			a.Eventually("the zone to be removed", func() error {
				if len(a.NLB(arn).Mappings) != 1 {
					return errors.New("it is there")
				}
				return nil
			})
			a.Must(syscall.Kill(-running.Process.Pid, syscall.SIGKILL))
			running.Wait()
			end()

			// The old interface still lingers when the next apply starts.
			w.Plan(flags...).Does(actions{edge: "update"})
			a.Cloud.Before(awsapi.Match{Actor: journal.Provider, Action: "DescribeLoadBalancers", Skip: 2}, func(awsapi.Request) { a.Cloud.Advance(time.Hour) })
			a.Cloud.Before(awsapi.Match{Actor: journal.Provider, Action: "DescribeNetworkInterfaces", Skip: 1}, func(awsapi.Request) { a.Cloud.Advance(time.Hour) })
			w.ApplySaved().OK()
			wantServedOn(a, arn, swapped)
			w.Plan().Empty()
		})
	}
}
