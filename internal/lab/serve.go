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

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/lab/load"
)

// maxSamples bounds the latencies that a lane keeps. Past it they are a random sample.
const maxSamples = 100_000

// Serve gives each of the plan's contenders a URL on loopback, tells ready
// where, and returns when ctx ends. Port 0 picks a free one.
func (l *Lab) Serve(ctx context.Context, plan Plan, port int, ready func(url string)) (err error) {
	mux := http.NewServeMux()
	var index strings.Builder
	for _, c := range plan.Contenders {
		n := &lane{lab: l, contender: c, knobs: plan.Knobs, meter: meter{scenario: c.Scenario, work: plan.Work}}
		if n.fleet, err = l.newFleet(ctx, c, plan.Nodes, n.meter.wraps); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, n.fleet.close()) }()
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
	front, err := listen(ctx, port, mux)
	if err != nil {
		return fmt.Errorf("%w; choose another port with --port", err)
	}
	ready(front.url)
	<-ctx.Done()
	return front.close()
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

// A lane is a contender that stays up. A reset gives it a new heat.
type lane struct {
	lab       *Lab
	contender Contender
	knobs     Knobs
	fleet     *fleet
	meter     meter

	calls sync.RWMutex // calls share it; a verdict or a reset waits for them
	lap   *lap
}

// A lap is a lane's heat, with what the load driver would otherwise measure.
type lap struct {
	*heat
	next          atomic.Int64
	retriesBefore int64

	sampling sync.Mutex
	seen     int
	samples  []time.Duration
}

// forward makes the heat's next call, with its token and key, and hands it to the next node.
func (n *lane) forward(w http.ResponseWriter, r *http.Request) {
	n.calls.RLock()
	defer n.calls.RUnlock()
	index := int(n.lap.next.Add(1) - 1)
	c, start := n.lap.call(index), time.Now()
	// A load tool hangs up when its time is over, and the judge must still hear the reply.
	request, err := http.NewRequestWithContext(context.WithoutCancel(r.Context()), http.MethodPost, c.path, strings.NewReader(c.body))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	n.lap.send(c, request.Header.Set)
	reply := &overheard{ResponseWriter: w, status: http.StatusOK}
	n.fleet.nodes[index%len(n.fleet.nodes)].Router.ServeHTTP(reply, request)
	n.lap.hear(c.aim, reply.status, reply.problem)
	n.lap.sample(time.Since(start))
}

func (n *lane) reset(ctx context.Context) (Result, error) {
	n.calls.Lock()
	defer n.calls.Unlock()
	h, err := n.lab.newHeat(ctx, n.contender, n.knobs)
	if err != nil {
		return Result{}, err
	}
	n.lap = &lap{heat: h, retriesBefore: n.fleet.retries()}
	n.meter.deadlocks.Store(0)
	return h.judge(ctx)
}

func (n *lane) verdict(ctx context.Context) (Result, error) {
	n.calls.Lock()
	defer n.calls.Unlock()
	result, err := n.lap.judge(ctx)
	slices.Sort(n.lap.samples)
	result.P50, result.P99 = millis(load.Percentile(n.lap.samples, 50)), millis(load.Percentile(n.lap.samples, 99))
	result.Retries, result.Deadlocks = n.fleet.retries()-n.lap.retriesBefore, n.meter.deadlocks.Load()
	return result, err
}

func (l *lap) sample(latency time.Duration) {
	l.sampling.Lock()
	defer l.sampling.Unlock()
	if l.seen++; l.seen <= maxSamples {
		l.samples = append(l.samples, latency)
	} else if i := rand.N(l.seen); i < maxSamples {
		l.samples[i] = latency
	}
}

// overheard passes a reply on, and keeps what the judge needs of it.
type overheard struct {
	http.ResponseWriter
	status  int
	problem []byte
}

func (o *overheard) WriteHeader(status int) {
	o.status = status
	o.ResponseWriter.WriteHeader(status)
}

func (o *overheard) Write(body []byte) (int, error) {
	if outcomeOf(o.status) == failed {
		o.problem = append(o.problem, body...)
	}
	return o.ResponseWriter.Write(body)
}

// WriteJSON writes a report as the lab's commands and routes give it: indented, with durations in nanoseconds.
func WriteJSON[T any](w io.Writer, report T) error {
	nanoseconds := json.MarshalToFunc(func(enc *jsontext.Encoder, d time.Duration) error {
		return enc.WriteToken(jsontext.Int(int64(d)))
	})
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), report, json.WithMarshalers(nanoseconds))
}
