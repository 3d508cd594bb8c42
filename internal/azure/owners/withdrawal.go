package owners

import (
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Withdrawal is how far the controller is with taking Services off some frontends.
type Withdrawal struct {
	Terminating []workload.Name // Services whose cleanup has not ended
	Unexplained bool            // there are rules of Services about which the cluster says nothing
	Served      bool            // a Service may still use a frontend
}

// Withdrawal says what controllers must still take off these frontends.
func (v *View) Withdrawal(frontends []*model.Part) Withdrawal {
	var w Withdrawal
	for _, frontend := range frontends {
		for _, svc := range v.Services(frontend) {
			w.Served = true
			if svc.Terminating || svc.Type != workload.LoadBalancer {
				w.Terminating = append(w.Terminating, svc.Name)
			}
		}
		for _, user := range v.Users(frontend) {
			if _, presence := v.Census.LookupCloudName(user.CloudName); user.CloudName != "" && presence != workload.Present && !v.Abandoned(user) {
				w.Unexplained, w.Served = true, true
			}
		}
	}
	return w
}

func (w Withdrawal) String() string {
	if len(w.Terminating) == 0 {
		return "the controller's rules are still there, and the provider could not find their Services"
	}
	return "Service " + strings.Join(workload.Strings(w.Terminating), ", ") + " is terminating"
}
