package awsapi

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Attributes that the controllers and the tests care about.
const (
	DeletionProtection  = "deletion_protection.enabled"
	CrossZone           = "load_balancing.cross_zone.enabled"
	DenyInternetGateway = "ipv6.deny_all_igw_traffic"
	PreserveClientIP    = "preserve_client_ip.enabled"
)

const secondaryIPs = "secondary_ips.auto_assigned.per_subnet"

// attribute is one key's default, and the values that it takes.
type attribute struct {
	initial string
	takes   func(string) bool
}

// attributeTable holds every key that one object has.
type attributeTable map[string]attribute

func flag(initial bool) attribute {
	return attribute{strconv.FormatBool(initial), func(value string) bool { return value == "true" || value == "false" }}
}

func oneOf(initial string, others ...string) attribute {
	return attribute{initial, func(value string) bool { return value == initial || slices.Contains(others, value) }}
}

func between(initial string, least, most int) attribute {
	return attribute{initial, func(value string) bool {
		n, err := strconv.Atoi(value)
		return value == initial || err == nil && n >= least && n <= most
	}}
}

var (
	bucketName = attribute{takes: regexp.MustCompile(`^([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])?$`).MatchString}
	logPrefix  = attribute{takes: func(value string) bool {
		return strings.Trim(value, "/") == value && !strings.Contains(value, "AWSLogs")
	}}
)

// logKinds are the logs that a load balancer can write to a bucket.
var logKinds = []string{"access_logs", "connection_logs", "health_check_logs"}

func (t attributeTable) addLogs(kinds ...string) {
	for _, kind := range kinds {
		t[kind+".s3.enabled"], t[kind+".s3.bucket"], t[kind+".s3.prefix"] = flag(false), bucketName, logPrefix
	}
}

func (t attributeTable) defaults() map[string]string {
	values := map[string]string{}
	for key, known := range t {
		values[key] = known.initial
	}
	return values
}

// changed returns current with changes made, and with the default for each key that neither has.
func (t attributeTable) changed(current, changes map[string]string) (map[string]string, error) {
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		known, exists := t[key]
		if !exists {
			return nil, invalid("Attribute key '%s' is not recognized", key)
		}
		if !known.takes(changes[key]) {
			return nil, invalid("The value '%s' is not valid for the attribute '%s'", changes[key], key)
		}
	}
	values := t.defaults()
	maps.Copy(values, current)
	maps.Copy(values, changes)
	return values, nil
}

func (lb LoadBalancer) attributeTable() attributeTable {
	table := attributeTable{DeletionProtection: flag(false), DenyInternetGateway: flag(lb.Scheme == Internal), "zonal_shift.config.enabled": flag(false)}
	if lb.Type == TypeNetwork {
		table.addLogs("access_logs")
		table[CrossZone], table[secondaryIPs] = flag(false), between("0", 0, 7)
		table["dns_record.client_routing_policy"] = oneOf("any_availability_zone", "availability_zone_affinity", "partial_availability_zone_affinity")
		return table
	}
	table.addLogs(logKinds...)
	maps.Copy(table, attributeTable{
		CrossZone:                                                  oneOf("true"),
		"idle_timeout.timeout_seconds":                             between("60", 1, 4000),
		"client_keep_alive.seconds":                                between("3600", 60, 604800),
		"routing.http.desync_mitigation_mode":                      oneOf("defensive", "monitor", "strictest"),
		"routing.http.drop_invalid_header_fields.enabled":          flag(false),
		"routing.http.preserve_host_header.enabled":                flag(false),
		"routing.http.x_amzn_tls_version_and_cipher_suite.enabled": flag(false),
		"routing.http.xff_client_port.enabled":                     flag(false),
		"routing.http.xff_header_processing.mode":                  oneOf("append", "preserve", "remove"),
		"routing.http2.enabled":                                    flag(true),
		"waf.fail_open.enabled":                                    flag(false),
	})
	return table
}

// ModifyAttributes sets the named attributes of a load balancer and leaves the rest.
func (a *Account) ModifyAttributes(arn string, attributes map[string]string) error {
	lb, err := a.LoadBalancer(arn)
	if err != nil {
		return err
	}
	values, err := lb.attributeTable().changed(lb.Attributes, attributes)
	if err != nil {
		return err
	}
	for _, kind := range logKinds {
		if values[kind+".s3.enabled"] == "true" && values[kind+".s3.bucket"] == "" {
			return invalid("The value of '%s.s3.bucket' cannot be empty", kind)
		}
	}
	if form(values).number(secondaryIPs) < form(lb.Attributes).number(secondaryIPs) {
		return misconfigured("The value of '%s' cannot be decreased", secondaryIPs)
	}
	lb.Attributes = values
	return nil
}

func (l Listener) attributeTable() attributeTable {
	switch l.Protocol {
	case "TCP", "TCP_UDP":
		return attributeTable{"tcp.idle_timeout.seconds": between("350", 60, 6000)}
	case "HTTP", "HTTPS":
		return attributeTable{"routing.http.response.server.enabled": flag(true)}
	}
	return nil
}

// ModifyListenerAttributes sets the named attributes of a listener and leaves the rest.
func (a *Account) ModifyListenerAttributes(arn string, attributes map[string]string) error {
	listener, err := a.Listener(arn)
	if err != nil {
		return err
	}
	values, err := listener.attributeTable().changed(listener.Attributes, attributes)
	if err == nil {
		listener.Attributes = values
	}
	return err
}

func (g TargetGroup) attributeTable() attributeTable {
	const health = "target_group_health."
	table := attributeTable{
		"deregistration_delay.timeout_seconds": between("300", 0, 3600),
		"stickiness.enabled":                   flag(false),
		CrossZone:                              oneOf("use_load_balancer_configuration", "true", "false"),

		health + "dns_failover.minimum_healthy_targets.count":                 between("1", 1, 3000),
		health + "dns_failover.minimum_healthy_targets.percentage":            between("off", 1, 100),
		health + "unhealthy_state_routing.minimum_healthy_targets.count":      between("1", 1, 3000),
		health + "unhealthy_state_routing.minimum_healthy_targets.percentage": between("off", 1, 100),
	}
	if strings.HasPrefix(g.Protocol, "HTTP") {
		table["stickiness.type"] = oneOf("lb_cookie", "app_cookie")
		table["stickiness.lb_cookie.duration_seconds"] = between("86400", 1, 604800)
		table["load_balancing.algorithm.type"] = oneOf("round_robin", "least_outstanding_requests", "weighted_random")
		table["slow_start.duration_seconds"] = between("0", 30, 900)
		return table
	}
	udp := carriesUDP(g.Protocol)
	maps.Copy(table, attributeTable{
		PreserveClientIP:            flag(g.TargetType != "ip"),
		"proxy_protocol_v2.enabled": flag(false),
		"stickiness.type":           oneOf("source_ip"),

		"deregistration_delay.connection_termination.enabled":          flag(udp),
		"target_health_state.unhealthy.connection_termination.enabled": flag(!udp),
		"target_health_state.unhealthy.draining_interval_seconds":      between("0", 0, 360000),
	})
	if udp {
		table[PreserveClientIP] = oneOf("true")
	}
	return table
}

// ModifyTargetGroupAttributes sets the named attributes of a target group and leaves the rest.
func (a *Account) ModifyTargetGroupAttributes(arn string, attributes map[string]string) error {
	group, err := a.TargetGroup(arn)
	if err != nil {
		return err
	}
	values, err := group.attributeTable().changed(group.Attributes, attributes)
	if err == nil {
		group.Attributes = values
	}
	return err
}
