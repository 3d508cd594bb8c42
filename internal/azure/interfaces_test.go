package azure_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// joinPool puts an interface of a lone machine in the cluster's pool.
func (w *world) joinPool(name, machine string) {
	w.hand.Edit(w.hand.Interface(group, name, nodeSubnet, ""), func(nic arm.Doc) {
		nic.Set("properties.virtualMachine", arm.Ref(arm.GroupID(group)+"/providers/Microsoft.Compute/virtualMachines/"+machine))
		nic.Children(arm.IPConfigurations)[0].Set("properties.loadBalancerBackendAddressPools", []any{arm.Ref(arm.ChildID(publicLB, arm.Pools, "kubernetes"))})
	})
}

func TestAnInterfaceOfAnyNameShowsWhoseMachineIsInThePool(t *testing.T) {
	t.Parallel()
	forbid := func(w *world) { w.grant(arm.Except("Microsoft.Network/networkInterfaces/read")) }
	fail := func(w *world) {
		w.Inject(arm.Fault{Match: arm.Match{Actor: journal.Provider, Type: arm.NetworkInterfaces}, Failure: arm.ExpiredToken, Rate: 1})
	}
	for name, test := range map[string]struct {
		machines map[string]string // by the name of the interface
		spoil    func(*world)
		doubt    string
	}{
		"the Node's":                           {machines: map[string]string{"aks-default-x7k2p": "node-0"}},
		"a stranger's":                         {machines: map[string]string{"eth": "theirs"}, doubt: "neither a Service nor a Node"},
		"a stranger's, named as the Node's":    {machines: map[string]string{"node-0-nic": "theirs"}, doubt: "neither a Service nor a Node"},
		"the Node's and a stranger's":          {machines: map[string]string{"eth": "node-0", "other": "theirs"}, doubt: "none of the cluster's Nodes"},
		"one that may not be read":             {machines: map[string]string{"eth": "node-0"}, spoil: forbid, doubt: "networkInterfaces/read"},
		"one named by custom, not to be read":  {machines: map[string]string{"node-0-nic": "node-0"}, spoil: forbid},
		"one named by custom, in a bad moment": {machines: map[string]string{"node-0-nic": "node-0"}, spoil: fail, doubt: "Reading them failed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newPublicWorld(t)
			w.cluster.Remove(w.servePublic("gone").Name)
			for nic, machine := range test.machines {
				w.joinPool(nic, machine)
			}
			if test.spoil != nil {
				test.spoil(w)
			}
			reader := w.client().Reader
			view, err := reader.View(w.ctx, id(publicLB), snapshot.Fresh)
			check.Must(t, err)
			picture, err := sweep.New(reader.Client, id(publicLB).Group, "").Picture(w.ctx, w.cluster, scope.Terms{})
			check.Must(t, err)

			if doubt := reader.Prove(w.ctx, view, snapshot.Fresh).Doubt(); test.doubt == "" {
				check.Must(t, doubt)
			} else {
				check.Fails(t, doubt, test.doubt)
			}
			wantEqual(t, "whether the sweep has its proof", picture.Proof().Holds(), test.doubt == "" && test.spoil == nil)
		})
	}
}
