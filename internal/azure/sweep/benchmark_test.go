package sweep_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/provider"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/snapshot"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/certs"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// BenchmarkInventory reads the data source at Azure's limits (600 frontends and 1,500 rules, with 5,000
// Services) and at a tenth of them: from the requests over loopback to the encoded state. Both APIs
// give answers that were made beforehand, so that no server's work is measured. Sign-in is left out too.
func BenchmarkInventory(b *testing.B) {
	for _, frontends := range []int{model.MaxFrontends / 10, model.MaxFrontends} {
		b.Run(fmt.Sprintf("frontends=%d", frontends), func(b *testing.B) {
			g := newGroup(b)
			g.SetPageSize(100)
			g.fill(frontends)
			var requests atomic.Int64
			settings := fmt.Sprintf(`{
				"azure":      {"metadata_host": %q, "subscription_id": %q, "tenant_id": %q, "client_id": %q, "client_secret": %q, "use_cli": false},
				"kubernetes": {"host": %q, "cluster_ca_certificate": %q, "token": "any"}
			}`, replayARM(b, g.Server, &requests), arm.SubscriptionID, arm.TenantID, g.Provider.ClientID, g.Provider.ClientSecret,
				replayCluster(b, g.cluster.Census(b.Context(), snapshot.Fresh).Services(), &requests), certs.Loopback().PEM)
			read := func(server tfprotov6.ProviderServer, group string) *tfprotov6.ReadDataSourceResponse {
				config := fmt.Appendf(nil, `{"azure": {"resource_group_name": %q}}`, group)
				resp, err := server.ReadDataSource(b.Context(), &tfprotov6.ReadDataSourceRequest{TypeName: "lbfrontend_inventory", Config: &tfprotov6.DynamicValue{JSON: config}})
				check.Must(b, err)
				return resp
			}
			read(configure(b, settings), groupName)

			var counted int64
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				server := configure(b, settings)
				read(server, "none") // This signs in, and caches nothing else.
				requests.Store(0)
				b.StartTimer()

				resp := read(server, groupName)
				for _, diagnostic := range resp.Diagnostics {
					b.Fatal(diagnostic.Summary, ": ", diagnostic.Detail)
				}
				if !bytes.Contains(resp.State.MsgPack, fmt.Appendf(nil, "%d frontends, ", frontends)) {
					b.Fatal("the inventory is incomplete")
				}
				counted = requests.Load()
			}
			b.ReportMetric(float64(counted), "requests/op")
		})
	}
}

func configure(b *testing.B, settings string) tfprotov6.ProviderServer {
	server := providerserver.NewProtocol6(provider.New("benchmark")())()
	resp, err := server.ConfigureProvider(b.Context(), &tfprotov6.ConfigureProviderRequest{Config: &tfprotov6.DynamicValue{JSON: []byte(settings)}})
	check.Must(b, err)
	for _, diagnostic := range resp.Diagnostics {
		b.Fatal(diagnostic.Summary, ": ", diagnostic.Detail)
	}
	return server
}

func serveTLS(b *testing.B, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = certs.Loopback().ServerConfig()
	server.StartTLS()
	b.Cleanup(server.Close)
	return server
}

// replayARM returns a metadata host that stands before the stand-in, and repeats its first answer to each read.
func replayARM(b *testing.B, cloud *arm.Server, requests *atomic.Int64) string {
	target, err := url.Parse(cloud.URL)
	check.Must(b, err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	var mu sync.Mutex
	answers := map[string]*httptest.ResponseRecorder{}
	return serveTLS(b, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		mu.Lock()
		defer mu.Unlock()
		answer := answers[r.RequestURI]
		if answer == nil {
			answer = httptest.NewRecorder()
			answers[r.RequestURI] = answer
			upstream.ServeHTTP(answer, r)
			redirect := strings.NewReplacer(
				`"resourceManager":"`+cloud.URL, `"resourceManager":"https://`+r.Host, `"nextLink":"`+cloud.URL, `"nextLink":"https://`+r.Host)
			answer.Body = bytes.NewBufferString(redirect.Replace(answer.Body.String()))
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes()) // The client reports a broken connection.
	}).Listener.Addr().String()
}

// replayCluster returns the URL of a server that lists the Services as an API server does, in pages of 500, and the one Node.
func replayCluster(b *testing.B, services []workload.Service, requests *atomic.Int64) string {
	scheme := runtime.NewScheme()
	check.Must(b, corev1.AddToScheme(scheme))
	encode := func(kind string, list runtime.Object) []byte {
		list.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
		encoded, err := runtime.Encode(protobuf.NewSerializer(scheme, scheme), list)
		check.Must(b, err)
		return encoded
	}
	only := node(groupName, "10.224.0.4")
	nodes := []corev1.Node{*kube.Node(only.Name, only.Addresses[0].String(), only.ProviderID, nil)}
	pages := map[string][]byte{"/api/v1/nodes": encode("NodeList", &corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}, Items: nodes})}
	token, listed := "", 0
	for page := range slices.Chunk(services, 500) {
		list := &corev1.ServiceList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
		for _, svc := range page {
			object := kube.LoadBalancer(svc.Name.String(), svc.Annotations)
			object.UID, object.Spec.Type = types.UID(svc.UID), corev1.ServiceType(svc.Type)
			for _, addr := range svc.Addresses {
				object.Status.LoadBalancer.Ingress = append(object.Status.LoadBalancer.Ingress, corev1.LoadBalancerIngress{IP: addr.String()})
			}
			list.Items = append(list.Items, *object)
		}
		if listed += len(page); listed < len(services) {
			list.Continue = strconv.Itoa(listed)
		}
		pages["/api/v1/services"+token], token = encode("ServiceList", list), list.Continue
	}
	return serveTLS(b, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		_, _ = w.Write(pages[r.URL.Path+r.URL.Query().Get("continue")]) // The client reports a broken connection.
	}).URL
}
