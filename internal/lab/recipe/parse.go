package recipe

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shop/shop/internal/lab/sqlscan"
)

type section int

const (
	noSection section = iota
	inSetup
	inSession
	inFinally
	inCheck
)

var (
	directive      = regexp.MustCompile(`(?i)^--\s*(?:(setup|finally):?$|(session|check|stop|retry|connection)\b[:\s]*(.*))`)
	sessionHeading = regexp.MustCompile(`(?i)^([\pL\d_-]{1,30})(?:\s+[x×]\s*(\d{1,4}))?$`)
	// nearDirective is a slip that, taken for a comment, would silently change what the recipe checks.
	nearDirective = regexp.MustCompile(`(?i)^-{2,}[\s=*-]*(?:finally\b|session[_\d]|\pL+\s+[\pL\d_-]+\s+[x×]\s*\d+[\s=*-]*$|(?:\pL+\s+)?unless\s+@|(?:session|check)\b|(?:stop|retry)\s+unless\b)`)
	unless        = regexp.MustCompile(`(?i)^unless\b\s*([^;\s].*?)[;\s]*$`)
)

const orComment = "; begin a comment with # instead"

type parser struct {
	Recipe
	text      string
	delimiter string
	section   section
	second    bool

	at, line int // an offset, and its line
}

// Parse reads a recipe. Its error is a *Mistake.
func Parse(name, text string) (Recipe, error) {
	if len(text) > MaxBytes {
		return Recipe{}, mistake(1, "the file is larger than %d KiB", MaxBytes>>10)
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return Recipe{}, mistake(1, "the file is not UTF-8 text; save it as that")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
	p := &parser{Recipe: Recipe{Name: name, Source: text}, text: text, delimiter: ";", line: 1}
	if err := p.parse(); err != nil {
		return Recipe{}, err
	}
	p.Summary = strings.TrimSpace(p.Summary)
	return p.Recipe, p.validate(p.lineAt(len(text)))
}

// lineAt must be asked about offsets in rising order.
func (p *parser) lineAt(offset int) int {
	p.at, p.line = offset, p.line+strings.Count(p.text[p.at:offset], "\n")
	return p.line
}

func (p *parser) restOfLine(offset int) string {
	line, _, _ := strings.Cut(p.text[offset:], "\n")
	return line
}

func (p *parser) parse() error {
	start := -1 // of the statement that is being read
	for t, ok := sqlscan.Next(p.text, 0); ok; t, ok = sqlscan.Next(p.text, t.End) {
		var err error
		isDashes := strings.HasPrefix(p.text[t.Start:], "--") && (t.Kind == sqlscan.Comment || start < 0)
		switch {
		case t.Kind == sqlscan.Unclosed:
			err = mistake(p.lineAt(t.Start), "this quote or comment is never closed")
		case isDashes:
			line := p.restOfLine(t.Start)
			t.End = t.Start + len(line)
			err = p.comment(strings.TrimSpace(line), t.Start, start)
		case t.Kind == sqlscan.Comment && (start >= 0 || !strings.HasPrefix(t.Text, "/*") || strings.HasSuffix(t.Text, "*/")):
		case start < 0 && t.Text == "delimiter":
			line := p.restOfLine(t.End)
			if t.End, p.delimiter = t.End+len(line), strings.TrimSpace(line); p.delimiter == "" || len(p.delimiter) > 4 {
				err = mistake(p.lineAt(t.Start), "DELIMITER needs one to four characters, such as //")
			}
		case t.Kind == sqlscan.Symbol && strings.HasPrefix(p.text[t.Start:], p.delimiter):
			if t.End = t.Start + len(p.delimiter); start >= 0 {
				err = p.addSQL(start, t.Start)
			}
			start = -1
		case start < 0:
			start = t.Start
		}
		if err != nil {
			return err
		}
	}
	if start >= 0 {
		return p.addSQL(start, len(p.text))
	}
	return nil
}

func (p *parser) comment(text string, offset, openStatement int) error {
	parts := directive.FindStringSubmatch(text)
	switch {
	case parts == nil && p.section == noSection:
		p.Summary += " " + strings.TrimLeft(text, "- \t")
		return nil
	case parts == nil && isNearDirective(text):
		return mistake(p.lineAt(offset), "%.40q is nearly one of `-- session NAME x2`, `-- stop unless EXPRESSION`, `-- finally` and `-- check WHAT`"+orComment, text)
	case parts == nil:
		return nil
	case openStatement >= 0:
		return mistake(p.lineAt(openStatement), "this statement needs a %s before %.40q", p.delimiter, text)
	default:
		return p.directive(p.lineAt(offset), strings.ToLower(cmp.Or(parts[1], parts[2])), parts[3])
	}
}

// isNearDirective sees through the no-break spaces and invisible marks of text that was copied from a page.
func isNearDirective(comment string) bool {
	plain := strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Z, unicode.Cf) {
			return ' '
		}
		return r
	}, comment))
	return directive.MatchString(plain) || nearDirective.MatchString(plain)
}

