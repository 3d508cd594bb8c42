package model

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/address"
)

// MaxNameLength is AWS's limit for the name of a load balancer or a target group.
const MaxNameLength = 32

// Domains lists the DNS domains of AWS's partitions, each with a dot before it.
func Domains() []string {
	return []string{".amazonaws.com", ".amazonaws.com.cn", ".amazonaws.eu", ".c2s.ic.gov", ".sc2s.sgov.gov", ".cloud.adc-e.uk", ".csp.hci.ic.gov"}
}

// IsLoadBalancerHost says whether a host name is that of a load balancer of any type.
func IsLoadBalancerHost(host string) bool {
	return networkDNSName.MatchString(HostOf(host)) || OtherDNSName.MatchString(HostOf(host))
}

var (
	anyDomain = `(?:` + strings.ReplaceAll(strings.Join(Domains(), "|"), ".", `\.`) + `)`

	loadBalancerARN = regexp.MustCompile(
		`^arn:aws[a-z-]*:elasticloadbalancing:([a-z0-9-]+):\d{12}:loadbalancer/(net|app|gwy)/([A-Za-z0-9-]{1,32})/[0-9a-f]+$`)
	// A Network Load Balancer answers as <name>-<id>.elb.<region>.amazonaws.com,
	// and under that name with a zone or "dualstack" before it.
	networkDNSName = regexp.MustCompile(
		`^(?:[a-z0-9-]+\.)?([a-z0-9-]+\.elb\.([a-z0-9-]+)` + anyDomain + `)$`)
	// The console's address for a load balancer ends in its ARN.
	consoleARN = regexp.MustCompile(`^https://.*loadBalancerArn=([^;&]+)`)
	// Application and Classic Load Balancers have the region before "elb".
	OtherDNSName = regexp.MustCompile(`\.[a-z0-9-]+\.elb` + anyDomain + `$`)
	partARN      = regexp.MustCompile(`^arn:aws[a-z-]*:elasticloadbalancing:.*:(listener|targetgroup)/`)
	// An EKS cluster's ARN is also the name of its kubeconfig context.
	clusterARNPrefix = regexp.MustCompile(`^arn:aws[a-z-]*:eks:[a-z0-9-]+:\d{12}:cluster/`)
	validName        = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`)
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

// Region returns the region in the ARN.
func (a ARN) Region() string { return a.parsed().Region }

// Account returns the account ID in the ARN.
func (a ARN) Account() string { return a.parsed().AccountID }

func (a ARN) parsed() arn.ARN {
	parsed, _ := arn.Parse(string(a)) // A malformed one has no parts.
	return parsed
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
			return Reference{}, fmt.Errorf("%q is not a Network Load Balancer. Its ARN has loadbalancer/%s/, not loadbalancer/net/",
				match[3], match[2])
		}
		return Reference{ARN: ARN(given), Region: match[1]}, nil
	}
	if match := networkDNSName.FindStringSubmatch(HostOf(given)); match != nil {
		return Reference{DNSName: match[1], Region: match[2]}, nil
	}
	if OtherDNSName.MatchString(HostOf(given)) {
		return Reference{}, fmt.Errorf("%q is the DNS name of an Application or Classic Load Balancer, not of a Network Load Balancer", text)
	}
	if match := partARN.FindStringSubmatch(given); match != nil {
		return Reference{}, fmt.Errorf("%q is the ARN of a %s, not of its load balancer", text, strings.Replace(match[1], "group", " group", 1))
	}
	return Reference{}, fmt.Errorf("%q is neither the ARN of a Network Load Balancer nor its DNS name. "+
		"An ARN looks like arn:aws:elasticloadbalancing:<region>:<account>:loadbalancer/net/<name>/<id>. "+
		"A DNS name looks like <name>-<id>.elb.<region>.amazonaws.com", text)
}

// HostOf returns the host name in a URL or a pasted DNS name.
func HostOf(text string) string {
	if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
		text = parsed.Hostname()
	} else if host, _, err := net.SplitHostPort(text); err == nil {
		text = host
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
	case len(name) > MaxNameLength:
		return fmt.Errorf("%q has %d characters. A load balancer's name has at most %d", name, len(name), MaxNameLength)
	case !validName.MatchString(name):
		return fmt.Errorf("%q is not a load balancer name. Use letters, digits and hyphens, and do not start or end with a hyphen", name)
	case strings.HasPrefix(strings.ToLower(name), "internal-"):
		return fmt.Errorf("%q starts with \"internal-\". AWS reserves that for the DNS names of internal load balancers. Choose another name", name)
	}
	return nil
}

// ParseClusterName reads a cluster's name as its controller tags it, or an EKS cluster's ARN.
func ParseClusterName(text string) (string, error) {
	name := WithoutClusterARN(text)
	if strings.HasPrefix(name, "arn:") || strings.Contains(name, "://") || !tagText.MatchString(name) || name == "" {
		return "", fmt.Errorf("%q is not a cluster's name. Give the name that the controller puts in its tags, or an EKS cluster's ARN", text)
	}
	return name, nil
}

// WithoutClusterARN returns the name in an EKS cluster's ARN, or else the text as it is.
func WithoutClusterARN(text string) string {
	return strings.TrimSpace(clusterARNPrefix.ReplaceAllString(strings.TrimSpace(text), ""))
}

// ParseCertificateARN reads the ARN of a certificate in Certificate Manager or IAM.
func ParseCertificateARN(text string) (string, error) {
	text = strings.TrimSpace(text)
	if kind, _, _ := strings.Cut(ARN(text).parsed().Resource, "/"); kind != "certificate" && kind != "server-certificate" {
		return "", errors.New("this is not a certificate's ARN, such as arn:aws:acm:<region>:<account>:certificate/<id>") // It may be a key, so it is not quoted.
	}
	return text, nil
}

// sourceNATBits is the length that AWS demands of a source NAT prefix.
const sourceNATBits = 80

// ParseSourceNATPrefix reads an IPv6 prefix that a zone sends from.
func ParseSourceNATPrefix(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
	if err != nil || prefix.Bits() != sourceNATBits || prefix != prefix.Masked() {
		return netip.Prefix{}, fmt.Errorf("%q is not an IPv6 prefix of length %d, such as 2001:db8:0:1:ffff::/80. Leave it out to let AWS choose", text, sourceNATBits)
	}
	return prefix, nil
}

// An IDKind is the prefix of one kind of EC2 ID.
type IDKind string

// The kinds of EC2 ID that users give.
const (
	VPCID           IDKind = "vpc-"
	SubnetID        IDKind = "subnet-"
	AllocationID    IDKind = "eipalloc-"
	SecurityGroupID IDKind = "sg-"
)

var idSuffix = regexp.MustCompile(`^[0-9a-z-]+$`)

// Parse reads an ID of this kind, in any letter case and with spaces around.
func (k IDKind) Parse(text string) (string, error) {
	id := strings.ToLower(strings.TrimSpace(text))
	if _, err := address.Parse(id); err == nil && k == AllocationID {
		return "", fmt.Errorf("%q is an address, not an allocation ID. Give it as public_ip", text)
	}
	if suffix, ok := strings.CutPrefix(id, string(k)); !ok || !idSuffix.MatchString(suffix) {
		return "", fmt.Errorf("%q is not an ID of the form %s0123456789abcdef0", text, k)
	}
	return id, nil
}

// ParseElasticIP reads the address of an Elastic IP.
func ParseElasticIP(text string) (netip.Addr, error) {
	if _, err := AllocationID.Parse(text); err == nil {
		return netip.Addr{}, fmt.Errorf("%q is an allocation ID, not an address. Give it as allocation_id", text)
	}
	return address.Parse(text)
}
