package protocol

import (
	"context"
	"fmt"
	"math"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

const notWhole = "is not a whole number"

// checkNumbers refuses the numbers that the framework would report as a fault in the
// provider. Every number among the arguments is a whole one of 32 bits.
func checkNumbers(config tftypes.Value) (diagnostics []*tfprotov6.Diagnostic) {
	// The walk fails only if its function does.
	_ = tftypes.Walk(config, func(at *tftypes.AttributePath, value tftypes.Value) (bool, error) {
		var number big.Float
		if value.IsNull() || !value.IsKnown() || !value.Type().Is(tftypes.Number) || value.As(&number) != nil {
			return true, nil
		}
		if fault := faultOf(&number); fault != "" {
			diagnostics = append(diagnostics, &tfprotov6.Diagnostic{
				Severity: tfprotov6.DiagnosticSeverityError, Attribute: at,
				Summary: "Invalid number", Detail: fmt.Sprintf("%s %s.", number.Text('g', 20), fault),
			})
		}
		return true, nil
	})
	return diagnostics
}

func faultOf(number *big.Float) string {
	switch whole, _ := number.Int64(); {
	case whole > math.MaxInt32 || whole < math.MinInt32:
		return "is out of range"
	case !number.IsInt():
		return notWhole
	default:
		return ""
	}
}

func (s server) CallFunction(ctx context.Context, req *tfprotov6.CallFunctionRequest) (*tfprotov6.CallFunctionResponse, error) {
	var parameters []*tfprotov6.FunctionParameter
	if function := s.schemas().Functions[req.Name]; function != nil {
		parameters = function.Parameters
	}
	for i := range min(len(parameters), len(req.Arguments)) {
		var number big.Float
		value, err := req.Arguments[i].Unmarshal(parameters[i].Type)
		if err == nil && value.Type().Is(tftypes.Number) && value.IsKnown() && value.As(&number) == nil && !number.IsInt() {
			return &tfprotov6.CallFunctionResponse{Error: &tfprotov6.FunctionError{Text: number.Text('g', 20) + " " + notWhole, FunctionArgument: new(int64(i))}}, nil
		}
	}
	return s.Server.CallFunction(ctx, req)
}
