package statement

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// line is a line of an MT940 file that is not blank.
type line struct {
	number int64
	text   string
	tag    string // without colons; empty if the line does not look like the start of a field
	value  string // what follows the tag
}

var (
	fieldStart = regexp.MustCompile(`^ *:(2[0158][CP]?|13D?|34F|6[02][FM]?|6[145]|86|90[CD]|NS):`)
	// The end of one message, or the envelope of the next, may share a line with :20:.
	messageStart = regexp.MustCompile(`^(?:[-}\x00-\x20\x{FEFF}]|XXX|\{.*(?:\}|\{4:))+:(20):`)
	messageEnd   = regexp.MustCompile(`^ *(-(XXX|\}.*)?[\x00-\x20]*$|-?\x01?\{1:)`)
)

func parseLine(number int64, text string) line {
	match := fieldStart.FindStringSubmatch(text)
	if match == nil && strings.Contains(text, ":20:") {
		match = messageStart.FindStringSubmatch(text)
	}
	if match == nil {
		return line{number: number, text: text}
	}
	return line{number, text, match[1], text[len(match[0]):]}
}

// eachLine calls visit with each line and the one after it, which is zero at the end.
func eachLine(r io.Reader, visit func(current, next line) error) error {
	scanner := bufio.NewScanner(unicode.UTF8.NewDecoder().Reader(r))
	scanner.Buffer(nil, maxLineBytes+len("\r\n"))
	scanner.Split(splitLines)
	var current line
	number := int64(1)
	for ; scanner.Scan(); number++ {
		// DOS ends a file with 0x1A, and SWIFT terminals frame a message with 0x01 and 0x03.
		text := strings.Trim(scanner.Text(), "\x00\x01\x03\x1a")
		if strings.TrimSpace(text) == "" {
			continue
		}
		next := parseLine(number, text)
		if current.number > 0 {
			if err := visit(current, next); err != nil {
				return err
			}
		}
		current = next
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than %d KiB", number, maxLineBytes>>10)
	case err != nil:
		return fmt.Errorf("line %d: %w", number, err)
	case current.number == 0:
		return nil
	}
	return visit(current, line{})
}

// splitLines ends a line at LF, CRLF or a lone CR.
func splitLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}
