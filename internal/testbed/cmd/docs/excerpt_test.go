package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStandAloneKeepsWhatCanBeValidated(t *testing.T) {
	got, err := standAlone("resource.tf", `variable "name" {}
resource "azurerm_public_ip" "a" { name = var.name }
resource "helm_release" "a" {
  name = "a"
}
resource "lbfrontend_azure_frontend" "a" {
  load_balancer_id     = azurerm_lb.elsewhere.id
  public_ip_address_id = azurerm_public_ip.a.misspelt
  name                 = "${each.key}-${var.other}"
  depends_on           = [helm_release.a]
}`)
	if err != nil {
		t.Fatal(err)
	}
	want := `variable "name" {}
resource "azurerm_public_ip" "a" { name = var.name }



resource "lbfrontend_azure_frontend" "a" {
  load_balancer_id     = var.declared_elsewhere
  public_ip_address_id = azurerm_public_ip.a.misspelt
  name                 = "${each.key}-${var.declared_elsewhere}"
  depends_on           = [var.declared_elsewhere]
}
variable "declared_elsewhere" {}
`
	if diff := cmp.Diff(want, got.content); diff != "" {
		t.Errorf("content (-want +got):\n%s", diff)
	}
	if len(got.peers) != 1 || got.peers[0].ProviderType() != "azurerm" {
		t.Errorf("peers are %v, want azurerm alone", got.peers)
	}
}
