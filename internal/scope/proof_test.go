package scope_test

import (
	"context"
	"errors"
	"io/fs"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/fakecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	web     = workload.Service{Name: fakecluster.Name("shop/web"), UID: "01234567-89ab-cdef-0123-456789abcdef"}
	alive   = workload.ServiceRef(web.Name)
	missing = workload.ServiceRef(fakecluster.Name("shop/old"))

	answers   = workload.Complete([]workload.Service{web})
	noCluster = workload.Incomplete(workload.ErrNoCluster)
	refuses   = workload.Incomplete(fakecluster.ErrRefused)
	forbids   = workload.Incomplete(errors.New("forbidden"))
)

func identified() scope.Evidence { return scope.Evidence{Identified: true} }

func noMachine() (string, error) { return "", nil }
func aMachine() (string, error)  { return "node-0", nil }
func throttled() (string, error) { return "", errors.New("throttled") }

func TestWhatProvesAWorkloadGone(t *testing.T) {
	deletion, err := scope.ConfirmDeleted(noCluster, noMachine)
	check.Must(t, err)
	deleted := scope.Terms{Deleted: deletion}
	contested := func() scope.Evidence {
		return scope.Evidence{Identified: true, Against: errors.New("a second cluster")}
	}

	for name, test := range map[string]struct {
		proof scope.Proof
		gone  bool
	}{
		"the zero proof":                             {scope.Proof{}, false},
		"a list from the right cluster":              {scope.Prove(answers, identified), true},
		"a list and the zero evidence":               {scope.Prove(answers, func() scope.Evidence { return scope.Evidence{} }), false},
		"a list and evidence against it":             {scope.Prove(answers, contested), false},
		"evidence and no list":                       {scope.Prove(forbids, identified), false},
		"a proof whose cluster stops answering":      {scope.Prove(answers, identified).Renew(refuses), false},
		"no proof, with a newer list":                {scope.Proof{}.Renew(answers), false},
		"force, with a list":                         {scope.Forced(answers, noMachine), true},
		"force, with no server":                      {scope.Forced(refuses, noMachine), true},
		"force, with no server and a machine":        {scope.Forced(refuses, aMachine), false},
		"force, with machines that cannot be listed": {scope.Forced(noCluster, throttled), false},
		"force, with a cluster that forbids":         {scope.Forced(forbids, noMachine), false},
		"force, with a cluster that was not asked":   {scope.Forced(workload.Census{}, noMachine), false},
		"silence, and the zero terms":                {scope.Terms{}.Prove(refuses, identified), false},
		"silence, and a confirmed deletion":          {deleted.Prove(refuses, identified), true},
		"a confirmed deletion, and then a 403":       {deleted.Prove(forbids, identified), false},
		"a deleted cluster that then answers":        {deleted.Prove(refuses, identified).Renew(answers), false},
	} {
		check.Same(t, name, test.proof.Gone(missing), test.gone)
		check.Same(t, name+": whether there is a doubt", test.proof.Doubt() != nil, !test.gone)
	}
	for _, proof := range []scope.Proof{scope.Prove(answers, identified), scope.Forced(answers, noMachine), scope.Forced(workload.Incomplete(fakecluster.ErrRefused, web), noMachine)} {
		check.Same(t, "whether a live Service is gone", proof.Gone(alive), false)
	}
	ingress := workload.Ref{Kind: workload.KindIngress, Name: web.Name}
	check.Same(t, "whether an Ingress that was not looked for is gone", scope.Forced(answers, noMachine).Gone(ingress), false)
}

func TestOnlyAFewAnswersFitADeletedCluster(t *testing.T) {
	for _, census := range []workload.Census{{}, answers, forbids, workload.Incomplete(context.DeadlineExceeded), workload.Incomplete(fs.ErrNotExist)} {
		if _, err := scope.ConfirmDeleted(census, noMachine); !errors.Is(err, scope.ErrNotDeleted) {
			t.Errorf("with the gap %v: got %v", census.Gap(), err)
		}
	}
	for _, census := range []workload.Census{noCluster, refuses} {
		_, err := scope.ConfirmDeleted(census, noMachine)
		check.Must(t, err)
		_, err = scope.ConfirmDeleted(census, aMachine)
		check.Fails(t, err, "node-0")
		_, err = scope.ConfirmDeleted(census, throttled)
		check.Fails(t, err, "machines", "throttled")
	}
}
