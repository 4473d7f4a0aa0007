package sheet

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"path"
	"regexp"
	"strings"
)

// The xlsx library holds a whole row, and all of every other part, as structures many
// times the size of their XML. So a workbook is measured before the library sees it.
const (
	maxUnpackedBytes  = 256 << 20
	maxParts          = 10_000
	maxDepth          = 100
	maxSharedElements = 2_000_000 // two for each different text
	maxOtherElements  = 300_000   // in one row, or in all parts that are neither sheets nor texts
)

var (
	errComplexWorkbook = fileProblem("the workbook has too many different texts, styles or cells in a row: save it as CSV, or split it")

	partMagic = []byte("PK\x01\x02")
	// No cell's value depends on these parts.
	needlessPart = regexp.MustCompile(`pivot|drawings/|charts/|calcchain|externallinks/|comments`)
)

// trimArchive gives a workbook with only the parts that hold cells, or refuses one that would fill the memory.
func trimArchive(data []byte) (*bytes.Buffer, error) {
	if bytes.Count(data, partMagic) > maxParts {
		return nil, errComplexWorkbook
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errBadWorkbook
	}
	var trimmed bytes.Buffer
	var size workbookSize
	out, room := zip.NewWriter(&trimmed), uint64(maxUnpackedBytes)
	for _, part := range archive.File {
		name := strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))
		if kind := path.Ext(name); kind != ".xml" && kind != ".rels" || needlessPart.MatchString(name) {
			continue
		}
		// The size can be trusted: the zip reader fails on a part that outgrows its own.
		if part.UncompressedSize64 > room {
			return nil, fileProblem("the workbook unpacks to more than %d MiB: save it as CSV, or split it", maxUnpackedBytes>>20)
		}
		room -= part.UncompressedSize64
		if err := size.add(part, name); err != nil {
			return nil, err
		}
		if out.Copy(part) != nil || trimmed.Len() > MaxBytes { // parts may overlap
			return nil, errBadWorkbook
		}
	}
	return &trimmed, out.Close()
}

// A workbookSize is what decides the memory that reading takes.
type workbookSize struct {
	shared, other, inRow int // elements
	sharedBytes          int
	longestText          int // of the shared ones, each of which is copied for every cell that shows it
	widestRow            int
}

func (s *workbookSize) tooLarge() bool {
	return s.shared > maxSharedElements || s.sharedBytes > maxTextBytes || max(s.other, s.inRow) > maxOtherElements || s.longestText*s.widestRow > maxTextBytes
}

// add counts tags without parsing them, which is many times quicker.
func (s *workbookSize) add(part *zip.File, name string) error {
	content, err := part.Open()
	if err != nil {
		return errBadWorkbook
	}
	defer content.Close()
	elements := &s.other
	switch {
	case strings.HasPrefix(name, "xl/worksheets/"):
		elements = &s.inRow
	case name == "xl/sharedstrings.xml":
		elements = &s.shared
		s.sharedBytes += int(part.UncompressedSize64)
	}
	tags := bufio.NewScanner(content)
	tags.Buffer(make([]byte, 64<<10), maxRowBytes)
	tags.Split(splitAtTags)
	depth, cells, text := 0, 0, 0
	for tags.Scan() {
		tag, _, _ := bytes.Cut(tags.Bytes(), []byte(">"))
		if text += len(tags.Bytes()); elements == &s.shared {
			s.longestText = max(s.longestText, text)
		}
		if len(tag) == 0 || tag[0] == '?' || tag[0] == '!' {
			continue
		} else if tag[0] == '/' {
			depth--
			continue
		}
		*elements++
		switch string(localName(tag)) {
		case "row":
			s.inRow, cells = 0, 0
		case "c":
			cells++
			s.widestRow = max(s.widestRow, cells)
		case "si":
			text = 0
		}
		if tag[len(tag)-1] != '/' {
			depth++
		}
		if depth > maxDepth || s.tooLarge() {
			return errComplexWorkbook
		}
	}
	switch err := tags.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fileProblem("the workbook has a cell of more than %d MiB: shorten it", maxRowBytes>>20)
	case err != nil:
		return errBadWorkbook
	case s.tooLarge():
		return errComplexWorkbook
	}
	return nil
}

// splitAtTags is a bufio.SplitFunc that gives each tag, without its "<", and the text after it.
func splitAtTags(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if i := bytes.IndexByte(data, '<'); i >= 0 {
		return i + 1, data[:i], nil
	} else if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func localName(tag []byte) []byte {
	start := 0
	for i, c := range tag {
		if c == ':' {
			start = i + 1
		} else if c <= ' ' || c == '/' {
			return tag[start:i]
		}
	}
	return tag[start:]
}
