// Package owners says who owns each part of a load balancer, who needs it, and what shows that a
// cluster is the one that uses it. It turns a document and a census into ownership entries. The package is pure.
package owners
