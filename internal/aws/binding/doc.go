// Package binding connects a port of a load balancer to a Service: a listener, a target group and a TargetGroupBinding.
package binding
