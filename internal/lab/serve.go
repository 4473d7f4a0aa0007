package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/lab/load"
)

// maxSamples bounds the latencies that a servedContender keeps. Past it they are a random sample.
const maxSamples = 100_000

// Serve gives each of the plan's contenders a URL on loopback, tells ready
// where, and returns when ctx ends. Port 0 picks a free one.
func (l *Lab) Serve(ctx context.Context, plan Plan, port int, ready func(url string)) (err error) {
	mux := http.NewServeMux()
	var index strings.Builder
	for _, c := range plan.Contenders {
		n := &servedContender{lab: l, contender: c, settings: plan.Settings, meter: meter{scenario: c.Scenario, work: plan.Work}}
		if n.cluster, err = l.newCluster(ctx, c, plan.Nodes, n.meter.wrap()); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, n.cluster.close()) }()
		if _, err = n.reset(ctx); err != nil {
			return err
		}
		base := "/" + c.ID() + "/"
		// GET too, which is all that some load tools send without a script.
		mux.HandleFunc("GET "+base+c.Scenario.Words.Call, n.forward)
		mux.HandleFunc("POST "+base+c.Scenario.Words.Call, n.forward)
		mux.Handle("POST "+base+"reset", answerWith(n.reset))
		mux.Handle("GET "+base+"verdict", answerWith(n.verdict))
		fmt.Fprintf(&index, "%[1]s%[2]s  %[1]sverdict  %[1]sreset\n", base, c.Scenario.Words.Call)
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, index.String()) })
	listener, url, err := listenOnLoopback(ctx, port)
	if err != nil {
		return fmt.Errorf("%w; choose another port with --port", err)
	}
	front := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = front.Serve(listener) }() // ends with Shutdown
	ready(url)
	<-ctx.Done()
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	return errors.Join(front.Shutdown(draining), front.Close())
}

func answerWith(result func(context.Context) (Result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		found, err := result(context.WithoutCancel(r.Context()))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = WriteJSON(w, found) // a caller that has gone cannot be told
	}
}

// A servedContender is a contender that stays up. A reset gives it a new round.
type servedContender struct {
	lab       *Lab
	contender Contender
	settings  Settings
	cluster   *cluster
	meter     meter

	calls   sync.RWMutex // calls share it; a verdict or a reset waits for them
	current *servedRound
}

// A servedRound is a servedContender's round, with what the load driver would otherwise measure.
type servedRound struct {
	*round
	next          atomic.Int64
	retriesBefore int64

	sampling sync.Mutex
	seen     int
	samples  []time.Duration
}

// forward makes the round's next call, with its token and key, and hands it to the next node.
func (n *servedContender) forward(w http.ResponseWriter, r *http.Request) {
	n.calls.RLock()
	defer n.calls.RUnlock()
	index := int(n.current.next.Add(1) - 1)
	c, start := n.current.call(index), time.Now()
	// A load tool hangs up when its time is over, and the reply must still be counted.
	request, err := http.NewRequestWithContext(context.WithoutCancel(r.Context()), http.MethodPost, c.path, strings.NewReader(c.body))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	n.current.setHeaders(c, request.Header.Set)
	n.current.recordCall(c)
	reply := &replyRecorder{ResponseWriter: w, status: http.StatusOK}
	n.cluster.nodes[index%len(n.cluster.nodes)].Router.ServeHTTP(reply, request)
	n.current.recordReply(c.subject, reply.status, reply.problem)
	n.current.sample(time.Since(start))
}

func (n *servedContender) reset(ctx context.Context) (Result, error) {
	n.calls.Lock()
	defer n.calls.Unlock()
	rnd, err := n.lab.newRound(ctx, n.contender, n.settings)
	if err != nil {
		return Result{}, err
	}
	n.current = &servedRound{round: rnd, retriesBefore: n.cluster.retries()}
	n.meter.deadlocks.Store(0)
	return rnd.result(ctx)
}

func (n *servedContender) verdict(ctx context.Context) (Result, error) {
	n.calls.Lock()
	defer n.calls.Unlock()
	result, err := n.current.result(ctx)
	slices.Sort(n.current.samples)
	result.P50, result.P99 = millis(load.Percentile(n.current.samples, 50)), millis(load.Percentile(n.current.samples, 99))
	result.Retries, result.Deadlocks = n.cluster.retries()-n.current.retriesBefore, n.meter.deadlocks.Load()
	return result, err
}

func (l *servedRound) sample(latency time.Duration) {
	l.sampling.Lock()
	defer l.sampling.Unlock()
	if l.seen++; l.seen <= maxSamples {
		l.samples = append(l.samples, latency)
	} else if i := rand.N(l.seen); i < maxSamples {
		l.samples[i] = latency
	}
}

// replyRecorder passes a reply on, and keeps what the count needs of it.
type replyRecorder struct {
	http.ResponseWriter
	status  int
	problem []byte
}

func (o *replyRecorder) WriteHeader(status int) {
	o.status = status
	o.ResponseWriter.WriteHeader(status)
}

func (o *replyRecorder) Write(body []byte) (int, error) {
	if outcomeOf(o.status) == failed {
		o.problem = append(o.problem, body...)
	}
	return o.ResponseWriter.Write(body)
}
