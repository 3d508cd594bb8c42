package tf

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/aws/api"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/tf/attrs"
)

func (s settings) accounts(root path.Path, diags *diag.Diagnostics) api.Accounts {
	accounts := api.Accounts{
		Allowed:   accountIDs(s.AllowedAccountIDs, root.AtName("allowed_account_ids"), diags),
		Forbidden: accountIDs(s.ForbiddenAccountIDs, root.AtName("forbidden_account_ids"), diags),
	}
	if len(accounts.Allowed) > 0 && len(accounts.Forbidden) > 0 {
		diags.AddAttributeError(root.AtName("forbidden_account_ids"), "Two lists of AWS accounts",
			"Set allowed_account_ids or forbidden_account_ids, not both.")
	}
	return accounts
}

// accountIDs refuses a blank or null element. To drop it could leave an empty list, which turns the check off.
func accountIDs(given types.Set, at path.Path, diags *diag.Diagnostics) []string {
	const invalid = "Invalid AWS account ID"
	ids := attrs.Texts(given)
	if len(ids) < len(given.Elements()) {
		diags.AddAttributeError(at, invalid, fmt.Sprintf("An element of %s is empty or null. Check that the variable for it is set.", at))
	}
	for _, id := range ids {
		if !api.IsAccountID(id) {
			diags.AddAttributeError(at, invalid,
				fmt.Sprintf("%q in %s is not 12 digits. Write an ID in quotes, with its leading zeros and without dashes.", id, at))
		}
	}
	return ids
}
