// Package envoy has no code. Its module pins Envoy Gateway and the Gateway API, and holds the command that
// internal/testbed/envoy builds.
//
// The module's path lies under Envoy Gateway's, because the command imports its internal packages. The command has
// the build tag "controller", which keeps go vet and the linter from analysing all that Envoy Gateway imports.
package envoy
