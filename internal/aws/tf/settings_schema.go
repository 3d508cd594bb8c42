package tf

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// settingsAttribute is the provider's `aws` argument.
func settingsAttribute() schema.SingleNestedAttribute {
	return schema.SingleNestedAttribute{
		Optional: true,
		MarkdownDescription: "How to reach AWS, with the argument names of `hashicorp/aws`. Whatever is left out or empty " +
			"comes from the AWS SDK's own chain: `AWS_*` variables, the shared files, then container and instance roles.",
		Attributes: map[string]schema.Attribute{
			"region":     textSetting("The region. Defaults to `AWS_REGION`, `AWS_DEFAULT_REGION` or the profile's region."),
			"profile":    textSetting("The profile in the shared files. Defaults to `AWS_PROFILE`."),
			"access_key": textSetting("A static access key ID. Needs `secret_key`. Defaults to `AWS_ACCESS_KEY_ID`."),
			"secret_key": secretSetting("The secret of `access_key`. Defaults to `AWS_SECRET_ACCESS_KEY`."),
			"token":      secretSetting("The session token of a temporary `access_key`. `AWS_SESSION_TOKEN` goes with `AWS_ACCESS_KEY_ID` only."),
			"shared_config_files": listSetting(
				"Paths of the shared configuration files. Defaults to `AWS_CONFIG_FILE`, then `~/.aws/config`."),
			"shared_credentials_files": listSetting(
				"Paths of the shared credentials files. Defaults to `AWS_SHARED_CREDENTIALS_FILE`, then `~/.aws/credentials`."),
			"custom_ca_bundle": textSetting("Path of a PEM file with the certificate authorities to trust. Defaults to `AWS_CA_BUNDLE`."),
			"use_fips_endpoint": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Use FIPS endpoints. Can also be turned on with `AWS_USE_FIPS_ENDPOINT`.",
			},
			"use_dualstack_endpoint": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Use dual-stack endpoints. Can also be turned on with `AWS_USE_DUALSTACK_ENDPOINT`.",
			},
			"skip_metadata_api_check": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Never ask the EC2 instance metadata service for credentials. " +
					"Can also be turned on with `AWS_EC2_METADATA_DISABLED`.",
			},
			"max_retries": schema.Int64Attribute{
				Optional:   true,
				Validators: []validator.Int64{int64validator.Between(0, 100)},
				MarkdownDescription: "How often a throttled or failed read is tried again. Defaults to 10. " +
					"A write is decided anew on a fresh read and tried until the resource's timeout.",
			},
			"assume_role": schema.SingleNestedAttribute{
				Optional:            true,
				MarkdownDescription: "A role to assume with the credentials found.",
				Attributes: roleSettings(map[string]schema.Attribute{
					"external_id":     textSetting("The external ID that the role's trust policy asks for."),
					"source_identity": textSetting("The source identity to record for the session."),
					"tags": schema.MapAttribute{
						Optional:            true,
						ElementType:         types.StringType,
						MarkdownDescription: "Session tags.",
					},
					"transitive_tag_keys": listSetting("The session tags that pass on to further roles."),
				}),
			},
			"assume_role_with_web_identity": schema.SingleNestedAttribute{
				Optional: true,
				MarkdownDescription: "A role to assume with an OpenID Connect token, before `assume_role` if both are given. " +
					"`AWS_ROLE_ARN` and `AWS_WEB_IDENTITY_TOKEN_FILE` do the same without this argument.",
				Attributes: roleSettings(map[string]schema.Attribute{
					"web_identity_token":      secretSetting("The token itself."),
					"web_identity_token_file": textSetting("Path of a file with the token. Defaults to `AWS_WEB_IDENTITY_TOKEN_FILE`."),
				}),
			},
			"endpoints": schema.SingleNestedAttribute{
				Optional:            true,
				MarkdownDescription: "Service URLs, such as those of VPC endpoints. Each beats the `AWS_ENDPOINT_URL*` variables.",
				Attributes: map[string]schema.Attribute{
					"ec2":   textSetting("The URL of EC2."),
					"elb":   textSetting("The URL of Elastic Load Balancing for Classic Load Balancers."),
					"elbv2": textSetting("The URL of Elastic Load Balancing v2."),
					"sts":   textSetting("The URL of the Security Token Service."),
				},
			},
		},
	}
}

func roleSettings(own map[string]schema.Attribute) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{
		"role_arn":     textSetting("The role's ARN. When it is empty, no role is assumed."),
		"session_name": textSetting("The session's name. Defaults to a generated one."),
		"duration":     textSetting("How long the session lasts, from `15m` to `12h`."),
		"policy":       textSetting("An IAM policy, in JSON, that narrows the session's permissions."),
		"policy_arns":  listSetting("ARNs of managed policies that narrow the session's permissions."),
	}
	maps.Copy(attributes, own)
	return attributes
}

func textSetting(description string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, MarkdownDescription: description}
}

func secretSetting(description string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
}

func listSetting(description string) schema.ListAttribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
}
