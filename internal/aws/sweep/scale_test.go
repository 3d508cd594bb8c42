package sweep_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

func TestAWSRequestsGrowOnlyByPages(t *testing.T) {
	const tagBatch = 20
	for _, count := range []int{tagBatch / 10, tagBatch, tagBatch + 1} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			v := newVPC(t)
			for i := range count {
				v.serveByUID(fmt.Sprintf("team-%d/web", i))
			}

			check.Equal(t, len(v.inventory(nil).Frontends), count)
			reads := v.Journal.Requests().By(journal.Provider).Where(func(r journal.Request) bool { return strings.HasPrefix(r.Operation, "Describe") })
			// Load balancers, Classic ones, target groups, security groups and interfaces; then the tags of the first and the third.
			const lists = 5
			check.Equal(t, len(reads), lists+2*((count+tagBatch-1)/tagBatch))
		})
	}
}
