// Package findings turns the picture of a resource group into an inventory.
package findings
