package awsapi

import (
	"fmt"
	"strconv"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// The kinds of entry in the journal. An entry's Object is an ARN, an EC2 ID or a Classic Load Balancer's name.
const (
	KindLoadBalancer  = "load-balancer"  // named as the load balancer is
	KindZone          = "zone"           // a load balancer's mapping, named by its subnet
	KindListener      = "listener"       // of the load balancer, named by its port
	KindSecurityGroup = "security-group" // a group, or its place on a load balancer, named by its ID
	KindTargetGroup   = "target-group"
	KindTarget        = "target"
	KindAttribute     = "attribute"
	KindTag           = "tag"
	KindAddress       = "address" // an Elastic IP, named by its public IP
	KindRule          = "rule"    // a security group's
)

type entrySet journal.Entries

func (e entrySet) add(object, kind, name string, entry journal.Entry) journal.Key {
	key := journal.Key{Object: object, Kind: kind, Name: name}
	e[key] = entry
	return key
}

func (e entrySet) addTags(object string, whole journal.Key, tags Tags) {
	for key, value := range tags {
		e.add(object, KindTag, key, journal.Entry{Value: value, PartOf: whole})
	}
}

// addAttributes leaves out the defaults, so that an attribute belongs to whoever changed it.
func (e entrySet) addAttributes(whole journal.Key, attributes, defaults map[string]string) {
	for key, value := range attributes {
		if value != defaults[key] {
			e.add(whole.Object, KindAttribute, key, journal.Entry{Value: value, PartOf: whole})
		}
	}
}

// entries breaks the account into what one actor can own.
func (a *Account) entries() journal.Entries {
	e := entrySet{}
	for _, address := range a.Addresses {
		e.add(address.AllocationID, KindAddress, address.PublicIP, journal.Entry{Lasting: true})
	}
	for _, group := range a.SecurityGroups {
		whole := e.add(group.ID, KindSecurityGroup, group.ID, journal.Entry{Value: group.Name})
		e.addTags(group.ID, whole, group.Tags)
		for _, rule := range group.Ingress {
			e.add(group.ID, KindRule, fmt.Sprint(rule), journal.Entry{PartOf: whole})
		}
	}
	groups := map[string]journal.Key{}
	for _, group := range a.TargetGroups {
		whole := e.add(group.ARN, KindTargetGroup, group.Name, journal.Entry{Value: fmt.Sprint(group.Protocol, group.Port, group.Health)})
		groups[group.ARN] = whole
		e.addTags(group.ARN, whole, group.Tags)
		e.addAttributes(whole, group.Attributes, group.defaultAttributes())
		for _, target := range group.Targets {
			e.add(group.ARN, KindTarget, fmt.Sprint(target.ID, ":", target.Port), journal.Entry{PartOf: whole})
		}
	}
	for _, lb := range a.LoadBalancers {
		frontend := e.addLoadBalancer(lb)
		for port, listener := range a.ListenersOf(lb.ARN) {
			whole := e.add(lb.ARN, KindListener, strconv.Itoa(port), journal.Entry{
				Value: listener.Protocol + " " + listener.TargetGroupARN,
				Needs: append([]journal.Key{groups[listener.TargetGroupARN]}, frontend...),
			})
			e.addTags(listener.ARN, whole, listener.Tags)
		}
	}
	for _, lb := range a.Classics {
		whole := e.add(lb.Name, KindLoadBalancer, lb.Name, journal.Entry{Value: fmt.Sprint(lb.Listeners, lb.Instances)})
		e.addTags(lb.Name, whole, lb.Tags)
	}
	return journal.Entries(e)
}

// addLoadBalancer returns what its listeners need: itself and its zones.
func (e entrySet) addLoadBalancer(lb LoadBalancer) []journal.Key {
	whole := e.add(lb.ARN, KindLoadBalancer, lb.Name, journal.Entry{Value: lb.IPAddressType})
	e.addTags(lb.ARN, whole, lb.Tags)
	e.addAttributes(whole, lb.Attributes, defaultAttributes(lb.Type))
	for _, id := range lb.SecurityGroups {
		e.add(lb.ARN, KindSecurityGroup, id, journal.Entry{PartOf: whole})
	}
	return append(each(lb.Mappings, func(m Mapping) journal.Key {
		return e.add(lb.ARN, KindZone, m.SubnetID, journal.Entry{Value: fmt.Sprint(m), PartOf: whole})
	}), whole)
}
