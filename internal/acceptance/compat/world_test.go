package compat

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awsapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/awslbc"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/azurecluster"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/kube"
)

const (
	everythingFile = "testdata/everything.tf"
	namespace      = "shop"
	followed       = namespace + "/followed"
)

// world is one cluster on both clouds. The Azure controller serves the Services that have no class.
type world struct {
	*story.Story

	azure *story.Azure
	aws   *story.AWS
}

func newWorld(t *testing.T, options story.AzureOptions) world {
	t.Helper()
	s := story.New(t)
	w := world{s, s.Azure(options), s.WithAWS()}
	// The story's one Node is Azure's, and a sweep on AWS needs one of its own for proof.
	notForAzure := map[string]string{corev1.LabelNodeExcludeBalancers: ""}
	s.Must(s.Cluster.CreateNode(t.Context(), kube.Node("node-on-aws", "10.0.10.4", w.aws.Cloud.Network.NodeProviderID(), notForAzure)))
	w.aws.StartControllerBesideOthers()
	return w
}

// populate makes what everything.tf refers to, and returns that configuration with its locals, and
// the Services on Azure.
func (w world) populate() (config string, services []story.AzureService) {
	w.T.Helper()
	ingress, moved := w.azure.Hand.PublicIP(w.azure.Group, "ingress"), w.azure.Hand.PublicIP(w.azure.Group, "moved")
	kept := w.azure.Serve(kube.LoadBalancer(namespace+"/kept", nil))
	w.azure.AllowUntagging(kept.PublicIPID)
	services = append(services, kept, w.azure.Serve(kube.LoadBalancer(namespace+"/moved", nil)))

	old, next := w.azure.Serve(kube.LoadBalancer(namespace+"/old", nil)), w.azure.Serve(kube.LoadBalancer(namespace+"/new", nil))
	w.azure.AllowUntagging(old.PublicIPID)
	w.azure.AllowUntagging(next.PublicIPID)
	services = append(services, old, next)
	theirs := w.aws.SeedNLB(journal.Peer, awsapi.LoadBalancer{Name: "theirs", Mappings: []awsapi.Mapping{{SubnetID: w.aws.Public[0]}}})

	w.aws.ServeNLB(story.ClassService(awslbc.Class, followed, map[string]string{story.AWSAnnotation + "nlb-target-type": "ip"}))
	backend := kube.LoadBalancer(namespace+"/bound", nil, 8443)
	backend.Spec.Type = corev1.ServiceTypeClusterIP
	w.CreateService(backend)

	locals := "locals {\n"
	for _, local := range [][2]string{
		{"resource_group", w.azure.Group},
		{"load_balancer_id", w.azure.LoadBalancerID()},
		{"public_ip_id", ingress},
		{"azure_subnet_id", w.azure.SubnetID(azurecluster.FrontendSubnet)},
		{"address", w.azure.Cloud.Address(moved)},
		{"passed_address", old.Address},
		{"target_group_arn", w.aws.SeedTargetGroup(theirs, 443)},
		{"cluster_name", awsapi.ClusterName},
		{"vpc_id", w.aws.Cloud.Network.VPCID},
		{"aws_subnet_id", w.aws.Public[0]},
		{"elastic_ip", w.aws.Cloud.AllocateAddress("").PublicIP},
	} {
		locals += "  " + local[0] + ` = "` + local[1] + "\"\n"
	}
	return read(w.T, everythingFile) + "\n" + locals + "}\n", services
}

// contents is what the clouds and the cluster hold, beyond what every world starts with.
type contents struct {
	PublicIPs, LoadBalancers []arm.Doc
	AWS                      *awsapi.Account
	Services                 []corev1.Service
	Bindings                 []unstructured.Unstructured
}

