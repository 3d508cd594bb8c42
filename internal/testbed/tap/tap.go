// Package tap lets a test see each HTTP request to a stand-in or a proxy, and answer it in the server's place.
package tap

import (
	"net/http"
	"sync/atomic"
)

// Tap is part of a server. The zero Tap lets every request through.
type Tap struct {
	answer atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

// Set gives each later request to answer, which reports whether it has dealt with it.
func (t *Tap) Set(answer func(http.ResponseWriter, *http.Request) bool) { t.answer.Store(&answer) }

// Answers reports whether the test has dealt with the request.
func (t *Tap) Answers(w http.ResponseWriter, r *http.Request) bool {
	answer := t.answer.Load()
	return answer != nil && (*answer)(w, r)
}
