package doctor

import (
	"sync"

	"github.com/tieout/tieout/reconcile"
)

// sample gathers the events that the checks read.
type sample struct {
	mu     sync.Mutex
	ledger *reconcile.Ledger
	// ours holds the payments that have an attempt. theirs holds those that a provider
	// spoke of, or its own ids where it gave no reference.
	ours, theirs map[reconcile.Key]bool
	// paymentOf gives the payment that one of a provider's ids came with.
	paymentOf map[reconcile.Key]reconcile.Key
	isPartial bool
}

func newSample(policy *reconcile.Policy) *sample {
	return &sample{
		ledger: reconcile.NewLedger(policy),
		ours:   map[reconcile.Key]bool{}, theirs: map[reconcile.Key]bool{}, paymentOf: map[reconcile.Key]reconcile.Key{},
	}
}

func (s *sample) add(e *reconcile.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ledger.Add(e)
	key := reconcile.Key(e.AppendKey(nil))
	switch subject := key.Subject(); {
	case subject != reconcile.SubjectPayment && subject != reconcile.SubjectTransaction:
		return
	case e.Type == reconcile.TypeAttempt:
		s.ours[key] = true
	default:
		s.theirs[key] = true
	}
	for _, providerID := range []string{e.ProviderID, e.Alias} {
		if id := e.Identity; providerID != "" && key.Subject() == reconcile.SubjectPayment {
			id.Subject, id.Reference = reconcile.SubjectTransaction, providerID
			s.paymentOf[id.Key()] = key
		}
	}
}

func (s *sample) markPartial() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isPartial = true
}
