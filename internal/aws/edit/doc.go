// Package edit works out the next write from what a resource declares and the load balancer as it is. The package is pure.
package edit