func (p *parser) directive(line int, word, rest string) error {
	switch word {
	case "setup":
		p.section = inSetup
		return nil
	case "check":
		p.section, p.checks = inCheck, append(p.checks, check{name: cmp.Or(shown(rest), "the check on line "+strconv.Itoa(line)), line: line})
		return nil
	case "session":
		heading := sessionHeading.FindStringSubmatch(rest)
		if heading == nil {
			return mistake(line, "write `-- session NAME` or `-- session NAME x2`"+orComment)
		}
		count, _ := strconv.Atoi(cmp.Or(heading[2], "1"))
		p.section, p.second = inSession, false
		p.scripts = append(p.scripts, script{name: heading[1], line: line, count: count, scalable: heading[2] != ""})
		if count < 1 || p.sessionCount() > MaxSessions {
			return mistake(line, "a recipe has 2 to %d sessions in all, and at least one of each kind", MaxSessions)
		}
		return nil
	}
	if p.section != inSession && (p.section != inFinally || word == "finally" || word == string(retry)) {
		return mistake(line, "`-- %s` belongs in a session, before its `-- finally`"+orComment, word)
	}
	switch expression := unless.FindStringSubmatch(rest); {
	case word == "finally":
		p.section, p.second = inFinally, false
	case word == "connection" && (rest == "1" || rest == "2"):
		p.second = rest == "2"
	case word == "connection":
		return mistake(line, "write `-- connection 1` or `-- connection 2`"+orComment)
	case expression == nil:
		return mistake(line, "write `-- %s unless EXPRESSION`"+orComment, word)
	default:
		// The line break ends a comment in the expression.
		sql := "SELECT (" + expression[1] + "\n) IS TRUE"
		return p.add(statement{line: line, text: word + " unless " + shown(expression[1]), sql: sql, condition: condition(word)})
	}
	return nil
}

func (p *parser) addSQL(start, end int) error {
	sql := strings.TrimSpace(p.text[start:end])
	return p.add(statement{line: p.lineAt(start), text: shown(sql), sql: sql})
}

func (p *parser) add(s statement) error {
	s.tokens, s.second = sqlscan.Scan(s.sql), p.second
	if p.section == inSession || p.section == inFinally {
		s = s.withRowsVariable()
	}
	switch p.section {
	case noSection:
		return mistake(s.line, "put `-- setup` or `-- session NAME` above the first statement")
	case inSetup:
		p.setup = append(p.setup, s)
	case inSession:
		last := &p.scripts[len(p.scripts)-1]
		last.body = append(last.body, s)
	case inFinally:
		last := &p.scripts[len(p.scripts)-1]
		last.finally = append(last.finally, s)
	case inCheck:
		last := &p.checks[len(p.checks)-1]
		if last.query.sql != "" || !s.returnsRows() {
			return mistake(s.line, "the check that begins on line %d must be one SELECT"+orComment, last.line)
		}
		last.query = s
	}
	return s.allowedIn(p.section)
}

// shown puts SQL on one line, without its comments and with nothing that a terminal would obey.
func shown(sql string) string {
	var text strings.Builder
	end := 0
	for t, ok := sqlscan.Next(sql, 0); ok; t, ok = sqlscan.Next(sql, t.End) {
		if t.Kind == sqlscan.Comment && !strings.HasPrefix(t.Text, "/*") {
			continue
		}
		if t.Start > end && end > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(sql[t.Start:t.End])
		end = t.End
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text.String())
}
