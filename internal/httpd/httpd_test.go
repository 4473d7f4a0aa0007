package httpd_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/shop/shop/internal/httpd"
)

const longestBody = 1 << 20

// routes describe a request, or answer in one of the ways that the shop's handlers do.
func routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		if r.ContentLength > longestBody {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprintf(w, "%s %s %s %s %q %q %q %s", r.Method, r.Proto, r.Host, r.URL.EscapedPath(), r.URL.Query(), r.Header["X-Note"], r.Cookies(), body)
	})
	mux.HandleFunc("/cookies", func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Set-Cookie"] = []string{"a=1; Path=/", "b=2", "a=; Path=/old; Max-Age=0"}
		w.Header().Set("Location", "/x\r\nSet-Cookie: c=3")
		w.WriteHeader(http.StatusSeeOther)
		w.Header().Set("Location", "/too-late")
	})
	mux.HandleFunc("/file", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "a.txt", time.Unix(1e9, 0), strings.NewReader(digits(300_000)))
	})
	mux.HandleFunc("/list", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, digits(300_000))
	})
	mux.HandleFunc("/export", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		for range 300 {
			_, _ = io.WriteString(w, digits(1000))
		}
		switch r.URL.RawQuery {
		case "panic":
			panic(http.ErrAbortHandler)
		case "deadline":
			w.(http.Flusher).Flush()
			_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
		}
	})
	return mux
}

func digits(count int) string { return strings.Repeat("0123456789", count/10+1)[:count] }

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func start(t *testing.T, handler http.Handler) (address string) {
	t.Helper()
	listener, server := listen(t), httpd.New(handler, func(string) int64 { return longestBody })
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			go server.ServeConn(context.Background(), c)
		}
	}()
	return listener.Addr().String()
}

type client struct {
	*net.TCPConn
	replies *bufio.Reader
}

func send(t *testing.T, address, text string) client {
	t.Helper()
	c, err := net.Dial("tcp", address)
	if err == nil {
		t.Cleanup(func() { _ = c.Close() })
		_ = c.SetDeadline(time.Now().Add(10 * time.Second))
		_, err = io.WriteString(c, text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return client{c.(*net.TCPConn), bufio.NewReader(c)}
}

// An answer is all that a client can tell from a reply, but how it was framed.
type answer struct {
	status      int
	header      string
	body        string
	cut, absent bool
}

func (c client) answer(method string) answer {
	reply, err := http.ReadResponse(c.replies, &http.Request{Method: method})
	if err != nil {
		return answer{absent: true}
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return answer{cut: true}
	}
	if reply.StatusCode >= 400 {
		return answer{status: reply.StatusCode}
	}
	for _, framing := range []string{"Date", "Connection", "Content-Length"} {
		reply.Header.Del(framing)
	}
	return answer{status: reply.StatusCode, header: fmt.Sprint(reply.Header), body: string(body)}
}

func request(line, body string, headers ...string) string {
	return strings.Join(append([]string{line + " HTTP/1.1", "Host: shop"}, headers...), "\r\n") + "\r\n\r\n" + body
}

func sized(length int, body string, headers ...string) string {
	return request("POST /", body, append(headers, fmt.Sprint("content-length: ", length))...)
}

func inChunks(body, end string) string {
	return request("POST /", fmt.Sprintf("1\r\n%s\r\n%x\r\n%s\r\n%s", body[:1], len(body)-1, body[1:], end), "Transfer-Encoding: chunked")
}

func TestAnswersAsNetHTTPDoes(t *testing.T) {
	standard := listen(t)
	go func() { _ = http.Serve(standard, routes()) }()
	ours := start(t, routes())
	get := request("GET /last", "")
	cases := map[string][]string{
		"escapes":          {request("GET /a%2Fb+c/%C3%A9%20?q=%2B+1&q=2", "")},
		"absolute target":  {request("GET http://other/a?b", "")},
		"bad escape":       {request("GET /%zz", "")},
		"repeated headers": {request("GET /", "", "x-note: a", "X-NOTE:  b, c ", `Cookie: a="1"; odd; b=`, "Cookie: c=3"), get},
		"no host":          {"GET / HTTP/1.1\r\n\r\n"},
		"HTTP/1.0":         {"GET / HTTP/1.0\r\n\r\n"},
		"HEAD":             {request("HEAD /", ""), request("HEAD /file", ""), request("HEAD /export", ""), get},
		"GET with a body":  {request("GET /", "abc", "Content-Length: 3"), get},
		"POST with none":   {request("POST /", ""), get},
		"unread body":      {request("POST /cookies", digits(50_000), "Content-Length: 50000"), get},
		"two lengths":      {sized(3, "abcd", "Content-Length: 4")},
		"spaced length":    {request("POST /", "abc", "Content-Length : 3")},
		"negative length":  {sized(-1, "")},
		"terabyte":         {sized(1<<40, "")},
		"too long, sent":   {sized(2*longestBody, digits(100_000))},
		"too long, asked":  {sized(2*longestBody, "", "Expect: 100-continue")},
		"cookies":          {request("GET /cookies", "")},
		"file":             {get, request("GET /file", ""), get},
		"part of a file":   {request("GET /file", "", "Range: bytes=5-14"), get},
		"unchanged file":   {request("GET /file", "", "If-Modified-Since: "+time.Now().UTC().Format(http.TimeFormat)), get},
		"one long write":   {get, request("GET /list", ""), request("GET /%zz", "")},
		"export":           {get, request("GET /export", ""), request("GET /export", "", "Connection: close")},
		"export, HTTP/1.0": {"GET /export HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"},
		"export panics":    {request("GET /export?panic", "")},
		"export gives up":  {request("GET /export?deadline", "")},
	}
	for _, size := range []int{2, httpd.SmallBody, httpd.SmallBody + 1, 100_000} {
		body := digits(size)
		cases[fmt.Sprint(size, " bytes")] = []string{sized(size, body), inChunks(body, "0\r\n\r\n"), inChunks(body, "0\r\nX-Note: late\r\n\r\n"), get}
		cases[fmt.Sprint(size, " bytes, cut short")] = []string{sized(size+1, body)}
		cases[fmt.Sprint(size, " bytes, no last chunk")] = []string{inChunks(body, "")}
	}
	for name, requests := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			all := strings.Join(requests, "")
			reference, subject := send(t, standard.Addr().String(), all), send(t, ours, all)
			_, _ = reference.CloseWrite(), subject.CloseWrite()
			for i, text := range requests {
				method, _, _ := strings.Cut(text, " ")
				if got, want := subject.answer(method), reference.answer(method); got != want || want.absent {
					t.Errorf("reply %d:\n got %.200v\nwant %.200v", i, got, want)
				}
			}
		})
	}
}

