package reconcile

import "encoding/binary"

// Message is an encoded fact or link, and the case that it is for.
type Message struct {
	To   Key
	body string
}

const (
	bodyFact = iota + 1
	bodyLink
)

// Hop returns that of a forward, and 0 for a fact.
func (m Message) Hop() uint8 {
	if len(m.body) > 1 && m.body[0] == bodyLink {
		return m.body[1]
	}
	return 0
}

// AppendEvent appends a message that carries f to the case with the given key.
func AppendEvent(b, key []byte, f *Fact) []byte {
	b, body := beginMessage(append(binary.AppendUvarint(b, uint64(len(key))), key...), bodyFact)
	return endMessage(f.appendTexts(f.appendHeader(b)), body)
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

// NextMessage takes the first message off a run of them. It shares their memory.
func NextMessage(messages string) (m Message, rest string, err error) {
	r := reader{rest: messages}
	m.To = r.key()
	m.body = r.take(uint64(r.byte()) | uint64(r.byte())<<8)
	return m, r.rest, r.err()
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
	r := reader{rest: m.body}
	switch r.byte() {
	case bodyFact:
		var f Fact
		f.readHeader(&r)
		if f.readTexts(&r); !r.broken {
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
