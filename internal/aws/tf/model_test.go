package tf

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"pgregory.net/rapid"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	text    = types.StringValue
	unknown = types.StringUnknown()
)

func TestPlanMappings(t *testing.T) {
	prior := mappingModel{PublicIP: text("203.0.113.10"), AllocationID: text("eipalloc-a")}
	for name, test := range map[string]struct{ config, want mappingModel }{
		"the same address":    {mappingModel{PublicIP: text("203.0.113.10")}, prior},
		"the same allocation": {mappingModel{AllocationID: text("eipalloc-a")}, prior},
		"another address": {
			mappingModel{PublicIP: text("203.0.113.11")},
			mappingModel{PublicIP: text("203.0.113.11"), AllocationID: unknown, PrivateIP: unknown, IPv6: unknown},
		},
		"an unknown allocation": {
			mappingModel{AllocationID: unknown},
			mappingModel{PublicIP: unknown, AllocationID: unknown, PrivateIP: unknown, IPv6: unknown},
		},
		"no address any more": {mappingModel{}, mappingModel{PrivateIP: unknown, IPv6: unknown}},
	} {
		config := mappingModels{" Subnet-A": test.config}
		got := planMappings(config, config, mappingModels{"subnet-a": prior}, false)
		if diff := cmp.Diff(mappingModels{" Subnet-A": test.want}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestBlanksDoNotHideAnElasticIP(t *testing.T) {
	blanks := mappingModel{PublicIP: text(""), AllocationID: text("")}
	if got := blanks.refreshed(model.Zone{}); got != blanks {
		t.Errorf("with no Elastic IP: %v", got)
	}
	drifted := blanks.refreshed(model.Zone{AllocationID: "eipalloc-a", PublicIP: netip.MustParseAddr("203.0.113.10")})
	if blanks.satisfiedBy(drifted) {
		t.Errorf("%v shows no drift", drifted)
	}
}

func drawHealthCheck(t *rapid.T, label string) model.HealthCheck {
	check := model.HealthCheck{
		Protocol:         rapid.SampledFrom([]model.Protocol{"", model.TCP, model.HTTP, model.HTTPS}).Draw(t, label+" protocol"),
		Port:             rapid.SampledFrom([]string{"", "8080"}).Draw(t, label+" port"),
		IntervalSeconds:  rapid.SampledFrom([]int32{0, 5, 30}).Draw(t, label+" interval"),
		TimeoutSeconds:   rapid.SampledFrom([]int32{0, 4}).Draw(t, label+" timeout"),
		HealthyThreshold: rapid.SampledFrom([]int32{0, 3}).Draw(t, label+" healthy"),
	}
	if check.Protocol != model.TCP {
		check.Path = rapid.SampledFrom([]string{"", "/", "/healthz"}).Draw(t, label+" path")
	}
	return check.WithDefaults()
}

// Whatever the state said, after a refresh it means the live health check, and a second refresh changes nothing.
func TestRefreshedHealthCheckMeansTheLiveOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		state := types.ObjectNull(healthCheckTypes)
		for _, label := range []string{"first", "second", "third"} {
			live := drawHealthCheck(t, label)
			state = refreshHealthCheck(state, live)
			if got := decodeHealthCheck(state).WithDefaults(); got != live {
				t.Fatalf("%v means %+v, want %+v", state, got, live)
			}
			if again := refreshHealthCheck(state, live); !again.Equal(state) {
				t.Fatalf("%v became %v", state, again)
			}
		}
	})
}

func FuzzPorts(f *testing.F) {
	for _, seed := range []string{"443", "0443", "0", "-1", "65536", "https", "HTTPS", "Traffic-Port", "99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		for _, parse := range []func(string) (string, error){parseServicePort, parseProbePort} {
			port, err := parse(given)
			if err != nil {
				continue
			}
			_, isNumber := parsePortNumber(port)
			if again, err := parse(port); err != nil || again != port || !isNumber && strings.Trim(port, "0123456789") == "" {
				t.Errorf("%q gives %q, and that %q, %v", given, port, again, err)
			}
		}
	})
}

func TestSettingsTakeBlanksForUnset(t *testing.T) {
	config, diags := settings{
		Region: text(" EU-West-1 "), Profile: text(""), AccessKey: text(""), SecretKey: text(" "),
		SharedConfigFiles: attrs.StringList([]string{"", " ~/config "}),
		AssumeRole:        &assumeRoleSettings{sessionSettings: sessionSettings{RoleARN: text("")}},
		WebIdentity:       &webIdentitySettings{sessionSettings: sessionSettings{RoleARN: text("arn:aws:iam::1:role/ci"), Duration: text("1h")}},
		Endpoints:         &endpointSettings{EC2: text("")},
	}.config()
	want := api.Config{
		Region: "eu-west-1", SharedConfigFiles: []string{"~/config"},
		WebIdentity: &api.WebIdentity{Role: api.Role{ARN: "arn:aws:iam::1:role/ci", Duration: time.Hour}},
	}
	if diff := cmp.Diff(want, config); diff != "" || diags.HasError() {
		t.Errorf("%v (-want +got):\n%s", diags, diff)
	}
}

func TestSettingsFaults(t *testing.T) {
	_, diags := settings{
		AccessKey:  text("AKIAEXAMPLE"),
		AssumeRole: &assumeRoleSettings{sessionSettings: sessionSettings{RoleARN: text("deployer"), Duration: text("1m")}},
		WebIdentity: &webIdentitySettings{
			sessionSettings: sessionSettings{RoleARN: text("arn:aws:iam::1:role/ci")}, Token: text("t"), TokenFile: text("f"),
		},
		Endpoints: &endpointSettings{STS: text("localhost:4566")},
	}.config()
	var got []string
	for _, d := range diags.Errors() {
		got = append(got, d.Summary())
	}
	slices.Sort(got)
	want := []string{"Incomplete AWS credentials", "Invalid AWS endpoint", "Invalid role ARN", "Invalid session duration", "Two web identity tokens"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
