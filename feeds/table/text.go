package table

import (
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

var notUTF8 = runes.Predicate(func(r rune) bool { return r == utf8.RuneError })

// asText reads UTF-8, Windows-1252, or UTF-16 with a byte order mark.
func asText(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(skipASCII{runes.If(notUTF8, charmap.Windows1252.NewDecoder(), nil)}))
}

// skipASCII copies text that its transformer would leave as it is, which saves a quarter of a table's time.
type skipASCII struct{ transform.Transformer }

func (t skipASCII) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if !slices.ContainsFunc(src, func(b byte) bool { return b >= utf8.RuneSelf }) {
		return transform.Nop.Transform(dst, src, atEOF)
	}
	return t.Transformer.Transform(dst, src, atEOF)
}
