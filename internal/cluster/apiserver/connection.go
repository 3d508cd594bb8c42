// Package apiserver is the connection to one Kubernetes API server. It knows which answers can be trusted and which
// failures may pass. It knows nothing of what the objects mean.
package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

// FieldManager is the name under which the provider holds fields.
const FieldManager = "terraform-provider-lbfrontend"

const (
	dialTimeout    = 5 * time.Second
	requestTimeout = 30 * time.Second
)

var errRedirected = errors.New("the API server's address answered with a redirect, and the provider follows none. Check the host, the kubeconfig and any proxy")

// Resource names a kind of object.
type Resource = schema.GroupVersionResource

// Connection is safe for concurrent use.
type Connection struct {
	// Core is for the API group core/v1, and Dynamic for any other.
	Core    rest.Interface
	Dynamic dynamic.Interface
}

// Connect sends no request.
func Connect(config *rest.Config) (*Connection, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = cmp.Or(config.UserAgent, FieldManager)
	config.QPS = -1 // the API server has its own flow control
	config.WarningHandler = rest.NoWarnings{}
	config.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes connection: %w", err)
	}
	httpClient := &http.Client{
		Transport: watched{rereading{abandoning{unencrypted{transport}}}},
		Timeout:   cmp.Or(config.Timeout, requestTimeout),
		// The transport adds the credentials to every request, whichever host a redirect names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return errRedirected },
	}

	c := &Connection{}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes connection: %w", err)
	}
	if c.Core, err = coreClient(config, httpClient); err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes connection: %w", err)
	}
	return c, nil
}

// Address returns the address at which the API server is reached. It is the zero Addr for a host name.
func (c *Connection) Address() netip.Addr {
	addr, _ := address.Parse(c.Core.Get().URL().Hostname())
	return addr
}

// coreClient has a scheme of its own. The generated clients share one that links every API group
// into the binary and registers them all at each start of the provider.
func coreClient(config *rest.Config, httpClient *http.Client) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	core := rest.CopyConfig(config)
	core.APIPath = "/api"
	core.GroupVersion = &corev1.SchemeGroupVersion
	core.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	core.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	return rest.RESTClientForConfigAndClient(core, httpClient)
}
