package azure_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/arm"
)

// memory is a cloud with no socket, so that tests can run on a fake clock. It
// stores whatever it is sent: no refusal of Azure's covers for the provider.
type memory struct {
	mu      sync.Mutex
	objects map[string]arm.Doc
	version int
	writes  []arm.Doc

	// intercept may answer a request in the cloud's place. It runs under the lock.
	intercept func(req *http.Request, sent arm.Doc) (status int, answer arm.Doc)
}

func newMemory() *memory { return &memory{objects: map[string]arm.Doc{}} }

func (m *memory) get(id string) arm.Doc { return m.objects[strings.ToLower(id)] }

func (m *memory) put(id string, doc arm.Doc) arm.Doc {
	m.version++
	m.objects[strings.ToLower(id)] = doc.Set("id", id).Set("etag", strconv.Itoa(m.version))
	return doc
}

func (m *memory) Do(req *http.Request) (*http.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var sent arm.Doc
	if req.Method == http.MethodPut {
		if err := json.NewDecoder(req.Body).Decode(&sent); err != nil {
			return nil, err
		}
	}
	status, answer := m.answer(req, sent.Clone())
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Azure-AsyncOperation", answer.Text("operation"))
	recorder.WriteHeader(status)
	err := json.NewEncoder(recorder).Encode(answer)
	return recorder.Result(), err
}

func (m *memory) answer(req *http.Request, sent arm.Doc) (int, arm.Doc) {
	if m.intercept != nil {
		if status, answer := m.intercept(req, sent); status != 0 {
			return status, answer
		}
	}
	stored := m.get(req.URL.Path)
	switch kind := path.Base(req.URL.Path); {
	case req.Method == http.MethodPut && req.Header.Get("If-Match") != stored.Text("etag"):
		return http.StatusPreconditionFailed, nil
	case req.Method == http.MethodPut:
		m.writes = append(m.writes, sent.Clone())
		return http.StatusOK, m.put(req.URL.Path, sent)
	case stored != nil:
		return http.StatusOK, stored
	case path.Base(path.Dir(req.URL.Path)) == "Microsoft.Network":
		listed := []arm.Doc{}
		for _, doc := range m.objects {
			if path.Base(path.Dir(doc.ID())) == kind {
				listed = append(listed, doc)
			}
		}
		return http.StatusOK, arm.Doc{"value": listed}
	default:
		return http.StatusNotFound, nil
	}
}
