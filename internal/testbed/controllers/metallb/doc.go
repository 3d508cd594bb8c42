// Package metallb has no code. Its module pins MetalLB's controller, which internal/testbed/metallb builds.
package metallb
