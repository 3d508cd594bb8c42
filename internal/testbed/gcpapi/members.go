package gcpapi

import (
	"encoding/json"
	"slices"
)

// member is an instance of an instance group or a target pool, or an endpoint of an endpoint group.
type member struct {
	Instance string `json:"instance,omitempty"`
	IP       string `json:"ipAddress,omitempty"`
	Port     int    `json:"port,omitempty"`
}

// listMembers answers listInstances and listNetworkEndpoints.
func listMembers(o Object) any {
	type row struct {
		Instance string  `json:"instance,omitempty"`
		Endpoint *member `json:"networkEndpoint,omitempty"`
	}
	rows := []row{}
	for _, m := range o.members {
		if o.ID().Collection() == EndpointGroups {
			rows = append(rows, row{Endpoint: &m})
		} else {
			rows = append(rows, row{Instance: m.Instance})
		}
	}
	return map[string][]row{"items": rows}
}

// act runs a method of one object.
func (p *project) act(id ID, method string, body []byte) *Error {
	o, exists := p.objects[id]
	if !exists {
		return notFound(id)
	}
	var given struct {
		Instances []member `json:"instances"`
		Endpoints []member `json:"networkEndpoints"`
	}
	if err := json.Unmarshal(body, &given); err != nil {
		return invalid("Invalid JSON: %v", err)
	}
	members := given.Endpoints
	for _, m := range given.Instances {
		members = append(members, member{Instance: IDOf(m.Instance).Link()})
	}
	isGiven := func(m member) bool { return slices.Contains(members, m) }
	switch method {
	case "addInstances", "attachNetworkEndpoints":
		o.members = append(slices.DeleteFunc(slices.Clone(o.members), isGiven), members...)
		p.joinNetwork(&o)
	case "removeInstances", "detachNetworkEndpoints":
		o.members = slices.DeleteFunc(slices.Clone(o.members), isGiven)
	case "addInstance", "removeInstance":
		o.Instances = slices.DeleteFunc(slices.Clone(o.Instances), func(link string) bool { return isGiven(member{Instance: link}) })
		for _, m := range members {
			if method == "addInstance" {
				o.Instances = append(o.Instances, m.Instance)
			}
		}
	case "setLabels", "setNamedPorts":
		if err := json.Unmarshal(body, &o); err != nil {
			return invalid("Invalid JSON: %v", err)
		}
	default:
		return notFound(id + ID("/"+method))
	}
	p.store(o)
	return nil
}

// joinNetwork puts an instance group into the network of its first instance.
func (p *project) joinNetwork(group *Object) {
	if group.Network != "" || len(group.members) == 0 {
		return
	}
	if interfaces := p.objects[IDOf(group.members[0].Instance)].Interfaces; len(interfaces) > 0 {
		group.Network, group.Subnetwork = interfaces[0].Network, interfaces[0].Subnetwork
	}
}
