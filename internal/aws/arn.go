package aws

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

const maxNameLength = 32

var (
	loadBalancerARN = regexp.MustCompile(
		`^arn:aws[a-z-]*:elasticloadbalancing:([a-z0-9-]+):\d{12}:loadbalancer/(net|app|gwy)/([A-Za-z0-9-]{1,32})/[0-9a-f]+$`)
	// A Network Load Balancer answers as <name>-<id>.elb.<region>.amazonaws.com,
	// and under that name with a zone or "dualstack" before it.
	networkDNSName = regexp.MustCompile(
		`^(?:[a-z0-9-]+\.)?([a-z0-9-]+\.elb\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?)$`)
	// The console's address for a load balancer ends in its ARN.
	consoleARN = regexp.MustCompile(`^https://.*loadBalancerArn=([^;&]+)`)
	validName  = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`)
)

// ARN is the Amazon Resource Name of a load balancer, listener or target group.
type ARN string

// Name is the name of the load balancer or target group, as the ARN spells it.
func (a ARN) Name() string {
	parts := strings.Split(a.resource(), "/")
	switch {
	case parts[0] == "targetgroup" && len(parts) == 3:
		return parts[1]
	case len(parts) >= 4:
		return parts[2]
	}
	return ""
}

// InterfaceDescription is what EC2 calls the network interfaces of this load balancer.
func (a ARN) InterfaceDescription() string {
	return "ELB " + strings.TrimPrefix(a.resource(), "loadbalancer/")
}

func (a ARN) resource() string {
	return string(a[strings.LastIndex(string(a), ":")+1:])
}

// Reference names a Network Load Balancer by ARN or by DNS name.
type Reference struct {
	ARN     ARN
	DNSName string
	Region  string
}

// ParseReference reads an ARN, a DNS name or a console address, as people paste them.
func ParseReference(text string) (Reference, error) {
	given := strings.TrimSpace(text)
	if match := consoleARN.FindStringSubmatch(given); match != nil {
		if unescaped, err := url.PathUnescape(match[1]); err == nil {
			given = unescaped
		}
	}
	given = strings.TrimSuffix(given, "/")
	if match := loadBalancerARN.FindStringSubmatch(given); match != nil {
		if match[2] != "net" {
			return Reference{}, fmt.Errorf("%q is not a Network Load Balancer: its ARN has loadbalancer/%s/, not loadbalancer/net/",
				match[3], match[2])
		}
		return Reference{ARN: ARN(given), Region: match[1]}, nil
	}
	if match := networkDNSName.FindStringSubmatch(hostOf(given)); match != nil {
		return Reference{DNSName: match[1], Region: match[2]}, nil
	}
	return Reference{}, fmt.Errorf("%q is neither the ARN of a Network Load Balancer "+
		"(arn:aws:elasticloadbalancing:<region>:<account>:loadbalancer/net/<name>/<id>) "+
		"nor its DNS name (<name>-<id>.elb.<region>.amazonaws.com)", text)
}

func hostOf(text string) string {
	if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
		text = parsed.Hostname()
	}
	return strings.TrimSuffix(strings.ToLower(text), ".")
}

// Matches says whether the reference names the load balancer.
func (r Reference) Matches(lb LoadBalancer) bool {
	if r.ARN != "" {
		return r.ARN == lb.ARN
	}
	return strings.EqualFold(r.DNSName, lb.DNSName)
}

func (r Reference) String() string {
	if r.ARN != "" {
		return string(r.ARN)
	}
	return r.DNSName
}

// CheckName says why AWS would refuse name for a load balancer.
func CheckName(name string) error {
	switch {
	case len(name) > maxNameLength:
		return fmt.Errorf("%q has %d characters; a load balancer's name has at most %d", name, len(name), maxNameLength)
	case !validName.MatchString(name):
		return fmt.Errorf("%q is not a load balancer name: use letters, digits and hyphens, with no hyphen first or last", name)
	case strings.HasPrefix(strings.ToLower(name), "internal-"):
		return fmt.Errorf("%q starts with \"internal-\", which AWS keeps for the DNS names of internal load balancers", name)
	}
	return nil
}

// An IDKind is the prefix of one kind of EC2 ID.
type IDKind string

// The kinds of EC2 ID that users give.
const (
	SubnetID        IDKind = "subnet-"
	AllocationID    IDKind = "eipalloc-"
	SecurityGroupID IDKind = "sg-"
)

var idSuffix = regexp.MustCompile(`^[0-9a-z-]+$`)

// Parse reads an ID of this kind, in any letter case and with spaces around.
func (k IDKind) Parse(text string) (string, error) {
	id := strings.ToLower(strings.TrimSpace(text))
	if _, err := address.Parse(id); err == nil && k == AllocationID {
		return "", fmt.Errorf("%q is an address, not an allocation ID; give it as public_ip", text)
	}
	if suffix, ok := strings.CutPrefix(id, string(k)); !ok || !idSuffix.MatchString(suffix) {
		return "", fmt.Errorf("%q is not an ID of the form %s0123456789abcdef0", text, k)
	}
	return id, nil
}
