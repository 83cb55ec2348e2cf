package decode

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzMembers(f *testing.F) {
	for _, record := range []string{
		`{}`, ` { "a" : 1 , "b":"x" } `, `{"a":"12345678\"9","b":{"c":[1,"}"]},"\u0061":null}`, `{"a":1,}`, `{"a" 1}`, `{1:1}`, `{"a":"x" "b":1}`, `{"a":01}`,
		"{\"a\":\"tab\there, and on\"}", `{"a":"unfinished, and long`, `{"a":`, `{"a":tru}`, `{"a":"\x"}`, `{"ñandú ¢ÜÂ":"¢Ü¢Ü¢Ü¢Ü"}`, `{"a":-1.5e3}x`, `{,}`,
	} {
		f.Add(record)
	}
	f.Fuzz(func(t *testing.T, record string) {
		m, got := members{rest: []byte(record)}, map[string]member{}
		accepted := m.take('{') && m.each(func(name []byte, value member) { got[string(name)] = value }) == nil
		m.skipSpace()
		var want map[string]json.RawMessage
		if isObject := json.Unmarshal([]byte(record), &want) == nil && want != nil; isObject != (accepted && len(m.rest) == 0) {
			t.Fatalf("accepted: %t, want %t", !isObject, isObject)
		}
		for name, raw := range want {
			text := string(raw)
			if raw[0] == '"' {
				_ = json.Unmarshal(raw, &text)
			}
			// The two libraries put different things in place of what is not UTF-8.
			if value := got[name]; isClean(name) && isClean(text) && (string(value.raw) != text || value.isJSON == (raw[0] == '"')) {
				t.Fatalf("%q is %q, want %s", name, value.raw, raw)
			}
		}
	})
}

func isClean(text string) bool { return !strings.ContainsRune(text, utf8.RuneError) }
