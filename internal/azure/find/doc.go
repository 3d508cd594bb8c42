// Package find looks up a frontend by Service, address or ID, and follows a Service to where it is now. It writes nothing.
package find