func (w world) dump() string {
	w.T.Helper()
	services, err := w.Cluster.Client.CoreV1().Services(namespace).List(w.T.Context(), metav1.ListOptions{})
	w.Must(err)
	bindings, err := w.Cluster.Dynamic.Resource(awslbc.Bindings).List(w.T.Context(), metav1.ListOptions{})
	w.Must(err)
	// The controller makes its own bindings again.
	bindings.Items = slices.DeleteFunc(bindings.Items, func(b unstructured.Unstructured) bool { return awslbc.BindingOf(&b).MadeByController() })
	text, err := json.MarshalIndent(contents{
		PublicIPs:     w.azure.Cloud.List(w.azure.Group, arm.PublicIPAddresses),
		LoadBalancers: w.azure.Cloud.List(w.azure.Group, arm.LoadBalancers),
		AWS:           w.aws.Cloud.Account(),
		Services:      services.Items,
		Bindings:      bindings.Items,
	}, "", " ")
	w.Must(err)
	return string(text) + "\n"
}

// restore makes a dump's contents again. The API server gives each Service a new UID, and the controller's
// names follow the UID, so it returns the renaming that a state needs too.
func (w world) restore(dump string) *strings.Replacer {
	w.T.Helper()
	var saved contents
	w.Must(json.Unmarshal([]byte(dump), &saved))
	w.Must(w.aws.Cloud.Do(journal.Test, func(account *awsapi.Account) error {
		*account = *saved.AWS
		return nil
	}))
	var renamings []string
	for _, service := range saved.Services {
		created := restoreService(w.Story, service)
		renamings = append(renamings, string(service.UID), string(created.UID), azurecluster.Prefix(&service), azurecluster.Prefix(created))
	}
	for _, binding := range saved.Bindings {
		binding.SetResourceVersion("")
		_, err := w.Cluster.Dynamic.Resource(awslbc.Bindings).Namespace(namespace).Create(w.T.Context(), &binding, metav1.CreateOptions{})
		w.Must(err)
	}

	renaming := strings.NewReplacer(renamings...)
	var renamed contents
	w.Must(json.Unmarshal([]byte(renaming.Replace(dump)), &renamed))
	w.restorePublicIPs(renamed.PublicIPs)
	for _, loadBalancer := range renamed.LoadBalancers {
		w.azure.Hand.Put(loadBalancer.ID(), loadBalancer.Clone())
	}
	return renaming
}

// restoreService takes three writes, since a create sets neither the status nor who manages each field.
func restoreService(w *story.Story, saved corev1.Service) *corev1.Service {
	w.T.Helper()
	ctx, services := w.T.Context(), w.Cluster.Client.CoreV1().Services(namespace)
	service := saved.DeepCopy()
	service.UID, service.ResourceVersion, service.ManagedFields = "", "", nil
	service = w.CreateService(service)
	if saved.Spec.LoadBalancerClass != nil {
		w.WaitServed(namespace + "/" + service.Name) // Its controller runs, and finds its load balancer by tags.
		return service
	}
	service.Status = saved.Status
	service, err := services.UpdateStatus(ctx, service, metav1.UpdateOptions{})
	w.Must(err)
	service.ManagedFields = saved.ManagedFields
	service, err = services.Update(ctx, service, metav1.UpdateOptions{})
	w.Must(err)
	return service
}

// restorePublicIPs gets each its address back, from a stand-in that hands them out in order.
func (w world) restorePublicIPs(saved []arm.Doc) {
	w.T.Helper()
	addressOf := func(ip arm.Doc) netip.Addr { return netip.MustParseAddr(ip.Clone().Text("properties.ipAddress")) }
	slices.SortFunc(saved, func(a, b arm.Doc) int { return addressOf(a).Compare(addressOf(b)) })
	for _, ip := range saved {
		for netip.MustParseAddr(w.azure.Cloud.Address(w.azure.Hand.Put(ip.ID(), ip.Clone()))).Less(addressOf(ip)) {
			w.azure.Hand.Delete(ip.ID())
		}
	}
}
