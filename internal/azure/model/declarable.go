package model

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// Azure's limits on a resource's tags.
const (
	MaxTags           = 50
	MaxTagValueLength = 256
	maxTagNameLength  = 512
)

// CheckDeclarable refuses the name of a tag, frontend or pool that Azure would
// not take, or that would make the entry the controller's or the platform's.
func CheckDeclarable(kind ownership.Kind, name string) error {
	const notInTagNames = `<>%&\?/`
	if reserved, ok := Reserved(kind, name); ok {
		return fmt.Errorf("the %s %q is reserved for the %s (%s), so Terraform cannot declare it. Choose another name", kind.Noun(), name, reserved.Owner, reserved.Reason)
	}
	switch {
	case name != strings.TrimSpace(name):
		return fmt.Errorf("the name %q has spaces around it. Remove them", name)
	case kind != ownership.Tag:
		_, err := armid.ParseName(name)
		return err
	case name == "" || utf8.RuneCountInString(name) > maxTagNameLength || strings.ContainsAny(name, notInTagNames):
		return fmt.Errorf("%q is not a tag name that Azure accepts. Use 1 to %d characters, and none of %s", name, maxTagNameLength, notInTagNames)
	default:
		return nil
	}
}
