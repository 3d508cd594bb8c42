package contract

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/process"
)

// These are flags and not variables, so that nothing left in a shell can send make test to a real account.
var (
	azureGroup    = flag.String("azure-group", "", "run on Azure, in the resource group with this ID, signed in through the Azure CLI")
	awsSubnets    = flag.String("aws-subnets", "", "run on AWS, in three subnets of one VPC: two public ones in different zones, and any other in the first one's zone")
	gcpSubnetwork = flag.String("gcp-subnetwork", "", "run on Google Cloud, in the subnetwork with this ID, signed in with application default credentials")
)

// prefix starts the name of everything that this run makes.
var prefix = "contract-" + strings.ToLower(rand.Text()[:6]) + "-"

const cleanupTimeout = 20 * time.Minute

func TestMain(m *testing.M) {
	flag.Parse()
	home, err := os.MkdirTemp("", "lbfrontend-home-")
	if err == nil && *azureGroup == "" && *awsSubnets == "" && *gcpSubnetwork == "" {
		err = process.Isolate(home)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(home)
	os.Exit(code)
}

// afterwards removes something when the test ends, and says so if it is left behind.
func afterwards(t *testing.T, what string, remove func(context.Context) error) {
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), cleanupTimeout)
		defer cancel()
		if err := remove(ctx); err != nil {
			t.Errorf("%s is left behind: %v", what, err)
		}
	})
}

// answer is what a request is expected to get. The zero value is success.
type answer struct {
	code string
	// isGuess marks a code that is the stand-in's own invention. The provider does not depend on it, so a real
	// cloud may refuse with any other.
	isGuess bool
}

var accepted answer

func refused(code string) answer     { return answer{code: code} }
func refusedLike(code string) answer { return answer{code: code, isGuess: true} }

// outcome is what a request got.
type outcome struct {
	err error
	// code is set if the cloud found fault with the request itself, and not with the caller's rights or pace.
	code string
}

func (want answer) isMetBy(got outcome, onRealCloud bool) bool {
	if want == accepted {
		return got.err == nil
	}
	return got.code == want.code || want.isGuess && onRealCloud && got.code != ""
}

func (want answer) check(t *testing.T, got outcome, onRealCloud bool) {
	t.Helper()
	switch {
	case want.isMetBy(got, onRealCloud):
		if got.code != want.code {
			t.Logf("refused with %s, where the stand-in says %s", got.code, want.code)
		}
	case want == accepted:
		t.Errorf("want success, got %v", got.err)
	case got.err == nil:
		t.Errorf("want %s, but the request was accepted", want.code)
	default:
		t.Errorf("want %s, got %v", want.code, got.err)
	}
}

func TestOnlyAGuessedCodeMayDifferOnARealCloud(t *testing.T) {
	other, denied := outcome{err: os.ErrInvalid, code: "Other"}, outcome{err: os.ErrPermission}
	for name, c := range map[string]struct {
		want             answer
		got              outcome
		onRealCloud, met bool
	}{
		"a guess on a real cloud":       {refusedLike("Guess"), other, true, true},
		"a guess on the stand-in":       {refusedLike("Guess"), other, false, false},
		"a known code on a real cloud":  {refused("Known"), other, true, false},
		"a guess, and no permission":    {refusedLike("Guess"), denied, true, false},
		"a guess, and success":          {refusedLike("Guess"), outcome{}, true, false},
		"success wanted, no permission": {accepted, denied, true, false},
	} {
		if met := c.want.isMetBy(c.got, c.onRealCloud); met != c.met {
			t.Errorf("%s: met is %t", name, met)
		}
	}
}
