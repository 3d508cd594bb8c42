// Package sweep is the scope.Scope of one cluster in one VPC: what controllers left in it, and how that is removed.
package sweep
