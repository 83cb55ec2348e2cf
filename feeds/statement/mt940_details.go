package statement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	lineWidth     = 65 // of :86:, which some banks count with the tag and some without
	narrowWidth   = 35 // of the lines of the payment itself, which some banks keep
	subfieldWidth = 27
	endToEndWidth = 35
)

// details is what :86: or :NS: says about an entry.
type details struct {
	text                     []string
	endToEndID, counterparty string
}

var (
	subfieldsStart = regexp.MustCompile(`^ *(?:\w?\d{3} *([?>~^+<])|(\?))\d\d`)
	sepaKeyword    = regexp.MustCompile(`(EREF|KREF|MREF|CRED|DEBT|COAM|OAMT|SVWZ|ABWA|ABWE|IBAN|BIC|PURP)\+`)
	slashStart     = regexp.MustCompile(`^ */[A-Z]{2,8}/`)
	slashCode      = regexp.MustCompile(`/(ACCW|ADDR|BBAN|BENM|BIC|CDTRREF|CDTRREFTP|CHGS|CNTP|CREF|CSID|EREF|EXCH|IBAN|ID|IREF|ISDT|MARF|NAME|NRTX|OCMT|ORDP|PREF|PURP|REMI|RTRN|SVCL|SWOC|TRCD|TRTP|ULTB|ULTC|ULTD)/`)
)

// parseDetails reads :86: as numbered subfields, as /CODE/ words, or as free text.
func parseDetails(lines []string) details {
	if len(lines) == 0 {
		return details{}
	}
	joined := strings.Join(lines, "")
	if match := subfieldsStart.FindStringSubmatch(joined); match != nil {
		return readSubfields(splitSubfields(joined, cmp.Or(match[1], match[2])[0]))
	}
	if slashStart.MatchString(joined) {
		// Banks break coded text a little early to keep a code in one piece.
		return readSlashCodes(unwrap(lines, func(width int) bool { return width >= lineWidth-10 }))
	}
	full := narrowWidth
	for _, line := range lines {
		if width(line) > narrowWidth {
			full = lineWidth
		}
	}
	text := unwrap(lines, func(width int) bool { return width == full })
	return details{text: []string{text}, endToEndID: sepaEndToEndID(text)}
}

// unwrap joins a full line to the next as it is, and any other with a space.
func unwrap(lines []string, isFull func(width int) bool) string {
	var text strings.Builder
	for i, line := range lines {
		text.WriteString(line)
		if fullWithTag := i == 0 && width(line) > narrowWidth && isFull(width(line)+len(":86:")); !fullWithTag && !isFull(width(line)) {
			text.WriteByte(' ')
		}
	}
	return text.String()
}

type subfield struct {
	code, text string
}

func splitSubfields(text string, separator byte) []subfield {
	var fields []subfield
	end := len(text)
	for i := len(text) - len("?00"); i >= 0; i-- {
		if text[i] == separator && hasCode(text[i+1:end]) {
			fields = append(fields, subfield{text[i+1 : i+3], text[i+3 : end]})
			end = i
		}
	}
	slices.Reverse(fields)
	return fields
}

func hasCode(text string) bool {
	return len(text) >= 2 && strings.Trim(text[:2], "0123456789") == ""
}

func readSubfields(fields []subfield) details {
	var d details
	var purpose, name []string
	for _, f := range fields {
		switch {
		case f.code >= "20" && f.code <= "29", f.code >= "60" && f.code <= "65":
			purpose = append(purpose, f.text)
		case f.code == "32", f.code == "33":
			name = append(name, f.text)
		case f.code == "10", f.code == "30", f.code == "31", f.code == "34", f.code == "38":
			// The journal number, the other party's bank and account, and a text key.
		default:
			d.text = append(d.text, f.text)
		}
	}
	purpose = joinSubfields(purpose)
	for _, text := range purpose {
		d.endToEndID = cmp.Or(d.endToEndID, sepaEndToEndID(text))
	}
	d.text = append(d.text, strings.Join(purpose, " "))
	d.counterparty = strings.Join(joinSubfields(name), " ")
	return d
}

// joinSubfields joins each full subfield to the next, unless that begins with a SEPA keyword.
func joinSubfields(fields []string) []string {
	var joined []string
	start := 0
	for i, field := range fields {
		if i == len(fields)-1 || width(field) < subfieldWidth || startsWithKeyword(fields[i+1]) {
			joined = append(joined, strings.Join(fields[start:i+1], ""))
			start = i + 1
		}
	}
	return joined
}

func startsWithKeyword(text string) bool {
	at := sepaKeyword.FindStringIndex(text)
	return at != nil && at[0] == 0
}

func sepaEndToEndID(text string) string {
	_, id, _ := strings.Cut(text, "EREF+")
	if next := sepaKeyword.FindStringIndex(id); next != nil {
		id = id[:next[0]]
	}
	return endToEndID(id)
}

// endToEndID returns nothing if other text has run into the id, so that its end is not known.
func endToEndID(text string) string {
	if text = strings.TrimSpace(text); width(text) > endToEndWidth {
		return ""
	}
	return text
}

func readSlashCodes(text string) details {
	d := details{
		text:         []string{text},
		endToEndID:   endToEndID(slashValue(text, "/EREF/")),
		counterparty: slashValue(text, "/NAME/"),
	}
	// CNTP is account/BIC/name/city.
	if parts := strings.Split(slashValue(text, "/CNTP/"), "/"); len(parts) > 2 {
		d.counterparty = parts[2]
	}
	return d
}

func slashValue(text, code string) string {
	_, value, _ := strings.Cut(text, code)
	if next := slashCode.FindStringIndex(value); next != nil {
		value = value[:next[0]]
	}
	return strings.TrimRight(value, "/ ")
}

// parseNonSwift reads :NS:, where each line begins with its number.
func parseNonSwift(lines []string) details {
	var purpose, name, other []string
	for _, line := range lines {
		switch {
		case !hasCode(line):
			other = append(other, line)
		case line[:2] <= "14":
			purpose = append(purpose, line[2:])
		case line[:2] <= "16":
			name = append(name, line[2:])
		case line[:2] == "17":
			other = append(other, line[2:])
		}
	}
	return details{text: append(other, joinSubfields(purpose)...), counterparty: strings.Join(joinSubfields(name), " ")}
}
