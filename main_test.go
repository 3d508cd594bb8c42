package main

import (
	"strings"
	"testing"
)

func TestTheSDKIsQuietOnlyIfNoLogIsAskedFor(t *testing.T) {
	for environment, want := range map[string]bool{
		"HOME=/root":                       false,
		"TF_LOG=":                          false,
		"TF_LOG=off":                       false,
		"TF_LOG_PATH=terraform.log":        false,
		"TF_LOG=trace":                     true,
		"TF_LOG=off TF_LOG_PROVIDER=debug": true,
		"TF_LOG_SDK_PROTO=trace":           true,
	} {
		if got := logRequested(strings.Fields(environment)); got != want {
			t.Errorf("with %s: %t, want %t", environment, got, want)
		}
	}
}
