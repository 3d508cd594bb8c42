package gcpapi

import (
	"encoding/json"
	"net/http"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
)

// Insert makes an object as actor, by the API's rules, and returns it as the API shows it.
func (s *Server) Insert(actor journal.Actor, id ID, o Object) (Object, error) {
	o.Name = id.Name()
	body, err := json.Marshal(o)
	if err == nil {
		err = s.write(call{actor: actor, verb: http.MethodPost, method: "insert", body: body}, id)
	}
	made, _ := s.Get(id)
	return made, err
}

// Delete deletes an object as actor, by the API's rules.
func (s *Server) Delete(actor journal.Actor, id ID) error {
	return s.write(call{actor: actor, verb: http.MethodDelete}, id)
}

func (s *Server) write(c call, id ID) error {
	c.place, c.collection, c.name = id.Place(), id.Collection(), id.Name()
	answer, refused := s.handle(c, Fault{})
	if op, started := answer.(operation); started {
		refused = op.failure
	}
	if refused != nil {
		return refused
	}
	return nil
}

// Get returns an object. The journal is not told.
func (s *Server) Get(id ID) (o Object, exists bool) {
	s.locked(func() {
		o, exists = s.project.objects[id]
		o = s.project.shown(o)
	})
	return o, exists
}

// All returns the objects of a collection, in every place. The empty collection stands for all.
func (s *Server) All(collection string) (objects []Object) {
	s.locked(func() {
		for _, o := range s.project.sorted(collection) {
			objects = append(objects, s.project.shown(o))
		}
	})
	return objects
}

// Restore puts objects back as All returned them, with their addresses. The journal is not told.
func (s *Server) Restore(objects []Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range objects {
		o.Users = nil
		s.project.objects[o.ID()], s.project.serial = o, max(s.project.serial, o.Number)
	}
}
