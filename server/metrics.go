package server

import (
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	foreign  prometheus.Counter
}

func newMetrics(memory Memory, q *queue) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "flymem_records", Help: "Records in the store."}, func() float64 {
		info, err := memory.Info()
		if err != nil {
			return math.NaN()
		}
		return float64(info.Count)
	})
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "flymem_queued_requests", Help: "Requests that are running or waiting."},
		func() float64 { return float64(q.underWay.Load()) })
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "flymem_requests_total", Help: "Requests answered."}, []string{"operation", "code"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "flymem_request_duration_seconds", Help: "From a request's header to the end of its answer.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5, 30},
		}, []string{"operation"}),
		foreign: add.NewCounter(prometheus.CounterOpts{Name: "flymem_foreign_requests_total", Help: "Requests refused for their Host or Origin."}),
	}
}

// observer returns what counts the requests of one operation.
func (m *metrics) observer(operation string) func(status int, took time.Duration) {
	done, seconds := m.requests.WithLabelValues(operation, "200"), m.seconds.WithLabelValues(operation)
	return func(status int, took time.Duration) {
		if seconds.Observe(took.Seconds()); status == http.StatusOK {
			done.Inc()
		} else {
			m.requests.WithLabelValues(operation, strconv.Itoa(status)).Inc()
		}
	}
}

// addMonitoring adds what must answer even while the queue is full.
func (s *server) addMonitoring() {
	health := huma.Operation{
		OperationID: "health", Method: http.MethodGet, Path: "/healthz", Metadata: public.metadata(),
		Summary: "Check that the store answers", Security: []map[string][]string{{}},
	}
	s.document(&health, jsonType, &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{"status": {Type: huma.TypeString}}})
	s.route(&health, func(c *call, r *http.Request) {
		_, err := s.memory.Info()
		s.reply(c, r, []byte(`{"status":"ok"}`), err)
	})

	scrape := huma.Operation{
		OperationID: "metrics", Method: http.MethodGet, Path: "/metrics", Metadata: unqueued.metadata(),
		Summary: "Get metrics for Prometheus",
	}
	handler := promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{})
	s.document(&scrape, "text/plain", &huma.Schema{Type: huma.TypeString})
	s.route(&scrape, func(c *call, r *http.Request) { handler.ServeHTTP(c, r) })
}
