package dialect_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/dialect"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/offline"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	azureInternal  = "service.beta.kubernetes.io/azure-load-balancer-internal"
	awsType        = "service.beta.kubernetes.io/aws-load-balancer-type"
	cloudFinalizer = "service.kubernetes.io/load-balancer-cleanup"
)

// onAzure is a cluster whose Nodes run on Azure.
type onAzure struct{ dialect.Cluster }

func (onAzure) Nodes(context.Context, snapshot.Freshness) ([]workload.Node, error) {
	return []workload.Node{{ProviderID: "azure:///subscriptions/s"}}, nil
}

func live(svc workload.Service) *cluster.Live { return &cluster.Live{Service: svc} }

func annotated(annotations texts) *cluster.Live {
	return live(workload.Service{Annotations: annotations})
}

type texts = map[string]string

func TestDetect(t *testing.T) {
	azureNodes := onAzure{}
	all := offline.Dialects()
	written := annotated(texts{"metallb.io/address-pool": "p", azureInternal: "true"})
	written.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "cilium-operator-lb-ipam"}}
	for _, test := range []struct {
		want string
		svc  *cluster.Live
	}{
		{"kube-vip", live(workload.Service{Class: "kube-vip.io/kube-vip-class", Annotations: texts{"metallb.io/ip-allocated-from-pool": "p"}})},
		{"kube-vip", live(workload.Service{Labels: texts{"implementation": "kube-vip"}})},
		{"cilium", live(workload.Service{Class: "io.cilium/l2-announcer"})},
		{"cilium", written},
		{"metallb", annotated(texts{"metallb.universe.tf/ip-allocated-from-pool": "p", awsType: "nlb"})},
		{"metallb", live(workload.Service{Class: "example.com/edge", Annotations: texts{"metallb.io/address-pool": "p"}})},
		{"aws", live(workload.Service{Class: "eks.amazonaws.com/nlb"})},
		{"aws", live(workload.Service{Hostnames: []string{"a-1.elb.eu-west-1.amazonaws.com"}, Annotations: texts{azureInternal: "true"}})},
		{"azure", annotated(texts{azureInternal: "true"})},
		{"azure", live(workload.Service{Finalizers: []string{cloudFinalizer}})},
		{"azure", live(workload.Service{Finalizers: []string{cloudFinalizer}, Annotations: texts{awsType: "nlb"}})},
		{"does not show which controller", live(workload.Service{Labels: texts{"implementation": "other"}})},
		{"does not show which controller", live(workload.Service{Class: "example.com/edge", Finalizers: []string{cloudFinalizer}})},
		{"several controllers: kube-vip, metallb", annotated(texts{"kube-vip.io/loadbalancerIPs": "", "metallb.io/address-pool": "p"})},
	} {
		d, err := all.Detect(t.Context(), azureNodes, test.svc)
		if err == nil && d.Traits().Name != test.want || err != nil && (all.Spelling(test.want) != "" || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("for %+v got %T, %v; want %s", test.svc.Service, d, err, test.want)
		}
	}
}

func TestAWSTranslatesNoRequest(t *testing.T) {
	d, err := offline.Dialects().Parse("aws")
	check.Must(t, err)
	if _, err := d.Translate(t.Context(), dialect.Sources{}, annotated(nil), dialect.Request{}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("AWS translated a request: %v", err)
	}
}
