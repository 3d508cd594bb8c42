package targets

import (
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
)

func TestChooseAPI(t *testing.T) {
	controller, auto := cluster.ControllerBindings, cluster.AutoModeBindings
	both := []cluster.Resource{controller, auto}
	for _, test := range []struct {
		served            []cluster.Resource
		asked, used, want cluster.Resource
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
