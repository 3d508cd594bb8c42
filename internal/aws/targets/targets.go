// Package targets keeps the TargetGroupBinding that fills a target group from a Service. It moves it to another Service
// or cluster so that the target group always has healthy targets. It writes to clusters only, and never to AWS.
package targets

import (
	"context"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// undoTimeout bounds the undoing of a step that failed, perhaps for lack of time.
const undoTimeout = time.Minute

// UndoContext is for undoing a step, also after a timeout or an interrupt.
func UndoContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
}

// Spec is a TargetGroupBinding as one resource declares it.
type Spec struct {
	Cluster workload.ClusterName
	// Binding's API, name and target group are zero until they are known.
	targetgroupbinding.Binding
	// Entrance is how a message names where the traffic enters, as in "port 443".
	Entrance string
	// Force lets a destroy or a move go on although the old TargetGroupBinding cannot be deleted.
	Force bool
	// WaitForTargets makes a create or an update wait for a healthy target.
	WaitForTargets bool
}

func (s Spec) group() model.ARN { return model.ARN(s.TargetGroupARN) }

func (s Spec) service() workload.Location {
	return workload.Location{Cluster: s.Cluster, Ref: workload.ServiceRef(s.Service())}
}

// Keeper works on TargetGroupBindings.
type Keeper struct {
	AWS      *api.Client
	Clusters func(context.Context, workload.ClusterName) (*cluster.Client, error)
}
