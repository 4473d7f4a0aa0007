// Package upload keeps files of products in the database from their preview to their
// import, so that each request may reach another node, and a closed tab stops nothing.
package upload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/settings"
	"github.com/shop/shop/internal/sheet"
	"github.com/shop/shop/internal/store"
)

const (
	partBytes     = 1 << 20
	recentUploads = 10
)

var errNoUpload = fault.New(fault.NotFound, "this upload is gone, as a preview is kept for one day; upload the file again")

// A State is how far an upload has come.
//
//	ready ── Confirm ──▶ queued ── Import ──▶ running ──▶ done, or stopped
type State string

// Ready is the state of an upload that waits to be confirmed.
const Ready State = "ready"

// An Upload is one stored file.
type Upload struct {
	ID, FileName string
	State        State
	Actor        string // who confirmed it
	ChangedAt    time.Time
	Done, Total  int64  // products
	Report       Report // zero until it has ended

	digest []byte
}

// A Queue is the uploads of all nodes.
type Queue struct {
	DB       *store.DB
	Importer sheet.Importer
	Settings *settings.Cache
}

// Choices are the merchant's answers on the preview.
type Choices struct {
	sheet.Options
	Columns []sheet.Column
}

// Add stores a file, and gives its id. Every value must be readable, unless the merchant has yet to say which column is which.
func (q Queue) Add(ctx context.Context, fileName string, file io.ReadSeeker) (string, error) {
	done, err := takeTurn(ctx)
	if err != nil {
		return "", err
	}
	_, err = sheet.Read(file, q.Settings.Get().Currency)
	done()
	if layout, ok := errors.AsType[*sheet.LayoutError](err); err != nil && (!ok || !layout.InHeader) {
		return "", err
	}
	id := rand.Text()
	return id, q.DB.Transact(ctx, func(tx *store.Tx) error {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		digest := sha256.New()
		for number := int32(0); ; number++ {
			part, err := io.ReadAll(io.TeeReader(io.LimitReader(file, partBytes), digest))
			if err != nil {
				return err
			} else if len(part) == 0 {
				break
			}
			if err := tx.UploadPartInsert(ctx, dbgen.UploadPartInsertParams{UploadID: id, Number: number, Content: part}); err != nil {
				return err
			}
		}
		return tx.UploadInsert(ctx, dbgen.UploadInsertParams{ID: id, FileName: fmt.Sprintf("%.255s", strings.ToValidUTF8(fileName, "?")), Digest: digest.Sum(nil)})
	})
}

// Get gives an upload, or refuses with NotFound.
func (q Queue) Get(ctx context.Context, id string) (Upload, error) {
	row, err := q.DB.UploadGet(ctx, strings.ToValidUTF8(id, "?"))
	upload := Upload{
		ID: row.ID, FileName: row.FileName, State: State(row.State), Actor: row.Actor, ChangedAt: row.ChangedAt,
		Done: row.Done, Total: row.Total, digest: row.Digest,
	}
	if errors.Is(err, sql.ErrNoRows) {
		err = errNoUpload
	} else if row.Report != "" {
		err = json.Unmarshal([]byte(row.Report), &upload.Report)
	}
	return upload, err
}

// Recent lists the latest confirmed uploads, without their progress and reports.
func (q Queue) Recent(ctx context.Context) (uploads []Upload, err error) {
	rows, err := q.DB.UploadListConfirmed(ctx, recentUploads)
	for _, row := range rows {
		uploads = append(uploads, Upload{ID: row.ID, FileName: row.FileName, State: State(row.State), Actor: row.Actor, ChangedAt: row.ChangedAt})
	}
	return uploads, err
}

// LastAdded gives when the same file was last added to stock, or zero.
func (q Queue) LastAdded(ctx context.Context, upload Upload) (time.Time, error) {
	at, err := q.DB.UploadLastAdded(ctx, upload.digest)
	return at, store.UnlessNoRows(err)
}

