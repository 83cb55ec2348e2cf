package decode

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	digitRun     = regexp.MustCompile(`\d(?:[ .-]?\d){12,}`)
	credential   = regexp.MustCompile(`(?i)("\w*(?:secret|token|password|api_?key|authorization)\w*\\?"\s*:\s*\\?")[^"]*?(\\?"|$)`)
	bankType     = regexp.MustCompile(`(?i)type\W+bank\b`)
	securityCode = regexp.MustCompile(`(?i)((?:cvv2?|cvc2?|security_?code)\\?"?\s*[:=]\s*\\?"?)\d{3,4}`)
)

const shortestCard, longestCard, shownDigits = 13, 19, 4

// Mask hides card numbers, but for their last four digits, security codes, and JSON members that are named as credentials.
func Mask(text string) string {
	text = credential.ReplaceAllString(text, "${1}***${2}")
	return securityCode.ReplaceAllString(digitRun.ReplaceAllStringFunc(text, maskRun), "${1}***")
}

// maskRun hides each stretch of whole groups of digits that passes for a card
// number. The run may hold more than the card, such as its expiry date.
func maskRun(run string) string {
	var digits []int // where in run each digit is
	for i := range len(run) {
		if !strings.ContainsRune(" .-", rune(run[i])) {
			digits = append(digits, i)
		}
	}
	boundary := func(n int) bool { return n == 0 || n == len(digits) || digits[n]-digits[n-1] > 1 }

	masked := []byte(run)
	for start := range digits {
		for end := start + shortestCard; boundary(start) && end <= min(start+longestCard, len(digits)); end++ {
			if boundary(end) && passesLuhn(run, digits[start:end]) {
				for _, i := range digits[start : end-shownDigits] {
					masked[i] = '*'
				}
			}
		}
	}
	return string(masked)
}

func passesLuhn(run string, digits []int) bool {
	sum := 0
	for n, i := range digits {
		digit := int(run[i] - '0')
		if (len(digits)-n)%2 == 0 {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
	}
	return sum%10 == 0
}

// Quote shows a value in an error. It is masked before it is cut, so that no part of a card number is left.
func Quote(value string) string { return fmt.Sprintf("%.60q", Excerpt(value, 256)) }

// Excerpt returns the start of a text, masked and as valid UTF-8.
func Excerpt(text string, mostBytes int) string {
	const widestCard = 2 * longestCard
	read := min(len(text), mostBytes+2*widestCard)
	masked := Mask(text[:read])
	if read < len(text) { // its end may be the start of a card number
		masked = masked[:max(0, len(masked)-widestCard)]
	}
	return strings.ToValidUTF8(masked[:min(len(masked), mostBytes)], "\uFFFD")
}

// KeptPayload returns what is stored of a rejected record: nothing if it is a bank entry, which may be anyone's.
func KeptPayload(record []byte) string {
	const kept = 16 << 10
	if bankType.Match(record[:min(len(record), 2*MaxRecordBytes)]) {
		return ""
	}
	text := string(record[:min(len(record), 2*kept)])
	if strings.HasPrefix(text, "\x00") {
		// In Avro and Protobuf, the bytes around a card number may pass for digits.
		text = digitRun.ReplaceAllLiteralString(text, "***")
	}
	return Excerpt(text, kept)
}
