// Package model describes load balancers, target groups and networks as they were read, and the
// tags and annotations by which the AWS controllers and this provider mark what is theirs. The package is pure.
package model