func (q Queue) plan(ctx context.Context, id string, wantDigest []byte, columns []sheet.Column) (*sheet.Plan, error) {
	var parts net.Buffers // which lets go of each part that has been read
	digest := sha256.New()
	for number := int32(0); ; number++ {
		part, err := q.DB.UploadPartGet(ctx, dbgen.UploadPartGetParams{UploadID: id, Number: number})
		if errors.Is(err, sql.ErrNoRows) {
			break
		} else if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		digest.Write(part)
	}
	if !bytes.Equal(digest.Sum(nil), wantDigest) { // Sweep has deleted its parts meanwhile
		return nil, errNoUpload
	}
	return sheet.Read(&parts, q.Settings.Get().Currency, columns...)
}

// A Preview is what importing an upload would do now.
type Preview struct {
	Report
	Layout sheet.Layout // set even beside an error, if the file has a header
	// Lacks says that an unused column might hold a field that has none.
	Lacks     bool
	Conflicts NoteList
	// ConflictsDigest changes with any conflict, so that a decision covers only those that were shown.
	ConflictsDigest string
	ConflictKeys    []string
	// NamesLocations says that the file has several locations of its own, so none can be chosen.
	NamesLocations bool
}

// Preview reads the upload with the given choices, and writes nothing.
func (q Queue) Preview(ctx context.Context, upload Upload, choices Choices) (Preview, error) {
	done, err := takeTurn(ctx)
	if err != nil {
		return Preview{}, err
	}
	defer done()
	plan, err := q.plan(ctx, upload.ID, upload.digest, choices.Columns)
	if unread, ok := errors.AsType[*sheet.LayoutError](err); ok {
		return Preview{Layout: unread.Layout, Lacks: true}, err
	} else if err != nil {
		return Preview{}, err
	}
	summary, err := q.Importer.Preview(ctx, plan, choices.Options)
	if err != nil {
		return Preview{Layout: plan.Layout(), Lacks: len(summary.Lacking) > 0}, err
	}
	digest := sha256.New()
	for _, conflict := range summary.ConflictKeys {
		fmt.Fprintln(digest, conflict)
	}
	return Preview{
		Report: newReport(summary), Layout: plan.Layout(), Lacks: len(summary.Lacking) > 0,
		Conflicts: firstNotes("Changed both in the file and in the shop", summary.Conflicts), ConflictsDigest: hex.EncodeToString(digest.Sum(nil)),
		ConflictKeys: slices.Sorted(slices.Values(summary.ConflictKeys)), NamesLocations: plan.NamesLocations(),
	}, nil
}

// Confirm queues an upload. Only the first call does anything.
func (q Queue) Confirm(ctx context.Context, id string, choices Choices) error {
	if err := cmp.Or(choices.Check(), q.Importer.Inventory.CheckLocation(ctx, "location", choices.Location)); err != nil {
		return err
	}
	columns, err := json.Marshal(choices.Columns)
	if err != nil {
		return fault.Invalid("column", "must be UTF-8 text")
	}
	return q.DB.UploadQueue(ctx, dbgen.UploadQueueParams{
		ID: strings.ToValidUTF8(id, "?"), StockMode: string(choices.Stock), HideNew: choices.HideNew, Actor: choices.Actor,
		Conflicts: string(choices.Conflicts), ChosenColumns: sql.NullString{String: string(columns), Valid: true},
		ShownConflicts: sql.NullString{String: strings.Join(choices.ShownConflicts, " "), Valid: true}, Location: choices.Location, AsOf: store.NullTime(choices.AsOf),
	})
}

// Sweep deletes old uploads, and the files of those that have ended.
func (q Queue) Sweep(ctx context.Context) error {
	if err := q.DB.UploadPrune(ctx); err != nil {
		return err
	}
	// List first: a single DELETE could see the parts of an upload that commits meanwhile but not its row, and delete them.
	spent, err := q.DB.UploadPartListSpent(ctx)
	for _, part := range spent {
		if err := q.DB.UploadPartDelete(ctx, dbgen.UploadPartDeleteParams(part)); err != nil {
			return err
		}
	}
	return err
}
