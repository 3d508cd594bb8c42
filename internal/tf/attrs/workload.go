package attrs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/refusal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/workload"
)

// ClusterName is the format of `cluster`.
var ClusterName = NewFormat("cluster name", workload.ParseClusterName)

// ClusterAttribute returns the `cluster` argument. The description starts with what, such as "The cluster of the Service".
func ClusterAttribute(what string) schema.StringAttribute {
	return OptionalString(ClusterName, what+", as a key of the provider's `clusters`. By default it is the cluster of the provider's `kubernetes`.")
}

// NameOf returns the format of the argument that names a workload of that kind.
func NameOf(kind workload.Kind) Format[workload.Name] {
	return NewFormat(string(kind)+" name", kind.ParseName)
}

// NameIn returns the value of that argument for a workload, which is null if the workload is of another kind.
func NameIn(ref workload.Ref, kind workload.Kind) types.String {
	if ref.Kind != kind {
		return types.StringNull()
	}
	return StringOrNull(ref.Name.String())
}

// ServiceOrGateway returns the arguments of a resource that has these two.
func ServiceOrGateway(service, gateway types.String) WorkloadArguments {
	return WorkloadArguments{workload.KindService: service, workload.KindGateway: gateway}
}

// WorkloadArguments are the arguments of which one names the workload, such as `service` and `gateway`.
type WorkloadArguments map[workload.Kind]types.String

// Ref returns the workload, or the zero Ref if none is set or known.
func (w WorkloadArguments) Ref() workload.Ref {
	for _, kind := range workload.Kinds {
		if name := NameOf(kind).Value(w[kind]); !name.IsZero() {
			return workload.Ref{Kind: kind, Name: name}
		}
	}
	return workload.Ref{}
}

// Argument returns the path of the one that is set, or that of `service`.
func (w WorkloadArguments) Argument() refusal.Path {
	return refusal.At(cmp.Or(w.Ref().Kind, workload.KindService).Argument())
}

// Known reports whether all the arguments are known.
func (w WorkloadArguments) Known() bool {
	for _, value := range w {
		if value.IsUnknown() {
			return false
		}
	}
	return true
}

// Same reports whether both are known to name one workload.
func (w WorkloadArguments) Same(other WorkloadArguments) bool {
	return w.Known() && other.Known() && w.Ref() == other.Ref()
}

// ID returns the arguments as the part of an import ID that workload.ParseRef reads, valid or not.
func (w WorkloadArguments) ID() string {
	var id string
	for _, kind := range workload.Kinds {
		switch text := Text(w[kind]); {
		case text == "":
		case kind == workload.KindService:
			id += text
		default:
			id += kind.Argument() + "/" + text
		}
	}
	return id
}

// CheckOne demands exactly one of the arguments of the object at parent.
func (w WorkloadArguments) CheckOne(parent path.Path) diag.Diagnostics {
	diags := w.CheckAtMostOne(parent)
	if w.Known() && len(w.set()) == 0 {
		diags.AddAttributeError(parent.AtName(workload.KindService.Argument()), "Missing argument",
			fmt.Sprintf("One of these arguments needs a value: %s.\n\nSet one of them. If it comes from a variable, check that the variable is not empty.", w.names()))
	}
	return diags
}

// CheckAtMostOne refuses two of the arguments of the object at parent.
func (w WorkloadArguments) CheckAtMostOne(parent path.Path) diag.Diagnostics {
	var diags diag.Diagnostics
	if set := w.set(); len(set) > 1 {
		diags.AddAttributeError(parent.AtName(set[1]), "Conflicting arguments", fmt.Sprintf("Both %s and %s are set.\n\nRemove one of them.", set[0], set[1]))
	}
	return diags
}

// set returns the names of the arguments that are known to have a value.
func (w WorkloadArguments) set() []string {
	var names []string
	for _, kind := range workload.Kinds {
		if Text(w[kind]) != "" {
			names = append(names, kind.Argument())
		}
	}
	return names
}

func (w WorkloadArguments) names() string {
	var names []string
	for _, kind := range workload.Kinds {
		if _, offered := w[kind]; offered {
			names = append(names, kind.Argument())
		}
	}
	return strings.Join(names, ", ")
}
