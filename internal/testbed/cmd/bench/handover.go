package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/stage"
)

// The two Services that an address passes between.
var rivalServices = [2]string{"nginx/web", "traefik/web"}

// A race is how the gap of one controller is measured.
type race struct {
	title      string
	controller stage.Controller
	// key is the annotation by which a script asks for an address. It is empty on AWS.
	key string
}

var races = []race{
	{"cloud-provider-azure", stage.Azure, azurecluster.IPv4Annotation},
	{"MetalLB", stage.MetalLB, "metallb.io/loadBalancerIPs"},
	{"Cilium (a script)", stage.Cilium, "lbipam.cilium.io/ips"},
	{"kube-vip (a script)", stage.KubeVIP, "kube-vip.io/loadbalancerIPs"},
	{"AWS Load Balancer Controller", stage.AWS, ""},
}

// handoverGaps returns a table of how long a client gets no answer while an address moves.
func handoverGaps(ctx context.Context, runs int) (string, error) {
	var text strings.Builder
	text.WriteString("| Controller | Gap | Longest gap | Gap of the two bare writes | The provider adds |\n|---|--:|--:|--:|--:|\n")
	for _, r := range races {
		ours, bare, err := r.run(ctx, runs)
		if err != nil {
			return "", fmt.Errorf("%s: %w", r.title, err)
		}
		gap := middle(ours)
		fmt.Fprintf(&text, "| %s | %d ms | %d ms | ", r.title, gap.Milliseconds(), slices.Max(ours).Milliseconds())
		if len(bare) == 0 {
			text.WriteString(" |  |\n")
		} else {
			fmt.Fprintf(&text, "%d ms | %d ms |\n", middle(bare).Milliseconds(), (gap - middle(bare)).Milliseconds())
		}
	}
	return text.String(), nil
}

func middle(gaps []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(gaps))[len(gaps)/2]
}

// track is a stage on which one address moves.
type track struct {
	race
	bed    *stage.Stage
	folder *cli.Folder
	// address is the one that moves. The holder rests at its own of spares when a script moves it.
	address string
	spares  [2]string
}

func (r race) run(ctx context.Context, runs int) (ours, bare []time.Duration, err error) {
	t := &track{race: r}
	if t.bed, err = stage.Start(ctx, r.controller); err != nil {
		return nil, nil, err
	}
	defer t.bed.Close()
	if err := t.prepare(ctx); err != nil {
		return nil, nil, err
	}
	if ours, err = t.measure(ctx, 0, runs, t.byProvider); err != nil || r.key == "" {
		return ours, nil, err
	}
	bare, err = t.measure(ctx, runs, runs, t.byScript)
	return ours, bare, err
}

// measure moves the address to and fro. Done is the number of moves so far.
func (t *track) measure(ctx context.Context, done, runs int, moveTo func(context.Context, int) error) ([]time.Duration, error) {
	var gaps []time.Duration
	target := netip.AddrPortFrom(netip.MustParseAddr(t.address), 80)
	for i := range runs {
		stop := t.bed.Plane.Watch(ctx, target)
		err := moveTo(ctx, (done+i+1)%2)
		if err == nil {
			err = kube.Eventually(ctx, "an answer", func(ctx context.Context) error {
				_, err := t.bed.Plane.Get(ctx, target)
				return err
			})
		}
		visit := stop()
		if err != nil || len(visit.Backends) < 2 {
			return nil, errors.Join(fmt.Errorf("the client was answered by %q", visit.Backends), err)
		}
		gaps = append(gaps, visit.Gap)
	}
	return gaps, nil
}

func (t *track) prepare(ctx context.Context) (err error) {
	if t.folder, err = cli.NewFolder(ctx, filepath.Join(t.bed.Dir, "workspace")); err != nil {
		return err
	}
	t.folder.Env = append(t.folder.Env, t.bed.Environment()...)
	if err := t.reserve(); err != nil {
		return err
	}
	for _, name := range rivalServices {
		service := kube.LoadBalancer(name, nil)
		if t.controller == stage.AWS {
			service.Spec.Type = corev1.ServiceTypeClusterIP
		}
		if _, err := t.bed.Cluster.CreateService(ctx, service); err != nil {
			return err
		}
	}
	return t.byProvider(ctx, 0)
}

func (t *track) reserve() error {
	t.address, t.spares = "192.168.2.20", [2]string{"192.168.2.18", "192.168.2.19"}
	if t.controller == stage.AWS {
		t.address = t.bed.AWS.AllocateAddress("").PublicIP
		return t.bed.AWS.Do(journal.Test, func(account *awsapi.Account) error {
			network := t.bed.AWS.Network
			return account.AuthorizeIngress(network.NodeGroup, awsapi.Permission{Protocol: awsapi.AllProtocols, CIDR: account.VPC(network.VPCID).CIDR.String()})
		})
	}
	if t.controller != stage.Azure {
		return nil
	}
	for i, address := range []*string{&t.address, &t.spares[0], &t.spares[1]} {
		id, err := t.bed.ReservePublicIP(t.bed.AzureCluster.Group, fmt.Sprint("reserved-", i))
		if err != nil {
			return err
		}
		*address = t.bed.ARM.Address(id)
	}
	return nil
}

func (t *track) byProvider(ctx context.Context, to int) error {
	name := "handover"
	if t.controller == stage.AWS {
		name = "binding"
	}
	config, err := configs.ReadFile("configs/" + name + ".tf")
	network := t.bed.AWS.Network
	inputs := fmt.Sprintf("locals {\n  address = %q\n  services = [%q, %q]\n  active = %d\n  controller = %q\n  subnet_id = %q\n}\n",
		t.address, rivalServices[0], rivalServices[1], to, t.controller, network.Public[0].ID)
	if err := errors.Join(err, t.folder.Write("main.tf", inputs+string(config))); err != nil {
		return err
	}
	return t.folder.Run(ctx, "apply", "-auto-approve").Err
}

// byScript makes the two writes that no move can do without, and no check. It waits for the holder to leave in between.
func (t *track) byScript(ctx context.Context, to int) error {
	for _, step := range []struct{ service, address string }{{rivalServices[1-to], t.spares[1-to]}, {rivalServices[to], t.address}} {
		err := t.bed.Cluster.UpdateService(ctx, step.service, func(service *corev1.Service) {
			delete(service.Annotations, azurecluster.InternalAnnotation)
			service.Annotations[t.key] = step.address
			if service.Spec.LoadBalancerIP != "" {
				service.Spec.LoadBalancerIP = step.address
			}
		})
		if err = errors.Join(err, t.awaitStatus(ctx, step.service, step.address)); err != nil {
			return err
		}
	}
	return nil
}

func (t *track) awaitStatus(ctx context.Context, name, address string) error {
	ctx, cancel := context.WithTimeout(ctx, kube.Patience)
	defer cancel()
	for {
		service, err := t.bed.Cluster.Service(ctx, name)
		if err != nil || slices.Contains(kube.Served(service), address) {
			return err
		}
		time.Sleep(2 * time.Millisecond)
	}
}
