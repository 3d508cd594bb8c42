package workload_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const cloudName = "a0123456789abcdef0123456789abcde"

var web = workload.Service{Name: workload.Name{Namespace: "default", Name: "web"}, UID: "01234567-89ab-cdef-0123-456789abcdef"}

func TestCloudNameLosesTheLastDigit(t *testing.T) {
	if got := web.CloudName(); got != cloudName {
		t.Errorf("got %q, want %q", got, cloudName)
	}
}

var controllerNames = map[string]string{
	cloudName:                            cloudName,
	cloudName + "-nodes-TCP-80-IPv6":     cloudName,
	strings.ToUpper(cloudName):           cloudName,
	cloudName[:31]:                       "",
	cloudName[:31] + "g":                 "",
	"b" + cloudName[1:]:                  "",
	"kubernetes-" + cloudName:            "",
	"a" + strings.Repeat("\u212a", 11):   "",
	"a-name-that-is-long-enough-as-well": "",
}

func TestCloudNamePrefix(t *testing.T) {
	for name, want := range controllerNames {
		if got, ok := workload.CloudNamePrefix(name); got != want || ok != (want != "") {
			t.Errorf("%q gives %q, %t; want %q", name, got, ok, want)
		}
	}
}

func FuzzCloudNamePrefix(f *testing.F) {
	for name := range controllerNames {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		prefix, ok := workload.CloudNamePrefix(name)
		if ok && (!strings.HasPrefix(strings.ToLower(name), prefix) || (workload.Service{UID: prefix[1:] + "0"}).CloudName() != prefix) {
			t.Fatalf("%q gives %q, which is no Service's cloud name at its start", name, prefix)
		}
	})
}

func TestOnlyACompleteCensusProvesAbsence(t *testing.T) {
	forbidden := errors.New("forbidden")
	for name, test := range map[string]struct {
		census  workload.Census
		want    workload.Presence
		wantGap bool
	}{
		"listed":               {census: workload.Complete([]workload.Service{web}), want: workload.Present},
		"not listed":           {census: workload.Complete(nil), want: workload.Absent},
		"seen despite a gap":   {census: workload.Incomplete(forbidden, web), want: workload.Present, wantGap: true},
		"forbidden":            {census: workload.Incomplete(forbidden), want: workload.Unknown, wantGap: true},
		"a gap with no reason": {census: workload.Incomplete(nil), want: workload.Unknown, wantGap: true},
		"never asked":          {want: workload.Unknown, wantGap: true},
	} {
		t.Run(name, func(t *testing.T) {
			found, byName := test.census.Lookup(web.Name)
			_, byCloudName := test.census.LookupCloudName(cloudName)
			if byName != test.want || byCloudName != test.want || (found.UID == web.UID) != (test.want == workload.Present) {
				t.Errorf("got %+v, %v by name and %v by cloud name; want %v", found, byName, byCloudName, test.want)
			}
			if gap := test.census.Gap(); (gap != nil) != test.wantGap {
				t.Errorf("the gap is %v", gap)
			}
		})
	}
}

func TestRecreatedServiceIsAnotherOne(t *testing.T) {
	recreated := workload.Service{Name: web.Name, UID: "ffffffff-89ab-cdef-0123-456789abcdef"}
	if _, presence := workload.Complete([]workload.Service{recreated}).LookupCloudName(cloudName); presence != workload.Absent {
		t.Errorf("the old Service's presence is %v, want it absent", presence)
	}
}

func TestCensusSortsACopy(t *testing.T) {
	listed := []workload.Service{web, {Name: workload.Name{Namespace: "default", Name: "api"}}}
	if sorted := workload.Complete(listed).Services(); sorted[0].Name.Name != "api" || listed[0].Name != web.Name {
		t.Errorf("the census has %v, and the list is now %v", sorted, listed)
	}
}
