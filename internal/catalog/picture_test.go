package catalog_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/test/testdb"
)

const (
	// Taken on its side, at HOME.
	exif = "II*\x00\x08\x00\x00\x00\x02\x00" +
		"\x0E\x01\x02\x00\x04\x00\x00\x00HOME" + "\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00" + "\x00\x00\x00\x00"
	onItsSide = "MM\x00*\x00\x00\x00\x08\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00" + "\x00\x00\x00\x00"
)

func pngChunk(name, data string) string {
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), name+data...)
	return string(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:])))
}

// pngWith is a real PNG, with more chunks after its header.
func pngWith(width int, chunks ...string) string {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 2)))
	const header = 8 + 25
	return file.String()[:header] + strings.Join(chunks, "") + file.String()[header:]
}

func webpChunk(name, data string) string {
	return string(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(data)))) + data + "\x00"[:len(data)%2]
}

// webpWith is a real WebP of one pixel, with more chunks after its image.
func webpWith(flags string, chunks ...string) string {
	return webpChunk("RIFF", "WEBP"+webpChunk("VP8X", flags+strings.Repeat("\x00", 9))+
		webpChunk("VP8L", "\x2F\x00\x00\x00\x10\x07\x10\x11\x11\x88\x88\xFE\x07")+strings.Join(chunks, ""))
}

func TestAPictureLosesItsNotesAndStaysUpright(t *testing.T) {
	pictures, gamma := catalog.NewPictures(testdb.New(t)), pngChunk("gAMA", "\x00\x00\xB1\x8F")
	for name, c := range map[string]struct{ file, want string }{
		"PNG": {
			pngWith(4, gamma, pngChunk("eXIf", exif), pngChunk("tEXt", "Place\x00HOME"), pngChunk("iTXt", "HOME"), pngChunk("caBX", "HOME")),
			pngWith(4, gamma, pngChunk("eXIf", onItsSide)),
		},
		"WebP":                  {webpWith("\x1C", webpChunk("EXIF", exif), webpChunk("XMP ", "HOME!")), webpWith("\x18", webpChunk("EXIF", onItsSide))},
		"WebP with no way up":   {webpWith("\x18", webpChunk("EXIF", "HOME")), webpWith("\x10")},
		"WebP with JPEG's Exif": {webpWith("\x18", webpChunk("EXIF", "Exif\x00\x00"+exif)), webpWith("\x18", webpChunk("EXIF", onItsSide))},
	} {
		stored, err := pictures.Add(t.Context(), strings.NewReader(c.file+"HOME"))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := download(t, pictures, stored, ""); string(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		for end := range len(c.file) {
			if _, err := pictures.Add(t.Context(), strings.NewReader(c.file[:end])); fault.CodeOf(err) != fault.InvalidRequest {
				t.Fatalf("%s, broken off after %d bytes: %v", name, end, err)
			}
		}
	}
}

func TestAJPEGLosesTheNotesThatFollowItsPixels(t *testing.T) {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 2)), nil); err != nil {
		t.Fatal(err)
	}
	const end, comment = "\xFF\xD9", "\xFF\xFE\x00\x08HOME\xFF\xD9" // it ends as a thumbnail does
	pictures := catalog.NewPictures(testdb.New(t))
	stored, err := pictures.Add(t.Context(), strings.NewReader(strings.TrimSuffix(file.String(), end)+comment+end))
	if err != nil {
		t.Fatal(err)
	}
	if got := download(t, pictures, stored, ""); !bytes.Equal(got, file.Bytes()) {
		t.Errorf("got %q, want %q", got, &file)
	}
}

func TestOnlyPicturesThatAreLongUnusedAreDeleted(t *testing.T) {
	s := newFixture(t)
	pictures := catalog.NewPictures(s.db)
	upload := func(width int) string { return upload(t, pictures, pngWith(width)) }
	sweepAfter := func(days int, want ...string) {
		t.Helper()
		testdb.Exec(t, s.db, "UPDATE picture SET unused_since = unused_since - INTERVAL ? DAY", days)
		if err := pictures.Sweep(t.Context()); err != nil {
			t.Fatal(err)
		}
		left := testdb.Value[string](t, s.db, "SELECT GROUP_CONCAT(name ORDER BY name) FROM picture")
		if slices.Sort(want); left != strings.Join(want, ",") {
			t.Fatalf("after %d more days there are %s, want %s", days, left, want)
		}
	}
	shown, linked, late, again, unused := upload(1), upload(2), upload(3), upload(4), upload(5)
	s.add("a", 1, catalog.Details{Picture: "/pictures/" + shown, Hidden: true})
	s.add("b", 1, catalog.Details{Picture: "https://shop.example/pictures/" + linked + "?v=2"})
	sweepAfter(0, shown, linked, late, again, unused)
	sweepAfter(29, shown, linked, late, again, unused)

	s.add("c", 1, catalog.Details{Picture: "/pictures/" + late})
	upload(4)
	sweepAfter(2, shown, linked, late, again)

	s.must(s.Update(t.Context(), "c", 0, func(d *catalog.Details) { d.Picture = "" }))
	sweepAfter(0, shown, linked, late, again) // its days start anew
	sweepAfter(31, shown, linked)
}

func TestEveryPictureOfAProductCountsAsUsed(t *testing.T) {
	s := newFixture(t)
	pictures := catalog.NewPictures(s.db)
	second, third, unused := upload(t, pictures, pngWith(1)), upload(t, pictures, pngWith(2)), upload(t, pictures, pngWith(3))
	s.add("a", 1, catalog.Details{Picture: "/a.jpg", MorePictures: "/pictures/" + second + "\n/pictures/" + third})
	if err := pictures.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	if marked := testdb.Value[string](t, s.db, "SELECT GROUP_CONCAT(name) FROM picture WHERE unused_since IS NOT NULL"); marked != unused {
		t.Errorf("%s are marked as unused, want %s", marked, unused)
	}
}
