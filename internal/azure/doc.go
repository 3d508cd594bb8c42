// Package azure is the folder of all that the provider knows about Azure. It holds no code
// itself, only the tests that run its packages together against the ARM stand-in.
//
// The pure packages are armid, model, owners and edit. Only api sends requests. The others each
// do one job with the two: read, find, private, batch, frontend, sweep, findings and dialect.
// Package tf turns those jobs into resources.
package azure
