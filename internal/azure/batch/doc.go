// Package batch lets the changes that wait for one load balancer share a single write.
package batch
