package admin

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/store"
)

// mostNotes bounds each list of a report.
const mostNotes = 1000

var errInDoubt = fault.New(fault.Stale, "the import was interrupted as it began or as it ended; "+
	"look at the movements of one of its products, and upload the file again only if it is not among them")

// Import runs the confirmed uploads, oldest first. It is a job, so one node
// runs it at a time, and another takes up what a node that stopped has left.
func (u Uploads) Import(ctx context.Context) error {
	for {
		upload, err := u.DB.UploadNext(ctx)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		summary, err := u.run(ctx, upload)
		if err != nil && (ctx.Err() != nil || store.Refusal(err).RetryAfter > 0) {
			return err // the next run goes on
		}
		if err := u.end(context.WithoutCancel(ctx), upload.ID, summary, err); err != nil {
			return err
		}
	}
}

func (u Uploads) run(ctx context.Context, upload dbgen.Upload) (sheet.Summary, error) {
	opts := sheet.Options{Stock: sheet.StockMode(upload.StockMode), HideNew: upload.HideNew, Actor: upload.Actor}
	plan, err := u.plan(ctx, upload)
	if err != nil {
		return sheet.Summary{}, err
	}
	if upload.State == dbgen.UploadStateRunning && opts.Stock == sheet.Add {
		// An import that adds forgets its place once it is through, and would then add everything again.
		if summary, err := u.Preview(ctx, plan, opts); err != nil {
			return sheet.Summary{}, err
		} else if summary.Resumed == 0 {
			return sheet.Summary{}, errInDoubt
		}
	}
	if err := u.DB.UploadProgress(ctx, dbgen.UploadProgressParams{ID: upload.ID}); err != nil {
		return sheet.Summary{}, err
	}
	return u.Apply(ctx, plan, opts, func(done, total int) {
		_ = u.DB.UploadProgress(ctx, dbgen.UploadProgressParams{ID: upload.ID, Done: int64(done), Total: int64(total)}) // only a bar depends on it
	})
}

func (u Uploads) end(ctx context.Context, id string, summary sheet.Summary, failure error) error {
	r, state := newReport(summary), dbgen.UploadStateDone
	if problems, ok := errors.AsType[sheet.Problems](failure); ok {
		state, r.Failure = dbgen.UploadStateStopped, "the file can no longer be read"
		r.Lists = []notes{firstNotes("What to correct", problems)}
	} else if failure != nil {
		slog.Error("an import stopped", "upload", id, "error", failure)
		state, r.Failure = dbgen.UploadStateStopped, store.Refusal(failure).Detail
	}
	stored, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return u.DB.UploadEnd(ctx, dbgen.UploadEndParams{ID: id, State: state, Report: string(stored)})
}

// A report is a summary, cut to what a page shows. Its JSON is the stored form.
type report struct {
	Created, Updated, Unchanged, Refused int64
	Hidden                               int

	Lines   []string
	Lists   []notes
	Failure string
}

type notes struct {
	Title string
	First []sheet.Note
	More  int
}

func firstNotes(title string, all []sheet.Note) notes {
	return notes{title, all[:min(len(all), mostNotes)], max(0, len(all)-mostNotes)}
}

func newReport(s sheet.Summary) report {
	if s.Total == 0 {
		return report{}
	}
	return report{
		Created: int64(s.Created), Updated: int64(s.Updated), Unchanged: int64(s.Unchanged), Refused: int64(len(s.Refused)), Hidden: s.Hidden,
		Lines: s.Lines(),
		Lists: []notes{firstNotes("Refused rows", s.Refused), firstNotes("Rows to look at", s.Notes), firstNotes("Changes", s.Changes)},
	}
}
