package decode

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// Secrets are credentials that a server may echo.
type Secrets []string

const (
	// A shorter value, such as a page size from the environment, would be taken out of everything.
	shortestSecret = 4
	// An echo may be cut short, so any piece of this length is hidden too.
	secretPiece = 8
)

// BasicAuth returns a password, and what HTTP's basic authentication makes of it.
func BasicAuth(user, password string) Secrets {
	if password == "" {
		return nil
	}
	return Secrets{password, base64.StdEncoding.EncodeToString([]byte(user + ":" + password))}
}

// Hide puts *** in place of each secret, whole or cut, plain or escaped.
func (s Secrets) Hide(text string) string {
	pieces, hidden := s.pieces(), make([]bool, len(text))
	for length, ofLength := range pieces {
		for start := 0; len(ofLength) > 0 && start+length <= len(text); start++ {
			if ofLength[text[start:start+length]] {
				for i := range length {
					hidden[start+i] = true
				}
			}
		}
	}
	var shown strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			shown.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			shown.WriteString("***")
		}
	}
	return strings.ToValidUTF8(shown.String(), "\uFFFD")
}

func (s Secrets) pieces() (byLength [secretPiece + 1]map[string]bool) {
	for _, secret := range s {
		if len(secret) < shortestSecret {
			continue
		}
		for _, spelling := range spellings(secret) {
			length := min(len(spelling), secretPiece)
			if byLength[length] == nil {
				byLength[length] = map[string]bool{}
			}
			for start := range len(spelling) - length + 1 {
				byLength[length][spelling[start:start+length]] = true
			}
		}
	}
	return byLength
}

func spellings(secret string) []string {
	inJSON, _ := json.Marshal(secret) // any string can be
	quoted := strconv.Quote(secret)
	return []string{secret, url.QueryEscape(secret), url.PathEscape(secret), string(inJSON[1 : len(inJSON)-1]), quoted[1 : len(quoted)-1]}
}

// HideIn returns an error that is err, but for the secrets and card numbers in its text.
func (s Secrets) HideIn(err error) error {
	if err == nil {
		return nil
	}
	return rewordedError{Mask(s.Hide(err.Error())), err}
}

type rewordedError struct {
	text  string
	cause error
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.cause }
