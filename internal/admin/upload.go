package admin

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

// Uploads keeps files in the database from their preview to their import, so
// that each request may reach another node, and a closed tab stops nothing.
//
//	ready ── confirm ──▶ queued ── Import ──▶ running ──▶ done, or stopped
type Uploads struct {
	sheet.Importer
	Settings *settings.Keeper
}

// add stores a file whose every value can be read, and gives its id.
func (u Uploads) add(ctx context.Context, fileName string, file io.Reader) (string, error) {
	var content bytes.Buffer
	if _, err := sheet.Read(io.TeeReader(file, &content), u.Settings.Get().Currency); err != nil {
		return "", err
	}
	id, digest := rand.Text(), sha256.Sum256(content.Bytes())
	return id, u.DB.Transact(ctx, func(tx *store.Tx) error {
		for number, part := range slices.Collect(slices.Chunk(content.Bytes(), partBytes)) {
			if err := tx.UploadPartInsert(ctx, dbgen.UploadPartInsertParams{UploadID: id, Number: int32(number), Content: part}); err != nil {
				return err
			}
		}
		return tx.UploadInsert(ctx, dbgen.UploadInsertParams{ID: id, FileName: fmt.Sprintf("%.255s", strings.ToValidUTF8(fileName, "?")), Digest: digest[:]})
	})
}

// get gives an upload, and its report if it has ended.
func (u Uploads) get(ctx context.Context, id string) (upload dbgen.Upload, r report, err error) {
	upload, err = u.DB.UploadGet(ctx, strings.ToValidUTF8(id, "?"))
	if errors.Is(err, sql.ErrNoRows) {
		err = errNoUpload
	} else if upload.Report != "" {
		err = json.Unmarshal([]byte(upload.Report), &r)
	}
	return upload, r, err
}

func (u Uploads) recent(ctx context.Context) ([]dbgen.UploadListConfirmedRow, error) {
	return u.DB.UploadListConfirmed(ctx, recentUploads)
}

// lastAdded gives when the same file was last added to stock, or zero.
func (u Uploads) lastAdded(ctx context.Context, upload dbgen.Upload) (time.Time, error) {
	at, err := u.DB.UploadLastAdded(ctx, upload.Digest)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return at, err
}

func (u Uploads) plan(ctx context.Context, upload dbgen.Upload) (*sheet.Plan, error) {
	var content []byte
	for number := int32(0); ; number++ {
		part, err := u.DB.UploadPartGet(ctx, dbgen.UploadPartGetParams{UploadID: upload.ID, Number: number})
		if errors.Is(err, sql.ErrNoRows) {
			break
		} else if err != nil {
			return nil, err
		}
		content = append(content, part...)
	}
	if digest := sha256.Sum256(content); !bytes.Equal(digest[:], upload.Digest) { // swept meanwhile
		return nil, errNoUpload
	}
	return sheet.Read(bytes.NewReader(content), u.Settings.Get().Currency)
}

func (u Uploads) preview(ctx context.Context, upload dbgen.Upload, opts sheet.Options) (report, error) {
	plan, err := u.plan(ctx, upload)
	if err != nil {
		return report{}, err
	}
	summary, err := u.Preview(ctx, plan, opts)
	return newReport(summary), err
}

// confirm queues an upload. Only the first call does anything.
func (u Uploads) confirm(ctx context.Context, id string, opts sheet.Options) error {
	if !slices.Contains([]sheet.StockMode{sheet.Keep, sheet.Add, sheet.Count}, opts.Stock) {
		return fault.Invalid("stock", "must be add or count")
	}
	return u.DB.UploadQueue(ctx, dbgen.UploadQueueParams{
		ID: strings.ToValidUTF8(id, "?"), StockMode: string(opts.Stock), HideNew: opts.HideNew, Actor: opts.Actor,
	})
}

// Sweep deletes old uploads, and the files of those that have ended.
func (u Uploads) Sweep(ctx context.Context) error {
	if err := u.DB.UploadPrune(ctx); err != nil {
		return err
	}
	// One DELETE could meet the parts of an upload that commits meanwhile, and not yet see its row.
	spent, err := u.DB.UploadPartListSpent(ctx)
	for _, part := range spent {
		if err := u.DB.UploadPartDelete(ctx, dbgen.UploadPartDeleteParams(part)); err != nil {
			return err
		}
	}
	return err
}
