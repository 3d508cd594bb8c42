package awsapi

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Zones are the region's Availability Zones.
var Zones = []string{Region + "a", Region + "b", Region + "c"}

var ec2Actions = map[string]action{
	"DescribeAvailabilityZones": describeZones,
	"DescribeVpcs":              describeVPCs,
	"DescribeSubnets":           describeSubnets,
	"DescribeRouteTables":       describeRouteTables,
	"DescribeInstances":         describeInstances,
	"DescribeNetworkInterfaces": describeInterfaces,
	"DescribeAddresses":         describeAddresses,
	"AllocateAddress": func(c call) (doc, error) {
		address := c.AllocateAddress(c.form["Address"])
		return doc{"allocationId": address.AllocationID, "publicIp": address.PublicIP, "domain": "vpc"}, nil
	},
	"ReleaseAddress": func(c call) (doc, error) { return done(c.ReleaseAddress(c.form["AllocationId"])) },
	"CreateTags":     createEC2Tags,

	"DescribeSecurityGroups":        describeSecurityGroups,
	"CreateSecurityGroup":           createSecurityGroup,
	"DeleteSecurityGroup":           func(c call) (doc, error) { return done(c.DeleteSecurityGroup(c.form["GroupId"])) },
	"AuthorizeSecurityGroupIngress": func(c call) (doc, error) { return done(c.AuthorizeIngress(c.form["GroupId"], c.permissions()...)) },
	"RevokeSecurityGroupIngress":    func(c call) (doc, error) { return done(c.RevokeIngress(c.form["GroupId"], c.permissions()...)) },
}

func done(err error) (doc, error) { return doc{"return": true}, err }

func zoneID(zone string) string { return "euw1-az" + strconv.Itoa(slices.Index(Zones, zone)+1) }

// subnetOf is Subnet for facets, which also see the zero object.
func (c call) subnetOf(id string) Subnet { return *cmp.Or(c.Subnet(id), &Subnet{}) }

func describeZones(c call) (doc, error) {
	return ec2List[string]{
		set: "availabilityZoneInfo", idParam: "ZoneName", notFound: "InvalidParameterValue", unpaged: true,
		id:     func(zone string) string { return zone },
		facets: func(zone string) facets { return facets{"zone-name": {zone}, "zone-id": {zoneID(zone)}} },
		render: func(zone string) doc {
			return doc{"zoneName": zone, "zoneId": zoneID(zone), "zoneType": "availability-zone", "zoneState": "available", "regionName": Region}
		},
	}.describe(c, Zones)
}

func describeVPCs(c call) (doc, error) {
	return ec2List[VPC]{
		set: "vpcSet", idParam: "VpcId", notFound: "InvalidVpcID.NotFound",
		id:     func(v VPC) string { return v.ID },
		facets: func(v VPC) facets { return facets{"vpc-id": {v.ID}} },
		render: func(v VPC) doc {
			return doc{"vpcId": v.ID, "cidrBlock": v.CIDR, "state": "available", "ownerId": AccountID}
		},
	}.describe(c, c.VPCs)
}

func describeSubnets(c call) (doc, error) {
	return ec2List[Subnet]{
		set: "subnetSet", idParam: "SubnetId", notFound: "InvalidSubnetID.NotFound",
		id:   func(s Subnet) string { return s.ID },
		tags: func(s Subnet) Tags { return s.Tags },
		facets: func(s Subnet) facets {
			return facets{"subnet-id": {s.ID}, "vpc-id": {s.VPCID}, "availability-zone": {s.Zone}}
		},
		render: func(s Subnet) doc {
			out := doc{
				"subnetId": s.ID, "vpcId": s.VPCID, "cidrBlock": s.CIDR, "availabilityZone": s.Zone, "availabilityZoneId": zoneID(s.Zone),
				"availableIpAddressCount": c.freeAddresses(s), "state": "available", "ownerId": AccountID,
			}
			if s.IPv6CIDR.IsValid() {
				out["ipv6CidrBlockAssociationSet"] = []doc{{"ipv6CidrBlock": s.IPv6CIDR, "ipv6CidrBlockState": doc{"state": "associated"}}}
			}
			return out
		},
	}.describe(c, c.Subnets)
}

