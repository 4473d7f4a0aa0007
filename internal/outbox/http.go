package outbox

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/shop/shop/internal/weburl"
)

const maxReplyBytes = 64 << 10

// An HTTPClient makes the HTTP requests of senders, and tells what each failure means for the message.
type HTTPClient struct{ transport *http.Transport }

// NewHTTPClient makes a client with connections of its own.
func NewHTTPClient() *HTTPClient {
	return &HTTPClient{&http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: sendTimeout}).DialContext,
		TLSHandshakeTimeout: sendTimeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: policies[Webhooks].slots,
		// Shorter than servers' own: a request on a connection that the server is closing has an unknown outcome.
		IdleConnTimeout: time.Second,
	}}
}

// Do makes one request and follows no redirect. It returns a Failure unless the
// status is 2xx, and the reply if there was one, with its body in memory.
func (c *HTTPClient) Do(request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	reply, err := c.transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	switch {
	case err != nil && connected.Load():
		return nil, &Failure{Kind: MaybeDelivered, Why: "no reply: " + Cause(err)}
	case err != nil:
		return nil, &Failure{Kind: Temporary, Why: "could not connect: " + Cause(err)}
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes)) // the status has told the outcome
	_ = reply.Body.Close()
	reply.Body = io.NopCloser(bytes.NewReader(body))
	if reply.StatusCode/100 == 2 {
		return reply, nil
	}
	return reply, &Failure{
		Kind: failureKindOf(reply.StatusCode), Why: fmt.Sprintf("answered HTTP %d", reply.StatusCode),
		RetryAfter: retryAfter(reply.Header.Get("Retry-After")),
	}
}

func failureKindOf(status int) FailureKind {
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == http.StatusServiceUnavailable:
		return Temporary
	case status/100 == 4:
		return Permanent
	default: // another server error, or a redirect, may come after the work was done
		return MaybeDelivered
	}
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at).Round(time.Second)
	}
	return 0
}

// Cause names a network error in words of our own. The error's text may quote the URL or the reply.
func Cause(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host name did not resolve"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the certificate is not trusted"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return "timed out"
	}
	if errors.Is(err, context.Canceled) {
		return "the node was stopping"
	}
	return "the connection broke, or the other end does not speak this protocol"
}

// ParseURL reads the address of a receiver. Its error does not quote the address, which may hold a secret.
func ParseURL(address string) (*url.URL, error) {
	u, ok := weburl.Parse(address)
	if !ok {
		return nil, errors.New("the URL must be whole and start with https:// or http://")
	}
	return u, nil
}
