package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
)

const (
	partBytes   = 128 << 10
	cachedParts = 512
	partTimeout = 5 * time.Second
)

// pictureSizes are pixels along the longer side: twice what a page shows, for sharp screens.
var pictureSizes = map[string]int32{"small": 200, "medium": 600, "large": 1400}

// SizedPicture gives the address of an uploaded picture at one of the sizes. Other addresses stay as they are.
func SizedPicture(address, size string) string {
	if name, ok := strings.CutPrefix(address, "/pictures/"); ok && pictureName.FindString(name) == name {
		return address + "?size=" + size
	}
	return address
}

// A Download reads a picture part by part through the node's cache, and keeps none of it.
// So slow readers cost no memory, however many they are and whatever they read.
type Download struct {
	*io.SectionReader
	Tag      string // differs whenever the content does
	StandsIn bool   // for a size that has yet to be made, and so must not be cached
}

type partKey struct {
	name  string
	size  int32 // 0 is the picture as it was uploaded
	start int64
}

type part struct {
	content []byte
	total   int64 // bytes in all parts
}

// Open gives a picture at the size small, medium or large, or as it was uploaded if size is empty.
func (p *Pictures) Open(ctx context.Context, name, size string) (d Download, err error) {
	key := partKey{name: name, size: pictureSizes[size]}
	if pictureName.FindString(name) != name {
		return d, errNoPicture
	} else if size != "" && key.size == 0 {
		return d, fault.Invalid("size", "must be small, medium or large")
	}
	first, err := p.part(ctx, key)
	if key.size > 0 && errors.Is(err, sql.ErrNoRows) {
		first, err = p.firstOfNewCopy(ctx, key)
		d.StandsIn = errors.Is(err, batch.ErrFull)
	}
	if d.StandsIn || err == nil && first.total == 0 {
		key.size = 0
		first, err = p.part(ctx, key)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return d, errNoPicture
	}
	d.Tag = fmt.Sprint(name, "-", key.size)
	d.SectionReader = io.NewSectionReader(readerAt(func(into []byte, offset int64) (n int, err error) {
		for next := (part{}); n < len(into) && err == nil; {
			at := offset + int64(n)
			next, err = p.part(ctx, partKey{name, key.size, at - at%partBytes})
			if err == nil && at%partBytes >= int64(len(next.content)) {
				err = io.ErrUnexpectedEOF
			} else if err == nil {
				n += copy(into[n:], next.content[at%partBytes:])
			}
		}
		return n, err
	}), 0, first.total)
	return d, err
}

type readerAt func([]byte, int64) (int, error)

func (read readerAt) ReadAt(into []byte, offset int64) (int, error) { return read(into, offset) }

// firstOfNewCopy stores a picture at every size, since decoding is most of the cost. One picture is in memory at a time.
func (p *Pictures) firstOfNewCopy(ctx context.Context, key partKey) (first part, err error) {
	if _, err := p.part(ctx, partKey{name: key.name}); err != nil { // a made-up name takes no turn
		return first, err
	}
	busy := p.scaling.Do(ctx, func() {
		if first, err = p.part(ctx, key); errors.Is(err, sql.ErrNoRows) { // or it was made meanwhile
			if err = p.storeCopies(context.WithoutCancel(ctx), key.name); err == nil {
				first, err = p.part(ctx, key)
			}
		}
	})
	return first, cmp.Or(busy, err)
}

func (p *Pictures) storeCopies(ctx context.Context, name string) error {
	content, err := p.db.PictureGet(ctx, name)
	if err != nil {
		return err
	}
	for size, scaled := range scale(content) {
		if err := p.db.PictureCopyInsert(ctx, dbgen.PictureCopyInsertParams{Name: name, Size: size, Content: scaled}); err != nil {
			return err
		}
	}
	return nil
}

// part reads from the cache if it can. Concurrent calls share a query, which none of them may cancel.
func (p *Pictures) part(ctx context.Context, key partKey) (part, error) {
	if cached, ok := p.parts.Get(key); ok {
		return cached, nil
	}
	shared, err, _ := p.reads.Do(fmt.Sprint(key), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partTimeout)
		defer cancel()
		read, err := p.readPart(ctx, key)
		if err == nil {
			p.parts.Add(key, read)
		}
		return read, err
	})
	read, _ := shared.(part)
	return read, err
}

func (p *Pictures) readPart(ctx context.Context, key partKey) (part, error) {
	var row dbgen.PicturePartRow
	var err error
	if key.size == 0 {
		row, err = p.db.PicturePart(ctx, dbgen.PicturePartParams{Name: key.name, Start: key.start + 1, Bytes: partBytes})
	} else {
		var copied dbgen.PictureCopyPartRow
		copied, err = p.db.PictureCopyPart(ctx, dbgen.PictureCopyPartParams{Name: key.name, Size: key.size, Start: key.start + 1, Bytes: partBytes})
		row = dbgen.PicturePartRow(copied)
	}
	content, _ := row.Part.([]byte) // sqlc has no type for a cast to BINARY
	return part{content, row.Total}, err
}
