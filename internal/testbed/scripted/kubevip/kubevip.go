// Package kubevip acts out what kube-vip and its cloud provider do to Services, and to the network
// interface of one node. It is scripted from a reading of their source, and sends no packet.
package kubevip

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/scripted/loop"
)

const (
	addressesKey = "kube-vip.io/loadbalancerIPs"
	labelKey     = "implementation"
	labelValue   = "kube-vip"

	dhcp = "0.0.0.0"
)

// What the network around the node answers.
const (
	// Lease is the address that DHCP gives out.
	Lease = "192.168.2.240"
	// Router is the public address of the router that UPnP finds.
	Router = "203.0.113.1"
)

// Version is a release of kube-vip together with the flags that change what it does.
type Version int

const (
	// Current is 1.2.3 with --servicesElection. It follows a changed request.
	Current Version = iota
	// Old is 0.7.0 to 0.8.9. It reads each Service's request once per start, and needs no endpoints.
	Old
	// OneElection is 1.2.3 with one election for all Services. When a request changes it drops the
	// old address, does not start the new one, and leaves status as it is.
	OneElection
	// Mute is Current with --disableServiceUpdates. It writes no status.
	Mute
)

// Pods are kube-vip and its cloud provider. They serve the Services that have no class.
type Pods struct {
	cluster *kube.Cluster
	version Version
	stop    func()

	mu        sync.Mutex
	instances map[types.UID]*instance
	bits      map[string]int // the prefix length of each address on the interface
}

// instance is what kube-vip remembers of a Service.
type instance struct {
	request  []string
	up       []string // the addresses that it has put on the interface
	reported bool     // in status
	stuck    bool     // until the pods restart
}

// Start runs the pods until Stop is called.
func Start(cluster *kube.Cluster, version Version) *Pods {
	p := &Pods{cluster: cluster, version: version, bits: map[string]int{}}
	p.start()
	return p
}

func (p *Pods) start() {
	p.instances = map[types.UID]*instance{}
	p.stop = loop.Start(p.cluster, p.pass, discoveryv1.SchemeGroupVersion.WithResource("endpointslices"))
}

// Stop ends the pods, which take their addresses off the interface.
func (p *Pods) Stop() {
	p.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, running := range p.instances {
		p.takeDown(running)
	}
}

// Restart makes kube-vip read every Service anew.
func (p *Pods) Restart() {
	p.Stop()
	p.start()
}

// Plug puts an address of the node's own on the interface.
func (p *Pods) Plug(address string, bits int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bits[address] = bits
}

// Interface returns the addresses that the node really answers at, each with its prefix length.
func (p *Pods) Interface() map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.bits)
}

func (p *Pods) pass(ctx context.Context, services []corev1.Service) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for uid, running := range p.instances {
		if !slices.ContainsFunc(services, func(service corev1.Service) bool { return service.UID == uid }) {
			p.takeDown(running)
			delete(p.instances, uid)
		}
	}
	var errs []error
	for i := range services {
		service := &services[i]
		if !loop.Serves(service) {
			continue
		}
		err := errors.Join(p.cluster.EnsureEndpoints(ctx, service), allocate(ctx, p.cluster.Client, service, services))
		if err == nil && service.Annotations["kube-vip.io/ignore"] != "true" {
			err = p.announce(ctx, service)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// requestOf reads the annotation. The cloud provider has always written it, and every version puts it first.
func requestOf(service *corev1.Service) []string {
	return strings.Split(strings.ReplaceAll(service.Annotations[addressesKey], " ", ""), ",")
}

// announce is kube-vip itself. It writes to a Service only as it starts the addresses, so neither
// an unrelated annotation nor an edit of status has any effect.
func (p *Pods) announce(ctx context.Context, service *corev1.Service) error {
	running, request := p.instances[service.UID], requestOf(service)
	switch {
	case running == nil:
		running = &instance{request: request}
		p.instances[service.UID] = running
	case p.version != Old && !slices.Equal(running.request, request):
		p.takeDown(running)
		running.request, running.stuck = request, p.version == OneElection
	}
	ready, err := p.mayAnnounce(ctx, service)
	switch {
	case err != nil:
		return err
	case !ready || running.stuck:
		p.takeDown(running)
		return nil
	}
	p.bringUp(running)
	if running.reported || p.version == Mute {
		return nil
	}
	err = p.report(ctx, service, running.up)
	running.reported = err == nil
	return err
}

func (p *Pods) mayAnnounce(ctx context.Context, service *corev1.Service) (bool, error) {
	optedOut := service.Annotations["kube-vip.io/allow-reconcile-without-endpoints"] == "true" &&
		service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyCluster
	if p.version == Old || optedOut {
		return true, nil
	}
	return p.cluster.HasEndpoints(ctx, service)
}

// bringUp replaces an address that is there already, even the node's own, with one that has no subnet.
func (p *Pods) bringUp(running *instance) {
	running.up = nil
	for _, address := range running.request {
		if address == dhcp {
			address = Lease
		}
		running.up, p.bits[address] = append(running.up, address), 32
		if strings.Contains(address, ":") {
			p.bits[address] = 128
		}
	}
}

// takeDown removes the addresses that no other Service uses, whoever put them there first.
func (p *Pods) takeDown(running *instance) {
	left := running.up
	running.up, running.reported = nil, false
	all := slices.Collect(maps.Values(p.instances))
	for _, address := range left {
		if !slices.ContainsFunc(all, func(other *instance) bool { return slices.Contains(other.up, address) }) {
			delete(p.bits, address)
		}
	}
}

func (p *Pods) report(ctx context.Context, service *corev1.Service, addresses []string) error {
	services, options := p.cluster.Client.CoreV1().Services(service.Namespace), metav1.UpdateOptions{FieldManager: "kube-vip"}
	metav1.SetMetaDataAnnotation(&service.ObjectMeta, "kube-vip.io/vipHost", "node-1")
	updated, err := services.Update(ctx, service, options)
	if err != nil {
		return err
	}
	if service.Annotations["kube-vip.io/forwardUPNP"] == "true" {
		addresses = append(slices.Clone(addresses), Router)
	}
	loop.SetStatus(updated, addresses)
	_, err = services.UpdateStatus(ctx, updated, options)
	return err
}

// Install is Start with a global range of addresses. The pods run even if there is an error.
func Install(ctx context.Context, cluster *kube.Cluster, version Version, pool string) (*Pods, error) {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kubevip"}, Data: map[string]string{"range-global": pool}}
	_, err := cluster.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, config, metav1.CreateOptions{})
	return Start(cluster, version), err
}
