// Package aws is the folder of all that the provider knows about AWS. It holds no code itself,
// only the tests that run its packages together against the AWS stand-in.
//
// The pure packages are model, owners and edit. Only api sends requests. The others each do one
// job with the two: find, evidence, nlb, binding, sweep, findings and dialect. Package tf turns
// those jobs into resources.
package aws
