package targets

import (
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/apiserver"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
)

func TestChooseAPI(t *testing.T) {
	controller, auto := targetgroupbinding.ControllerAPI, targetgroupbinding.AutoModeAPI
	both := []apiserver.Resource{controller, auto}
	for _, test := range []struct {
		served            []apiserver.Resource
		asked, used, want apiserver.Resource
		refusal           string
	}{
		{served: both[1:], want: auto},
		{served: both[1:], used: controller, want: auto},
		{served: both, used: auto, want: auto},
		{served: both, asked: controller, used: auto, want: controller},
		{served: both, refusal: "Two controllers"},
		{served: both[:1], asked: auto, refusal: "does not serve"},
		{refusal: "no TargetGroupBinding API"},
	} {
		got, err := Connection{served: test.served}.ChooseAPI(test.asked, test.used)
		if got != test.want || (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%+v: got %v, %v", test, got, err)
		}
	}
}
