package azure

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// tagEdit is a change to a public IP's tags. The zero tagEdit changes nothing.
type tagEdit struct {
	set    map[string]string
	remove []string
}

// untag takes off the tags by which the controller would delete the address.
func untag(ip *PublicIP) tagEdit {
	if !ip.Managed() {
		return tagEdit{}
	}
	return tagEdit{remove: append(ip.OwnershipTags(), clusterTag, legacyClusterTag)}
}

// retag hands an address back to the controller that made it. The controller
// matches tags by Service name, and deletes a tagged address that the Service of
// that name does not use, so only Services that it serves now are named.
func retag(ip *PublicIP, census workload.Census) tagEdit {
	cluster, _, made := ip.MadeByController()
	var served []workload.Name
	for _, svc := range census.Services() {
		if Handles(svc) && !svc.Terminating && slices.Contains(svc.Addresses, ip.IP) && movingFrom(svc, ip) == "" {
			served = append(served, svc.Name)
		}
	}
	if !made || ip.Managed() || len(served) == 0 || census.Gap() != nil || ip.Holder == "" {
		return tagEdit{}
	}
	return tagEdit{set: map[string]string{serviceTag: strings.Join(workload.Strings(served), ","), clusterTag: cluster}}
}

// movingFrom returns what svc asks for instead of ip, if anything.
func movingFrom(svc workload.Service, ip *PublicIP) string {
	if WantsInternal(svc) {
		return "an internal address"
	}
	if names := RequestedPublicIPNames(svc); len(names) > 0 && !slices.Contains(names, ip.ID.Name) {
		return strings.Join(names, ", ")
	}
	for _, requested := range RequestedAddresses(svc) {
		if requested.Is4() == ip.IP.Is4() && requested != ip.IP {
			return requested.String()
		}
	}
	return ""
}

// editTags makes the edit that decide returns for a fresh read, and reports whether a write was sent.
func (c *Reader) editTags(ctx context.Context, id ID, decide func(*PublicIP) tagEdit) (sent bool, err error) {
	err = c.converge(ctx, id, func(ctx context.Context) (*write, error) {
		ip, err := c.PublicIP(ctx, id, snapshot.Fresh)
		if err != nil {
			return nil, retry(err)
		}
		edit := decide(ip)
		if len(edit.set)+len(edit.remove) == 0 {
			return nil, nil
		}
		if err := ip.writable(id); err != nil {
			return nil, err
		}
		sent = true
		return edit.write(ip)
	}, nil)

	return sent, err
}

// write is a PUT of the whole document, since Azure is not known to honour If-Match on a PATCH of tags.
func (e tagEdit) write(ip *PublicIP) (*write, error) {
	intent := ownership.Intent{Declared: ownership.Set{}, Untagged: ownership.Set{}}
	for name := range e.set {
		intent.Declared[tagKey(name)] = true
	}
	for _, name := range e.remove {
		intent.Untagged[tagKey(name)] = true
	}
	body := ip.withTags(e.set, intent.Untagged).encode(ip.properties)
	written, err := parseDocument(body)
	return &write{id: ip.ID, etag: ip.etag, body: body, before: ip.entries(), after: written.entries(), intents: []ownership.Intent{intent}}, err
}

// outwaitCache returns once the controller can no longer hold tags that came off
// at that time. Until then it deletes the address along with its Service, without
// If-Match, unless a pin keeps the address attached.
func (c *Reader) outwaitCache(ctx context.Context, untaggedAt time.Time) error {
	const slack = time.Second
	return wait.For(ctx, "the controller's cache of public IPs to expire", time.Until(untaggedAt.Add(c.Config.ControllerCacheTTL+slack)))
}

// confirmKept checks, after outwaitCache, that the address is still there and still untagged.
func (c *Reader) confirmKept(ctx context.Context, claim Claim) error {
	ip, err := c.PublicIP(ctx, claim.Address.PublicIP, snapshot.Fresh)
	refused := &refusal.Error{Summary: "The address could not be retained", Argument: claim.at("retain")}
	switch {
	case NotFound(err):
		refused.Detail = fmt.Sprintf("The controller deleted %s, with its Service, while it still had the old tags in its cache.", claim.Address)
		refused.Cure = `Keep the Service until the apply has ended, or use retain = "frontend", which holds at once.`
	case err != nil:
		return err
	case ip.Managed():
		refused.Detail = fmt.Sprintf("The ownership tags were put back on %s.", ip)
		refused.Cure = "Find what sets them, such as the tags of an azurerm_public_ip or an Azure Policy, and apply again."
	default:
		return nil
	}
	return refused
}

// notHandedBack explains why an address stays retained after an update to RetainNone.
func notHandedBack(claim Claim, ip *PublicIP, census workload.Census) []refusal.Warning {
	if _, _, made := ip.MadeByController(); !made || ip.Managed() {
		return nil
	}
	reason := "no live Service is served by it"
	if gap := census.Gap(); gap != nil {
		reason = fmt.Sprintf("the cluster could not show that a live Service is served by it (%v)", gap)
	}
	return []refusal.Warning{{
		Summary:  "The address was not handed back to the controller",
		Detail:   fmt.Sprintf("The ownership tags stay off %s, because %s.", ip, reason),
		Cure:     "The controller will not delete it. Delete it yourself when it is no longer needed.",
		Argument: claim.at("retain"),
	}}
}
