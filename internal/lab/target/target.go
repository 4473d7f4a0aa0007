// Package target sends a crowd at a service that is not the shop, and counts what it accepts.
package target

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/weburl"
)

const (
	callTimeout = 10 * time.Second
	maxDuration = time.Minute
	maxFailures = 100 // after which the service is left alone
	maxReply    = 1 << 20

	number, key = "{{n}}", "{{key}}"
)

var placeholder = regexp.MustCompile(`\{\{\s*\w+\s*\}\}`)

// A Request is the template of every call. Its tags make flags of `shop race`.
type Request struct {
	Target   string   `placeholder:"URL" xor:"mode" help:"Send the crowd to this address of your own service, and see whether it accepts more than --stock."`
	Method   string   `default:"POST" help:"Method of each call."`
	Body     string   `placeholder:"TEXT" help:"Body of each call. Here, in headers and in the URL's path, {{n}} is the caller's number and {{key}} a new random key."`
	Header   []string `placeholder:"'NAME: VALUE'" sep:"none" help:"A header of each call. Repeatable."`
	Accepted string   `placeholder:"TEXT" help:"Count a 2xx reply as accepted only if it has this text."`
}

// A Crowd is how many call, and for how much.
type Crowd struct {
	Stock, Quantity     int64
	Buyers, Concurrency int
}

// Check refuses a race that cannot be sent, or that could show nothing.
func (r Request) Check(crowd Crowd) error {
	// A placeholder is not valid in a host, so every call goes to the same one.
	if _, ok := weburl.Parse(r.Target); !ok {
		return fault.Invalid("target", "must be an http:// or https:// address, with no placeholder in its host")
	}
	if !httpguts.ValidHeaderFieldName(r.Method) {
		return fault.Invalid("method", "must be a word such as POST, not %.20q", r.Method)
	}
	for _, header := range r.Header {
		name, value, ok := strings.Cut(header, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fault.Invalid("header", "must be written as 'Name: value'")
		}
		if strings.EqualFold(name, "Idempotency-Key") && !placeholder.MatchString(value) {
			return fault.Invalid("header", "gives all callers one Idempotency-Key, so replays would count as sales; use %s", key)
		}
	}
	for flag, text := range map[string]string{"target": r.Target, "body": r.Body, "header": strings.Join(r.Header, "\n")} {
		for _, found := range placeholder.FindAllString(text, -1) {
			if found != number && found != key {
				return fault.Invalid(flag, "has %.30s, but the placeholders are %s and %s", found, number, key)
			}
		}
	}
	if int64(crowd.Buyers)*crowd.Quantity <= crowd.Stock {
		return fault.Invalid("buyers", "must ask for more than --stock, or nothing can be oversold")
	}
	return nil
}

// The verdicts.
const (
	Oversold     = "oversold"
	NotObserved  = "not observed"
	Inconclusive = "inconclusive"
)

// A Result is what the service answered.
type Result struct {
	Verdict  string `json:"verdict"`
	Why      string `json:"why"`
	Stock    int64  `json:"stock"`
	Sold     int64  `json:"sold"`
	Oversold int64  `json:"oversold"`

	Calls    int64          `json:"calls"`
	Accepted int64          `json:"accepted"`
	Refused  int64          `json:"refused"`
	Failed   int64          `json:"failed"`           // no reply, a redirect or a 5xx, after which a sale may have been made
	Failure  string         `json:"failure,omitzero"` // the first of them
	Statuses map[string]int `json:"statuses"`
}

// Race sends each call once. It follows no redirect and uses no proxy.
func (r Request) Race(ctx context.Context, crowd Crowd) (Result, error) {
	transport := &http.Transport{MaxIdleConnsPerHost: crowd.Concurrency}
	defer transport.CloseIdleConnections()
	client := &http.Client{Transport: transport, Timeout: callTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	sending, stop := context.WithTimeout(ctx, maxDuration)
	defer stop()

	result := Result{Stock: crowd.Stock, Statuses: map[string]int{}}
	var mu sync.Mutex
	var next atomic.Int64
	var callers sync.WaitGroup
	for range min(crowd.Concurrency, crowd.Buyers) {
		callers.Go(func() {
			for n := next.Add(1); n <= int64(crowd.Buyers) && sending.Err() == nil; n = next.Add(1) {
				status, body, err := r.send(ctx, client, n)
				mu.Lock()
				if result.count(status, bytes.Contains(body, []byte(r.Accepted)), err); result.Failed >= maxFailures {
					stop()
				}
				mu.Unlock()
			}
		})
	}
	callers.Wait()
	result.evaluate(crowd)
	return result, ctx.Err()
}

func (r Request) send(ctx context.Context, client *http.Client, n int64) (status int, body []byte, err error) {
	fill := strings.NewReplacer(number, strconv.FormatInt(n, 10), key, rand.Text()).Replace
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(r.Method), fill(r.Target), strings.NewReader(fill(r.Body)))
	if err != nil {
		return 0, nil, err
	}
	request.GetBody = nil // or the transport could send it twice
	for _, header := range r.Header {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Add(name, fill(strings.TrimSpace(value)))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	if start := strings.TrimSpace(r.Body); start != "" && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if slices.Contains([]byte("{["), start[0]) {
			request.Header.Set("Content-Type", "application/json")
		}
	}
	reply, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer reply.Body.Close()
	body, err = io.ReadAll(io.LimitReader(reply.Body, maxReply))
	return reply.StatusCode, body, err
}

func (r *Result) count(status int, hasText bool, err error) {
	if r.Calls++; status != 0 {
		r.Statuses[strconv.Itoa(status)]++
	}
	switch class := status / 100; {
	case err != nil:
		r.Failed, r.Failure = r.Failed+1, cmp.Or(r.Failure, err.Error())
	case class == 2 && hasText:
		r.Accepted++
	case class == 2 || class == 4:
		r.Refused++
	default:
		r.Failed, r.Failure = r.Failed+1, cmp.Or(r.Failure, fmt.Sprint(status, " ", http.StatusText(status)))
	}
}

func (r *Result) evaluate(crowd Crowd) {
	r.Sold = r.Accepted * crowd.Quantity
	r.Oversold = max(0, r.Sold-r.Stock)
	switch r.Verdict = Inconclusive; {
	case r.Oversold > 0:
		r.Verdict, r.Why = Oversold, fmt.Sprintf("it accepted orders for %d more than its stock", r.Oversold)
	case r.Failed > 0:
		r.Why = fmt.Sprintf("%d of the calls may or may not have made a sale; the first: %s", r.Failed, r.Failure)
	case r.Calls < int64(crowd.Buyers):
		r.Why = "its minute ran out before all had called"
	case r.Sold+crowd.Quantity <= r.Stock:
		r.Why = "the stock never ran out, so nobody raced for the last unit; check the request and --stock"
	default:
		r.Verdict, r.Why = NotObserved, "it sold no more than its stock this time, which does not prove it safe; `shop check` can"
	}
}
