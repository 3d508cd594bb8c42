// Package armid parses and compares the IDs of Azure resources.
package armid
