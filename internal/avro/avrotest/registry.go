// Package avrotest is a schema registry for tests. It serves the reading half of Confluent's API.
package avrotest

import (
	"encoding/binary"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/twmb/avro"
)

// Options say what the registry demands of a client.
type Options struct {
	TLS            bool
	User, Password string
}

// Registry listens on loopback until its test ends.
type Registry struct {
	URL    string // without credentials
	CAFile string // with Options.TLS, the certificate to trust

	mu       sync.Mutex
	entries  []entry // the id of each is its index plus one
	failure  http.HandlerFunc
	requests int
}

// Schema is a schema as it is registered.
type Schema struct {
	Text       string      `json:"schema"`
	Type       string      `json:"schemaType,omitempty"` // empty for Avro; JSON or PROTOBUF
	References []Reference `json:"references,omitempty"`
}

// Reference says where a named type is defined.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

type entry struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
	ID      int    `json:"id"`
	Schema
}

// Start starts a registry with no schemas.
func Start(tb testing.TB, options Options) *Registry {
	tb.Helper()
	r := &Registry{}
	server := httptest.NewUnstartedServer(r.handler(options))
	if options.TLS {
		server.StartTLS()
		r.CAFile = filepath.Join(tb.TempDir(), "ca.pem")
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		if err := os.WriteFile(r.CAFile, certificate, 0o600); err != nil {
			tb.Fatal(err)
		}
	} else {
		server.Start()
	}
	tb.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Register adds a schema as the next version of a subject, and returns its id.
func (r *Registry) Register(subject string, schema Schema) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := len(r.entries) + 1
	r.entries = append(r.entries, entry{Subject: subject, Version: len(r.versions(subject)) + 1, ID: id, Schema: schema})
	return id
}

// Fail has every request answered by the handler, until it is called with nil.
func (r *Registry) Fail(failure http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = failure
}

// Requests counts the requests so far.
func (r *Registry) Requests() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests
}

// Frame puts Avro data into Confluent's wire format.
func Frame(id int, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), data...)
}

// Encode makes a framed record of a Go value, such as a map[string]any.
func Encode(tb testing.TB, id int, schema string, value any) []byte {
	tb.Helper()
	data, err := avro.MustParse(schema).Encode(value)
	if err != nil {
		tb.Fatal(err)
	}
	return Frame(id, data)
}

func (r *Registry) handler(options Options) http.HandlerFunc {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /schemas/ids/{id}", r.serveID)
	routes.HandleFunc("GET /subjects/{subject}/versions/{version}", r.serveVersion)
	return func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.requests++
		failure := r.failure
		r.mu.Unlock()
		switch user, password, _ := request.BasicAuth(); {
		case failure != nil:
			failure(w, request)
		case user != options.User || password != options.Password:
			refuse(w, http.StatusUnauthorized, 401, "Unauthorized")
		default:
			routes.ServeHTTP(w, request)
		}
	}
}

func (r *Registry) serveID(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch id, err := strconv.ParseInt(request.PathValue("id"), 10, 32); {
	case err != nil: // the id is a Java int, so any other path matches no route
		refuse(w, http.StatusNotFound, 404, "HTTP 404 Not Found")
	case id < 1 || int(id) > len(r.entries):
		refuse(w, http.StatusNotFound, 40403, "Schema not found")
	default:
		reply(w, http.StatusOK, r.entries[id-1].Schema)
	}
}

func (r *Registry) serveVersion(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	versions := r.versions(request.PathValue("subject"))
	version, err := strconv.Atoi(request.PathValue("version"))
	if request.PathValue("version") == "latest" || version == -1 {
		version, err = len(versions), nil
	}
	switch {
	case len(versions) == 0:
		refuse(w, http.StatusNotFound, 40401, "Subject not found")
	case err != nil || version < 1:
		refuse(w, http.StatusUnprocessableEntity, 42202, "Invalid version")
	case version > len(versions):
		refuse(w, http.StatusNotFound, 40402, "Version not found")
	default:
		reply(w, http.StatusOK, versions[version-1])
	}
}

func (r *Registry) versions(subject string) (versions []entry) {
	for _, e := range r.entries {
		if e.Subject == subject {
			versions = append(versions, e)
		}
	}
	return versions
}

func refuse(w http.ResponseWriter, status, code int, message string) {
	reply(w, status, map[string]any{"error_code": code, "message": message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/vnd.schemaregistry.v1+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}
