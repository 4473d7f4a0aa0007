package catalog

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"regexp"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

const (
	// MaxPictureBytes fits, escaped, in the smallest default max_allowed_packet: MariaDB's 16 MiB.
	MaxPictureBytes   = 5 << 20
	pictureCacheBytes = 64 << 20
	// pictureGraceDays lets a form that is still open, or a recent export, bring a picture back into use.
	pictureGraceDays = 30
)

// SVG is not among these, because it can hold a script.
var pictureFormats = map[string]struct {
	extension string
	clean     func([]byte) ([]byte, bool)
}{
	"image/jpeg": {".jpg", cleanJPEG},
	"image/png":  {".png", cleanPNG},
	"image/webp": {".webp", cleanWebP},
	"image/gif":  {".gif", func(gif []byte) ([]byte, bool) { return gif, true }}, // it has no Exif
}

var (
	pictureName  = regexp.MustCompile(`[0-9a-f]{32}\.(jpg|png|webp|gif)`)
	errNoPicture = fault.New(fault.NotFound, "there is no such picture")
)

// Pictures keeps uploaded pictures in the database, where every node finds them.
// A picture is named after its content, so it never changes and can be cached for ever.
type Pictures struct {
	db    *store.DB
	reads singleflight.Group

	mu     sync.Mutex
	cache  map[string][]byte
	cached int // bytes
}

// NewPictures makes one node's way to the pictures. A crowd that wants them takes no connection from other work.
func NewPictures(db *store.DB) *Pictures {
	return &Pictures{db: db.Fork("pictures", 2), cache: map[string][]byte{}}
}

// Add stores a picture, and gives its name. The content decides what it is, and not a file's name.
func (p *Pictures) Add(ctx context.Context, file io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(file, MaxPictureBytes+1))
	if err != nil {
		return "", err
	}
	format, ok := pictureFormats[http.DetectContentType(content)]
	if ok = ok && len(content) <= MaxPictureBytes; ok {
		content, ok = format.clean(content)
	}
	if !ok {
		return "", fault.Invalid("picture_file", "must be a JPEG, PNG, WebP or GIF of at most %d MiB", MaxPictureBytes>>20)
	}
	sum := sha256.Sum256(content)
	name := hex.EncodeToString(sum[:16]) + format.extension
	return name, p.db.PictureInsert(ctx, dbgen.PictureInsertParams{Name: name, Content: content})
}

// Get gives a picture's content, which the caller must not change. Concurrent calls share a query.
func (p *Pictures) Get(ctx context.Context, name string) ([]byte, error) {
	if pictureName.FindString(name) != name {
		return nil, errNoPicture
	}
	p.mu.Lock()
	content, ok := p.cache[name]
	p.mu.Unlock()
	if ok {
		return content, nil
	}
	read, err, _ := p.reads.Do(name, func() (any, error) { return p.read(context.WithoutCancel(ctx), name) })
	content, _ = read.([]byte)
	return content, err
}

func (p *Pictures) read(ctx context.Context, name string) ([]byte, error) {
	content, err := p.db.PictureGet(ctx, name)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, errNoPicture
	} else if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cached += len(content); p.cached > pictureCacheBytes {
		clear(p.cache) // those in demand are back at once
		p.cached = len(content)
	}
	p.cache[name] = content
	return content, nil
}

// Sweep notes which pictures no product shows, and deletes those for which that has long been so.
func (p *Pictures) Sweep(ctx context.Context) error {
	stored, err := p.db.PictureList(ctx)
	if err != nil || len(stored) == 0 {
		return err
	}
	shown := map[string]bool{}
	err = p.db.Snapshot(ctx, func(q *dbgen.Queries) error { // which may take its time over a large catalogue
		addresses, err := q.PictureListShown(ctx)
		for _, address := range addresses {
			shown[pictureName.FindString(address)] = true
		}
		return err
	})
	for _, picture := range stored {
		switch {
		case err != nil:
			return err
		case shown[picture.Name] && picture.UnusedSince.Valid:
			err = p.db.PictureMarkUsed(ctx, picture.Name)
		case shown[picture.Name]:
		case picture.UnusedSince.Valid:
			err = p.db.PicturePrune(ctx, dbgen.PicturePruneParams{Name: picture.Name, GraceDays: pictureGraceDays})
		default:
			err = p.db.PictureMarkUnused(ctx, picture.Name)
		}
	}
	return err
}
