package catalog

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// The functions here drop what a camera or an editor notes in a picture, above all
// where it was taken, and keep which way is up. The image itself is copied as it is.
// Each is given a file that starts as its format does, and refuses one that breaks off.

// JPEG's markers, each of which follows a byte 0xFF.
const (
	jpegRestart = 0xD0
	jpegEnd     = 0xD9
	jpegScan    = 0xDA
	jpegJFIF    = 0xE0 // the first of the sixteen that programs use as they like
	jpegExif    = 0xE1 // XMP too
	jpegProfile = 0xE2
	jpegAdobe   = 0xEE // says how colours are stored

	exifHeader     = "Exif\x00\x00"
	orientationTag = 0x0112
	// beforeOrientation starts the Exif data that a cleaned picture has.
	beforeOrientation = "MM\x00\x2A\x00\x00\x00\x08" + "\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01"
)

// The chunks that drawing needs.
var (
	pngChunks  = []string{"IHDR", "PLTE", "IDAT", "IEND", "tRNS", "gAMA", "cHRM", "sRGB", "iCCP", "cICP", "sBIT", "acTL", "fcTL", "fdAT"}
	webpChunks = []string{"VP8X", "VP8 ", "VP8L", "ALPH", "ICCP", "ANIM", "ANMF"}
)

func cleanJPEG(photo []byte) (clean []byte, ok bool) {
	clean, rest := bytes.Clone(photo[:2]), photo[2:]
	scanned := false
	for len(rest) >= 2 && rest[0] == 0xFF {
		size := 0
		if len(rest) >= 4 {
			size = 2 + int(binary.BigEndian.Uint16(rest[2:]))
		}
		switch marker := rest[1]; {
		case marker == 0xFF: // padding
			size = 1
		case marker == jpegEnd: // phones put more pictures, or a video, after it
			return append(clean, rest[:2]...), scanned
		case isInScan(marker), size < 4, size > len(rest):
			return nil, false
		case marker == jpegScan: // its coded pixels follow it, and more notes and scans may follow those
			for size+1 < len(rest) && (rest[size] != 0xFF || isInScan(rest[size+1])) {
				size++
			}
			clean, scanned = append(clean, rest[:size]...), true
		case marker == jpegExif:
			if exif := orientationOnly(rest[4:size]); exif != nil {
				clean = append(clean, 0xFF, jpegExif, 0, byte(2+len(exifHeader)+len(exif)))
				clean = append(append(clean, exifHeader...), exif...)
			}
		case marker <= jpegJFIF, marker == jpegAdobe, marker == jpegProfile && bytes.HasPrefix(rest[4:size], []byte("ICC_PROFILE")):
			clean = append(clean, rest[:size]...)
		}
		rest = rest[size:]
	}
	return nil, false
}

// isInScan reports whether a byte after 0xFF belongs to coded pixels: an escape, padding, or one of the eight restart markers.
func isInScan(next byte) bool { return next == 0 || next == 0xFF || next&^7 == jpegRestart }

// A PNG's chunk is its data's length, its name, its data, and a checksum of those two.
func cleanPNG(photo []byte) (clean []byte, ok bool) {
	clean, rest := bytes.Clone(photo[:8]), photo[8:]
	for len(rest) >= 12 {
		size := 12 + int64(binary.BigEndian.Uint32(rest))
		if size > int64(len(rest)) {
			break
		}
		name := string(rest[4:8])
		if slices.Contains(pngChunks, name) {
			clean = append(clean, rest[:size]...)
		} else if exif := orientationOnly(rest[8 : size-4]); name == "eXIf" && exif != nil {
			named := append([]byte(name), exif...)
			clean = append(binary.BigEndian.AppendUint32(clean, uint32(len(exif))), named...)
			clean = binary.BigEndian.AppendUint32(clean, crc32.ChecksumIEEE(named))
		}
		if rest = rest[size:]; name == "IEND" {
			return clean, true
		}
	}
	return nil, false
}

// A WebP's chunk is its name, its data's length, and its data, padded to an even length. The file is one too.
func cleanWebP(photo []byte) (clean []byte, ok bool) {
	const first, flags, hasExif, hasXMP = 12, 20, 0x08, 0x04
	end := 8 + int64(binary.LittleEndian.Uint32(photo[4:]))
	if end <= flags || end > int64(len(photo)) {
		return nil, false
	}
	clean, rest := bytes.Clone(photo[:first]), photo[first:end]
	var kept byte
	for len(rest) >= 8 {
		size := 8 + (int64(binary.LittleEndian.Uint32(rest[4:]))+1)&^1
		if size > int64(len(rest)) {
			break
		}
		if name := string(rest[:4]); slices.Contains(webpChunks, name) {
			clean = append(clean, rest[:size]...)
		} else if exif := orientationOnly(rest[8:size]); name == "EXIF" && exif != nil {
			clean, kept = append(binary.LittleEndian.AppendUint32(append(clean, name...), uint32(len(exif))), exif...), hasExif
		}
		rest = rest[size:]
	}
	if len(rest) > 0 || len(clean) <= flags {
		return nil, false
	}
	if string(clean[first:first+4]) == "VP8X" {
		clean[flags] = clean[flags]&^(hasExif|hasXMP) | kept
	}
	binary.LittleEndian.PutUint32(clean[4:], uint32(len(clean)-8))
	return clean, true
}

// orientationOnly gives Exif data with nothing but the orientation of exif, if that has one.
func orientationOnly(exif []byte) []byte {
	tiff := bytes.TrimPrefix(exif, []byte(exifHeader))
	if len(tiff) < 8 {
		return nil
	}
	var order binary.ByteOrder
	switch string(tiff[:2]) {
	case "MM":
		order = binary.BigEndian
	case "II":
		order = binary.LittleEndian
	default:
		return nil
	}
	directory := tiff[min(int64(order.Uint32(tiff[4:])), int64(len(tiff)-2)):]
	for count, entries := order.Uint16(directory), directory[2:]; count > 0 && len(entries) >= 12; count, entries = count-1, entries[12:] {
		if order.Uint16(entries) == orientationTag {
			return append(binary.BigEndian.AppendUint16([]byte(beforeOrientation), order.Uint16(entries[8:])), 0, 0, 0, 0, 0, 0)
		}
	}
	return nil
}
