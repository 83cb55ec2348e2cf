package reconcile

import "slices"

// MaxHops is the longest chain of forwards that can stand between an event and
// a finding or advice to retry: a refund's line to its payment, to the refund,
// to the payment, to its order; or a status to its id, to the payment, to its order, to another payment.
const MaxHops = 4

// Link is what one case tells another. It can be taken back, so of the links
// from one case the one with the highest Version stands.
type Link struct {
	From    Key
	Version uint32
	Claim   Claim
	// Lineless is for a refund.
	Lineless Lineless
	// Amount is what the sending payment or refund is for.
	Amount Money
	// OrderAmount is the order's total, if the sending payment states it.
	OrderAmount Optional
	// Refunded is what the sending payment's refunds have left for its order.
	Refunded Amount
	Carried  Carried
}

// Claim is what a link says.
type Claim uint8

// The claims. Their values are stored.
const (
	// ClaimNothing takes back any earlier claim.
	ClaimNothing Claim = iota
	// ClaimPaid says that the sender is paid.
	ClaimPaid
	// ClaimInDoubt says that the sender is unpaid, and might be advised to retry.
	ClaimInDoubt
	// ClaimOrderPaid says that paying the receiver would pay its order twice.
	ClaimOrderPaid
	// ClaimID says that the sender has the receiver's provider id.
	ClaimID
	// ClaimYourLines carries the receiver's lines and notices.
	ClaimYourLines
	// ClaimRefundLines carries the lines of a refund of the receiver, which no refund of ours has claimed.
	ClaimRefundLines
	// ClaimTaken says that a refund of ours has been found for those lines.
	ClaimTaken
)

// Lineless marks a refund in our books that has neither a line nor a provider id. The higher is paired first.
type Lineless uint8

// The marks. Their values are stored.
const (
	LinelessInDoubt Lineless = iota + 1
	LinelessBooked
)

// Carried is a run of encoded facts.
type Carried string

// mostCarried keeps a link within one message. It is hundreds of lines, where one id has a few.
const mostCarried = 48 << 10

// carry encodes facts, or gives nothing if they are too many.
func carry(facts []Fact) Carried {
	var b []byte
	for _, f := range facts {
		f.Origin, f.Imported = Origin{}, Imported{}
		if b = f.appendTexts(f.appendHeader(b)); len(b) > mostCarried {
			return ""
		}
	}
	return Carried(b)
}

func (c Carried) appendTo(facts []Fact) []Fact {
	for r := (reader{rest: string(c)}); r.rest != ""; {
		var f Fact
		f.readHeader(&r)
		f.readTexts(&r)
		facts = append(facts, f)
	}
	return facts
}

// Forward is a link on its way to a case.
type Forward struct {
	To   Key
	Link Link
}

// Among reports whether one of the forwards says the same to the same case, its version aside.
func (f Forward) Among(forwards []Forward) bool {
	return slices.ContainsFunc(forwards, func(other Forward) bool {
		other.Link.Version = f.Link.Version
		return f == other
	})
}

// outgoing gathers a case's forwards. The first to each case stands.
type outgoing struct {
	from     Key
	version  uint32
	forwards []Forward
}

func (o *outgoing) send(to Key, l Link) {
	for i := range o.forwards {
		if o.forwards[i].To == to {
			return
		}
	}
	if o.forwards == nil {
		o.forwards = make([]Forward, 0, 2)
	}
	l.From, l.Version = o.from, o.version
	o.forwards = append(o.forwards, Forward{to, l})
}
