package stock

import (
	"bytes"
	"encoding/binary"
)

// JPEG's markers, each of which follows a byte 0xFF.
const (
	jpegScan    = 0xDA
	jpegExif    = 0xE1 // XMP too
	jpegIPTC    = 0xED
	jpegComment = 0xFE

	exifHeader     = "Exif\x00\x00"
	orientationTag = 0x0112
)

// withoutMetadata drops what a camera notes in a JPEG, above all where the photo
// was taken, and keeps which way is up. The image itself is copied as it is.
func withoutMetadata(photo []byte) (clean []byte, ok bool) {
	clean, rest := bytes.Clone(photo[:2]), photo[2:]
	for len(rest) >= 4 && rest[0] == 0xFF {
		size := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		switch marker := rest[1]; {
		case marker == 0xFF: // padding
			size = 1
		case marker == jpegScan: // phones put more pictures, or a video, after the end
			image, _, ended := bytes.Cut(rest, []byte{0xFF, 0xD9})
			return append(append(clean, image...), 0xFF, 0xD9), ended
		case size < 4 || size > len(rest):
			return nil, false
		case marker == jpegExif:
			clean = append(clean, orientationOnly(rest[4:size])...)
		case marker != jpegIPTC && marker != jpegComment:
			clean = append(clean, rest[:size]...)
		}
		rest = rest[size:]
	}
	return nil, false
}

// orientationOnly gives an Exif segment with nothing but the orientation of exif, if that has one.
func orientationOnly(exif []byte) []byte {
	tiff, ok := bytes.CutPrefix(exif, []byte(exifHeader))
	if !ok || len(tiff) < 8 {
		return nil
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(int64(order.Uint32(tiff[4:])), int64(len(tiff)-2)):]
	for count, entries := order.Uint16(directory), directory[2:]; count > 0 && len(entries) >= 12; count, entries = count-1, entries[12:] {
		if order.Uint16(entries) == orientationTag {
			const before = "\xFF\xE1\x00\x22" + exifHeader + "MM\x00\x2A\x00\x00\x00\x08" + "\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01"
			return append(binary.BigEndian.AppendUint16([]byte(before), order.Uint16(entries[8:])), 0, 0, 0, 0, 0, 0)
		}
	}
	return nil
}