// describeRouteTables shows a table for each subnet.
func describeRouteTables(c call) (doc, error) {
	id := func(s Subnet) string { return strings.Replace(s.ID, "subnet-", "rtb-", 1) }
	return ec2List[Subnet]{
		set: "routeTableSet", idParam: "RouteTableId", notFound: "InvalidRouteTableID.NotFound", id: id,
		facets: func(s Subnet) facets { return facets{"vpc-id": {s.VPCID}, "association.subnet-id": {s.ID}} },
		render: func(s Subnet) doc {
			routes := []doc{{"destinationCidrBlock": s.CIDR, "gatewayId": "local"}}
			if s.Public {
				routes = append(routes, doc{"destinationCidrBlock": "0.0.0.0/0", "gatewayId": strings.Replace(s.VPCID, "vpc-", "igw-", 1)})
			}
			return doc{"routeTableId": id(s), "vpcId": s.VPCID, "routeSet": routes, "associationSet": []doc{{"subnetId": s.ID, "main": false}}}
		},
	}.describe(c, c.Subnets)
}

// describeInstances shows a reservation for each instance.
func describeInstances(c call) (doc, error) {
	return ec2List[Instance]{
		set: "reservationSet", idParam: "InstanceId", notFound: "InvalidInstanceID.NotFound",
		id:   func(i Instance) string { return i.ID },
		tags: func(i Instance) Tags { return i.Tags },
		facets: func(i Instance) facets {
			known := facets{"instance-id": {i.ID}, "instance-state-name": {"running"}, "vpc-id": nil}
			if eni := find(c.Interfaces, func(eni Interface) bool { return eni.ID == i.InterfaceID }); eni != nil {
				known["vpc-id"] = []string{c.subnetOf(eni.SubnetID).VPCID}
			}
			return known
		},
		render: func(i Instance) doc {
			eni := find(c.Interfaces, func(eni Interface) bool { return eni.ID == i.InterfaceID })
			subnet := c.subnetOf(eni.SubnetID)
			return doc{"instancesSet": []doc{{
				"instanceId": i.ID, "instanceState": doc{"code": 16, "name": "running"}, "placement": doc{"availabilityZone": subnet.Zone},
				"subnetId": subnet.ID, "vpcId": subnet.VPCID, "privateIpAddress": eni.PrivateIP,
				"groupSet": groupDocs(eni.SecurityGroups), "tagSet": pairDocs(i.Tags, "key", "value"),
			}}}
		},
	}.describe(c, c.Instances)
}

func groupDocs(ids []string) []doc {
	return each(ids, func(id string) doc { return doc{"groupId": id} })
}

func associationID(eni Interface) string {
	if eni.AllocationID == "" {
		return ""
	}
	return strings.Replace(eni.ID, "eni-", "eipassoc-", 1)
}

// attachedBy is the account that AWS names as the owner of what an interface is attached to.
func attachedBy(eni Interface) string {
	switch {
	case eni.Type != "interface":
		return "amazon-aws"
	case eni.LoadBalancer != "":
		return "amazon-elb"
	}
	return AccountID
}

func describeInterfaces(c call) (doc, error) {
	return ec2List[Interface]{
		set: "networkInterfaceSet", idParam: "NetworkInterfaceId", notFound: "InvalidNetworkInterfaceID.NotFound",
		id: func(i Interface) string { return i.ID },
		facets: func(i Interface) facets {
			return facets{
				"network-interface-id": {i.ID}, "subnet-id": {i.SubnetID}, "vpc-id": {c.subnetOf(i.SubnetID).VPCID},
				"description": {i.Description}, "interface-type": {i.Type}, "group-id": i.SecurityGroups, "status": {"in-use"},
				"private-ip-address": {i.PrivateIP}, "addresses.private-ip-address": {i.PrivateIP}, "ipv6-addresses.ipv6-address": {i.IPv6},
				"association.public-ip": {i.PublicIP}, "addresses.association.public-ip": {i.PublicIP}, "association.allocation-id": {i.AllocationID},
				"attachment.status": {"attached"}, "attachment.instance-owner-id": {attachedBy(i)}, "attachment.instance-id": {i.InstanceID},
				"requester-managed": {strconv.FormatBool(attachedBy(i) != AccountID)},
			}
		},
		render: c.interfaceDoc,
	}.describe(c, c.Interfaces)
}

func (c call) interfaceDoc(i Interface) doc {
	var association doc
	if i.PublicIP != "" {
		association = doc{"publicIp": i.PublicIP, "allocationId": i.AllocationID, "associationId": associationID(i)}
	}
	subnet := c.subnetOf(i.SubnetID)
	out := doc{
		"networkInterfaceId": i.ID, "subnetId": subnet.ID, "vpcId": subnet.VPCID, "availabilityZone": subnet.Zone, "ownerId": AccountID,
		"description": verbatim(i.Description), "interfaceType": i.Type, "status": "in-use", "requesterManaged": attachedBy(i) != AccountID,
		"groupSet": groupDocs(i.SecurityGroups), "privateIpAddress": i.PrivateIP, "association": association,
		"privateIpAddressesSet": []doc{{"privateIpAddress": i.PrivateIP, "primary": true, "association": association}},
		"attachment":            doc{"status": "attached", "instanceId": i.InstanceID, "instanceOwnerId": attachedBy(i)},
	}
	if i.IPv6 != "" {
		out["ipv6AddressesSet"] = []doc{{"ipv6Address": i.IPv6}}
	}
	return out
}

