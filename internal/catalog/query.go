package catalog

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	maxSearch   = 400 // bytes
	searchWords = 4
)

// plainLetters has what Unicode does not take apart into a letter and an accent.
var plainLetters = strings.NewReplacer(
	"ł", "l", "ø", "o", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "ŧ", "t", "æ", "ae", "œ", "oe", "þ", "th", "“", `"`, "”", `"`, "„", `"`)

// fold gives one spelling for the ways in which people type a text: it has no
// capitals, accents, wide forms, apostrophes, dashes or invisible marks.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.Map(dropUntyped, strings.ToLower(text))
	}
	text = norm.NFKD.String(strings.ReplaceAll(text, "´", "")) // which would become a space and an accent
	return norm.NFC.String(plainLetters.Replace(strings.Map(dropUntyped, cases.Fold().String(text))))
}

// A folder folds each text once. A group's products repeat their name and each other's variants.
type folder map[string]string

func (f folder) fold(text string) string {
	folded, ok := f[text]
	if !ok {
		folded = fold(text)
		f[text] = folded
	}
	return folded
}

func dropUntyped(r rune) rune {
	switch {
	case r == '\'' || r == '`' || r == '-':
		return -1
	case r < utf8.RuneSelf:
		return r
	case strings.ContainsRune("’‘ʼʻ′", r), unicode.In(r, unicode.Pd, unicode.Cf, unicode.Inherited), unicode.Is(unicode.Mn, r) && unicode.Is(unicode.Hebrew, r):
		return -1
	}
	return r
}

// A signature has a bit for each byte of a text, and one for each pair of neighbours. A text
// can contain a word only if its signature covers the word's.
type signature [3]uint64

func signatureOf(text string) (s signature) {
	for i := range len(text) {
		s[2] |= 1 << ((text[i] + text[i]/64*32) % 64) // moves the small letters off the digits
		if i > 0 {
			bit := (uint32(text[i-1])<<8 | uint32(text[i])) * 0x9E3779B1 >> 25 // Fibonacci hashing, to 7 bits
			s[bit/64] |= 1 << (bit % 64)
		}
	}
	return s
}

func (s signature) and(other signature) signature {
	return signature{s[0] & other[0], s[1] & other[1], s[2] & other[2]}
}

func (s signature) or(other signature) signature {
	return signature{s[0] | other[0], s[1] | other[1], s[2] | other[2]}
}

func (s *signature) covers(other *signature) bool {
	return other[0]&^s[0]|other[1]&^s[1]|other[2]&^s[2] == 0
}

// A query is what someone searches for. With no terms it matches everything.
type query struct {
	terms     []term
	signature signature // which every match covers
}

// A term is a folded word, which may stand anywhere, and its other forms, which must end a word:
// "caps" finds a cap and no cape.
type term struct {
	word  string
	forms []string
}

// endings turn an English plural into its singular, and back where the plural does not contain it.
var endings = [][2]string{
	{"s", ""},
	{"ses", "s"},
	{"xes", "x"},
	{"ches", "ch"},
	{"shes", "sh"},
	{"oes", "o"},
	{"ies", "y"},
	{"ves", "f"},
	{"ves", "fe"},
	{"y", "ies"},
	{"f", "ves"},
	{"fe", "ves"},
}

// parseQuery keeps the longest words, longest first: it is the likeliest to rule a name out.
func parseQuery(search string) (q query) {
	words := strings.Fields(search)
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	for _, word := range words[:min(len(words), searchWords)] {
		t := term{word: fold(word)}
		common := signatureOf(t.word)
		for _, ending := range endings {
			if stem, ok := strings.CutSuffix(t.word, ending[0]); ok && len(stem) >= 2 && len(t.word) > 3 {
				t.forms = append(t.forms, stem+ending[1])
				common = common.and(signatureOf(stem + ending[1]))
			}
		}
		q.terms, q.signature = append(q.terms, t), q.signature.or(common)
	}
	return q
}

// matches reports whether each term is in one of a product's texts, which are folded.
func (q query) matches(texts ...string) bool {
	for i := range q.terms {
		if !slices.ContainsFunc(texts, q.terms[i].isIn) {
			return false
		}
	}
	return true
}

// appendMissing appends the terms that are not in text.
func (q query) appendMissing(missing []*term, text string) []*term {
	for i := range q.terms {
		if t := &q.terms[i]; !t.isIn(text) {
			missing = append(missing, t)
		}
	}
	return missing
}

func allIn(terms []*term, text string) bool {
	for _, t := range terms {
		if !t.isIn(text) {
			return false
		}
	}
	return true
}

func (t *term) isIn(text string) bool {
	return strings.Contains(text, t.word) || slices.ContainsFunc(t.forms, func(form string) bool { return endsAWord(text, form) })
}

func endsAWord(text, form string) bool {
	for {
		_, rest, found := strings.Cut(text, form)
		if !found || rest == "" || rest[0] < 'a' || rest[0] > 'z' {
			return found
		}
		text = rest
	}
}
