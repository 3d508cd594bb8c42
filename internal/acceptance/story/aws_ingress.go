package story

import (
	"errors"
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
)

// IngressAnnotation is the prefix of the annotations that the AWS Load Balancer Controller reads on an Ingress.
const IngressAnnotation = "alb.ingress.kubernetes.io/"

// Ingress returns an internal Ingress, "namespace/name", that leads to the Pods behind one port of a Service in its namespace.
func Ingress(name, service string, port int32) *networkingv1.Ingress {
	namespace, name, _ := strings.Cut(name, "/")
	path := networkingv1.HTTPIngressPath{
		Path: "/", PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: port}}},
	}
	return &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{IngressAnnotation + "target-type": "ip"}},
		Spec: networkingv1.IngressSpec{
			IngressClassName: new(awslbc.IngressClass),
			Rules:            []networkingv1.IngressRule{{IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{path}}}}},
		},
	}
}

// WithFrontendNLB asks for an internet-facing Network Load Balancer before the Ingress's own, with an Elastic IP in
// each of the subnets.
func WithFrontendNLB(ingress *networkingv1.Ingress, subnets, allocationIDs []string) *networkingv1.Ingress {
	ingress.Annotations[IngressAnnotation+"enable-frontend-nlb"] = "true"
	ingress.Annotations[IngressAnnotation+"frontend-nlb-scheme"] = awsapi.InternetFacing
	ingress.Annotations[IngressAnnotation+"frontend-nlb-subnets"] = strings.Join(subnets, ",")
	ingress.Annotations[IngressAnnotation+"frontend-nlb-eip-allocations"] = strings.Join(allocationIDs, ",")
	return ingress
}

// CreateIngress creates an Ingress, and its namespace if need be, without waiting for its load balancers.
func (a *AWS) CreateIngress(ingress *networkingv1.Ingress) {
	a.T.Helper()
	a.Must(a.Cluster.EnsureNamespace(a.T.Context(), ingress.Namespace))
	_, err := a.Cluster.Client.NetworkingV1().Ingresses(ingress.Namespace).Create(a.T.Context(), ingress, metav1.CreateOptions{})
	a.Must(err)
}

// ServeIngress creates an Ingress, and returns the load balancers that its status then names. frontend is the zero
// value unless the Ingress asks for one. The judge of reachability does not follow traffic through the frontend.
func (a *AWS) ServeIngress(ingress *networkingv1.Ingress) (application, frontend awsapi.LoadBalancer) {
	a.T.Helper()
	a.CreateIngress(ingress)
	wantsFrontend := ingress.Annotations[IngressAnnotation+"enable-frontend-nlb"] == "true"
	a.Eventually("Ingress "+ingress.Name+" to be served", func() error {
		live, err := a.Cluster.Client.NetworkingV1().Ingresses(ingress.Namespace).Get(a.T.Context(), ingress.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		byType := map[string]awsapi.LoadBalancer{}
		for _, served := range live.Status.LoadBalancer.Ingress {
			lb := a.loadBalancerAt(served.Hostname)
			byType[lb.Type] = lb
		}
		application, frontend = byType[awsapi.TypeApplication], byType[awsapi.TypeNetwork]
		if application.ARN == "" || wantsFrontend && frontend.ARN == "" {
			return fmt.Errorf("its status shows %v", live.Status.LoadBalancer.Ingress)
		}
		return nil
	})
	return application, frontend
}

// DeleteIngress deletes an Ingress and waits until the controller has let it go.
func (a *AWS) DeleteIngress(name string) {
	a.T.Helper()
	namespace, name, _ := strings.Cut(name, "/")
	ingresses := a.Cluster.Client.NetworkingV1().Ingresses(namespace)
	a.Must(ingresses.Delete(a.T.Context(), name, metav1.DeleteOptions{}))
	a.Eventually("Ingress "+name+" to be gone", func() error {
		_, err := ingresses.Get(a.T.Context(), name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(errors.New("it is there"), err)
	})
}

// AbandonIngress removes an Ingress without the controller's cleanup. Uninstall the controller first.
func (a *AWS) AbandonIngress(name string) {
	a.T.Helper()
	namespace, short, _ := strings.Cut(name, "/")
	noFinalizers := []byte(`{"metadata":{"finalizers":null}}`)
	_, err := a.Cluster.Client.NetworkingV1().Ingresses(namespace).Patch(a.T.Context(), short, types.MergePatchType, noFinalizers, metav1.PatchOptions{})
	a.Must(err)
	a.DeleteIngress(name)
}
