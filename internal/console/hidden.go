package console

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// spellOutHidden shows the characters with which a reference could reverse the amount beside it, or pass for another.
// It takes the whole page so that no field is forgotten, and leaves tags alone so that forms send what they were given.
func spellOutHidden(html string) string {
	var (
		shown   strings.Builder
		isInTag bool
		last    rune
	)
	for _, letter := range html {
		if isInTag = letter == '<' || isInTag && letter != '>'; !isInTag && isHidden(letter, last) {
			fmt.Fprintf(&shown, "[%U]", letter)
			letter = ']'
		} else {
			shown.WriteRune(letter)
		}
		last = letter
	}
	return shown.String()
}

func isHidden(letter, after rune) bool {
	switch {
	case letter < utf8.RuneSelf:
		return unicode.IsControl(letter) && letter != '\t' && letter != '\n' && letter != '\r'
	case unicode.In(letter, unicode.Join_Control, unicode.Variation_Selector): // these shape Persian, Hindi and emoji
		return after < utf8.RuneSelf
	}
	return unicode.In(letter, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point)
}
