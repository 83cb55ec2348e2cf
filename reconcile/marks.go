package reconcile

import (
	"encoding/base64"
	"encoding/binary"
	"iter"
	"regexp"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"
)

// Marks stand in for a text that may quote a payout's reference: a short hash
// of each part that could be one. They let a bank entry be matched by reference
// without its text being kept.
type Marks string

const (
	markSize  = 8
	mostMarks = MaxTextBytes / markSize
	// A bank may write the reference po_1A-7 as up to this many words.
	mostWordsInReference = 3
)

// Valid reports whether m can have been made by this package.
func (m Marks) Valid() bool { return len(m)%markSize == 0 }

func (m Marks) each() iter.Seq[Marks] {
	return func(yield func(Marks) bool) {
		for ; len(m) >= markSize && yield(m[:markSize]); m = m[markSize:] {
		}
	}
}

func (m Marks) with(text string) Marks {
	hash := binary.LittleEndian.AppendUint64(nil, xxh3.HashString(text))
	mark := Marks(base64.RawURLEncoding.EncodeToString(hash[:markSize*6/8]))
	for known := range m.each() {
		if known == mark {
			return m
		}
	}
	if text == "" || len(m) == mostMarks*markSize {
		return m
	}
	return m + mark
}

// MarksOfEntry marks a bank entry's reference and text. The first mark is of
// all of it, and tells entries apart. Parts that are too plain to be trusted,
// such as "16" or "batch 16", count only in an entry that comes from a provider.
func MarksOfEntry(reference, text string, fromProvider bool) Marks {
	marks := Marks("").with(reference + separator + text)
	if whole := strings.Join(wordsOf(reference), ""); fromProvider || isMixed(whole) || isDistinctive(whole) {
		marks = marks.with(whole)
	}
	add := func(part string) {
		if isDistinctive(part) || fromProvider && isMixed(part) {
			marks = marks.with(part)
		}
	}
	text = reference + " " + text
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("/+,;:", r) }) {
		add(strings.Join(wordsOf(part), ""))
	}
	words := wordsOf(text)
	for length := 1; length <= mostWordsInReference; length++ {
		for start := 0; start+length <= len(words) && len(marks) < mostMarks*markSize; start++ {
			add(strings.Join(words[start:start+length], ""))
		}
	}
	return marks
}

// MarksOfPayout marks the reference that a provider gives its transfer. Banks cut a long one short, so its first word counts too.
func MarksOfPayout(reference string) Marks {
	marks := Marks("").with(strings.Join(wordsOf(reference), ""))
	first, _, _ := strings.Cut(reference, " ")
	if first = strings.Join(wordsOf(first), ""); isDistinctive(first) {
		marks = marks.with(first)
	}
	return marks
}

func marksOfBatch(name string) Marks {
	name = strings.Join(wordsOf(name), "")
	return Marks("").with(name).with("BATCH" + name)
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func isMixed(part string) bool { return strings.ContainsAny(part, "0123456789") && !allDigits(part) }

var notAReference = regexp.MustCompile(`^(BATCH\d+|[A-Z]{2}\d{2}[A-Z]{0,4}\d{10,})$`) // the second is an IBAN

// isDistinctive reports whether a part is unlikely to turn up by chance, as a date or a small number would.
func isDistinctive(part string) bool {
	if allDigits(part) {
		return len(part) >= 10
	}
	return len(part) >= 4 && isMixed(part) && !notAReference.MatchString(part)
}

// SenderOf returns the provider whose bank_text a bank entry's text has as whole words, or "".
// The longest stands, then the first provider by name.
func (p *Policy) SenderOf(text string) (provider string) {
	spaced := func(text string) string { return " " + strings.Join(wordsOf(text), " ") + " " }
	text, longest := spaced(text), 0
	for name, terms := range p.Providers {
		for _, known := range terms.BankText {
			known = spaced(known)
			if strings.Contains(text, known) && (len(known) > longest || len(known) == longest && name < provider) {
				provider, longest = name, len(known)
			}
		}
	}
	return provider
}
