package workload_test

import (
	"errors"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

func TestAWorkloadIsAbsentOnlyFromACompleteListOfItsKind(t *testing.T) {
	name := workload.Name{Namespace: "shop", Name: "web"}
	service, ingress := workload.ServiceRef(name), workload.Ref{Kind: workload.KindIngress, Name: name}
	web := workload.Service{Name: name, UID: "01234567-89ab-cdef-0123-456789abcdef"}
	none, forbidden := workload.Complete(nil), errors.New("forbidden")

	for what, test := range map[string]struct {
		census workload.Census
		ref    workload.Ref
		want   workload.Presence
	}{
		"in the zero census":                    {workload.Census{}, service, workload.Unknown},
		"in a list with a gap":                  {workload.Incomplete(forbidden), service, workload.Unknown},
		"seen in spite of a gap":                {workload.Incomplete(forbidden, web), service, workload.Present},
		"in a complete list":                    {none, service, workload.Absent},
		"with no name":                          {none, workload.Ref{Kind: workload.KindService}, workload.Unknown},
		"by another UID, under the same name":   {workload.Complete([]workload.Service{web}), workload.CloudRef("a76543210", name), workload.Absent},
		"of a kind that was not listed":         {workload.Complete([]workload.Service{web}), ingress, workload.Unknown},
		"of a kind that could not be listed":    {none.With(workload.KindIngress, nil, forbidden), ingress, workload.Unknown},
		"in a complete list of its kind":        {none.With(workload.KindIngress, nil, nil), ingress, workload.Absent},
		"listed with its kind":                  {none.With(workload.KindIngress, []workload.Object{{Ref: ingress}}, nil), ingress, workload.Present},
		"of a kind that no cluster is asked of": {none, workload.Ref{Kind: workload.KindIngressGroup, Name: workload.Name{Name: "shared"}}, workload.Unknown},
	} {
		_, presence := test.census.Find(test.ref)
		check.Same(t, "a workload "+what, presence, test.want)
	}
}
