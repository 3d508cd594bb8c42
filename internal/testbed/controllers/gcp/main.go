// Command gcp runs Google's two controllers, unmodified: the service controller of cloud-provider-gcp, and with
// --gke also the L4, endpoint group and instance group controllers of ingress-gce. It opens no port.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"regexp"

	"github.com/spf13/pflag"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/ingress-gce/pkg/flags"
	"k8s.io/klog/v2"
)

var (
	gke        = pflag.Bool("gke", false, "run ingress-gce too, as GKE does")
	retryDelay = pflag.Duration("retry-delay", 0, "delay before cloud-provider-gcp tries a failed Service again; 0 keeps the usual 5 to 300 seconds")
)

func main() {
	flags.Register()
	pflag.Parse()
	if err := run(context.Background()); err != nil {
		klog.Exit(err)
	}
}

func run(ctx context.Context) error {
	if flags.F.KubeConfigFile == "" || flags.F.ConfigFilePath == "" {
		return errors.New("--kubeconfig and --config-file-path are required")
	}
	if err := requireStandIn(flags.F.ConfigFilePath); err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", flags.F.KubeConfigFile)
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if *gke {
		if err := startIngressGCE(ctx, config, client); err != nil {
			return fmt.Errorf("starting ingress-gce: %w", err)
		}
	}
	return runCloudProvider(ctx, clientBuilder{config, client})
}

var endpointLine = regexp.MustCompile(`(?m)^(?:container-)?api-endpoint = (\S+)$`)

// requireStandIn refuses the controllers' defaults, which are the metadata server and Google's public endpoints.
func requireStandIn(configFile string) error {
	if !isLoopback("http://" + os.Getenv("GCE_METADATA_HOST")) {
		return errors.New("GCE_METADATA_HOST must name a loopback address")
	}
	text, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	endpoints := endpointLine.FindAllStringSubmatch(string(text), -1)
	if len(endpoints) != 2 || !isLoopback(endpoints[0][1]) || !isLoopback(endpoints[1][1]) {
		return errors.New("api-endpoint and container-api-endpoint must each name a loopback address")
	}
	return nil
}

func isLoopback(link string) bool {
	parsed, err := url.Parse(link)
	if err != nil {
		return false
	}
	host, err := netip.ParseAddr(parsed.Hostname())
	return err == nil && host.IsLoopback()
}
