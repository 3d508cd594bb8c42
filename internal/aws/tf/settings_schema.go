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
	return refusedSettings.AddTo(schema.SingleNestedAttribute{
		Optional: true,
		MarkdownDescription: "How to connect to AWS. The arguments have the same names as in `hashicorp/aws`. If one is missing or empty, " +
			"the AWS SDK looks in its usual places: `AWS_*` variables, the shared files, then container and instance roles.",
		Attributes: map[string]schema.Attribute{
			"region":     textSetting("The region. Defaults to `AWS_REGION`, `AWS_DEFAULT_REGION` or the profile's region."),
			"profile":    textSetting("The profile in the shared files. Defaults to `AWS_PROFILE`."),
			"access_key": textSetting("A static access key ID. Needs `secret_key`. Defaults to `AWS_ACCESS_KEY_ID`."),
			"secret_key": secretSetting("The secret of `access_key`. Defaults to `AWS_SECRET_ACCESS_KEY`."),
			"token":      secretSetting("The session token of a temporary `access_key`. `AWS_SESSION_TOKEN` is used only together with `AWS_ACCESS_KEY_ID`."),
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
				MarkdownDescription: "How many times a throttled or failed read is tried again. Defaults to 10. " +
					"A write is tried until the resource's timeout, each time after a new read.",
			},
			"assume_role": schema.SingleNestedAttribute{
				Optional:            true,
				MarkdownDescription: "A role to assume with the credentials found. For several, use `assume_role_chain`.",
				Attributes:          assumeRoleAttributes(),
			},
			"assume_role_chain":     roleChainAttribute(),
			"allowed_account_ids":   setSetting("The only accounts that the provider may work in. Conflicts with `forbidden_account_ids`."),
			"forbidden_account_ids": setSetting("Accounts that the provider must not work in. Conflicts with `allowed_account_ids`."),
			"sts_region":            textSetting("The region in which to assume roles and to check the account. Defaults to `region`."),
			"http_proxy": secretSetting("The proxy for HTTP requests, and for HTTPS requests if neither `https_proxy` nor `HTTPS_PROXY` is set. " +
				"Defaults to `HTTP_PROXY`. An empty string means no proxy."),
			"https_proxy": secretSetting("The proxy for HTTPS requests. Defaults to `HTTPS_PROXY`. An empty string means no proxy."),
			"no_proxy":    textSetting("The hosts to reach without a proxy, with commas between them. Defaults to `NO_PROXY`."),
			"insecure": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Accept any certificate from the endpoints. `custom_ca_bundle` is safer.",
			},
			"ec2_metadata_service_endpoint": textSetting("The URL of the instance metadata service. Defaults to `AWS_EC2_METADATA_SERVICE_ENDPOINT`."),
			"ec2_metadata_service_endpoint_mode": schema.StringAttribute{
				Optional:            true,
				Validators:          metadataModeFormat.Optional(),
				MarkdownDescription: "Whether to reach the instance metadata service over `IPv4` or `IPv6`. Defaults to `AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE`.",
			},
			"default_tags": schema.SingleNestedAttribute{
				Optional:            true,
				MarkdownDescription: "Tags for each load balancer that Terraform makes or lends, and for each binding's target group. An adopted load balancer gets none.",
				Attributes: map[string]schema.Attribute{
					"tags": mapSetting("The tags. Each variable `" + defaultTagPrefix + "<key>` adds one, unless its key is given here."),
				},
			},
			"ignore_tags": schema.SingleNestedAttribute{
				Optional:            true,
				MarkdownDescription: "Tags that the provider never imports, removes or sets as a default. They work like an `ignore` rule. A key in a resource's `tags` is still set.",
				Attributes: map[string]schema.Attribute{
					"keys":         setSetting("The exact keys to ignore. `" + ignoredKeysVariable + "` adds more, with commas between them."),
					"key_prefixes": setSetting("The key prefixes to ignore. `" + ignoredPrefixesVariable + "` adds more, with commas between them."),
				},
			},
			"assume_role_with_web_identity": schema.SingleNestedAttribute{
				Optional: true,
				MarkdownDescription: "A role to assume with an OpenID Connect token, before `assume_role` or `assume_role_chain`. " +
					"`AWS_ROLE_ARN` and `AWS_WEB_IDENTITY_TOKEN_FILE` do the same without this argument.",
				Attributes: roleSettings(map[string]schema.Attribute{
					"web_identity_token":      secretSetting("The token itself."),
					"web_identity_token_file": textSetting("Path of a file with the token. Defaults to `AWS_WEB_IDENTITY_TOKEN_FILE`."),
				}),
			},
			"endpoints": schema.SingleNestedAttribute{
				Optional:            true,
				MarkdownDescription: "Service URLs, such as those of VPC endpoints. Each wins over the `AWS_ENDPOINT_URL*` variables.",
				Attributes: map[string]schema.Attribute{
					"ec2":   textSetting("The URL of EC2."),
					"elb":   textSetting("The URL of Elastic Load Balancing for Classic Load Balancers."),
					"elbv2": textSetting("The URL of Elastic Load Balancing v2."),
					"sts":   textSetting("The URL of the Security Token Service."),

					"elasticloadbalancing":   textSetting("Another name for `elb`. If both are set, `elb` wins."),
					"elasticloadbalancingv2": textSetting("Another name for `elbv2`. If both are set, `elbv2` wins."),
				},
			},
		},
	})
}

func assumeRoleAttributes() map[string]schema.Attribute {
	return roleSettings(map[string]schema.Attribute{
		"external_id":         textSetting("The external ID that the role's trust policy asks for."),
		"source_identity":     textSetting("The source identity to record for the session."),
		"tags":                mapSetting("Session tags."),
		"transitive_tag_keys": listSetting("The session tags that are passed on to later roles."),
	})
}

func roleChainAttribute() schema.ListNestedAttribute {
	link := assumeRoleAttributes()
	link["role_arn"] = schema.StringAttribute{Required: true, MarkdownDescription: "The role's ARN."}
	return schema.ListNestedAttribute{
		Optional: true,
		MarkdownDescription: "Roles to assume in order, each with the credentials of the one before. " +
			"It replaces several `assume_role` blocks of `hashicorp/aws`. Conflicts with `assume_role`.",
		NestedObject: schema.NestedAttributeObject{Attributes: link},
	}
}

func roleSettings(own map[string]schema.Attribute) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{
		"role_arn":     textSetting("The role's ARN. When it is empty, no role is assumed."),
		"session_name": textSetting("The session's name. Defaults to a generated one."),
		"duration":     textSetting("How long the session lasts, from `15m` to `12h`."),
		"policy":       textSetting("An IAM policy, in JSON, that limits the session's permissions."),
		"policy_arns":  listSetting("ARNs of managed policies that limit the session's permissions."),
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

func setSetting(description string) schema.SetAttribute {
	return schema.SetAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
}

func mapSetting(description string) schema.MapAttribute {
	return schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: description}
}
