package catalog

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"maps"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // for image.Decode
)

const (
	maxDecodedBytes = 160 << 20
	jpegQuality     = 82
	jpegProgressive = 0xC2
)

// scale gives a cleaned picture, upright, at each of pictureSizes. A size is empty if the picture
// itself should serve: it is smaller, it moves, or it cannot be decoded within maxDecodedBytes.
func scale(content []byte) map[int32][]byte {
	copies := map[int32][]byte{}
	picture, orientation := decode(content), orientationOf(content)
	for _, size := range slices.Backward(slices.Sorted(maps.Values(pictureSizes))) {
		copies[size] = []byte{}
		if picture == nil || max(picture.Bounds().Dx(), picture.Bounds().Dy()) <= int(size) {
			continue
		}
		scaled := shrink(picture, orientation, int(size))
		picture, orientation = scaled, 1 // the next size is made from this one
		var file bytes.Buffer
		var err error
		if scaled.Opaque() {
			err = jpeg.Encode(&file, scaled, &jpeg.Options{Quality: jpegQuality})
		} else {
			err = png.Encode(&file, scaled)
		}
		if err == nil && file.Len() < len(content) {
			copies[size] = file.Bytes()
		}
	}
	return copies
}

// decode gives nil for a picture that is not to be scaled.
func decode(content []byte) image.Image {
	config, format, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil || min(config.Width, config.Height) < 1 {
		return nil
	}
	var pixelBytes int // the most that the format's decoder takes
	switch format {
	case "jpeg":
		if pixelBytes = 3; config.ColorModel != color.YCbCrModel {
			pixelBytes = 8
		}
		if bytes.Contains(content, []byte{0xFF, jpegProgressive, 0}) {
			pixelBytes += 16 // it keeps every coefficient
		}
	case "png":
		const depth, interlaced = 24, 28 // places in the header
		pixelBytes = max(4, int(content[depth])/2) * (1 + int(content[interlaced]))
		if head, _, _ := bytes.Cut(content, []byte("IDAT")); bytes.Contains(head, []byte("acTL")) {
			return nil
		}
	case "webp":
		pixelBytes = 10
	default:
		return nil
	}
	if config.Width > maxDecodedBytes/pixelBytes/config.Height {
		return nil
	}
	picture, _, err := image.Decode(bytes.NewReader(content))
	if err != nil {
		return nil
	}
	return picture
}

// uprights has, for each of Exif's orientations, what turns a picture upright: x' = ax + by, y' = cx + dy.
var uprights = map[byte][4]float64{
	1: {1, 0, 0, 1}, 2: {-1, 0, 0, 1}, 3: {-1, 0, 0, -1}, 4: {1, 0, 0, -1},
	5: {0, 1, 1, 0}, 6: {0, -1, 1, 0}, 7: {0, -1, -1, 0}, 8: {0, 1, -1, 0},
}

func orientationOf(cleaned []byte) byte {
	if _, rest, _ := bytes.Cut(cleaned, []byte(beforeOrientation)); len(rest) >= 2 && 1 <= rest[1] && rest[1] <= 8 {
		return rest[1]
	}
	return 1
}

// shrink uses Transform, since Scale would take 32 bytes for each pixel of a half-scaled copy.
func shrink(picture image.Image, orientation byte, size int) *image.RGBA {
	from, m := picture.Bounds().Size(), uprights[orientation]
	longer := max(from.X, from.Y)
	to := image.Pt(max(1, from.X*size/longer), max(1, from.Y*size/longer))
	x, y := float64(to.X)/float64(from.X), float64(to.Y)/float64(from.Y)
	if m[0] == 0 {
		to.X, to.Y = to.Y, to.X
	}
	scaled := image.NewRGBA(image.Rectangle{Max: to})
	draw.BiLinear.Transform(scaled, f64.Aff3{
		m[0] * x, m[1] * y, max(0, -m[0]-m[1]) * float64(to.X),
		m[2] * x, m[3] * y, max(0, -m[2]-m[3]) * float64(to.Y),
	}, picture, picture.Bounds(), draw.Src, nil)
	return scaled
}
