package catalog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shop/shop/internal/store"
)

func FuzzCursor(f *testing.F) {
	f.Add("bXVnCk1VRw", "Café mug", "MUG-1")
	f.Add("bXVn", "", "é")
	f.Fuzz(func(t *testing.T, cursor, name, sku string) {
		at, err := parsePlace(cursor)
		if err != nil && !errors.Is(err, store.ErrBadCursor) || !utf8.ValidString(at.name+at.sku) {
			t.Fatalf("%q gives %q, %v", cursor, at, err)
		}
		if (&Product{SKU: sku, Details: Details{Name: name}}).Check() != nil {
			return
		}
		want := place{fold(name), sku}
		if got, err := parsePlace(placeCursor(newEntry("", []looseMember{{sku: sku, name: want.name}}).entry)); err != nil || got != want {
			t.Fatalf("%q comes back as %q, %v", want, got, err)
		}
	})
}

func FuzzSearch(f *testing.F) {
	f.Add("knives CAFE", "Café knife")
	f.Add("t-shirts ’90s", "90s Tshirt")
	f.Add("羊毛 ｓｏｃｋ", "羊毛袜 Socks, Größe 42")
	f.Fuzz(func(t *testing.T, search, name string) {
		if !utf8.ValidString(search) || !utf8.ValidString(name) {
			return
		}
		folded, q := fold(name), parseQuery(search)
		if signature := signatureOf(folded); q.matches(folded, "") && !signature.covers(&q.signature) {
			t.Fatalf("%q matches %q, but the index would pass it over", search, name)
		}
		if !parseQuery(name).matches(folded, "") {
			t.Fatalf("%q is not found by its own name", name)
		}
	})
}

// photos gives a picture of each format, with note in each place where a program may leave one.
func photos(t testing.TB, note []byte) [][]byte {
	t.Helper()
	picture := image.NewGray(image.Rect(0, 0, 208, 2))
	for i := range picture.Pix {
		picture.Pix[i] = byte(i * i)
	}
	var j, p bytes.Buffer
	if err := errors.Join(jpeg.Encode(&j, picture, nil), png.Encode(&p, picture)); err != nil {
		t.Fatal(err)
	}
	segment := func(marker byte) []byte {
		return append(binary.BigEndian.AppendUint16([]byte{0xFF, marker}, uint16(2+len(note))), note...)
	}
	chunk := func(name string) []byte {
		named := append([]byte(name), note...)
		return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(note))), named...), crc32.ChecksumIEEE(named))
	}
	riff := func(name string, data ...[]byte) []byte {
		all := slices.Concat(data...)
		return slices.Concat(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(all))), all, make([]byte, len(all)%2))
	}
	const jpegComment, pngHeader, pngEnd = 0xFE, 33, 12
	jpg, end := j.Bytes(), p.Len()-pngEnd
	return [][]byte{
		slices.Concat(jpg[:2], segment(jpegExif), segment(jpegComment), jpg[2:len(jpg)-2], segment(jpegComment), segment(jpegExif), jpg[len(jpg)-2:], note),
		slices.Concat(p.Bytes()[:pngHeader], chunk("eXIf"), p.Bytes()[pngHeader:end], chunk("tEXt"), p.Bytes()[end:], note),
		append(riff("RIFF", []byte("WEBP"), riff("VP8X", []byte("\x0C\x00\x00\x00\x00\x00\x00\x00\x00\x00")),
			riff("VP8L", []byte("\x2F\x00\x00\x00\x10\x07\x10\x11\x11\x88\x88\xFE\x07")), riff("EXIF", note), riff("XMP ", note)), note...),
	}
}

// cleaned gives nil for a file that is refused, and checks that any other shows what it did.
func cleaned(t *testing.T, file []byte) []byte {
	t.Helper()
	kind := http.DetectContentType(file)
	format, ok := pictureFormats[kind]
	if !ok {
		return nil
	}
	clean, ok := format.clean(file)
	if !ok {
		return nil
	}
	if again, ok := format.clean(clean); !ok || !bytes.Equal(again, clean) || len(clean) > 2*len(file) {
		t.Fatalf("%q is cleaned to %q, and that to %q", file, clean, again)
	}
	if size, _, err := image.DecodeConfig(bytes.NewReader(file)); err != nil || size.Width*size.Height > 1<<14 {
		return clean
	}
	if picture := decode(file); picture != nil && !reflect.DeepEqual(picture, decode(clean)) {
		t.Fatalf("cleaning changes the image of %q", file)
	}
	for size, scaled := range scale(clean) {
		if got, _, err := image.DecodeConfig(bytes.NewReader(scaled)); len(scaled) > 0 && (err != nil || max(got.Width, got.Height) != int(size)) {
			t.Fatalf("the copy of size %d is %d by %d, %v", size, got.Width, got.Height, err)
		}
	}
	return clean
}

const onItsSide = exifHeader + beforeOrientation + "\x00\x06\x00\x00\x00\x00\x00\x00"

func FuzzPicture(f *testing.F) {
	for _, file := range photos(f, []byte(onItsSide)) {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) { cleaned(t, file) })
}

func FuzzPictureNotes(f *testing.F) {
	f.Add(onItsSide)
	f.Add("II\x2A\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x08\x00\x00\x00")
	f.Add("\xFF\xD9, as a thumbnail ends")
	f.Fuzz(func(t *testing.T, note string) {
		const home = "52.52N 13.40E"
		note = note[:min(len(note), 1000)] + home
		for _, file := range photos(t, []byte(note)) {
			if clean := cleaned(t, file); decode(file) == nil || clean == nil || strings.Contains(string(clean), home) {
				t.Fatalf("%s with the note %q is cleaned to %q", http.DetectContentType(file), note, clean)
			}
		}
	})
}
