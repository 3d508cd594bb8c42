package tf

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/binding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/targets"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/cluster/targetgroupbinding"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

type bindingModel struct {
	LoadBalancerARN  types.String   `tfsdk:"load_balancer_arn"`
	Port             types.Int32    `tfsdk:"port"`
	Protocol         types.String   `tfsdk:"protocol"`
	Service          types.String   `tfsdk:"service"`
	Cluster          types.String   `tfsdk:"cluster"`
	ServicePort      types.String   `tfsdk:"service_port"`
	TargetType       types.String   `tfsdk:"target_type"`
	AddressType      types.String   `tfsdk:"ip_address_type"`
	MultiCluster     types.Bool     `tfsdk:"multi_cluster"`
	Controller       types.String   `tfsdk:"controller"`
	CertificateARN   types.String   `tfsdk:"certificate_arn"`
	SSLPolicy        types.String   `tfsdk:"ssl_policy"`
	ALPNPolicy       types.String   `tfsdk:"alpn_policy"`
	MoreCertificates types.Set      `tfsdk:"additional_certificate_arns"`
	AllowFrom        types.Set      `tfsdk:"allow_from_security_groups"`
	WaitForTargets   types.Bool     `tfsdk:"wait_for_targets"`
	HealthCheck      types.Object   `tfsdk:"health_check"`
	Tags             types.Map      `tfsdk:"tags"`
	Attributes       types.Map      `tfsdk:"target_group_attributes"`
	ForceDestroy     types.Bool     `tfsdk:"force_destroy"`
	Timeouts         timeouts.Value `tfsdk:"timeouts"`

	ID             types.String `tfsdk:"id"`
	DNSName        types.String `tfsdk:"dns_name"`
	BindingName    types.String `tfsdk:"binding_name"`
	ListenerARN    types.String `tfsdk:"listener_arn"`
	TargetGroupARN types.String `tfsdk:"target_group_arn"`
	DefaultTags    types.Map    `tfsdk:"default_tags"`
	InSync         types.Bool   `tfsdk:"in_sync"`
}

func (m bindingModel) spec() binding.Spec {
	return binding.Spec{
		Port:             m.Port.ValueInt32(),
		Protocol:         cmp.Or(listenerProtocolFormat.Value(m.Protocol), model.TCP),
		CertificateARN:   attrs.Text(m.CertificateARN),
		SSLPolicy:        attrs.Text(m.SSLPolicy),
		ALPNPolicy:       alpnFormat.Value(m.ALPNPolicy),
		MoreCertificates: itemsOf(certificateFormat, m.MoreCertificates),
		Service:          attrs.ServiceName.Value(m.Service),
		TargetType:       cmp.Or(targetTypeFormat.Value(m.TargetType), model.TargetPods),
		IPv6:             targetFamilyFormat.Value(m.AddressType) == targetsIPv6,
		HealthCheck:      decodeHealthCheck(m.HealthCheck),
		Tags:             model.Tags(attrs.TextMap(m.DefaultTags)).With(attrs.TextMap(m.Tags)),
		Attributes:       attrs.TextMap(m.Attributes),
	}
}

// id finds the binding's parts as far as they are known: for a new one, only its port.
func (m bindingModel) id() binding.ID {
	id, err := binding.ParseID(m.ID.ValueString())
	if err != nil {
		id = binding.ID{LoadBalancer: referenceFormat.Value(m.LoadBalancerARN), Port: m.Port.ValueInt32()}
	}
	id.GroupName, id.Listener = m.BindingName.ValueString(), model.ARN(m.ListenerARN.ValueString())
	return id
}

func (m bindingModel) identity() bindingIdentity {
	return bindingIdentity{LoadBalancerARN: types.StringValue(m.id().LoadBalancer.String()), Port: m.Port}
}

func (m bindingModel) defaultServicePort() string { return strconv.Itoa(int(m.Port.ValueInt32())) }

// targetGroupBinding is the Kubernetes half. Its API is zero while the controller is not known.
func (m bindingModel) targetGroupBinding() targetgroupbinding.Binding {
	spec := m.spec()
	return targetgroupbinding.Binding{
		BindingName: targetgroupbinding.BindingName{
			API: targets.APIOf(bindingControllerFormat.Value(m.Controller)), Namespace: spec.Service.Namespace, Name: m.BindingName.ValueString(),
		},
		ServiceName:    spec.Service.Name,
		ServicePort:    cmp.Or(servicePortFormat.Value(m.ServicePort), m.defaultServicePort()),
		TargetGroupARN: m.TargetGroupARN.ValueString(),
		TargetType:     string(spec.TargetType),
		MultiCluster:   m.MultiCluster.ValueBool(),
		Admission:      targetgroupbinding.Admission{From: itemsOf(securityGroupFormat, m.AllowFrom), UDP: spec.Protocol.CarriesUDP()},
	}
}

