package decode

import (
	"fmt"
	"slices"
	"unicode"
)

// EscapeControls spells out what JSON allows in a string, and a terminal would obey. The value stays the same.
func EscapeControls(json []byte) []byte {
	const deleteKey = 0x7f
	if !slices.ContainsFunc(json, func(b byte) bool { return b >= deleteKey }) {
		return json
	}
	escaped := make([]byte, 0, len(json))
	for _, r := range string(json) {
		if r >= deleteKey && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}
