package awsapi

import (
	"cmp"
	"slices"
)

var classicActions = map[string]action{
	"CreateLoadBalancer":    createClassic,
	"DescribeLoadBalancers": describeClassics,
	"DescribeTags":          describeClassicTags,
	"DeleteLoadBalancer": func(c call) (doc, error) {
		c.DeleteClassic(c.form["LoadBalancerName"])
		return doc{}, nil
	},
	"AddTags": onClassic(func(f form, lb *Classic) (_ doc, err error) {
		lb.Tags, err = lb.Tags.with(f.pairs("Tags"))
		return doc{}, err
	}),
	"CreateLoadBalancerListeners": onClassic(func(f form, lb *Classic) (doc, error) {
		lb.Listeners = append(lb.Listeners, f.classicListeners()...)
		return doc{}, nil
	}),
	"DeleteLoadBalancerListeners": onClassic(func(f form, lb *Classic) (doc, error) {
		ports := each(f.structures("LoadBalancerPorts"), func(port form) int { return port.number("") })
		lb.Listeners = slices.DeleteFunc(lb.Listeners, func(l ClassicListener) bool { return slices.Contains(ports, l.Port) })
		return doc{}, nil
	}),
	"RegisterInstancesWithLoadBalancer": onClassic(func(f form, lb *Classic) (doc, error) {
		lb.Instances = slices.Compact(slices.Sorted(slices.Values(append(lb.Instances, f.instances()...))))
		return doc{}, nil
	}),
	"DeregisterInstancesFromLoadBalancer": onClassic(func(f form, lb *Classic) (doc, error) {
		lb.Instances = slices.DeleteFunc(lb.Instances, func(id string) bool { return slices.Contains(f.instances(), id) })
		return doc{}, nil
	}),
	"ConfigureHealthCheck": onClassic(func(f form, lb *Classic) (doc, error) {
		lb.Health = HealthCheck{
			Port: f["HealthCheck.Target"], Interval: f.number("HealthCheck.Interval"), Timeout: f.number("HealthCheck.Timeout"),
			Healthy: f.number("HealthCheck.HealthyThreshold"), Unhealthy: f.number("HealthCheck.UnhealthyThreshold"),
		}
		return doc{"HealthCheck": classicHealthDoc(lb.Health)}, nil
	}),
	"DescribeLoadBalancerAttributes": onClassic(func(_ form, lb *Classic) (doc, error) {
		return doc{"LoadBalancerAttributes": doc{
			"CrossZoneLoadBalancing": doc{"Enabled": lb.CrossZone}, "AccessLog": doc{"Enabled": false},
			"ConnectionDraining": doc{"Enabled": false}, "ConnectionSettings": doc{"IdleTimeout": 60},
		}}, nil
	}),
	"ModifyLoadBalancerAttributes": onClassic(func(f form, lb *Classic) (doc, error) {
		lb.CrossZone = f["LoadBalancerAttributes.CrossZoneLoadBalancing.Enabled"] == "true"
		return doc{}, nil
	}),
}

// onClassic makes an action of what is done to the one load balancer that a request names.
func onClassic(do func(form, *Classic) (doc, error)) action {
	return func(c call) (doc, error) {
		lb, err := c.Classic(cmp.Or(c.form["LoadBalancerName"], c.form["LoadBalancerNames.1"]))
		if err != nil {
			return nil, err
		}
		return do(c.form, lb)
	}
}

func (f form) classicListeners() []ClassicListener {
	return each(f.structures("Listeners"), func(l form) ClassicListener {
		return ClassicListener{
			Protocol: l["Protocol"], Port: l.number("LoadBalancerPort"),
			InstanceProtocol: l["InstanceProtocol"], InstancePort: l.number("InstancePort"),
		}
	})
}

func (f form) instances() []string {
	return each(f.structures("Instances"), func(i form) string { return i["InstanceId"] })
}

func createClassic(c call) (doc, error) {
	lb, err := c.CreateClassic(Classic{
		Name: c.form["LoadBalancerName"], Scheme: c.form["Scheme"], Subnets: c.list("Subnets"),
		SecurityGroups: c.list("SecurityGroups"), Listeners: c.classicListeners(), Tags: c.pairs("Tags"),
	})
	return doc{"DNSName": lb.DNSName}, err
}

func describeClassics(c call) (doc, error) {
	found := c.Classics
	if names := c.list("LoadBalancerNames"); len(names) > 0 {
		var err error
		if found, err = batch(names, c.Classic); err != nil {
			return nil, err
		}
	}
	return elbPage(c, "LoadBalancerDescriptions", found, func(lb Classic) string { return lb.Name }, c.classicDoc)
}

func describeClassicTags(c call) (doc, error) {
	found, err := batch(c.list("LoadBalancerNames"), c.Classic)
	if err == nil && len(found) == 0 {
		err = invalid("At least one load balancer name must be specified")
	}
	return doc{"TagDescriptions": each(found, func(lb Classic) doc {
		return doc{"LoadBalancerName": lb.Name, "Tags": pairDocs(lb.Tags, "Key", "Value")}
	})}, err
}

func (c call) classicDoc(lb Classic) doc {
	return doc{
		"LoadBalancerName": lb.Name, "DNSName": lb.DNSName, "CanonicalHostedZoneNameID": otherHostedZoneID, "CreatedTime": lb.createdAt,
		"VPCId": lb.VPCID, "Scheme": lb.Scheme, "Subnets": lb.Subnets, "SecurityGroups": lb.SecurityGroups,
		"AvailabilityZones": each(lb.Subnets, func(id string) string { return c.Subnet(id).Zone }),
		"Instances":         each(lb.Instances, func(id string) doc { return doc{"InstanceId": id} }),
		"HealthCheck":       classicHealthDoc(lb.Health),
		"ListenerDescriptions": each(lb.Listeners, func(l ClassicListener) doc {
			return doc{"Listener": doc{
				"Protocol": l.Protocol, "LoadBalancerPort": l.Port, "InstanceProtocol": l.InstanceProtocol, "InstancePort": l.InstancePort,
			}}
		}),
	}
}

func classicHealthDoc(h HealthCheck) doc {
	return doc{
		"Target": cmp.Or(h.Port, "TCP:80"), "Interval": h.Interval, "Timeout": h.Timeout,
		"HealthyThreshold": h.Healthy, "UnhealthyThreshold": h.Unhealthy,
	}
}
