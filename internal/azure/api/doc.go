// Package api signs in to Azure Resource Manager, reads from it and writes to it.
//
// Every write takes one path, Client.Converge: read fresh, let a pure function revise the
// document, pass the revision through ownership.Guard, send it with If-Match, and read again
// until a read needs no change.
package api
