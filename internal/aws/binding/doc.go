// Package binding connects a load balancer to a Service. A Binder makes the listener, the target group and the
// TargetGroupBinding of one port. A GroupBinder makes only the last, for somebody else's target group.
package binding
