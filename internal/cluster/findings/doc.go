// Package findings takes the inventory of a cluster's LoadBalancer Services, where there is no cloud to read.
package findings
