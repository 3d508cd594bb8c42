package awsapi

import (
	"slices"
)

// SecurityGroup is a security group with its inbound rules.
type SecurityGroup struct {
	ID, Name, Description, VPCID string
	Ingress                      []Permission
	Tags                         Tags
}

// Permission is one inbound rule, from a CIDR or from another group.
type Permission struct {
	Protocol         string
	FromPort, ToPort int
	CIDR, GroupID    string
	Description      string
}

// sameTraffic ignores the description, as AWS does.
func (p Permission) sameTraffic(other Permission) bool {
	p.Description = other.Description
	return p == other
}

// SecurityGroup finds a group by its ID.
func (a *Account) SecurityGroup(id string) (*SecurityGroup, error) {
	if group := find(a.SecurityGroups, func(g SecurityGroup) bool { return g.ID == id }); group != nil {
		return group, nil
	}
	return nil, refuse("InvalidGroup.NotFound", "The security group '%s' does not exist", id)
}

// CreateSecurityGroup makes a group and returns it with its ID.
func (a *Account) CreateSecurityGroup(group SecurityGroup) (SecurityGroup, error) {
	if !slices.ContainsFunc(a.VPCs, func(v VPC) bool { return v.ID == group.VPCID }) {
		return group, refuse("InvalidVpcID.NotFound", "The vpc ID '%s' does not exist", group.VPCID)
	}
	if slices.ContainsFunc(a.SecurityGroups, func(g SecurityGroup) bool { return g.Name == group.Name && g.VPCID == group.VPCID }) {
		return group, refuse("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'", group.Name, group.VPCID)
	}
	group.ID = "sg-0" + a.newID()
	a.SecurityGroups = append(a.SecurityGroups, group)
	return group, nil
}

// DeleteSecurityGroup deletes a group that no interface uses and no other group's rule names.
func (a *Account) DeleteSecurityGroup(id string) error {
	if _, err := a.SecurityGroup(id); err != nil {
		return err
	}
	used := slices.ContainsFunc(a.Interfaces, func(i Interface) bool { return slices.Contains(i.SecurityGroups, id) })
	named := slices.ContainsFunc(a.SecurityGroups, func(g SecurityGroup) bool {
		return g.ID != id && slices.ContainsFunc(g.Ingress, func(p Permission) bool { return p.GroupID == id })
	})
	if used || named {
		return refuse("DependencyViolation", "resource %s has a dependent object", id)
	}
	a.SecurityGroups = slices.DeleteFunc(a.SecurityGroups, func(g SecurityGroup) bool { return g.ID == id })
	return nil
}

// AuthorizeIngress adds inbound rules to a group.
func (a *Account) AuthorizeIngress(id string, permissions ...Permission) error {
	group, err := a.SecurityGroup(id)
	if err != nil {
		return err
	}
	for _, permission := range permissions {
		if slices.ContainsFunc(group.Ingress, permission.sameTraffic) {
			return refuse("InvalidPermission.Duplicate", "the specified rule already exists")
		}
		group.Ingress = append(group.Ingress, permission)
	}
	return nil
}

// RevokeIngress removes inbound rules from a group.
func (a *Account) RevokeIngress(id string, permissions ...Permission) error {
	group, err := a.SecurityGroup(id)
	if err != nil {
		return err
	}
	for _, permission := range permissions {
		if !slices.ContainsFunc(group.Ingress, permission.sameTraffic) {
			return refuse("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
		}
		group.Ingress = slices.DeleteFunc(group.Ingress, permission.sameTraffic)
	}
	return nil
}

// checkGroups is Elastic Load Balancing's test of the groups it is given.
func (a *Account) checkGroups(ids []string, vpcID string) error {
	for _, id := range ids {
		if group, err := a.SecurityGroup(id); err != nil || group.VPCID != vpcID {
			return refuse("InvalidSecurityGroup", "Security group '%s' is not valid", id)
		}
	}
	return nil
}
