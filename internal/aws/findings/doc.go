// Package findings turns the picture of a VPC into an inventory.
package findings
