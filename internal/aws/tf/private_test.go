package tf

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/edit"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

// oneKey is a private state that has one value.
type oneKey struct{ value []byte }

func (p *oneKey) GetKey(context.Context, string) ([]byte, diag.Diagnostics) { return p.value, nil }

func (p *oneKey) SetKey(_ context.Context, _ string, value []byte) diag.Diagnostics {
	p.value = value
	return nil
}

// keepsItsBytes checks that a stored value is read and stored again as it was.
func keepsItsBytes[T any](t *testing.T, stored string) {
	t.Helper()
	var diags diag.Diagnostics
	private := &oneKey{value: []byte(stored)}
	attrs.StorePrivate(t.Context(), private, "key", attrs.ReadPrivate[T](t.Context(), private, "key", &diags), &diags)
	if diff := cmp.Diff(stored, string(private.value)); diff != "" || diags.HasError() {
		t.Errorf("the stored bytes (-want +got):\n%s%v", diff, diags)
	}
}

func TestPrivateStateKeepsItsFormat(t *testing.T) {
	keepsItsBytes[string](t, `"arn"`)
	keepsItsBytes[edit.Memory](t, `{"withdrawn":{"a":["b"]},"carried":{"c":"d"}}`)
	keepsItsBytes[binding.Drift](t, `{"aws":["listener_gone"],"cluster":["binding_gone"]}`)
	keepsItsBytes[*edit.LastRead](t, `{"name":"edge","scheme":"internal","ip_address_type":"dualstack","source_nat":true,`+
		`"zones":[{"subnet_id":"subnet-1","name":"a","allocation_id":"eipalloc-1","public_ip":"203.0.113.10","private_ip":"10.0.0.9",`+
		`"ipv6":"2001:db8::9","source_nat_prefix":"2001:db8::/80"}],`+
		`"listeners":[{"port":443,"protocol":"TCP","target_groups":["arn"],"bound_service":"shop/web"}],`+
		`"security_groups":["sg-1"],"tags":{"team":""},"present":true,"service":"shop/web","annotations":{"a":"b"}}`)
}

func TestAnEmptyValueLeavesNoKeyInPrivateState(t *testing.T) {
	keepsItsBytes[string](t, "")
	keepsItsBytes[edit.Memory](t, "")
	keepsItsBytes[binding.Drift](t, "")
	keepsItsBytes[*edit.LastRead](t, "")
}
