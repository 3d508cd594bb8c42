// Package evidence gathers what shows that the configured cluster is the one that a load balancer was made for.
package evidence