// on sets what follows from the load balancer and the binding's name.
func (m bindingModel) on(lb model.LoadBalancer, name string) bindingModel {
	m.ID = types.StringValue(binding.ID{LoadBalancer: model.Reference{ARN: lb.ARN}, Port: m.Port.ValueInt32()}.String())
	m.DNSName, m.BindingName = types.StringValue(lb.DNSName), types.StringValue(name)
	return m
}

// declaration is the binding as far as the model knows it.
func (m bindingModel) declaration() binding.Declaration {
	return binding.Declaration{
		ID: m.id(), Spec: m.spec(), Cluster: attrs.ClusterName.Value(m.Cluster), InCluster: m.targetGroupBinding(),
		Force: m.ForceDestroy.ValueBool(), WaitForTargets: m.WaitForTargets.ValueBool(),
	}
}

// applied fills in what the plan left unknown. What a failed apply did not get to is null, since state cannot hold an unknown value.
func (m bindingModel) applied(result binding.Result) bindingModel {
	made := result.Made
	m = m.on(result.LoadBalancer, made.ID.GroupName)
	m.Controller = attrs.KeepPlanned(m.Controller, types.StringValue(string(targets.ControllerOfAPI(made.InCluster.API))))
	m.TargetGroupARN = attrs.KeepPlanned(m.TargetGroupARN, attrs.StringOrNull(made.InCluster.TargetGroupARN))
	m.ListenerARN = attrs.KeepPlanned(m.ListenerARN, attrs.StringOrNull(string(made.ID.Listener)))
	return m
}

// newBindingModel is the state that an import starts from, with every default set.
func newBindingModel(ctx context.Context, live binding.Binding, ignore ownership.IgnoreRules) bindingModel {
	family := targetsIPv4
	if live.Group.IPv6 {
		family = targetsIPv6
	}
	m := bindingModel{
		LoadBalancerARN:  types.StringValue(string(live.LoadBalancer.ARN)),
		Port:             types.Int32Value(live.Listener.Port),
		Protocol:         types.StringValue(string(live.Listener.Protocol)),
		Service:          attrs.StringOrNull(live.Group.BoundService().String()),
		TargetType:       types.StringValue(string(live.Group.TargetType)),
		AddressType:      types.StringValue(string(family)),
		MultiCluster:     types.BoolValue(false),
		HealthCheck:      types.ObjectNull(healthCheckTypes),
		Tags:             mapOrNull(binding.DeclarableTags(live.Group, ignore)),
		DefaultTags:      types.MapNull(types.StringType),
		MoreCertificates: types.SetNull(types.StringType),
		AllowFrom:        types.SetNull(types.StringType),
		Attributes:       types.MapNull(types.StringType),
		ForceDestroy:     types.BoolValue(false),
		Timeouts:         attrs.NoTimeouts(ctx),
	}
	m.ServicePort = types.StringValue(m.defaultServicePort())
	return m.on(live.LoadBalancer, live.Group.Name).refreshed(live)
}

// refreshed takes the AWS half's live values.
func (m bindingModel) refreshed(live binding.Binding) bindingModel {
	m.InSync = types.BoolValue(len(live.Faults(m.spec())) == 0)
	if live.Listener.ARN != "" {
		m.ListenerARN = types.StringValue(string(live.Listener.ARN))
		m.CertificateARN = textFormat.Refresh(m.CertificateARN, live.Listener.CertificateARN)
		if attrs.Text(m.SSLPolicy) != "" {
			m.SSLPolicy = textFormat.Refresh(m.SSLPolicy, live.Listener.SSLPolicy)
		}
		if attrs.Text(m.ALPNPolicy) != "" {
			m.ALPNPolicy = alpnFormat.Refresh(m.ALPNPolicy, string(live.Listener.ALPNPolicy))
		}
	}
	if live.Group.ARN != "" {
		m.TargetGroupARN = types.StringValue(string(live.Group.ARN))
		m.HealthCheck = refreshHealthCheck(m.HealthCheck, live.Group.HealthCheck)
		m.Tags = refreshKeys(m.Tags, live.Group.Tags)
	}
	return m
}

