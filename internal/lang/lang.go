// Package lang writes what shoppers read, in the shop's language. A language is one file of messages/.
package lang

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	iso "github.com/bojanz/currency"
	"github.com/go-json-experiment/json"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// English is the code of the language of a shop that has chosen none, and of the admin and the API.
const English = "en"

// A Language is its messages, and its way to write numbers, money and times.
type Language struct {
	Code string // the name of its file, and the value of the setting

	tag     language.Tag
	texts   map[string]string // messages without plural forms
	plurals *i18n.Localizer
	numbers *message.Printer
	amounts *iso.Formatter
}

//go:embed messages/*.json
var files embed.FS

// languages panics at a faulty file, which is a bug: the files are in the binary.
var languages = sync.OnceValue(func() map[string]*Language {
	names, _ := fs.Glob(files, "messages/*.json") // the pattern is well formed
	all := map[string]*Language{}
	for _, name := range names {
		l, err := load(name)
		if err != nil {
			panic(fmt.Errorf("%s: %w", name, err))
		}
		all[l.Code] = l
	}
	return all
})

func load(name string) (*Language, error) {
	code := strings.TrimSuffix(path.Base(name), ".json")
	bundle := i18n.NewBundle(language.Make(code))
	bundle.RegisterUnmarshalFunc("json", func(data []byte, into any) error { return json.Unmarshal(data, into) })
	file, err := bundle.LoadMessageFileFS(files, name)
	if err != nil {
		return nil, err
	}
	l := &Language{
		Code: code, tag: file.Tag, texts: map[string]string{}, plurals: i18n.NewLocalizer(bundle, code),
		numbers: message.NewPrinter(file.Tag), amounts: iso.NewFormatter(iso.NewLocale(code)),
	}
	for _, m := range file.Messages {
		if m.Zero+m.One+m.Two+m.Few+m.Many == "" {
			l.texts[m.ID] = m.Other
		}
	}
	return l, nil
}

// Get gives the language that has a code, or else English: in a rolling upgrade a newer node may have set one that this node lacks.
func Get(code string) *Language {
	if l, ok := languages()[code]; ok {
		return l
	}
	return languages()[English]
}

// Codes lists the languages' codes in order.
func Codes() []string { return slices.Sorted(maps.Keys(languages())) }

// Name is what the language calls itself.
func (l *Language) Name() string { return l.Text("language.name") }

// Tag is the value for HTML's lang attribute.
func (l *Language) Tag() string { return l.Text("language.tag") }

// PerLanguage gives a function that builds a value on its first call for each language, such as parsed templates.
func PerLanguage[T any](build func(*Language) T) func(*Language) T {
	values := sync.OnceValue(func() map[*Language]func() T {
		all := map[*Language]func() T{}
		for _, l := range languages() {
			all[l] = sync.OnceValue(func() T { return build(l) })
		}
		return all
	})
	return func(l *Language) T { return values()[l]() }
}
