package reconcile

// Inquiry answers questions about stored cases. It judges them afresh, since a stored verdict may be
// past its deadline or of another policy. An answer counts only if Wanted is empty after it.
type Inquiry struct {
	Rule
	Now Time
	// Schedules stands in for the ladders of status checks, which a policy that was read without them lacks.
	Schedules map[Key]Schedule

	// records holds nil for a case that is wanted.
	records map[Key]*Record
}

// Schedule is how far the service's status checks of a payment have come.
type Schedule struct {
	Parked bool
	// Due is Never where there is nothing to ask.
	Due Time
}

// Wanted returns the cases that answers so far have lacked. Any that is not then given to Add counts as empty.
func (q *Inquiry) Wanted() (keys []Key) {
	for key, r := range q.records {
		if r == nil {
			keys, q.records[key] = append(keys, key), &Record{}
		}
	}
	return keys
}

// Add supplies the stored record of a case that was wanted.
func (q *Inquiry) Add(key Key, stored string) error { return q.records[key].Load(stored) }

// Record returns a case as it is stored.
func (q *Inquiry) Record(key Key) *Record {
	if r := q.records[key]; r != nil {
		return r
	}
	if q.records == nil {
		q.records = map[Key]*Record{}
	}
	q.records[key] = nil
	return &Record{}
}

func (q *Inquiry) payment(key Key) *payment { return &q.examine(key).payment }

func (q *Inquiry) examine(key Key) *Examiner {
	e := &Examiner{Rule: q.Rule}
	e.Read(key, &q.Record(key).Case)
	v := e.Judge(q.Now)
	if s, isKnown := q.Schedules[key]; isKnown {
		v.Parked, v.Check.Due = s.Parked, s.Due
	}
	return e
}

// whole returns the order that a payment is for, or the payment that a refund returns, or "".
func (p *payment) whole() Key {
	if p.naming != nil {
		return p.orderOf(p.naming)
	}
	if p.id.Operation != Refund {
		return ""
	}
	if naming := p.books.nearest(func(a *Fact) bool { return a.OriginalReference != "" }); naming != nil {
		return p.id.original(naming)
	}
	for i := range p.known.facts {
		if f := &p.known.facts[i]; f.OriginalReference != "" {
			return p.id.original(f)
		}
	}
	return ""
}

// parts returns an order's payments, or a payment's refunds.
func (q *Inquiry) parts(whole Key) (parts []*payment) {
	for sender := range q.Record(whole).Senders() {
		if sender.Subject() != SubjectPayment {
			continue
		}
		if p := q.payment(sender); p.whole() == whole {
			parts = append(parts, p)
		}
	}
	return parts
}

// Review is where a payment stands.
type Review struct {
	// Verdict has no State if there is no such payment.
	Verdict
	// Order is the case of its order, or "".
	Order Key
	// ProviderHeard dates the latest that the provider has said of it, or is zero.
	ProviderHeard Time
}

// Review judges a payment. Like the service, it shows StateSafeToRetry only once that is published.
func (q *Inquiry) Review(key Key) Review {
	p := q.payment(key)
	r := Review{Verdict: p.Verdict}
	if r.State == StateSafeToRetry && !q.Record(key).SafeToRetry {
		r.State = StateUnknown
	}
	if p.naming != nil {
		r.Order = p.whole()
	}
	for i := range p.known.facts {
		if f := &p.known.facts[i]; f.Type != TypeAttempt && f.Type != TypeFailedCheck && !f.Unusable && !f.Type.TakesBack() {
			r.ProviderHeard = max(r.ProviderHeard, f.At)
		}
	}
	return r
}
