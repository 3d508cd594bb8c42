package tf

// The keys of private state.
const (
	// replacedKey holds an ARN. Terraform plans a replacement in two calls, and only through this key
	// does the second, which has no prior state, know whose name and addresses are about to be free.
	replacedKey = "replaced_arn"
	// followsKey is in a planned replacement, which Terraform hands to the destroy. It says that the binding is
	// replaced because its load balancer is. Nothing else shows an apply that its state has that load balancer.
	followsKey = "follows_load_balancer"
	// lingeringKey holds a binding.LingeringCertificate.
	lingeringKey = "lingering_certificate"
	// driftKey holds a binding.Drift.
	driftKey = "drift"
	// memoryKey holds an edit.Memory.
	memoryKey = "annotations"
	// lastReadKey holds an edit.LastRead.
	lastReadKey = "last_read"
)
