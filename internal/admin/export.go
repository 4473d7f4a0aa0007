package admin

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/sheet"
)

// stalledDownload is how long an export waits for a browser that takes nothing.
const stalledDownload = time.Minute

func (a *Admin) export(r *request) error {
	what := r.c.Param("what")
	out := &download{c: r.c, name: fmt.Sprintf("%s-%s.csv", what, time.Now().In(r.Merchant.Zone).Format("2006-01-02-1504"))}
	period, err := sheet.ParsePeriod(r.Query("from"), r.Query("to"))
	if err != nil {
		return err
	}
	exporter := a.Exporter
	exporter.Period = period
	err = exporter.Export(r.ctx(), out, what, r.Shop.Currency)
	if err != nil && r.c.Writer.Written() {
		out.abort(err)
	}
	return err
}

// A download becomes a file with its first byte, so that an earlier failure can still be a page.
type download struct {
	c    *gin.Context
	name string
}

func (d *download) Write(p []byte) (int, error) {
	if !d.c.Writer.Written() {
		d.c.Header("Content-Type", "text/csv; charset=utf-8")
		d.c.Header("Content-Disposition", `attachment; filename="`+d.name+`"`)
	}
	if err := http.NewResponseController(d.c.Writer).SetWriteDeadline(time.Now().Add(stalledDownload)); err != nil {
		return 0, err
	}
	return d.c.Writer.Write(p)
}

// abort breaks off the reply before its end, so the browser reports a failed
// download. A proxy that speaks HTTP/1.0 would hide that, so the file says it too.
func (d *download) abort(err error) {
	_, _ = io.WriteString(d, "\nTHIS EXPORT IS INCOMPLETE. "+page.Explain(d.c, err).Message+"\n")
	d.c.Writer.Flush()
	panic(http.ErrAbortHandler)
}
