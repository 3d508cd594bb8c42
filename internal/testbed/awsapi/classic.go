package awsapi

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Classic is a Classic Load Balancer, which cloud-provider-aws makes for a Service that asks for no other type.
// It has a name and no ARN, in a namespace apart from the other types.
type Classic struct {
	Name, DNSName, VPCID, Scheme       string
	Subnets, SecurityGroups, Instances []string
	Listeners                          []ClassicListener
	Health                             HealthCheck
	CrossZone                          bool
	Tags                               Tags

	createdAt time.Time
}

// ClassicListener forwards a port of a Classic Load Balancer to a port of its instances.
type ClassicListener struct {
	Protocol, InstanceProtocol string
	Port, InstancePort         int
}

// Classic finds a Classic Load Balancer by its name.
func (a *Account) Classic(name string) (*Classic, error) {
	if lb := find(a.Classics, func(lb Classic) bool { return lb.Name == name }); lb != nil {
		return lb, nil
	}
	return nil, refuse("LoadBalancerNotFound", "There is no ACTIVE Load Balancer named '%s'", name)
}

// CreateClassic makes a Classic Load Balancer, with an interface in each subnet.
func (a *Account) CreateClassic(lb Classic) (Classic, error) {
	if err := checkName(lb.Name); err != nil {
		return lb, err
	}
	if _, err := a.Classic(lb.Name); err == nil {
		return lb, refuse("DuplicateLoadBalancerName", "Load Balancer named %s already exists", lb.Name)
	}
	var err error
	if lb.Tags, err = Tags(nil).with(lb.Tags); err != nil {
		return lb, err
	}
	mappings := each(lb.Subnets, func(id string) Mapping { return Mapping{SubnetID: id} })
	if lb.VPCID, err = a.checkMappings(LoadBalancer{IPAddressType: "ipv4"}, mappings); err != nil {
		return lb, err
	}
	if err := a.checkGroups(lb.SecurityGroups, lb.VPCID); err != nil {
		return lb, err
	}
	lb.Scheme, lb.createdAt = cmp.Or(lb.Scheme, InternetFacing), a.now
	lb.DNSName = a.classicDNSName(lb.Name, lb.Scheme)
	for _, subnet := range lb.Subnets {
		eni := Interface{SubnetID: subnet, Description: "ELB " + lb.Name, LoadBalancer: lb.Name, SecurityGroups: lb.SecurityGroups}
		if lb.Scheme == InternetFacing {
			eni.PublicIP = a.newPublicIP()
		}
		if _, err := a.AddInterface(eni); err != nil {
			return lb, err
		}
	}
	a.Classics = append(a.Classics, lb)
	return lb, nil
}

// DeleteClassic deletes a Classic Load Balancer. An absent one is no error.
func (a *Account) DeleteClassic(name string) {
	a.detach(name, nil)
	a.Classics = slices.DeleteFunc(a.Classics, func(lb Classic) bool { return lb.Name == name })
}

// classicDNSName is the form that Application Load Balancers have too.
func (a *Account) classicDNSName(name, scheme string) string {
	if scheme == Internal {
		name = "internal-" + name
	}
	a.serial++
	return fmt.Sprintf("%s-%d.%s.elb.amazonaws.com", name, 1_000_000_000+a.serial, Region)
}
