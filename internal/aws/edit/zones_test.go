package edit

import (
	"fmt"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
)

// drawZones gives some of four Availability Zones one of two subnets and perhaps one of five Elastic IPs.
func drawZones(t *rapid.T, label string) model.Zones {
	addresses := rapid.Permutation([]string{"", "", "eip-1", "eip-2", "eip-3", "eip-4", "eip-5"}).Draw(t, label+" addresses")
	zones := model.Zones{}
	for i, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 1, 4, rapid.ID).Draw(t, label) {
		id := fmt.Sprint("subnet-", name, rapid.IntRange(1, 2).Draw(t, label+" subnet"))
		zones[id] = model.Zone{SubnetID: id, Name: name, AllocationID: addresses[i]}
	}
	return zones
}

func TestZoneStepsAreSafeAndResumable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live, want := drawZones(t, "live"), drawZones(t, "want")
		var dropped []string
		end := model.Zones{}
		for _, zone := range live.Sorted() {
			if _, declared := want[zone.SubnetID]; !declared && rapid.Bool().Draw(t, "dropped") {
				dropped = append(dropped, zone.SubnetID)
			} else if !declared {
				end[zone.SubnetID] = zone
			}
		}
		maps.Copy(end, want)
		steps, err := planZones(live, want, dropped)
		if err != nil {
			return
		}

		now := live
		for i, step := range steps {
			out := 0
			for id, zone := range live {
				_, declared := want[id]
				if _, present := step.Result[id]; !present && declared {
					out++
				}
				if zone == end[id] && step.Result[id] != zone {
					t.Fatalf("%q disturbs %s, which is to stay", step.what, zone)
				}
			}
			for id, zone := range step.Result {
				others := maps.Clone(step.Result)
				delete(others, id)
				was, stays := now[id]
				if _, clash := obstacleTo(others, zone); clash || stays && was != zone {
					t.Fatalf("AWS would refuse %q on %v", step.what, now)
				}
			}
			if out > 1 || len(step.Result) == 0 {
				t.Fatalf("%q leaves %v of %v", step.what, step.Result, live)
			}
			now = step.Result
			if rest, err := planZones(now, want, dropped); err != nil || len(rest) != len(steps)-i-1 {
				t.Fatalf("interrupted after %q, it resumes with %v, %v", step.what, rest, err)
			}
		}
		if !maps.Equal(now, end) {
			t.Fatalf("it ends with %v, want %v", now, end)
		}
	})
}

func TestOnlyZoneIsSwappedBehindANewOne(t *testing.T) {
	zone := func(name, allocation string) model.Zone {
		return model.Zone{SubnetID: "subnet-" + name, Name: name, AllocationID: allocation}
	}
	steps, err := planZones(model.Zones{"subnet-a": zone("a", "old")}, model.Zones{"subnet-a": zone("a", "new"), "subnet-b": zone("b", "")}, nil)
	check.Must(t, err)
	var got []string
	for _, step := range steps {
		got = append(got, step.what)
	}
	check.Equal(t, got, []string{"add subnet-b (b)", "remove subnet-a (a)", "add subnet-a (a)"})
}
