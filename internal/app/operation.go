package app

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/metrics"
)

// OperationFlags are for whoever runs the shop.
type OperationFlags struct {
	MetricsAddr    string        `placeholder:"127.0.0.1:9090" help:"Serve Prometheus metrics at /metrics on this address, with no token. Off by default."`
	LogFormat      string        `enum:"text,json" default:"text" help:"Format of the log: text or json."`
	LogLevel       slog.Level    `default:"info" help:"Least level to log: debug, info, warn or error. debug logs every request."`
	MaxConnections uint16        `default:"12000" help:"Most open connections. The excess gets 503."`
	MaxRequests    uint16        `default:"4096" help:"Most requests in progress. The excess gets 503."`
	DrainDelay     time.Duration `default:"0s" help:"How long to go on serving after SIGTERM while /readyz fails, so that a load balancer can notice."`
}

// Apply sets up the process: its log, which goes to w, and its memory.
func (f OperationFlags) Apply(w io.Writer) {
	slog.SetDefault(slog.New(newLogHandler(w, f.LogFormat, f.LogLevel)))
	limitMemory()
}

type operation struct {
	metrics   *metrics.Set
	limiter   *limiter
	readiness *readiness
}

func (a *App) openOperation(ctx context.Context) error {
	server, err := a.DB.Server(ctx)
	if err != nil {
		return err
	}
	for _, risk := range server.Risks() {
		slog.Warn("a crash of the database server can lose accepted orders", "setting", risk)
	}
	l, err := newLimiter(a.Config.Operation)
	if err != nil {
		return err
	}
	// A pool of its own: a node that is merely busy is still ready.
	a.operation = operation{metrics.New(), l, &readiness{db: a.DB.Fork("readiness", 1)}}

	m := a.operation.metrics
	m.WatchDB(a.DB)
	m.Gauge("shop_queue_waiting", "Orders and steps that wait for a batch.", func() int64 { return int64(a.Orders.Waiting()) })
	m.Gauge("shop_http_connections", "Open connections, and further HTTP/2 streams on them.", l.connections.used.Load)
	m.Gauge("shop_http_requests", "Requests in progress.", l.requests.used.Load)
	m.Gauge("shop_http_body_bytes", "Bytes set aside for large request bodies.", l.bodyBytes.used.Load)
	m.Counter("shop_http_shed_total", "Requests refused with 503 because the node was full.", l.shed.Load)
	m.Counter("shop_http_evicted_total", "Slow or idle connections closed to make room.", l.evicted.Load)
	m.Gauge("shop_ready", "1 if /readyz answers 200, else 0.", func() int64 {
		if a.ready() != nil {
			return 0
		}
		return 1
	})
	return nil
}

// mountOperation runs first, so its middleware wraps every later route. The probes are answered even by a full node.
func (a *App) mountOperation(router *gin.Engine) {
	router.Use(recoverPanic)
	probe := []string{http.MethodGet, http.MethodHead}
	router.Match(probe, "/healthz", a.operation.limiter.closeIfCrowded, func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.Match(probe, "/readyz", a.operation.limiter.closeIfCrowded, a.answerReady)
	if slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		router.Use(logRequest)
	}
	router.Use(a.operation.limiter.admit, a.operation.limiter.ration(a.Tokens.Known))
}
