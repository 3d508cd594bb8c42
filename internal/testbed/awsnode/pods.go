package awsnode

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/loop"
)

// RunPods keeps one Pod behind each Service that has a selector, until stop is called. The Pod goes with its Service.
func RunPods(cluster *kube.Cluster, cloud *awsapi.Server, network awsapi.Network) (stop func()) {
	n := &node{cluster: cluster, cloud: cloud, network: network, pods: map[types.UID]*pod{}}
	return loop.Start(cluster, n.pass)
}

type node struct {
	cluster *kube.Cluster
	cloud   *awsapi.Server
	network awsapi.Network
	pods    map[types.UID]*pod // by Service
	name    string
}

// pod is what has been made for one Service so far.
type pod struct {
	namespace, name, node string
	uid                   types.UID
	addresses             map[corev1.IPFamily]string
	// published is the Service's ports and families when its slices were last written.
	published string
}

func (n *node) pass(ctx context.Context, services []corev1.Service) error {
	if err := n.learnName(ctx); err != nil {
		return err
	}
	var errs []error
	living := map[types.UID]bool{}
	for _, service := range services {
		living[service.UID] = true
	}
	for uid, p := range n.pods {
		if !living[uid] {
			errs = append(errs, n.remove(ctx, uid, p))
		}
	}
	for _, service := range services {
		if len(service.Spec.Selector) > 0 {
			errs = append(errs, n.run(ctx, &service))
		}
	}
	return errors.Join(errs...)
}

// learnName finds the Node of the Network's instance, which a story may have registered under a name of its own.
func (n *node) learnName(ctx context.Context) error {
	if n.name != "" {
		return nil
	}
	nodes, err := n.cluster.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		if node.Spec.ProviderID == n.network.NodeProviderID() {
			n.name = node.Name
			return nil
		}
	}
	return errors.New("the node has not joined")
}

func (n *node) run(ctx context.Context, service *corev1.Service) error {
	p := n.pods[service.UID]
	if p == nil {
		name := fmt.Sprintf("%s-%.8s", service.Name, service.UID)
		p = &pod{namespace: service.Namespace, name: name, node: n.name, addresses: map[corev1.IPFamily]string{}}
		n.pods[service.UID] = p
	}
	wanted := fmt.Sprint(service.Spec.Ports, service.Spec.IPFamilies)
	if p.published == wanted {
		return nil
	}
	if err := n.assignAddresses(p, service.Spec.IPFamilies); err != nil {
		return err
	}
	if err := n.start(ctx, p, service); err != nil {
		return err
	}
	for _, family := range service.Spec.IPFamilies {
		if err := n.publish(ctx, p.slice(service, family)); err != nil {
			return err
		}
	}
	p.published = wanted
	return nil
}

func (n *node) assignAddresses(p *pod, families []corev1.IPFamily) error {
	for _, family := range families {
		if p.addresses[family] != "" {
			continue
		}
		err := n.cloud.Do(journal.Platform, func(a *awsapi.Account) (err error) {
			p.addresses[family], err = a.AssignAddress(n.network.Node.ID, family == corev1.IPv6Protocol)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// start creates the Pod unless it exists, and reports it ready.
func (n *node) start(ctx context.Context, p *pod, service *corev1.Service) error {
	container := corev1.Container{Name: "app", Image: "app"}
	for _, port := range service.Spec.Ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: port.TargetPort.StrVal, ContainerPort: podPort(port), Protocol: port.Protocol})
	}
	pods := n.cluster.Client.CoreV1().Pods(p.namespace)
	object, err := pods.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: p.name, Labels: service.Spec.Selector},
		Spec:       corev1.PodSpec{NodeName: n.name, Containers: []corev1.Container{container}},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		object, err = pods.Get(ctx, p.name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	p.uid, object.Status.Phase, object.Status.PodIPs = object.UID, corev1.PodRunning, nil
	for _, family := range service.Spec.IPFamilies {
		object.Status.PodIPs = append(object.Status.PodIPs, corev1.PodIP{IP: p.addresses[family]})
	}
	object.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.ContainersReady, Status: corev1.ConditionTrue}, {Type: corev1.PodReady, Status: corev1.ConditionTrue},
	}
	_, err = pods.UpdateStatus(ctx, object, metav1.UpdateOptions{})
	return err
}

func (p *pod) sliceName(family corev1.IPFamily) string {
	return p.name + "-" + strings.ToLower(string(family))
}

func (p *pod) slice(service *corev1.Service, family corev1.IPFamily) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: p.namespace, Name: p.sliceName(family), Labels: map[string]string{discoveryv1.LabelServiceName: service.Name}},
		AddressType: discoveryv1.AddressType(family),
		Endpoints: []discoveryv1.Endpoint{{
			Addresses: []string{p.addresses[family]}, NodeName: &p.node,
			Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true), Terminating: new(false)},
			TargetRef:  &corev1.ObjectReference{Kind: "Pod", Namespace: p.namespace, Name: p.name, UID: p.uid},
		}},
	}
	for _, port := range service.Spec.Ports {
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Protocol: &port.Protocol, Port: new(podPort(port))})
	}
	return slice
}

func (n *node) publish(ctx context.Context, slice *discoveryv1.EndpointSlice) error {
	slices := n.cluster.Client.DiscoveryV1().EndpointSlices(slice.Namespace)
	_, err := slices.Create(ctx, slice, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		_, err = slices.Update(ctx, slice, metav1.UpdateOptions{})
	}
	return err
}

func (n *node) remove(ctx context.Context, service types.UID, p *pod) error {
	atOnce := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
	for family := range p.addresses {
		if err := n.cluster.Client.DiscoveryV1().EndpointSlices(p.namespace).Delete(ctx, p.sliceName(family), atOnce); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if err := n.cluster.Client.CoreV1().Pods(p.namespace).Delete(ctx, p.name, atOnce); client.IgnoreNotFound(err) != nil {
		return err
	}
	delete(n.pods, service)
	return n.cloud.Do(journal.Platform, func(a *awsapi.Account) error {
		for _, ip := range p.addresses {
			a.UnassignAddress(n.network.Node.ID, ip)
		}
		return nil
	})
}
