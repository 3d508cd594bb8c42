// Package model describes Azure's load balancers, public IPs and subnets as they were read, and
// the names and tags by which cloud-provider-azure, AKS and this provider mark what is theirs.
// A document keeps every field that it does not know. The package is pure.
package model
