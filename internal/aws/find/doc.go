// Package find looks up a load balancer by Service, address or name, and waits for one to serve. It writes nothing.
package find
