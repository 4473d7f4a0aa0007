package upload

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/store"
)

var errInDoubt = fault.New(fault.Stale, "the import was interrupted as it began or as it ended; "+
	"look at the movements of one of its products, and upload the file again only if it is not among them")

// Import runs the confirmed uploads, oldest first. It is a job, so one node
// runs it at a time, and another takes up what a node that stopped has left.
func (q Queue) Import(ctx context.Context) error {
	for {
		upload, err := q.DB.UploadNext(ctx)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		summary, err := q.run(ctx, upload)
		if err != nil && (ctx.Err() != nil || store.Refusal(err).RetryAfter > 0) {
			return err // the next run of the job resumes it
		}
		if err := q.end(context.WithoutCancel(ctx), upload.ID, summary, err); err != nil {
			return err
		}
	}
}

func (q Queue) run(ctx context.Context, upload dbgen.Upload) (sheet.Summary, error) {
	opts := sheet.Options{Stock: sheet.StockMode(upload.StockMode), HideNew: upload.HideNew, Conflicts: sheet.Winner(upload.Conflicts), Actor: upload.Actor}
	opts.Location, opts.AsOf, opts.ConfirmedAt = upload.Location, upload.AsOf.Time, upload.ChangedAt
	opts.ShownConflicts = append([]string{}, strings.Fields(upload.ShownConflicts.String)...) // not nil, which would let the file win all
	var columns []sheet.Column
	if err := json.Unmarshal([]byte(cmp.Or(upload.ChosenColumns.String, "[]")), &columns); err != nil {
		return sheet.Summary{}, err
	}
	done, err := takeTurn(ctx)
	if err != nil {
		return sheet.Summary{}, err
	}
	plan, err := q.plan(ctx, upload.ID, upload.Digest, columns)
	if err == nil && plan.Size() > maxSharedPlan {
		defer done()
	} else {
		done()
	}
	if err != nil {
		return sheet.Summary{}, err
	}
	if upload.State == dbgen.UploadStateRunning && opts.Stock == sheet.Add {
		// A finished import deletes its record of progress. With no record, running it again could add the stock twice.
		if summary, err := q.Importer.Preview(ctx, plan, opts); err != nil {
			return sheet.Summary{}, err
		} else if summary.Resumed == 0 {
			return sheet.Summary{}, errInDoubt
		}
	}
	if err := q.DB.UploadProgress(ctx, dbgen.UploadProgressParams{ID: upload.ID}); err != nil {
		return sheet.Summary{}, err
	}
	return q.Importer.Apply(ctx, plan, opts, func(done, total int) {
		_ = q.DB.UploadProgress(ctx, dbgen.UploadProgressParams{ID: upload.ID, Done: int64(done), Total: int64(total)}) // only the progress bar depends on it
	})
}

func (q Queue) end(ctx context.Context, id string, summary sheet.Summary, failure error) error {
	r, state := newReport(summary), dbgen.UploadStateDone
	if problems, ok := errors.AsType[sheet.Problems](failure); ok {
		state, r.Failure = dbgen.UploadStateStopped, "the file can no longer be read"
		r.Lists = []NoteList{ProblemList(problems)}
	} else if failure != nil {
		slog.Error("an import stopped", "upload", id, "error", failure)
		state, r.Failure = dbgen.UploadStateStopped, store.Refusal(failure).Detail
	}
	stored, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return q.DB.UploadEnd(ctx, dbgen.UploadEndParams{ID: id, State: state, Report: string(stored)})
}
