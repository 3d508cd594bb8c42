// Package edit works out the next document from what a resource declares and a view of what is
// there. Each step passes ownership.Guard before it joins a draft. The package is pure.
package edit
