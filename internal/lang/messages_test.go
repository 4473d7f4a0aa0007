package lang_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/lang"
)

// read gives each message's forms. It fails unless the file has one message on a line, in order.
func read(t *testing.T, code string) map[string][]string {
	t.Helper()
	content, err := os.ReadFile("messages/" + code + ".json")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	messages, last := map[string][]string{}, ""
	for _, line := range lines[1 : len(lines)-1] {
		var entry map[string]jsontext.Value
		if err := json.Unmarshal([]byte("{"+strings.TrimSuffix(line, ",")+"}"), &entry); err != nil || len(entry) != 1 {
			t.Fatalf("%s: this line is not one message: %s", code, line)
		}
		for key, value := range entry {
			if key <= last {
				t.Errorf("%s: %s belongs before %s", code, key, last)
			}
			var text string
			var forms map[string]string
			if last = key; json.Unmarshal(value, &text) == nil {
				forms = map[string]string{"other": text}
			} else if err := json.Unmarshal(value, &forms); err != nil {
				t.Errorf("%s: %s: %v", code, key, err)
			}
			if forms["other"] == "" {
				t.Errorf("%s: %s is empty, or lacks the form \"other\"", code, key)
			}
			messages[key] = slices.Collect(maps.Values(forms))
		}
	}
	return messages
}

var placeholder = regexp.MustCompile(`\{(/?[a-z_]+)\}`)

func placeholders(text string) (names []string) {
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestEveryLanguageHasTheSameMessagesAndPlaceholders(t *testing.T) {
	english := read(t, lang.English)
	for _, code := range lang.Codes() {
		messages := read(t, code)
		for key := range english {
			if messages[key] == nil {
				t.Errorf("%s lacks %s", code, key)
			}
		}
		for key, forms := range messages {
			if english[key] == nil {
				t.Errorf("%s has %s, which English lacks", code, key)
				continue
			}
			for _, form := range forms {
				if got, want := placeholders(form), placeholders(english[key][0]); !slices.Equal(got, want) {
					t.Errorf("%s: %s has the placeholders %q, and in English %q", code, key, got, want)
				}
				if strings.ContainsAny(placeholder.ReplaceAllString(form, ""), "{}") {
					t.Errorf("%s: %s has a brace outside a placeholder", code, key)
				}
			}
		}
	}
}

// sources gives the product's Go files and templates by their paths.
func sources(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, root := range []string{"../../internal", "../../web/templates"} {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") || !slices.Contains([]string{".go", ".html", ".txt"}, filepath.Ext(path)) {
				return err
			}
			content, err := os.ReadFile(path)
			all[path] = string(content)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// A key is used if it is in quotes somewhere, or a start of it that ends in a dot is, as in "field." + name.
func TestEveryMessageIsUsed(t *testing.T) {
	quoted := map[string]bool{}
	for _, source := range sources(t) {
		for _, match := range regexp.MustCompile(`"([a-z_]+\.[a-z0-9_.]*)"`).FindAllStringSubmatch(source, -1) {
			quoted[match[1]] = true
		}
	}
	for key := range read(t, lang.English) {
		if !quoted[key] && !quoted[key[:strings.LastIndex(key, ".")+1]] {
			t.Errorf("nothing uses %s", key)
		}
	}
}

var call = regexp.MustCompile(`(?:[{(]-? ?t |(?:\.Text|\.HTML|\.Worded|\bsay)\(|Refusal\(fault\.\w+, )"([a-z_]+\.[a-z0-9_.]*[a-z0-9])"[ ,)}](.*)`)

func TestEveryCallNamesAMessageAndItsPlaceholders(t *testing.T) {
	english := read(t, lang.English)
	for path, source := range sources(t) {
		for at := call.FindStringSubmatchIndex(source); at != nil; at = call.FindStringSubmatchIndex(source) {
			key, rest := source[at[2]:at[3]], source[at[4]:at[5]]
			source = source[at[4]:]
			if english[key] == nil {
				t.Errorf("%s: there is no message %s", path, key)
				continue
			}
			if strings.HasSuffix(rest, ",") || rest == "" || strings.Contains(rest, "...)") { // the values are not on this line
				continue
			}
			for _, name := range placeholders(english[key][0]) {
				if name != "field" && name[0] != '/' && !strings.Contains(rest, `"`+name+`"`) {
					t.Errorf("%s: %s is not given its {%s}", path, key, name)
				}
			}
		}
	}
}

var (
	action    = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	markup    = regexp.MustCompile(`<[^>]*>|&\w+;`)
	readAloud = regexp.MustCompile(`\s(?:alt|title|placeholder|aria-label|data-then)="([^"]*)"`)
	words     = regexp.MustCompile(`\pL[\pL ]*`)
)

func untranslated(source string) []string {
	source = action.ReplaceAllString(source, "")
	text := markup.ReplaceAllString(source, "\n")
	for _, match := range readAloud.FindAllStringSubmatch(source, -1) {
		text += "\n" + match[1]
	}
	return words.FindAllString(text, -1)
}

func TestStorefrontTemplatesHaveNoTextOfTheirOwn(t *testing.T) {
	if got := untranslated(`<a class="x" aria-label="Close">{{t "a.b"}} · now</a>`); !slices.Equal(got, []string{"now", "Close"}) {
		t.Fatalf("the check finds %q", got)
	}
	checked := 0
	for path, source := range sources(t) {
		if strings.Contains(path, "templates/storefront/") {
			checked++
			if found := untranslated(source); found != nil {
				t.Errorf("%s has untranslated text: %q", path, found)
			}
		}
	}
	if checked == 0 {
		t.Error("no template was found")
	}
}
