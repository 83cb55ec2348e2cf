package statement

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// phrases collects the parts of Entry.Text, and stops growing once it has enough.
type phrases struct {
	list  []string
	bytes int
}

func (p *phrases) add(parts ...string) {
	for _, part := range parts {
		if p.bytes > maxTextBytes {
			return
		}
		if part = singleSpaced(part); part != "" && !slices.Contains(p.list, part) {
			p.list = append(p.list, part)
			p.bytes += len(part) + len(" ")
		}
	}
}

func (p *phrases) String() string { return clip(strings.Join(p.list, " "), maxTextBytes) }

func singleSpaced(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// clip cuts between words where it can: half of one reference may spell another.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if space := strings.LastIndexByte(text[:limit+1], ' '); space >= 0 {
		return text[:space]
	}
	return strings.ToValidUTF8(text[:limit], "")
}

func width(text string) int { return utf8.RuneCountInString(text) }