func describeAddresses(c call) (doc, error) {
	addresses := c.Addresses
	if ips := c.list("PublicIp"); len(ips) > 0 {
		addresses = where(addresses, func(e Address) bool { return slices.Contains(ips, e.PublicIP) })
		if len(addresses) < len(ips) {
			return nil, refuse("InvalidAddress.NotFound", "One of the addresses %v was not found", ips)
		}
	}
	holder := func(e Address) Interface { return *cmp.Or(c.Holder(e.AllocationID), &Interface{}) }
	return ec2List[Address]{
		set: "addressesSet", idParam: "AllocationId", notFound: "InvalidAllocationID.NotFound", unpaged: true,
		id:   func(e Address) string { return e.AllocationID },
		tags: func(e Address) Tags { return e.Tags },
		facets: func(e Address) facets {
			return facets{"allocation-id": {e.AllocationID}, "public-ip": {e.PublicIP}, "domain": {"vpc"}, "network-interface-id": {holder(e).ID}}
		},
		render: func(e Address) doc {
			eni := holder(e)
			return doc{
				"allocationId": e.AllocationID, "publicIp": e.PublicIP, "domain": "vpc", "networkBorderGroup": Region,
				"associationId": associationID(eni), "networkInterfaceId": eni.ID, "privateIpAddress": eni.PrivateIP, "instanceId": eni.InstanceID,
			}
		},
	}.describe(c, addresses)
}

// createEC2Tags tags security groups, which is all that the controllers tag after the fact.
func createEC2Tags(c call) (doc, error) {
	for _, id := range c.list("ResourceId") {
		group, err := c.SecurityGroup(id)
		if err != nil {
			return nil, err
		}
		tags := Tags{}
		maps.Copy(tags, group.Tags)
		maps.Copy(tags, c.pairs("Tag"))
		group.Tags = tags
	}
	return done(nil)
}

func createSecurityGroup(c call) (doc, error) {
	group, err := c.CreateSecurityGroup(SecurityGroup{
		Name: c.form["GroupName"], Description: c.form["GroupDescription"], VPCID: c.form["VpcId"], Tags: c.pairs("TagSpecification.1.Tag"),
	})
	return doc{"groupId": group.ID}, err
}

func describeSecurityGroups(c call) (doc, error) {
	return ec2List[SecurityGroup]{
		set: "securityGroupInfo", idParam: "GroupId", notFound: "InvalidGroup.NotFound",
		id:   func(g SecurityGroup) string { return g.ID },
		tags: func(g SecurityGroup) Tags { return g.Tags },
		facets: func(g SecurityGroup) facets {
			return facets{
				"group-id": {g.ID}, "group-name": {g.Name}, "vpc-id": {g.VPCID},
				"ip-permission.group-id": each(g.Ingress, func(p Permission) string { return p.GroupID }),
			}
		},
		render: func(g SecurityGroup) doc {
			return doc{
				"groupId": g.ID, "groupName": g.Name, "groupDescription": g.Description, "vpcId": g.VPCID, "ownerId": AccountID,
				"ipPermissions": each(g.Ingress, permissionDoc),
			}
		},
	}.describe(c, c.SecurityGroups)
}

func permissionDoc(p Permission) doc {
	out := doc{"ipProtocol": p.Protocol}
	if p.Protocol != "-1" {
		out["fromPort"], out["toPort"] = p.FromPort, p.ToPort
	}
	if p.GroupID != "" {
		out["groups"] = []doc{{"groupId": p.GroupID, "description": p.Description}}
	} else {
		out["ipRanges"] = []doc{{"cidrIp": p.CIDR, "description": p.Description}}
	}
	return out
}

func (f form) permissions() []Permission {
	var permissions []Permission
	for _, p := range f.structures("IpPermissions") {
		for _, source := range append(p.structures("IpRanges"), p.structures("Groups")...) {
			permissions = append(permissions, Permission{
				Protocol: p["IpProtocol"], FromPort: p.number("FromPort"), ToPort: p.number("ToPort"),
				CIDR: source["CidrIp"], GroupID: source["GroupId"], Description: source["Description"],
			})
		}
	}
	return permissions
}
