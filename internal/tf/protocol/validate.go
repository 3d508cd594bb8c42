package protocol

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// prepare makes a configuration one that the framework can validate, or says why it is none.
func prepare(config *tfprotov6.DynamicValue, schema *tfprotov6.Schema) ([]*tfprotov6.Diagnostic, error) {
	result, err := openIn(config, schema)
	if err != nil || result.value.IsNull() {
		return nil, err
	}
	return checkNumbers(result.value), nil
}

func (s server) ValidateProviderConfig(ctx context.Context, req *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	if diagnostics, err := prepare(req.Config, s.schemas().Provider); err != nil || diagnostics != nil {
		return &tfprotov6.ValidateProviderConfigResponse{Diagnostics: diagnostics}, err
	}
	return s.Server.ValidateProviderConfig(ctx, req)
}

func (s server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	if diagnostics, err := prepare(req.Config, s.schemas().ResourceSchemas[req.TypeName]); err != nil || diagnostics != nil {
		return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: diagnostics}, err
	}
	return s.Server.ValidateResourceConfig(ctx, req)
}

func (s server) ValidateDataResourceConfig(ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	if diagnostics, err := prepare(req.Config, s.schemas().DataSourceSchemas[req.TypeName]); err != nil || diagnostics != nil {
		return &tfprotov6.ValidateDataResourceConfigResponse{Diagnostics: diagnostics}, err
	}
	return s.Server.ValidateDataResourceConfig(ctx, req)
}
