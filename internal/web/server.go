// Package web serves what an instance shows of itself. Nothing here can change the job.
package web

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bucketsink/internal/fault"
	"bucketsink/internal/metrics"
)

const requestLimit = 30 * time.Second

// About is what does not change while an instance runs.
type About struct{ Version, Output, Group string }

// Server serves /, /metrics, /healthz and /readyz.
type Server struct {
	listener net.Listener
	server   *http.Server
}

// Listen binds the address before it returns, so that a port that is taken stops the job before it starts.
func Listen(address string, board *metrics.Board, about About) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fault.GiveUp("http.listen: %w", err).WithMend("stop what holds that address, or choose another")
	}
	server := &http.Server{Handler: newHandler(board, about), ReadTimeout: requestLimit, WriteTimeout: requestLimit}
	go func() { _ = server.Serve(listener) }() // it ends only with Close
	return &Server{listener: listener, server: server}, nil
}

// Address is the one that was bound.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Close stops serving.
func (s *Server) Close() { _ = s.server.Close() }

func newHandler(board *metrics.Board, about About) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{board, about}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /{$}", page{board, about})
	// A restart mends no outage of Kafka or HDFS, so liveness does not depend on them.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if reasons := unready(board); len(reasons) > 0 {
			http.Error(w, strings.Join(reasons, "\n"), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	return mux
}

// unready lists why the instance is not doing its share of the job. A standby's share is nothing.
func unready(board *metrics.Board) []string {
	var reasons []string
	for _, trouble := range board.Health.Troubles() {
		reasons = append(reasons, trouble.What+": "+trouble.Error)
	}
	if board.Seat().Instances == 0 {
		reasons = append(reasons, "not yet in the consumer group")
	}
	for _, subtask := range board.Subtasks() {
		if subtask.Phase != metrics.Landing {
			reasons = append(reasons, fmt.Sprintf("subtask %d is %s", subtask.Number, subtask.Phase))
		}
	}
	return reasons
}
