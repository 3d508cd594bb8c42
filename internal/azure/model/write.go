package model

import (
	"fmt"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/azure/armid"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/ownership"
)

// Write is one conditional PUT or DELETE, with what the guard needs to judge it.
type Write struct {
	ID     armid.ID
	ETag   string // empty to create
	Body   []byte // nil to delete
	Before []ownership.Entry
	After  []ownership.Entry // read back from body
	// Intents are those of the resources that share the write.
	Intents []ownership.Intent
}

// Deletion returns the DELETE of a whole object.
func Deletion(id armid.ID, etag string, whole ownership.Entry, intent ownership.Intent) *Write {
	return &Write{ID: id, ETag: etag, Before: []ownership.Entry{whole}, Intents: []ownership.Intent{intent}}
}

// String says what the write does, as a short order.
func (w *Write) String() string {
	noun := "load balancer"
	if w.ID.Is(armid.PublicIPType) {
		noun = "public IP"
	}
	switch {
	case w.Body == nil:
		return fmt.Sprintf("delete %s %q", noun, w.ID.Name)
	case w.ETag == "":
		return fmt.Sprintf("create %s %q", noun, w.ID.Name)
	case w.ID.Is(armid.PublicIPType):
		return fmt.Sprintf("change the tags of %s %q", noun, w.ID.Name)
	default:
		return fmt.Sprintf("update %s %q", noun, w.ID.Name)
	}
}
