package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/wait"
)

// gatewayPatch names the UID and the version that were read, for the same reasons as servicePatch.
type gatewayPatch struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Infrastructure struct {
			Annotations map[string]string `json:"annotations,omitempty"`
		} `json:"infrastructure,omitzero"`
	} `json:"spec,omitzero"`
}

func (g *gateway) patch(annotations map[string]string) gatewayPatch {
	patch := gatewayPatch{
		TypeMeta: metav1.TypeMeta{APIVersion: gateways.GroupVersion().String(), Kind: string(g.Ref.Kind)},
		Metadata: identify(g.Ref.Name, g.UID, g.version),
	}
	if len(annotations) > 0 {
		patch.Spec.Infrastructure.Annotations = annotations
	}
	return patch
}

// Inherited returns the annotations that the Service has from its Gateway's own metadata, and would lose with the first
// one in spec.infrastructure. Istio copies the metadata only while there is none.
func (l *Live) Inherited() map[string]string {
	inherited := map[string]string{}
	if l.through == nil || len(l.through.infrastructure) > 0 {
		return inherited
	}
	for key, value := range l.through.Annotations {
		if copied, found := l.Annotations[key]; found && copied == value {
			inherited[key] = value
		}
	}
	return inherited
}

// MaxGatewayAnnotations is how many annotations the Gateway API allows in spec.infrastructure.
const MaxGatewayAnnotations = 16

// GatewayAnnotationsAfter counts the annotations in spec.infrastructure once the fields are applied through the Gateway.
func (l *Live) GatewayAnnotationsAfter(fields Fields) int {
	after := l.Inherited()
	for key, value := range l.through.infrastructure {
		if !slices.Equal(l.Managers(Annotation(key)), []string{apiserver.FieldManager}) {
			after[key] = value
		}
	}
	maps.Copy(after, fields.Annotations())
	return len(after)
}

// applyThroughGateway first writes down what the Service inherits. That is no part of the provider's request, so it stays when the request changes.
func (c *Client) applyThroughGateway(ctx context.Context, read *Live, fields Fields) (*Live, error) {
	current, err := read.through, error(nil)
	if inherited := read.Inherited(); len(inherited) > 0 {
		if current, err = c.patchGateway(ctx, current, types.MergePatchType, current.patch(inherited)); err != nil {
			return nil, err
		}
	}
	if current, err = c.patchGateway(ctx, current, types.ApplyPatchType, current.patch(fields.Annotations())); err != nil {
		return nil, err
	}
	return read.throughGateway(current), nil
}

func (c *Client) releaseGateway(ctx context.Context, read *gateway) error {
	others, held := otherManagers(read.managedFields)
	if !held {
		return nil
	}
	patch := read.patch(nil)
	patch.Metadata.ManagedFields = others
	_, err := c.patchGateway(ctx, read, types.MergePatchType, patch)
	return err
}

func (c *Client) patchGateway(ctx context.Context, read *gateway, patchType types.PatchType, patch gatewayPatch) (*gateway, error) {
	name := read.Ref.Name
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, fmt.Errorf("writing to Gateway %s: %w", name, err)
	}
	options := metav1.PatchOptions{FieldManager: apiserver.FieldManager}
	if patchType == types.ApplyPatchType {
		options.Force = new(true)
	}
	wait.Writing(ctx, "change Gateway "+name.String())
	written, err := c.server.Dynamic.Resource(gateways).Namespace(name.Namespace).Patch(ctx, name.Name, patchType, body, options)
	if err != nil {
		return nil, fmt.Errorf("writing to Gateway %s: %w", name, staleOr(err, name.Name))
	}
	return newGateway(written), nil
}
