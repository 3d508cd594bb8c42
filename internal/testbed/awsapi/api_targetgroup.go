package awsapi

import "slices"

func (f form) healthCheck() HealthCheck {
	return HealthCheck{
		Protocol: f["HealthCheckProtocol"], Port: f["HealthCheckPort"], Path: f["HealthCheckPath"], Matcher: f["Matcher.HttpCode"],
		Interval: f.number("HealthCheckIntervalSeconds"), Timeout: f.number("HealthCheckTimeoutSeconds"),
		Healthy: f.number("HealthyThresholdCount"), Unhealthy: f.number("UnhealthyThresholdCount"),
	}
}

func (f form) targets() []Target {
	return each(f.structures("Targets"), func(t form) Target { return Target{ID: t["Id"], Port: t.number("Port")} })
}

func createTargetGroup(c call) (doc, error) {
	group, err := c.CreateTargetGroup(TargetGroup{
		Name: c.form["Name"], VPCID: c.form["VpcId"], Protocol: c.form["Protocol"], Port: c.number("Port"), ProtocolVersion: c.form["ProtocolVersion"],
		TargetType: c.form["TargetType"], IPAddressType: c.form["IpAddressType"], Health: c.healthCheck(), Tags: c.pairs("Tags"),
	})
	return doc{"TargetGroups": []doc{c.targetGroupDoc(group)}}, err
}

func modifyTargetGroup(c call) (doc, error) {
	group, err := c.TargetGroup(c.form["TargetGroupArn"])
	if err != nil {
		return nil, err
	}
	group.Health, err = c.healthCheck().over(group.Health)
	return doc{"TargetGroups": []doc{c.targetGroupDoc(*group)}}, err
}

func describeTargetGroups(c call) (doc, error) {
	found, lb, arns, names := c.TargetGroups, c.form["LoadBalancerArn"], c.list("TargetGroupArns"), c.list("Names")
	var err error
	switch {
	case min(len(lb), 1)+min(len(arns), 1)+min(len(names), 1) > 1:
		err = invalid("Only one of a load balancer ARN, target group names and target group ARNs can be specified")
	case lb != "":
		_, err = c.LoadBalancer(lb)
		found = where(found, func(g TargetGroup) bool { return slices.Contains(c.LoadBalancersUsing(g.ARN), lb) })
	case len(arns) > 0:
		found, err = batch(arns, c.TargetGroup)
	case len(names) > 0:
		found, err = batch(names, func(name string) (*TargetGroup, error) {
			if group := c.TargetGroupNamed(name); group != nil {
				return group, nil
			}
			return nil, errNoTargetGroup
		})
	}
	if err != nil {
		return nil, err
	}
	return elbPage(c, "TargetGroups", found, func(g TargetGroup) string { return g.ARN }, c.targetGroupDoc)
}

func (c call) targetGroupDoc(g TargetGroup) doc {
	out := doc{
		"TargetGroupArn": g.ARN, "TargetGroupName": g.Name, "VpcId": g.VPCID, "Protocol": g.Protocol, "Port": g.Port, "ProtocolVersion": g.ProtocolVersion,
		"TargetType": g.TargetType, "IpAddressType": g.IPAddressType, "LoadBalancerArns": c.LoadBalancersUsing(g.ARN),
		"HealthCheckEnabled": true, "HealthCheckProtocol": g.Health.Protocol, "HealthCheckPort": g.Health.Port, "HealthCheckPath": g.Health.Path,
		"HealthCheckIntervalSeconds": g.Health.Interval, "HealthCheckTimeoutSeconds": g.Health.Timeout,
		"HealthyThresholdCount": g.Health.Healthy, "UnhealthyThresholdCount": g.Health.Unhealthy,
	}
	if g.Health.Matcher != "" {
		out["Matcher"] = doc{"HttpCode": g.Health.Matcher}
	}
	return out
}

// targetGroupAttributes serves the read and the write, which is a read that brings attributes.
func targetGroupAttributes(c call) (doc, error) {
	group, err := c.TargetGroup(c.form["TargetGroupArn"])
	if err != nil {
		return nil, err
	}
	err = c.ModifyTargetGroupAttributes(group.ARN, c.pairs("Attributes"))
	return doc{"Attributes": pairDocs(group.Attributes, "Key", "Value")}, err
}

func describeTargetHealth(c call) (doc, error) {
	group, err := c.TargetGroup(c.form["TargetGroupArn"])
	if err != nil {
		return nil, err
	}
	asked := c.targets()
	if len(asked) == 0 {
		asked = group.Targets
	}
	return doc{"TargetHealthDescriptions": each(asked, func(t Target) doc {
		health := TargetHealth{State: "healthy"}
		switch {
		case !slices.Contains(group.Targets, t):
			health = TargetHealth{State: "unused", Reason: "Target.NotRegistered", Description: "Target is not registered to the target group"}
		case c.health != nil:
			health = c.health(c.Account, *group, t)
		}
		return doc{
			"Target":       doc{"Id": t.ID, "Port": t.Port},
			"TargetHealth": doc{"State": health.State, "Reason": health.Reason, "Description": health.Description},
		}
	})}, nil
}
