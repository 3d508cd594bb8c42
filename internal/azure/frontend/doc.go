// Package frontend creates, changes, keeps and releases frontends, and the load balancers that Terraform declares.
package frontend
