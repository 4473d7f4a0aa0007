package catalog_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/test/testdb"
)

func download(t *testing.T, pictures *catalog.Pictures, name, size string) []byte {
	t.Helper()
	picture, err := pictures.Open(t.Context(), name, size)
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(picture)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func upload(t *testing.T, pictures *catalog.Pictures, file string) string {
	t.Helper()
	name, err := pictures.Add(t.Context(), strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return name
}

func TestAScaledPhotoIsUpright(t *testing.T) {
	photo := image.NewGray(image.Rect(0, 0, 900, 600)) // black, but for its top left corner
	draw.Draw(photo, image.Rect(0, 0, 200, 200), image.White, image.Point{}, draw.Src)
	var file bytes.Buffer
	if err := jpeg.Encode(&file, photo, nil); err != nil {
		t.Fatal(err)
	}
	pictures := catalog.NewPictures(testdb.New(t))
	for i, corner := range []image.Point{{9, 9}, {190, 9}, {190, 123}, {9, 123}, {9, 9}, {123, 9}, {123, 190}, {9, 190}} {
		notes := "Exif\x00\x00" + strings.Replace(onItsSide, "\x06", string(rune(i+1)), 1)
		name := upload(t, pictures, "\xFF\xD8\xFF\xE1\x00"+string(rune(2+len(notes)))+notes+file.String()[2:])
		small, err := jpeg.Decode(bytes.NewReader(download(t, pictures, name, "small")))
		if err != nil {
			t.Fatal(err)
		}
		want := image.Pt(200, 133)
		if i >= 4 {
			want = image.Pt(133, 200)
		}
		if shade := color.GrayModel.Convert(small.At(corner.X, corner.Y)).(color.Gray); small.Bounds().Size() != want || shade.Y < 200 {
			t.Errorf("orientation %d: %v, with %v in the corner", i+1, small.Bounds(), shade)
		}
		if !bytes.Equal(download(t, pictures, name, "large"), download(t, pictures, name, "")) {
			t.Error("a photo was enlarged")
		}
		if _, err := pictures.Open(t.Context(), name, "201"); fault.CodeOf(err) != fault.InvalidRequest {
			t.Errorf("a size of the visitor's own gave %v", err)
		}
	}
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func TestAPictureOfTooManyPixelsIsNotDecoded(t *testing.T) {
	size := binary.BigEndian.AppendUint32(nil, 20_000)
	file := "\x89PNG\r\n\x1a\n" + pngChunk("IHDR", string(size)+string(size)+"\x08\x00\x00\x00\x00") + pngWith(1)[8+25:]
	pictures := catalog.NewPictures(testdb.New(t))
	name, before := upload(t, pictures, file), memory().TotalAlloc
	if got := download(t, pictures, name, "small"); string(got) != file || memory().TotalAlloc-before > 16<<20 {
		t.Errorf("got %d bytes, and took %d", len(got), memory().TotalAlloc-before)
	}
}

func TestDownloadsKeepOnlyTheCacheInMemory(t *testing.T) {
	pictures, noise := catalog.NewPictures(testdb.New(t)), make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	before := memory().HeapAlloc
	var open []catalog.Download
	for i := range 24 {
		file := "GIF89a" + string(rune(i)) + string(noise)
		name := upload(t, pictures, file)
		if i == 0 && string(download(t, pictures, name, "")) != file {
			t.Error("the parts do not make the picture")
		}
		picture, err := pictures.Open(t.Context(), name, "")
		if err != nil {
			t.Fatal(err)
		}
		open = append(open, picture)
	}
	if after := memory().HeapAlloc; after > before+32<<20 {
		t.Errorf("%d downloads keep %d bytes", len(open), after-before)
	}
	runtime.KeepAlive(open)
}

func BenchmarkScaleACameraPhoto(b *testing.B) {
	photo, pictures := image.NewYCbCr(image.Rect(0, 0, 4000, 3000), image.YCbCrSubsampleRatio420), catalog.NewPictures(testdb.New(b))
	noise := rand.NewChaCha8([32]byte{})
	for b.Loop() {
		b.StopTimer()
		_, _ = noise.Read(photo.Y)
		var file bytes.Buffer
		_ = jpeg.Encode(&file, photo, &jpeg.Options{Quality: 30})
		name, err := pictures.Add(b.Context(), &file)
		if b.StartTimer(); err == nil {
			_, err = pictures.Open(b.Context(), name, "medium")
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
