package release

import (
	"bytes"
	"os"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/tools"
)

// One client of an SDK in an interface value makes the linker keep all its operations.
func TestTheBinaryHasOnlyTheOperationsThatItUses(t *testing.T) {
	path, err := tools.Provider(t.Context())
	check.Must(t, err)
	binary, err := os.ReadFile(path)
	check.Must(t, err)
	for function, wanted := range map[string]bool{
		"ec2.(*Client).DescribeSubnets": true, "ec2.(*Client).RunInstances": false,
		"v1.(*AddressesInsertCall).doRequest": true, "v1.(*DisksInsertCall).doRequest": false,
	} {
		check.Same(t, "whether the binary has "+function, bytes.Contains(binary, []byte(function)), wanted)
	}
}
