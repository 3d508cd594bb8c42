// Package sweep is the scope.Scope of one resource group: what controllers left in it, and how that is removed.
package sweep
