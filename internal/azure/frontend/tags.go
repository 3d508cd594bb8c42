package frontend

import (
	"context"
	"fmt"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/read"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// editTags makes the edit that decide returns for a fresh read, and reports whether a write was sent.
func editTags(ctx context.Context, reader *read.Reader, id armid.ID, decide func(*model.PublicIP) edit.TagEdit) (sent bool, err error) {
	err = reader.Converge(ctx, id, func(ctx context.Context) (*model.Write, error) {
		ip, err := reader.PublicIP(ctx, id, snapshot.Fresh)
		if err != nil {
			return nil, api.Retry(err)
		}
		edit := decide(ip)
		if len(edit.Set)+len(edit.Remove) == 0 {
			return nil, nil
		}
		if err := api.CheckWritable(ip.Document, id); err != nil {
			return nil, err
		}
		sent = true
		return edit.Write(ip)
	}, nil)

	return sent, err
}

// waitForCache returns once the controller can no longer hold tags that came off
// at that time. Until then it deletes the address along with its Service, without
// If-Match, unless a pin keeps the address attached.
func waitForCache(ctx context.Context, reader *read.Reader, untaggedAt time.Time) error {
	const slack = time.Second
	return wait.For(ctx, "the controller's cache of public IPs to expire", time.Until(untaggedAt.Add(reader.Config.ControllerCacheTTL+slack)))
}

// confirmKept checks, after waitForCache, that the address is still there and still untagged.
func confirmKept(ctx context.Context, reader *read.Reader, spec edit.FrontendSpec) error {
	ip, err := reader.PublicIP(ctx, spec.Address.PublicIP, snapshot.Fresh)
	refused := &refusal.Error{Summary: "The address could not be retained", Argument: spec.Argument("retain")}
	switch {
	case api.NotFound(err):
		refused.Detail = fmt.Sprintf("The controller deleted %s with its Service. It still had the old ownership tags in its cache.", spec.Address)
		refused.Cure = `Next time, keep the Service until the apply ends. Or use retain = "frontend", which protects the address at once.`
	case err != nil:
		return err
	case ip.Managed():
		refused.Detail = fmt.Sprintf("The provider removed the ownership tags from %s, but something put them back.", ip)
		refused.Cure = "Find what sets the tags, such as an azurerm_public_ip or an Azure Policy. Stop that, and apply again."
	default:
		return nil
	}
	return refused
}

// notHandedBack explains why an address stays retained after an update to RetainNone.
func notHandedBack(spec edit.FrontendSpec, ip *model.PublicIP, census workload.Census) []refusal.Warning {
	if _, _, made := ip.MadeByController(); !made || ip.Managed() {
		return nil
	}
	warning := refusal.Warning{
		Summary:  "The address was not handed back to the controller",
		Detail:   fmt.Sprintf("The provider did not put the ownership tags back on %s, because no live Service uses it.", ip),
		Cure:     "The controller will not delete this public IP. Delete it yourself when you no longer need it.",
		Argument: spec.Argument("retain"),
	}
	if err := census.Gap(); err != nil {
		warning.Detail = fmt.Sprintf("The provider did not put the ownership tags back on %s. It could not confirm that a live Service uses it: %v.", ip, err)
	}
	return []refusal.Warning{warning}
}
