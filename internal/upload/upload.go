// Package upload keeps files of products in the database from their preview to their
// import, so that each request may reach another node, and a closed tab stops nothing.
package upload

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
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

// Add stores a file whose every value can be read, and gives its id.
func (q Queue) Add(ctx context.Context, fileName string, file io.Reader) (string, error) {
	var content bytes.Buffer
	if _, err := sheet.Read(io.TeeReader(file, &content), q.Settings.Get().Currency); err != nil {
		return "", err
	}
	id, digest := rand.Text(), sha256.Sum256(content.Bytes())
	return id, q.DB.Transact(ctx, func(tx *store.Tx) error {
		for number, part := range slices.Collect(slices.Chunk(content.Bytes(), partBytes)) {
			if err := tx.UploadPartInsert(ctx, dbgen.UploadPartInsertParams{UploadID: id, Number: int32(number), Content: part}); err != nil {
				return err
			}
		}
		return tx.UploadInsert(ctx, dbgen.UploadInsertParams{ID: id, FileName: fmt.Sprintf("%.255s", strings.ToValidUTF8(fileName, "?")), Digest: digest[:]})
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
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return at, err
}

func (q Queue) plan(ctx context.Context, id string, wantDigest []byte) (*sheet.Plan, error) {
	var content []byte
	for number := int32(0); ; number++ {
		part, err := q.DB.UploadPartGet(ctx, dbgen.UploadPartGetParams{UploadID: id, Number: number})
		if errors.Is(err, sql.ErrNoRows) {
			break
		} else if err != nil {
			return nil, err
		}
		content = append(content, part...)
	}
	if digest := sha256.Sum256(content); !bytes.Equal(digest[:], wantDigest) { // Sweep has deleted its parts meanwhile
		return nil, errNoUpload
	}
	return sheet.Read(bytes.NewReader(content), q.Settings.Get().Currency)
}

// Preview reports what importing the upload would do now.
func (q Queue) Preview(ctx context.Context, upload Upload, opts sheet.Options) (Report, error) {
	plan, err := q.plan(ctx, upload.ID, upload.digest)
	if err != nil {
		return Report{}, err
	}
	summary, err := q.Importer.Preview(ctx, plan, opts)
	return newReport(summary), err
}

// Confirm queues an upload. Only the first call does anything.
func (q Queue) Confirm(ctx context.Context, id string, opts sheet.Options) error {
	if !slices.Contains([]sheet.StockMode{sheet.Keep, sheet.Add, sheet.Count}, opts.Stock) {
		return fault.Invalid("stock", "must be add or count")
	}
	return q.DB.UploadQueue(ctx, dbgen.UploadQueueParams{
		ID: strings.ToValidUTF8(id, "?"), StockMode: string(opts.Stock), HideNew: opts.HideNew, Actor: opts.Actor,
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
