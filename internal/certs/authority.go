package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/acme"
)

const (
	callTimeout = 30 * time.Second
	maxRetries  = 5
	maxReply    = 1 << 20
)

// An authority carries calls to the certificate authority, and logs those that fail.
// autocert says nothing of a failed renewal, nor of why a challenge failed.
type authority struct {
	transport *http.Transport
	closed    atomic.Bool
}

func newAuthority(roots *x509.CertPool) *authority {
	return &authority{transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, IdleConnTimeout: time.Minute,
	}}
}

func (a *authority) client(directory string) *acme.Client {
	return &acme.Client{
		DirectoryURL: directory,
		HTTPClient:   &http.Client{Transport: a, Timeout: callTimeout},
		// By default a refused call is repeated for minutes on end.
		RetryBackoff: func(n int, _ *http.Request, reply *http.Response) time.Duration {
			if n > maxRetries || reply != nil && reply.StatusCode == http.StatusTooManyRequests {
				return 0
			}
			return 100 * time.Millisecond << n
		},
	}
}

// close ends renewals, whose timers autocert cannot stop.
func (a *authority) close() {
	a.closed.Store(true)
	a.transport.CloseIdleConnections()
}

func (a *authority) RoundTrip(request *http.Request) (*http.Response, error) {
	if a.closed.Load() {
		return nil, errors.New("the node has stopped")
	}
	reply, err := a.transport.RoundTrip(request)
	if err != nil {
		slog.Error("the certificate authority cannot be reached", "error", err)
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply))
	if err = errors.Join(err, reply.Body.Close()); err != nil {
		return nil, err
	}
	reply.Body = io.NopCloser(bytes.NewReader(body))
	logRefusals(reply, body)
	return reply, nil
}

type problem struct {
	Type   string `json:"type"`
	Detail string `json:"detail"`
}

func logRefusals(reply *http.Response, body []byte) {
	var said struct {
		problem
		Challenges []struct {
			Type  string   `json:"type"`
			Error *problem `json:"error"`
		} `json:"challenges"`
	}
	_ = json.Unmarshal(body, &said) // a certificate is not JSON
	// A stale nonce is routine, and the call is repeated with a new one.
	if reply.StatusCode >= http.StatusBadRequest && !strings.HasSuffix(said.Type, ":badNonce") {
		slog.Error("the certificate authority refused", "status", reply.StatusCode, "reason", said.Detail)
	}
	for _, challenge := range said.Challenges {
		if challenge.Error != nil {
			slog.Warn("the certificate authority could not confirm the domain", "challenge", challenge.Type, "reason", challenge.Error.Detail)
		}
	}
}
