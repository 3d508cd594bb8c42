package tf

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/findings"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/owners"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/sweep"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/inventory"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/scope"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/cloud"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

var (
	scopeNetwork = cloud.ScopeField{
		Name: "network", Required: true, Format: attrs.NewFormat("network", parseNetwork),
		Description: "The name or the ID of the cluster's network. For a Shared VPC, give the ID. Other clusters may use the same network.",
	}
	scopeProject = cloud.ScopeField{Name: "project", Format: projectFormat, Description: "The cluster's project. Defaults to the provider's, and then to the network's."}
	scopeIDs     = cloud.ScopeField{
		Name: "cluster_ids", Format: attrs.NewFormat("cluster IDs", parseClusterIDs),
		Description: "The IDs in the names of the cluster's things, with commas between them. A cluster can have one ID of 8 characters and one of 16. " +
			"Set this only for a deleted cluster that this resource never saw. " +
			"While a cluster answers, the provider reads its IDs and stores them.",
	}
)

func parseNetwork(text string) (string, error) {
	id, err := model.ParseNetwork(text)
	if id.Region.Project == "" {
		return id.Name, err
	}
	return id.String(), err
}

var clusterID = regexp.MustCompile(`^(?:[0-9a-z]{8}|[0-9a-f]{16})$`)

func parseClusterIDs(text string) (string, error) {
	ids := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	for _, id := range ids {
		if !clusterID.MatchString(id) {
			return "", fmt.Errorf("%q is not the ID of a cluster. One has 8 or 16 lower-case letters and digits", id)
		}
	}
	return strings.Join(ids, ","), nil
}

func (c configured) scopeArgument() cloud.ScopeArgument {
	return cloud.ScopeArgument{
		Description: "The scope on Google Cloud.",
		Fields:      []cloud.ScopeField{scopeNetwork, scopeProject, scopeIDs},
		ID: func(argument types.Object) string {
			return strings.TrimPrefix(scopeProject.Value(argument)+"/"+scopeNetwork.Value(argument), "/")
		},
		Open: func(ctx context.Context, argument types.Object, marks []string) (cloud.Scope, error) {
			return c.openScope(ctx, argument, marks)
		},
		Marks: func(ctx context.Context, argument types.Object, witness workload.Witness) []string {
			opened, err := c.openScope(ctx, argument, nil)
			if err != nil {
				return nil
			}
			cluster, _ := opened.Identify(ctx, witness) // A cluster that does not answer has no marks.
			return cluster.Marks()
		},
	}
}

func (c configured) openScope(ctx context.Context, argument types.Object, marks []string) (networkScope, error) {
	r, err := c.run(ctx)
	if err != nil {
		return networkScope{}, err
	}
	s := sweep.Scope{Client: r.Client, Remembered: owners.ClusterOf(marks)}
	s.Network, _ = model.ParseNetwork(scopeNetwork.Value(argument)) // It has been validated.
	s.Project = cmp.Or(scopeProject.Value(argument), r.Client.Defaults.Project, s.Network.Region.Project)
	s.Network.Region.Project = cmp.Or(s.Network.Region.Project, s.Project)
	if ids := scopeIDs.Value(argument); ids != "" {
		s.Remembered.IDs = append(s.Remembered.IDs, strings.Split(ids, ",")...)
	}
	if s.Project == "" {
		err = &refusal.Error{
			Summary: "No Google Cloud project", Detail: "Neither the scope nor the provider names a project.",
			Cure: "Set project here, or in the provider's gcp setting.", Argument: refusal.At(cloudName).Attribute(scopeNetwork.Name),
		}
	}
	return networkScope{s}, err
}

type networkScope struct{ sweep.Scope }

func (s networkScope) Inventory(ctx context.Context, witness workload.Witness, ignore ownership.IgnoreRules) (inventory.Inventory, error) {
	if err := s.CheckExists(ctx, refusal.At(cloudName).Attribute(scopeNetwork.Name)); err != nil {
		return inventory.Inventory{}, err
	}
	picture, err := s.Picture(ctx, witness, scope.Terms{Ignore: ignore})
	if err != nil {
		return inventory.Inventory{}, err
	}
	return findings.Of(picture, ignore), nil
}
