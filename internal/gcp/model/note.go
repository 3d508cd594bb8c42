package model

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// Mark is what this provider writes into the description of an object that it makes. Later releases must read it.
type Mark string

const (
	// Made is the usual mark.
	Made Mark = "made"
	// Spare marks an endpoint group in a zone with no Node, made when the Service was using its groups already.
	Spare Mark = "spare"
)

// Note is what an object's description says. The controllers set no labels, and a description cannot be changed.
type Note struct {
	// Workload is a Service or an Ingress, known by its name alone.
	Workload workload.Ref
	// ClusterUID and Port are those of an endpoint group. The port is zero for a group behind a Service's own load balancer.
	ClusterUID string
	Port       int32
	// ByGKE says that ingress-gce made it for a Service's load balancer.
	ByGKE bool
	Mark  Mark
}

type description struct {
	ClusterUID string `json:"cluster-uid,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"service-name,omitempty"`
	Port       string `json:"port,omitempty"`

	Service    string `json:"kubernetes.io/service-name,omitempty"`
	GKEService string `json:"networking.gke.io/service-name,omitempty"`
	Ingress    string `json:"kubernetes.io/ingress-name,omitempty"`

	Mark        Mark   `json:"lbfrontend,omitempty"`
	ReservedFor string `json:"lbfrontend/service,omitempty"`
}

// NoteOf reads a description. One that is not the controllers' JSON says nothing.
func NoteOf(text string) Note {
	var d description
	if json.Unmarshal([]byte(text), &d) != nil {
		return Note{}
	}
	port, _ := strconv.ParseInt(d.Port, 10, 32)
	note := Note{ClusterUID: d.ClusterUID, Port: int32(port), ByGKE: d.GKEService != "", Mark: d.Mark}
	if name, err := workload.ParseName(cmp.Or(d.GKEService, d.Service, d.ReservedFor, d.Namespace+"/"+d.Name)); err == nil {
		note.Workload = workload.ServiceRef(name)
	}
	if name, err := workload.KindIngress.ParseName(d.Ingress); err == nil {
		note.Workload = workload.Ref{Kind: workload.KindIngress, Name: name}
	}
	return note
}

// Text returns the description of an Address or an endpoint group that this provider makes.
// The controller adopts a group whose first four keys are right, and does not mind the fifth.
func (n Note) Text() string {
	d := description{Mark: n.Mark, ReservedFor: n.Workload.Name.String()}
	if name := n.Workload.Name; n.ClusterUID != "" {
		d = description{ClusterUID: n.ClusterUID, Namespace: name.Namespace, Name: name.Name, Port: strconv.Itoa(int(n.Port)), Mark: n.Mark}
	}
	text, _ := json.Marshal(d) // Strings always encode.
	return string(text)
}
