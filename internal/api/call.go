package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/desk"
)

const jsonType, linesType = "application/json", "application/x-ndjson"

var (
	errTooLarge   = errors.New("too large")
	errNotJSON    = errors.New("not JSON")
	errClientGone = errors.New("the client has stopped reading")
)

// call is one request that has been let in.
type call struct {
	*http.Request
	w     http.ResponseWriter
	query url.Values
	// desk is the caller's.
	desk *desk.Desk
	// hasBegun means that it is too late to answer with an error.
	hasBegun bool
}

func readBody[T any](c *call, body *T) error {
	if media, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type")); media != jsonType {
		return desk.Refusal(errNotJSON, "send the header Content-Type: %s", jsonType)
	}
	content, err := io.ReadAll(c.Body)
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return desk.Refusal(errTooLarge, "the body is larger than %d KiB", access.MostBodyBytes>>10)
	}
	if err != nil || !utf8.Valid(content) || !json.Valid(content) {
		return desk.Refusal(desk.ErrInvalid, "the body must be one JSON object, in UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(body)
	if mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err); isMismatch {
		return desk.Refusal(desk.ErrInvalid, "the body cannot have a JSON %s at %s: see %s", mismatch.Value, decode.Quote(mismatch.Field), specificationPath)
	} else if err != nil {
		return desk.Refusal(desk.ErrInvalid, "the body is wrong: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// Line returns a value as one line of JSON, which is safe to show on a terminal.
func Line[T any](value T) []byte {
	encoded, _ := json.Marshal(value) // the desk's types all can be
	return decode.EscapeControls(append(encoded, '\n'))
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_, _ = w.Write(Line(value)) // there is nobody to tell
}
