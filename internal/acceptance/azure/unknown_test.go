package azure_test

import (
	"fmt"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
)

// lateZero is a resource whose output is 0, and is unknown in the first plan that has this serial.
func lateZero(serial int) string {
	return block("terraform_data.late", args{"input": 0, "triggers_replace": serial})
}

// unknown is the value, but a plan with a new [lateZero] does not know it.
func unknown(value any) expr { return expr("[" + literal(value) + "][terraform_data.late.output]") }

func tcp(port int) args { return args{"protocol": "Tcp", "frontend_port": port, "backend_port": port} }

func TestAnElementMayBeUnknownAsAWhole(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	ignore := []any{unknown(args{"kind": "rule", "name": "legacy-*"})}
	ip, _ := w.publicIP("web")
	resources := w.Provider(story.Setting{Name: "ignore", HCL: literal(ignore)}) +
		block(loadBalancer, w.shared().with(args{"ignore": ignore, "frontends": args{
			"whole": unknown(w.inline("whole")),
			"part":  w.inline("part").with(args{"rules": args{"ssh": unknown(tcp(22))}}),
		}})) +
		block(frontend, w.onPublicIP(ip).with(args{"load_balancer_id": expr(loadBalancer + ".id"), "rules": args{"git": unknown(tcp(2222))}})) +
		block("data.lbfrontend_inventory.all", args{"azure": args{"resource_group_name": w.azure.Group}, "ignore": ignore, "depends_on": []any{expr(frontend)}})
	workspace := w.Workspace().Config(lateZero(1) + resources)
	workspace.Apply().OK()
	w.requirePinned(w.public, "whole", "part", "web")
	w.requirePorts(w.public, map[int]string{22: w.addressOf("part"), 2222: w.addressOf("web")})

	unchanged := w.azure.Unchanged()
	workspace.Config(lateZero(2) + resources).Apply().OK()
	unchanged()
	workspace.Plan().Does(nil).Warned(naming("inventory is not complete"))
}

func TestAnUnknownLocationReplacesNothing(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	web := w.inline("web")
	config := func(serial int, location string) string {
		return lateZero(serial) + block(loadBalancer, w.shared().with(args{"location": unknown(location), "frontends": args{"web": web}}))
	}
	workspace := w.Workspace().Config(config(1, arm.Location))
	workspace.Apply().OK()
	defer w.azure.Unchanged()()
	w.equal("the action", workspace.Config(config(2, arm.Location)).Apply().OK().Actions[loadBalancer], "update")
	workspace.Config(config(3, "northpole")).Apply().Refused(naming("needs a new plan"))
	workspace.Plan().Does(does(loadBalancer, "replace")).Warned(naming("create_before_destroy"))
}

func TestForEachGoesOverThePoolsOfANewLoadBalancer(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	workspace := w.Workspace().Config(
		block(loadBalancer, w.shared().with(args{"backend_pools": []any{"blue"}, "frontends": args{"web": w.inline("web")}})) +
			block("terraform_data.pool", args{"for_each": expr(loadBalancer + ".backend_pool_ids"), "input": expr("each.value")}))
	workspace.Apply().OK()
	w.equal("the pool's ID", workspace.State()[loadBalancer]["backend_pool_ids.blue"], arm.ChildID(w.public, arm.Pools, "blue"))
}

func TestNumbersAndTimeoutsThatCannotWorkAreRefused(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	ip, _ := w.publicIP("web")
	workspace := w.Workspace()
	for _, bad := range []struct {
		change args
		want   story.Want
	}{
		{args{"pin_port": 1.5}, on("pin_port", "1.5 is not a whole number")},
		{args{"pin_port": expr("1e40")}, on("pin_port", "out of range")},
		{args{"rules": args{"ssh": tcp(22).with(args{"backend_port": 22.5})}}, naming("22.5 is not a whole number")},
		{args{"timeouts": nested{"create": "0s"}}, naming("nothing can be done in 0s")},
		{args{"timeouts": nested{"delete": "-1m"}}, naming("nothing can be done in -1m")},
	} {
		workspace.Config(block(frontend, w.onPublicIP(ip).with(bad.change))).Plan().Refused(bad.want)
	}
}

func TestTwoSpellingsOfAZoneAreOneZone(t *testing.T) {
	w := newWorld(t, story.NoCluster)
	w.makeInternal()
	workspace := w.Workspace().Config(block(frontend, w.inSubnet("web").with(args{"zones": []any{"1", " 1"}})))
	workspace.Apply().OK()
	w.equal("the zones", fmt.Sprint(w.azure.Cloud.Get(arm.ChildID(w.internal, arm.Frontends, "web"))["zones"]), "[1]")
	workspace.Config(block(frontend, w.inSubnet("web").with(args{"zones": []any{"1"}}))).Plan().Empty()
}
