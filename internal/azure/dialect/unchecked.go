package dialect

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
)

// ErrNoCloudAccess is the answer when Azure is not configured, or does not let the provider read all that it needs.
// It comes with as much of the answer as could be read.
var ErrNoCloudAccess = errors.New("the provider cannot read enough of Azure")

// noAccess marks a reason, if there is one, as a lack of access.
func noAccess(reason error) error {
	if reason == nil || errors.Is(reason, ErrNoCloudAccess) {
		return reason
	}
	return fmt.Errorf("%w: %w", ErrNoCloudAccess, reason)
}

// goOnWithout lets the work go on without Azure, and says so. It returns any other error.
func goOnWithout(notes *dialect.Notes, err error) error {
	if !errors.Is(err, ErrNoCloudAccess) {
		return err
	}
	warnUnchecked(notes, "The provider did not check the address. It may be missing, taken, or in a resource group that the controller does not know. "+
		"A move may change a pinned frontend, or delete the Service's present public IP. Only the Service's status shows whether it is served.", err)
	return nil
}

func warnUnchecked(notes *dialect.Notes, risk string, reason error) {
	notes.WarnOnce(refusal.Warning{
		Summary:  "Not checked against Azure",
		Detail:   fmt.Sprintf("%s\n\nThe reason is: %s.", risk, strings.TrimRight(reason.Error(), ". \n")),
		Cure:     "Sign in to Azure with a role that may read the cluster's load balancers, public IPs and subnets. Set subscription_id to the subscription of the load balancers.",
		Argument: refusal.At("addresses"),
	})
}
