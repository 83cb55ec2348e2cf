package reconcile

// MaxHops is the longest chain of forwards that can stand between an event and a finding
// or advice to retry: from a status to its id, to the id of a refund's line, to the
// payment, to the refund in our books, to the payment, to its order, to another payment.
const MaxHops = 7

// Link is what one case tells another. It can be taken back, so of the links
// from one case the one with the highest Version stands.
type Link struct {
	From    Key
	Version uint32
	Claim   Claim
	// Knowledge is for a refund.
	Knowledge Knowledge
	// Paid is when the sending payment was made, if it is paid. An order has no other date.
	Paid Minute
	// Amount is what the sending payment or refund is for.
	Amount Money
	// OrderAmount is the order's total, if the sending payment states it.
	OrderAmount Optional
	// Refunded is what the sending payment's refunds have left for its order, or what offered lines come to in the end.
	Refunded Amount
	// FailedRefunds counts those that have failed or bounced: the sending refund, or the sending payment's.
	FailedRefunds uint32
	Carried       Carried
	// Owner is the reference of the payment that has the sending id.
	Owner string
}

func (l Link) asksOwner() bool { return l.From.Subject() == SubjectTransaction }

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
	// ClaimID says that the sender has the receiver's provider id, and ClaimBookedID that it is in our books too.
	ClaimID
	ClaimBookedID
	// ClaimYourLines carries the receiver's lines and notices.
	ClaimYourLines
	// ClaimRefundLines carries the lines of a refund of the receiver, which no refund of ours has claimed.
	ClaimRefundLines
	// ClaimTaken says that carried lines have found their payment, though it did not claim them.
	ClaimTaken
)

// Knowledge says which side knows of a refund.
type Knowledge uint8

// The values are stored. The last two can be given lines by amount, and the higher first.
const (
	KnownToBoth Knowledge = iota
	KnownToProvider
	AttemptedOnly
	BookedOnly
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
		if b = f.appendAlone(b); len(b) > mostCarried {
			return ""
		}
	}
	return Carried(b)
}

func (c Carried) appendTo(facts []Fact) []Fact {
	for r := (reader{rest: string(c)}); r.rest != ""; {
		var f Fact
		if f.readAlone(&r); !r.broken {
			facts = append(facts, f)
		}
	}
	return facts
}

// Forward is a link on its way to a case.
type Forward struct {
	To   Key
	Link Link
	// Hop is its place in a chain of forwards, from 1. The rule leaves it to the sender.
	Hop uint8
}

// Among reports whether one of the forwards says the same to the same case, its version aside.
func (f *Forward) Among(forwards []Forward) bool {
	for i := range forwards {
		if forwards[i].To != f.To {
			continue
		}
		link := f.Link
		if link.Version = forwards[i].Link.Version; link == forwards[i].Link {
			return true
		}
	}
	return false
}

// outgoing gathers a case's forwards. The first to each case stands.
type outgoing struct {
	from     Key
	version  uint32
	forwards []Forward
	// later holds those addressed after the first few.
	later map[Key]bool
}

func (o *outgoing) send(to Key, l Link) {
	for i := range min(len(o.forwards), few) {
		if o.forwards[i].To == to {
			return
		}
	}
	if len(o.forwards) >= few {
		if o.later == nil {
			o.later = map[Key]bool{}
		} else if o.later[to] {
			return
		}
		o.later[to] = true
	}
	l.From, l.Version = o.from, o.version
	o.forwards = append(o.forwards, Forward{To: to, Link: l})
}
