package call

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

// Request is a template. Its texts may hold placeholders such as {reference}.
type Request struct {
	// Method is POST by default if there is a body or a form, and GET otherwise.
	Method, Path         string
	Query, Headers, Form map[string]string
	// Body is sent as JSON. It is made of strings, json.Number, bool, []any and map[string]any.
	Body any
}

// Values fill a request's placeholders, by name. They are escaped for wherever they land.
type Values map[string]string

// ErrUnfitValue means that a value cannot be escaped for where it would stand.
var ErrUnfitValue = errors.New("a value cannot be put in the request")

func (v Values) filler(escape func(string) string) *strings.Replacer {
	var pairs []string
	for name, value := range v {
		pairs = append(pairs, "{"+name+"}", escape(value))
	}
	return strings.NewReplacer(pairs...)
}

func (r Request) build(ctx context.Context, base string, values Values) (*http.Request, []byte, error) {
	path := values.filler(url.PathEscape).Replace(r.Path)
	if strings.Contains(path+"/", "/./") || strings.Contains(path+"/", "/../") {
		return nil, nil, fmt.Errorf("%w: . or .. would lead to another path", ErrUnfitValue)
	}
	fill := values.filler(func(value string) string { return value }).Replace
	address := strings.TrimSuffix(base, "/") + path
	if query := encodeForm(r.Query, fill); query != "" {
		address += "?" + query
	}

	var body bytes.Buffer
	method, header := http.MethodPost, http.Header{"Accept": {"application/json"}}
	switch {
	case r.Body != nil:
		// Compact, with sorted keys and nothing escaped that need not be, as signatures ask.
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(filled(r.Body, fill)); err != nil {
			return nil, nil, err
		}
		body.Truncate(body.Len() - len("\n"))
		header.Set("Content-Type", "application/json")
	case r.Form != nil:
		body.WriteString(encodeForm(r.Form, fill))
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	default:
		method = http.MethodGet
	}
	for name, value := range r.Headers {
		// A fault of the template's own is no reason to give up on one payment.
		if hasControls(fill(value)) && !hasControls(value) {
			return nil, nil, fmt.Errorf("%w: a header cannot hold control characters", ErrUnfitValue)
		}
		header.Set(name, fill(value))
	}

	request, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, method), address, bytes.NewReader(body.Bytes()))
	if err == nil {
		request.Header = header
	}
	return request, body.Bytes(), err
}

func hasControls(text string) bool { return strings.ContainsFunc(text, unicode.IsControl) }

// encodeForm leaves out a field that is empty, such as a feed's first cursor.
func encodeForm(fields map[string]string, fill func(string) string) string {
	form := url.Values{}
	for name, template := range fields {
		if value := fill(template); value != "" {
			form.Set(name, value)
		}
	}
	return form.Encode()
}

func filled(template any, fill func(string) string) any {
	switch t := template.(type) {
	case string:
		return fill(t)
	case []any:
		items := make([]any, len(t))
		for i, item := range t {
			items[i] = filled(item, fill)
		}
		return items
	case map[string]any:
		members := map[string]any{}
		for name, member := range t {
			members[name] = filled(member, fill)
		}
		return members
	}
	return template
}
