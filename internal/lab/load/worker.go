package load

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"
)

const (
	// pause keeps a worker from spinning on a server that is down or busy.
	pause        = 10 * time.Millisecond
	maxReplySize = 16 << 20
)

var errOutOfTime = errors.New("still told to try again when the timeout ran out")

// A worker sends requests one after another on its own connection.
type worker struct {
	run  *run
	host string

	conn    net.Conn // nil after a failure, until the next request
	unwatch func() bool
	reader  *bufio.Reader
	writer  *bufio.Writer
	request Request
	reply   Reply

	tally     Result
	latencies []time.Duration
}

func newWorker(ctx context.Context, r *run, base string) (*worker, error) {
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "http" || u.Port() == "" || len(u.Path) > 1 {
		return nil, fmt.Errorf("%q is not of the form http://host:port", base)
	}
	w := &worker{run: r, host: u.Host, reader: bufio.NewReader(nil), writer: bufio.NewWriter(nil)}
	w.tally.Outcomes = map[Outcome]int{}
	return w, w.connect(ctx)
}

func (w *worker) connect(ctx context.Context) error {
	conn, err := (&net.Dialer{Timeout: w.run.Timeout}).DialContext(ctx, "tcp", w.host)
	if err != nil {
		return err
	}
	w.conn, w.unwatch = conn, context.AfterFunc(ctx, func() { _ = conn.Close() })
	w.reader.Reset(conn)
	w.writer.Reset(conn)
	return nil
}

func (w *worker) hangUp() {
	if w.conn != nil {
		w.unwatch()
		_ = w.conn.Close()
		w.conn = nil
	}
}

func (w *worker) work(ctx context.Context) {
	for ctx.Err() == nil {
		start := time.Now()
		index, ok := w.run.take(start)
		if !ok {
			return
		}
		outcome, err := w.send(ctx, index, start.Add(w.run.Timeout))
		switch {
		case err == nil:
			w.tally.Outcomes[outcome]++
			w.latencies = append(w.latencies, time.Since(start))
		case ctx.Err() != nil:
			return
		default:
			w.tally.fail(1, err)
			w.hangUp()
			time.Sleep(pause)
		}
		w.run.done.Add(1)
	}
}

func (w *worker) send(ctx context.Context, index int, deadline time.Time) (Outcome, error) {
	w.request.Reset()
	w.request.Header.SetHost(w.host)
	w.run.Build(index, &w.request)
	for {
		if err := w.exchange(ctx, deadline); err != nil {
			return "", err
		}
		if outcome := w.run.Judge(index, &w.reply); outcome != Again {
			return outcome, nil
		}
		if time.Sleep(pause); time.Now().After(deadline) {
			return "", errOutOfTime
		}
		w.tally.Resent++
	}
}

func (w *worker) exchange(ctx context.Context, deadline time.Time) error {
	if w.conn == nil {
		if err := w.connect(ctx); err != nil {
			return err
		}
	}
	if err := errors.Join(w.conn.SetDeadline(deadline), w.request.Write(w.writer), w.writer.Flush()); err != nil {
		return err
	}
	if err := w.reply.ReadLimitBody(w.reader, maxReplySize); err != nil {
		return err
	}
	if w.reply.ConnectionClose() {
		w.hangUp()
	}
	return nil
}
