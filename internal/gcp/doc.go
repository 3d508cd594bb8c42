// Package gcp is the folder of all that the provider knows about Google Cloud. It holds no code itself.
//
// No load balancer is shared there. Terraform and the controllers share a Service's address and its endpoint groups.
//
// The pure packages are model and owners. Only api sends requests. The others each do one job with
// them: frontend, reservation, groups, dialect, sweep and findings. Package tf turns those jobs into resources.
package gcp
