package awsresource

import (
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider/clients"
)

// Cluster returns the provider's cluster as the AWS adapter sees it, for the resources of other packages.
func Cluster(set *clients.Set) aws.Cluster { return witness{clients: set} }
