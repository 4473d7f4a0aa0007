package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"regexp"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

const (
	// MaxPictureBytes fits, escaped, in the smallest default max_allowed_packet: MariaDB's 16 MiB.
	MaxPictureBytes = 5 << 20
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
	db      *store.DB
	parts   *lru.Cache[partKey, part]
	reads   singleflight.Group
	scaling *batch.Turns
}

// NewPictures makes one node's way to the pictures. A crowd that wants them takes no connection from other work.
func NewPictures(db *store.DB) *Pictures {
	parts, _ := lru.New[partKey, part](cachedParts) // fails only for a size below 1
	return &Pictures{db: db.Fork("pictures", 2), parts: parts, scaling: batch.NewTurns()}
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

// Sweep notes which pictures no product shows, and deletes those for which that has long been so.
func (p *Pictures) Sweep(ctx context.Context) error {
	stored, err := p.db.PictureList(ctx)
	if err != nil || len(stored) == 0 {
		return err
	}
	shown := map[string]bool{}
	err = p.db.Snapshot(ctx, func(q *dbgen.Queries) error { // which may take its time over a large catalogue
		products, err := q.PictureListShown(ctx)
		for _, product := range products {
			for _, name := range pictureName.FindAllString(product.Picture+"\n"+product.MorePictures.String, -1) {
				shown[name] = true
			}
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
	return errors.Join(err, store.ChangeInBatches(ctx, p.db.PictureCopyPrune))
}
