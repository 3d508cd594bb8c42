package handover_test

import (
	"testing"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/acceptance/story"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/check"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpapi"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/gcpcluster"
)

func onGoogle(t *testing.T, flavour gcpcluster.Flavour, candidates string) (*world, *story.GCP) {
	t.Helper()
	g := story.NewGCP(t)
	g.Start(flavour.Profile)
	w := newWorld(g.Story, candidates)
	w.plane.Follow(g.WatchServices().OnGoogle(g.Cloud))
	w.address = install(g.Story, flavour.Service(nginx, nil))
	return w, g
}

func TestOnGoogleCloudTwoServicesExchangeTheirAddressesWithNoSpare(t *testing.T) {
	t.Parallel()
	for _, flavour := range gcpcluster.Flavours {
		t.Run(flavour.String(), func(t *testing.T) {
			w, g := onGoogle(t, flavour, inOneCluster)
			other := install(g.Story, flavour.Service(traefik, nil))
			w.moves("traefik", nginx, traefik, withProbe)
			g.WaitForwarded(nginx, other)
			check.Equal(t, w.w.State()[ingress]["standby.nginx.0"], other)

			w.moves("nginx", traefik, nginx, withProbe)
			g.WaitForwarded(traefik, other)
			g.WaitForwarded(nginx, w.address)
			check.Equal(t, len(g.Names(gcpapi.Addresses)), 2)
			noHandoverIsOpen(g.Story, nginx, traefik)
		})
	}
}

func TestOnGoogleCloudAFailedHandoverIsUndone(t *testing.T) {
	t.Parallel()
	for _, flavour := range []gcpcluster.Flavour{{Profile: gcpcluster.SelfManaged}, {Profile: gcpcluster.GKE, Internal: true}} {
		t.Run(flavour.String(), func(t *testing.T) {
			w, g := onGoogle(t, flavour, inOneCluster)
			other := install(g.Story, flavour.Service(traefik, nil))
			w.plane.SetBroken(traefik, true)
			w.give("traefik", `probe = { port = 80, path = "/healthz", timeout = "1s" }`).Refused(saying("The handover failed, and was undone"))
			w.answers(nginx)
			g.WaitForwarded(traefik, other)
			noHandoverIsOpen(g.Story, nginx, traefik)
		})
	}
}

func TestOnGoogleCloudAnAddressGoesToAnotherClusterAndBack(t *testing.T) {
	// The old cluster has a target pool, and the new one a backend service.
	w, blue := onGoogle(t, gcpcluster.Flavour{Profile: gcpcluster.SelfManaged}, inTwoClusters)
	green := blue.AddCluster("green")
	green.Start(gcpcluster.GKE)
	w.plane.Follow(green.WatchServices().OnGoogle(green.Cloud))
	other := install(green.Story, gcpcluster.Flavour{Profile: gcpcluster.GKE}.Service(nginx, nil))

	w.moves("green", nginx, greenNginx)
	blue.WaitForwarded(nginx, other)
	w.moves("blue", greenNginx, nginx)
	green.WaitForwarded(nginx, other)
}

func TestOnGoogleCloudASuccessorOfAnotherTierOrSchemeIsRefused(t *testing.T) {
	flavour := gcpcluster.Flavour{Profile: gcpcluster.SelfManaged}
	w, g := onGoogle(t, flavour, inOneCluster)
	install(g.Story, flavour.Service(traefik, map[string]string{gcpcluster.TierAnnotation: "Standard"}))
	w.refuses("traefik", saying("another network tier"))
	g.DeleteService(traefik)
	install(g.Story, flavour.Service(traefik, map[string]string{gcpcluster.TypeAnnotation: "Internal"}))
	w.refuses("traefik", saying("not in the Service's subnetwork"))
}
