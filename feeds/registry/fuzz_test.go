package registry

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"
)

// decoded returns nil for a rejection, which must be one short line.
func (f *fixture) decoded(t *testing.T, value []byte) object {
	payload, err := f.Decode(t.Context(), value)
	if err != nil {
		if errors.Is(err, ErrUnavailable) || len(err.Error()) > 400 || strings.Contains(err.Error(), "\n") {
			t.Fatalf("rejected with %q", err)
		}
		return nil
	}
	return payload.Value.(object)
}

func FuzzAvro(f *testing.F) {
	schema := `{"type":"record","name":"R","fields":[{"name":"id","type":"long"},{"name":"text","type":"string"},{"name":"paid","type":"boolean"},
		{"name":"amount","type":` + decimalSchema(2) + `},{"name":"at","type":` + logical("long", "timestamp-millis") + `},
		{"name":"tags","type":{"type":"map","values":["null","double"]}},{"name":"parts","type":{"type":"array","items":"R"}}]}`
	leaf := slices.Concat(zigzag(7, 2), []byte("R1\x01"), zigzag(2), []byte{0x09, 0xc4}, zigzag(1_800_000_000_000, 1, 1), []byte("k"), zigzag(0, 0))
	f.Add(slices.Concat(leaf, zigzag(0)))
	f.Add(slices.Concat(leaf, zigzag(1), leaf, zigzag(0, 0)))
	registry, library := newFixture(f), avro.MustParse(schema)
	id := registry.add(sr.TypeAvro, schema)
	f.Fuzz(func(t *testing.T, body []byte) {
		got := registry.decoded(t, frame(id, body))
		if got == nil {
			return
		}
		if _, err := json.Marshal(got["amount"]); err != nil {
			t.Fatalf("the amount is no number: %v", err)
		}
		var want object
		if _, err := library.Decode(body, &want); err != nil {
			return // it is stricter about the sizes of blocks
		}
		if int64(got["id"].(int)) != want["id"] || got["text"] != want["text"] || got["paid"] != want["paid"] || len(got["parts"].([]any)) != len(want["parts"].([]any)) {
			t.Fatalf("got %v, and the library %v", got, want)
		}
	})
}

// In Protobuf the last value of a field stands, so adding one must change that field and no other.
func FuzzProtobuf(f *testing.F) {
	f.Add(encodeProto(f, nestingProto, `{"children":[{"numbers":[1,-2]}],"text":"R1","amount":"2500","at":"2027-01-04T10:00:00Z"}`), int64(-1))
	f.Add(protowire.AppendTag(nil, 1, protowire.StartGroupType), int64(0))
	registry := newFixture(f)
	id := registry.add(sr.TypeProtobuf, nestingProto)
	f.Fuzz(func(t *testing.T, wire []byte, amount int64) {
		registry.decoded(t, frame(id, wire)) // as message indexes
		want := registry.decoded(t, frame(id, firstMessage, wire))
		if want == nil {
			return
		}
		want["amount"] = int(amount)
		if got := registry.decoded(t, frame(id, firstMessage, wire, varintField(4, amount))); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