func TestSmallChunkedBodyHasALength(t *testing.T) {
	address := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.ContentLength) }))
	for size, want := range map[int]string{httpd.SmallBody: "4096", httpd.SmallBody + 1: "-1"} {
		if got := send(t, address, inChunks(digits(size), "0\r\n\r\n")).answer(http.MethodPost); got.body != want {
			t.Errorf("%d bytes in chunks have the length %q", size, got.body)
		}
	}
}

func TestRefusalReachesAClientThatIsStillSending(t *testing.T) {
	const size = 16 << 20 // more than the kernel holds
	address := start(t, routes())
	for want, text := range map[int]string{
		http.StatusRequestEntityTooLarge:       sized(size, digits(size)),
		http.StatusRequestHeaderFieldsTooLarge: request("GET /"+digits(size), ""),
	} {
		if got := send(t, address, text).answer(http.MethodGet); got.status != want {
			t.Errorf("got %+v, want %d", got, want)
		}
	}
}

func TestExpectedBodyIsAskedFor(t *testing.T) {
	c := send(t, start(t, routes()), sized(5000, "", "Expect: 100-continue"))
	if got := c.answer(http.MethodPost); got.status != http.StatusContinue {
		t.Fatalf("got %+v", got)
	}
	_, _ = io.WriteString(c, digits(5000))
	if got := c.answer(http.MethodPost); !strings.HasSuffix(got.body, digits(5000)) {
		t.Errorf("got %.200v", got)
	}
}

func TestTextOutlivesItsRequest(t *testing.T) {
	kept := make(chan string, 4)
	address := start(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		kept <- r.URL.Path
		kept <- r.Header.Get("X-Note")
	}))
	c := send(t, address, request("GET /first", "", "X-Note: one")+request("GET /other", "", "X-Note: two"))
	c.answer(http.MethodGet)
	c.answer(http.MethodGet)
	if got := <-kept + <-kept + <-kept + <-kept; got != "/firstone/othertwo" {
		t.Errorf("got %q", got)
	}
}

func TestLongReplyIsNotKeptInMemory(t *testing.T) {
	ended := make(chan error, 1)
	c := send(t, start(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		var err error
		for piece, i := []byte(digits(10_000)), 0; i < 10_000 && err == nil; i++ {
			_, err = w.Write(piece)
		}
		ended <- err
	})), request("GET /", ""))
	if _, err := c.replies.Peek(1); err != nil {
		t.Fatal(err)
	}
	_ = c.Close()
	if _, stopped := errors.AsType[*net.OpError](<-ended); !stopped {
		t.Error("the handler wrote 100 MB to a client that had gone")
	}
}

func TestHandlerSetsItsOwnDeadlines(t *testing.T) {
	address := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := http.NewResponseController(w).SetReadDeadline(time.Unix(1, 0))
		_, readErr := io.ReadAll(r.Body)
		timeout, _ := errors.AsType[net.Error](readErr)
		_, _ = fmt.Fprint(w, err, timeout != nil && timeout.Timeout())
	}))
	if got := send(t, address, sized(100_000, digits(10_000))).answer(http.MethodPost); got.body != "<nil> true" {
		t.Errorf("got %+v", got)
	}
}

// idler is a connection on which a long time passes before each read.
type idler struct{ net.Conn }

func (c idler) Read(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Unix(1, 0))
	return c.Conn.Read(p)
}

func TestAnIdleConnectionIsStillAskedForItsBody(t *testing.T) {
	listener := listen(t)
	c := send(t, listener.Addr().String(), request("GET /", ""))
	accepted, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	go httpd.New(routes(), func(string) int64 { return longestBody }).ServeConn(t.Context(), idler{accepted})
	c.answer(http.MethodGet)
	_, _ = io.WriteString(c, sized(3, "", "Expect: 100-continue"))
	if got := c.answer(http.MethodPost); got.status != http.StatusContinue {
		t.Errorf("got %+v", got)
	}
}
