package awsapi

import (
	"cmp"
	"maps"
	"slices"
)

// listenerOver fills what the request leaves out from base.
func (f form) listenerOver(base Listener) Listener {
	base.Port, base.Protocol = cmp.Or(f.number("Port"), base.Port), cmp.Or(f["Protocol"], base.Protocol)
	base.TargetGroupARN = cmp.Or(f["DefaultActions.1.TargetGroupArn"], f["DefaultActions.1.ForwardConfig.TargetGroups.1.TargetGroupArn"], base.TargetGroupARN)
	if base.Protocol != "TLS" && base.Protocol != "HTTPS" {
		base.CertificateARN, base.SSLPolicy = "", ""
	}
	base.CertificateARN, base.SSLPolicy = cmp.Or(f["Certificates.1.CertificateArn"], base.CertificateARN), cmp.Or(f["SslPolicy"], base.SSLPolicy)
	return base
}

func createListener(c call) (doc, error) {
	listener, err := c.CreateListener(c.listenerOver(Listener{LoadBalancerARN: c.form["LoadBalancerArn"], Tags: c.pairs("Tags")}))
	return doc{"Listeners": []doc{listenerDoc(listener)}}, err
}

func modifyListener(c call) (doc, error) {
	listener, err := c.Listener(c.form["ListenerArn"])
	if err != nil {
		return nil, err
	}
	changed := c.listenerOver(*listener)
	return doc{"Listeners": []doc{listenerDoc(changed)}}, c.ModifyListener(changed)
}

func describeListeners(c call) (doc, error) {
	arn, arns := c.form["LoadBalancerArn"], c.list("ListenerArns")
	if (arn == "") == (len(arns) == 0) {
		return nil, invalid("You must specify either listener ARNs or a load balancer ARN")
	}
	found, err := batch(arns, c.Listener)
	if arn != "" {
		_, err = c.LoadBalancer(arn)
		found = slices.Collect(maps.Values(c.ListenersOf(arn)))
	}
	if err != nil {
		return nil, err
	}
	return elbPage(c, "Listeners", found, func(l Listener) string { return l.ARN }, listenerDoc)
}

func listenerDoc(l Listener) doc {
	out := doc{
		"ListenerArn": l.ARN, "LoadBalancerArn": l.LoadBalancerARN, "Port": l.Port, "Protocol": l.Protocol, "SslPolicy": l.SSLPolicy,
		"DefaultActions": []doc{{
			"Type": "forward", "TargetGroupArn": l.TargetGroupARN,
			"ForwardConfig": doc{"TargetGroups": []doc{{"TargetGroupArn": l.TargetGroupARN}}},
		}},
	}
	if l.CertificateARN != "" {
		out["Certificates"] = []doc{{"CertificateArn": l.CertificateARN}}
	}
	return out
}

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
		Name: c.form["Name"], VPCID: c.form["VpcId"], Protocol: c.form["Protocol"], Port: c.number("Port"),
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
		found = where(found, func(g TargetGroup) bool { return slices.Contains(c.loadBalancersUsing(g.ARN), lb) })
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
		"TargetGroupArn": g.ARN, "TargetGroupName": g.Name, "VpcId": g.VPCID, "Protocol": g.Protocol, "Port": g.Port,
		"TargetType": g.TargetType, "IpAddressType": g.IPAddressType, "LoadBalancerArns": c.loadBalancersUsing(g.ARN),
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
	err = setAttributes(group.Attributes, c.pairs("Attributes"))
	return doc{"Attributes": pairDocs(group.Attributes, "Key", "Value")}, err
}

func describeTargetHealth(c call) (doc, error) {
	group, err := c.TargetGroup(c.form["TargetGroupArn"])
	if err != nil {
		return nil, err
	}
	return doc{"TargetHealthDescriptions": each(group.Targets, func(t Target) doc {
		return doc{"Target": doc{"Id": t.ID, "Port": t.Port}, "TargetHealth": doc{"State": "healthy"}}
	})}, nil
}
