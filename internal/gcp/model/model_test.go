package model_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/gcp/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

const (
	uidName = "a0123456789abcdef0123456789abcde"
	ofWeb   = `{"kubernetes.io/service-name":"shop/web"}`
)

var region = model.Region{Project: "acme", Name: "europe-west1"}

func TestALinkIsReadWithAnyHost(t *testing.T) {
	const zonal = "projects/acme/zones/europe-west1-b/instances/node"
	pasted := " projects/acme/global/networks/main\n"
	for link, want := range map[string]string{
		"https://www.googleapis.com/compute/v1/" + zonal: zonal,
		"http://localhost:1/compute/beta/" + zonal + "/": zonal,
		pasted: "projects/acme/global/networks/main",
		"main": "", "projects/acme/regions/europe-west1": "", "": "",
	} {
		check.Same(t, link, model.IDOf(link).String(), want)
	}
	check.Equal(t, model.IDOf(zonal).Region, region)
}

func TestANameShowsItsClusterAndItsService(t *testing.T) {
	const gke = `{"networking.gke.io/service-name":"shop/web"}`
	for _, c := range []struct{ name, description, cluster, madeFor string }{
		{uidName, ofWeb, "", "Service shop/web (UID 01234567-...)"},
		{"k8s-fw-" + uidName, ofWeb, "", "Service shop/web (UID 01234567-...)"},
		{"k8s-0123456789abcdef-node-http-hc", "", "0123456789abcdef", "the cluster's Services"},
		{"k8s-ig--0123456789abcdef", "", "0123456789abcdef", "the cluster's Services"},
		{"k8s2-abcd1234-l4-shared-hc", "", "abcd1234", "the cluster's Services"},
		{"k8s2-tcp-abcd1234-shop-web-12345678", gke, "abcd1234", "Service shop/web"},
		{"k8s2-fr-abcd1234-shop-site-12345678", `{"kubernetes.io/ingress-name":"shop/site"}`, "abcd1234", "Ingress shop/site"},
	} {
		origin := model.OriginOf(region.ID(model.Rules, c.name), model.NoteOf(c.description))
		check.Same(t, c.name, []string{origin.Cluster, origin.For()}, []string{c.cluster, c.madeFor})
		_, err := model.ParseAddressName(c.name)
		check.Fails(t, err, "a controller deletes")
	}
}

func TestADescriptionAloneMakesNothingAControllers(t *testing.T) {
	for _, name := range []string{"web", "k8s-web", uidName + "-copy"} {
		check.Same(t, name, model.OriginOf(region.ID(model.Rules, name), model.NoteOf(ofWeb)).IsZero(), true)
	}
}

// Clouds hold these names and descriptions, so they must not change.
func TestWhatTheProviderStores(t *testing.T) {
	subnet := region.ID(model.Subnetworks, "nodes")
	web := workload.ServiceRef(workload.Name{Namespace: "shop", Name: "web"})
	group := model.Note{Workload: web, ClusterUID: "uid", Port: 80, Mark: model.Made}
	check.Equal(t, model.AddressName(model.Spot{IP: netip.MustParseAddr("203.0.113.7")}), "lbfrontend-203-0-113-7")
	check.Equal(t, model.AddressName(model.Spot{IP: netip.MustParseAddr("2001:db8:0:1::")}), "lbfrontend-2001-db8-0-1")
	check.Equal(t, model.AddressName(model.Spot{IP: netip.MustParseAddr("10.0.0.7"), Subnetwork: subnet}), "lbfrontend-10-0-0-7-qld3r0qt")
	check.Equal(t, model.GroupName(group, subnet), "lbfrontend-shop-web-80-tj96at3j")
	check.Equal(t, group.Text(), `{"cluster-uid":"uid","namespace":"shop","service-name":"web","port":"80","lbfrontend":"made"}`)
	check.Equal(t, model.Note{Workload: web, Mark: model.Made}.Text(), `{"lbfrontend":"made","lbfrontend/service":"shop/web"}`)
	check.Equal(t, model.NoteOf(group.Text()), group)

	group.Workload.Name = workload.Name{Namespace: strings.Repeat("n", 63), Name: strings.Repeat("s", 63)}
	_, err := model.ParseName(model.GroupName(group, subnet))
	check.Must(t, err)
}

func TestARuleTakesMorePortsThanItsServiceLists(t *testing.T) {
	service := func(scheme string, numbers ...int32) workload.Service {
		svc := workload.Service{Annotations: map[string]string{model.AnnotationType: scheme}}
		for _, number := range numbers {
			svc.Ports = append(svc.Ports, workload.Port{Number: number, Protocol: workload.TCP})
		}
		return svc
	}
	check.Equal(t, model.PortsFor(service("", 443, 80)).String(), "TCP 80-443")
	check.Equal(t, model.PortsFor(service("Internal", 443, 80)).String(), "TCP 80, 443")
	check.Equal(t, model.PortsFor(service("Internal", 1, 2, 3, 4, 5, 6)).String(), "TCP 1-65535")

	web, inside := model.PortsFor(service("", 80, 443)), model.PortsFor(service("", 222))
	check.Equal(t, web.Overlaps(inside), true)
	inside.Protocol = workload.UDP
	check.Equal(t, web.Overlaps(inside), false)
}

func FuzzAnImportIDIsReadAsItIsWritten(f *testing.F) {
	for _, id := range []string{
		"europe-west1/shop/web", "europe-west1/shop/web/IPv6", "europe-west1/gateway/web/80", "europe-west1/gateway/edge/public",
		"green:projects/example.com:acme/regions/europe-west1/shop/web/80", "shop/web",
	} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		locator, err := model.ParseLocator(id, "")
		if err != nil {
			return
		}
		again, err := model.ParseLocator(locator.String(), "")
		check.Must(t, err)
		check.Equal(t, again, locator)
	})
}

func FuzzNoControllerClaimsAnAddressNameThatIsAccepted(f *testing.F) {
	for _, name := range []string{"web", uidName, "k8s-fw-" + uidName, "k8s2-tcp-abcd1234-x", "gkegw1-abcd-x"} {
		f.Add(name, ofWeb)
	}
	f.Fuzz(func(t *testing.T, name, description string) {
		origin := model.OriginOf(region.ID(model.Addresses, name), model.NoteOf(description))
		if _, err := model.ParseAddressName(name); err == nil && !origin.IsZero() {
			t.Errorf("%q is accepted, and taken for %+v", name, origin)
		}
	})
}
