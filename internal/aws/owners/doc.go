// Package owners says who owns each part of a load balancer, and who needs it, as ownership entries. The package is pure.
package owners
