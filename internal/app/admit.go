package app

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/page"
)

const (
	// A body of up to smallBody is read before its request takes a slot, so sending it slowly takes none.
	smallBody = 4 << 10
	// A larger body sets aside its length, within these bounds. The least keeps slow ones
	// from taking most slots; past the most, a body is refused unread or goes to a file.
	leastBodyShare = 16 << 10
	mostBodyShare  = 4 << 20
)

var (
	errFull     = fault.Retry(fault.Busy, "this node is full", nil)
	errHalfBody = fault.Invalid("body", "did not arrive whole; send it again")
	errPanic    = fault.New(fault.Internal, "the shop failed; its log has the cause")

	bodyBuffers = sync.Pool{New: func() any { return &bufferedBody{bufio.NewReaderSize(nil, smallBody+1)} }}
)

type bufferedBody struct{ *bufio.Reader }

func (*bufferedBody) Close() error { return nil }

func (b *bufferedBody) recycle() {
	b.Reset(nil)
	bodyBuffers.Put(b)
}

// admit runs the rest of the request if the node has room for it.
func (l *limiter) admit(c *gin.Context) {
	r := requestOf(c.Request.Context())
	if r == nil {
		return // the router was called directly, with no client to wait for
	}
	var bodyShare int64
	switch length := c.Request.ContentLength; {
	case length == 0 || r.overLimit:
	case length > smallBody:
		bodyShare = min(max(length, leastBodyShare), mostBodyShare)
	default: // small, or of unknown length
		body := bodyBuffers.Get().(*bufferedBody)
		defer body.recycle()
		body.Reset(r)
		c.Request.Body = body
		if _, err := body.Peek(smallBody + 1); err == nil {
			bodyShare = api.MaxBody
		} else if !errors.Is(err, io.EOF) {
			refuse(c, errHalfBody)
			return
		}
	}
	if r.overLimit || bodyShare > 0 && !l.take(&r.bodyBytes, bodyShare) || !l.take(&r.slot, 1) {
		l.shed.Add(1)
		refuse(c, errFull)
		return
	}
	c.Next()
}

// refuse answers for a request that its own handler cannot.
func refuse(c *gin.Context, err error) {
	if isAPI(c.Request.URL.Path) {
		api.Refuse(c, err)
		return
	}
	page.RefuseAsText(c, err)
}
