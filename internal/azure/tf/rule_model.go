package tf

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/model"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

var (
	ruleObjects  = nestedOf[ruleModel](ruleAttributes())
	probeObjects = nestedOf[probeModel](probeAttributes())
)

type ruleModel struct {
	Protocol            types.String `tfsdk:"protocol"`
	FrontendPort        types.Int32  `tfsdk:"frontend_port"`
	BackendPort         types.Int32  `tfsdk:"backend_port"`
	Pool                types.String `tfsdk:"backend_pool"`
	PoolID              types.String `tfsdk:"backend_address_pool_id"`
	FloatingIP          types.Bool   `tfsdk:"floating_ip_enabled"`
	TCPReset            types.Bool   `tfsdk:"tcp_reset_enabled"`
	DisableOutboundSNAT types.Bool   `tfsdk:"disable_outbound_snat"`
	IdleTimeout         types.Int32  `tfsdk:"idle_timeout_in_minutes"`
	Distribution        types.String `tfsdk:"load_distribution"`
	Probe               types.Object `tfsdk:"probe"`
}

type probeModel struct {
	Protocol    types.String `tfsdk:"protocol"`
	Port        types.Int32  `tfsdk:"port"`
	RequestPath types.String `tfsdk:"request_path"`
	Interval    types.Int32  `tfsdk:"interval_in_seconds"`
	Count       types.Int32  `tfsdk:"number_of_probes"`
	Threshold   types.Int32  `tfsdk:"probe_threshold"`
}

func (m ruleModel) rule(lb armid.ID) model.Rule {
	rule := model.Rule{
		Protocol:            ruleProtocol.Value(m.Protocol),
		FrontendPort:        m.FrontendPort.ValueInt32(),
		BackendPort:         m.BackendPort.ValueInt32(),
		Pool:                m.pool(lb),
		FloatingIP:          m.FloatingIP.ValueBool(),
		TCPReset:            m.TCPReset.ValueBool(),
		DisableOutboundSNAT: m.DisableOutboundSNAT.ValueBool(),
		IdleTimeout:         m.IdleTimeout.ValueInt32(),
		Distribution:        cmp.Or(distribution.Value(m.Distribution), model.DefaultDistribution),
	}
	if probe, ok := probeObjects.decode(m.Probe); ok {
		rule.Probe = model.Probe{
			Protocol:    cmp.Or(probeProtocol.Value(probe.Protocol), model.ProbeTCP),
			Port:        probe.Port.ValueInt32(),
			RequestPath: attrs.Text(probe.RequestPath),
			Interval:    probe.Interval.ValueInt32(),
			Count:       probe.Count.ValueInt32(),
			Threshold:   probe.Threshold.ValueInt32(),
		}
	}
	return rule
}

func (m ruleModel) pool(lb armid.ID) armid.ID {
	if name := azureName.Value(m.Pool); name != "" {
		return lb.Child(armid.PoolType, name)
	}
	return poolID.Value(m.PoolID)
}

// refreshed returns the live rule, in m's spelling wherever they agree. A pool that
// m does not give is given by name if byName is set, and otherwise by ID.
func (m ruleModel) refreshed(lb armid.ID, live model.Rule, byName bool) ruleModel {
	found := ruleModel{
		Protocol:            ruleProtocol.Refresh(m.Protocol, string(live.Protocol)),
		FrontendPort:        types.Int32Value(live.FrontendPort),
		BackendPort:         types.Int32Value(live.BackendPort),
		FloatingIP:          types.BoolValue(live.FloatingIP),
		TCPReset:            types.BoolValue(live.TCPReset),
		DisableOutboundSNAT: types.BoolValue(live.DisableOutboundSNAT),
		IdleTimeout:         types.Int32Value(live.IdleTimeout),
		Distribution:        refreshDefaulted(distribution, m.Distribution, live.Distribution, model.DefaultDistribution),
		Probe:               probeObjects.null(),
	}
	switch declared := m.pool(lb); {
	case declared.Equal(live.Pool):
		found.Pool, found.PoolID = m.Pool, m.PoolID
	case attrs.Text(m.Pool) != "" || declared.IsZero() && byName:
		found.Pool, found.PoolID = attrs.StringOrNull(live.Pool.ChildName), m.PoolID
	default:
		found.Pool, found.PoolID = m.Pool, attrs.StringOrNull(live.Pool.String())
	}
	if probe := live.Probe; probe != (model.Probe{}) {
		prior, _ := probeObjects.decode(m.Probe)
		found.Probe = probeObjects.encode(probeModel{
			Protocol:    refreshDefaulted(probeProtocol, prior.Protocol, probe.Protocol, model.ProbeTCP),
			Port:        types.Int32Value(probe.Port),
			RequestPath: probePath.Refresh(prior.RequestPath, probe.RequestPath),
			Interval:    types.Int32Value(probe.Interval),
			Count:       types.Int32Value(probe.Count),
			Threshold:   types.Int32Value(probe.Threshold),
		})
	}
	return found
}
