// Package api signs in to AWS, reads from it and writes to it.
//
// AWS has no conditional write. So every write takes one path, Client.Converge: read fresh,
// decide on one request, pass it through ownership.Guard, send it once, and read again.
package api
