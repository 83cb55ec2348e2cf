package reconcile

import (
	"encoding/binary"
	"math"
)

// Message is an encoded fact or link. It travels after the key of its case and its own size.
type Message string

const (
	bodyFact = iota + 1
	bodyLink
)

// Hop returns that of a forward, and 0 for a fact.
func (m Message) Hop() uint8 {
	if len(m) > 1 && m[0] == bodyLink {
		return m[1]
	}
	return 0
}

// AppendEvent appends a message that carries f to the case with the given key.
func AppendEvent(b, key []byte, f *Fact) []byte {
	b, body := beginMessage(append(binary.AppendUvarint(b, uint64(len(key))), key...), bodyFact)
	return endMessage(f.appendAlone(b), body)
}

// AppendForward appends a message that carries a link.
func AppendForward(b []byte, f *Forward) []byte {
	b, body := beginMessage(appendSized(b, string(f.To)), bodyLink)
	return endMessage(f.Link.append(append(b, f.Hop)), body)
}

// beginMessage leaves two bytes for the size of the body: MaxTextBytes keeps it below 64 KiB.
func beginMessage(b []byte, carries uint8) (_ []byte, bodyStart int) {
	return append(b, 0, 0, carries), len(b) + 2
}

func endMessage(b []byte, bodyStart int) []byte {
	binary.LittleEndian.PutUint16(b[bodyStart-2:], uint16(len(b)-bodyStart))
	return b
}

// MaxTextBytes is the longest reference, id or other text in an event.
const MaxTextBytes = 1024

// cutMessage takes the first message off a run of them.
func cutMessage(messages []byte) (key, body, rest []byte, err error) {
	keySize, sizeEnd := binary.Uvarint(messages)
	if sizeEnd <= 0 || keySize < 2 || keySize > math.MaxUint16 || sizeEnd+int(keySize)+2 > len(messages) {
		return nil, nil, nil, ErrCorrupt
	}
	key, rest = messages[sizeEnd:sizeEnd+int(keySize)], messages[sizeEnd+int(keySize):]
	end := 2 + int(binary.LittleEndian.Uint16(rest))
	if end > len(rest) {
		return nil, nil, nil, ErrCorrupt
	}
	return key, rest[2:end], rest[end:], nil
}

// Effect is what a message did to a case.
type Effect uint8

// The effects.
const (
	Unchanged Effect = iota
	// Restated is a link that says the same as before, in a newer version.
	Restated
	Changed
)

// Receive adds what m carries to the case.
func (c *Case) Receive(m Message) (Effect, error) {
	r := reader{rest: string(m)}
	switch r.byte() {
	case bodyFact:
		var f Fact
		if f.readAlone(&r); !r.broken {
			if c.Add(&f) {
				return Changed, nil
			}
			return Unchanged, nil
		}
	case bodyLink:
		r.byte() // its hop
		if l := r.link(); !r.broken {
			return c.Link(l), nil
		}
	}
	return Unchanged, ErrCorrupt
}
