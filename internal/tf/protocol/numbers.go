package protocol

import (
	"fmt"
	"math"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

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
		return "is not a whole number"
	default:
		return ""
	}
}