// refreshedFromCluster takes the TargetGroupBinding's live values.
func (m bindingModel) refreshedFromCluster(live targetgroupbinding.Binding, group model.TargetGroup) bindingModel {
	if len(binding.FaultsInCluster(live, group)) > 0 {
		m.InSync = types.BoolValue(false)
	}
	// During a move, the values are those of the move.
	if live.Name == "" || !live.Partner.IsZero() {
		return m
	}
	if live.ServicePort != m.targetGroupBinding().ServicePort {
		m.ServicePort = types.StringValue(live.ServicePort)
	}
	if !slices.Equal(live.Admission.From, m.targetGroupBinding().Admission.From) {
		m.AllowFrom = attrs.StringSet(live.Admission.From)
	}
	m.Service = attrs.ServiceName.Refresh(m.Service, live.Service().String())
	m.Controller = refreshOptional(bindingControllerFormat, m.Controller, string(targets.ControllerOfAPI(live.API)))
	m.MultiCluster = types.BoolValue(live.MultiCluster)
	return m
}

// isOn says whether a reference, in whichever form, is to the binding's load balancer.
func (m bindingModel) isOn(reference types.String) bool {
	lb := model.LoadBalancer{ARN: m.id().LoadBalancer.ARN, DNSName: m.DNSName.ValueString()}
	return !reference.IsUnknown() && referenceFormat.Value(reference).Matches(lb)
}

// withResults plans an existing binding's computed values. One that is out of sync may get new parts.
func (m bindingModel) withResults(config, state bindingModel) bindingModel {
	if state.isOn(m.LoadBalancerARN) {
		m.LoadBalancerARN = state.LoadBalancerARN
	}
	m.ID, m.DNSName, m.BindingName = state.ID, state.DNSName, state.BindingName
	m.ListenerARN, m.TargetGroupARN = types.StringUnknown(), types.StringUnknown()
	if config.Controller.IsNull() {
		m.Controller = types.StringUnknown()
	}
	if state.InSync.ValueBool() {
		m.ListenerARN, m.TargetGroupARN = state.ListenerARN, state.TargetGroupARN
		if config.Controller.IsNull() && !state.Controller.IsNull() {
			m.Controller = state.Controller
		}
	}
	return m
}

// changesOnlyBehaviour says that an update need not touch AWS or the cluster. Turning on
// force_destroy puts off repairs too, since it is done when the cluster is gone.
func (m bindingModel) changesOnlyBehaviour(state bindingModel) bool {
	controller := attrs.KeepPlanned(m.Controller, state.Controller)
	same := m.Service.Equal(state.Service) && m.ServicePort.Equal(state.ServicePort) && m.MultiCluster.Equal(state.MultiCluster) &&
		controller.Equal(state.Controller) && m.CertificateARN.Equal(state.CertificateARN) && m.SSLPolicy.Equal(state.SSLPolicy) &&
		m.HealthCheck.Equal(state.HealthCheck) && m.Tags.Equal(state.Tags) && m.Attributes.Equal(state.Attributes) &&
		m.ALPNPolicy.Equal(state.ALPNPolicy) && m.MoreCertificates.Equal(state.MoreCertificates) && m.AllowFrom.Equal(state.AllowFrom) &&
		m.DefaultTags.Equal(state.DefaultTags) && attrs.ClusterName.Same(m.Cluster, state.Cluster)
	return same && (state.InSync.ValueBool() || m.ForceDestroy.ValueBool() && !state.ForceDestroy.ValueBool())
}

// recorded is the state after such an update.
func (m bindingModel) recorded(state bindingModel) bindingModel {
	m.Controller = attrs.KeepPlanned(m.Controller, state.Controller)
	m.ListenerARN, m.TargetGroupARN = state.ListenerARN, state.TargetGroupARN
	return m
}

// replaces lists the changed arguments that a listener or a target group has for life.
// EKS Auto Mode deletes the target group with its TargetGroupBinding, so there that cannot move either.
func (m bindingModel) replaces(state bindingModel) path.Paths {
	want, have := m.spec(), state.spec()
	onAutoMode := bindingControllerFormat.Value(state.Controller) == model.AutoMode
	var paths path.Paths
	for name, changed := range map[string]bool{
		"load_balancer_arn": !state.isOn(m.LoadBalancerARN),
		"port":              !m.Port.Equal(state.Port),
		"protocol":          m.Protocol.IsUnknown() || want.Protocol != have.Protocol,
		"target_type":       m.TargetType.IsUnknown() || want.TargetType != have.TargetType,
		"ip_address_type":   m.AddressType.IsUnknown() || want.IPv6 != have.IPv6,
		"service":           onAutoMode && want.Service.Namespace != have.Service.Namespace,
		"cluster":           onAutoMode && !attrs.ClusterName.Same(m.Cluster, state.Cluster),
		"controller":        onAutoMode && bindingControllerFormat.Value(m.Controller) == model.LoadBalancerController,
	} {
		if changed {
			paths.Append(path.Root(name))
		}
	}
	return paths
}
