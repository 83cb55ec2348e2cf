package reconcile

import (
	"fmt"
	"iter"
)

// Entry names the bank entry whose case this is.
func (k Key) Entry() string { return fmt.Sprintf("%016x", k.Hash()) }

// BankEntries gives every entry of the bank's cases, whether or not it concerns a provider.
func BankEntries(policy *Policy, cases iter.Seq2[Key, *Case]) iter.Seq[*DepositTie] {
	return func(yield func(*DepositTie) bool) {
		for key, c := range cases {
			if entry := c.bankEntry(func(*Fact) {}); entry != nil && !yield(newDeposit(key, entry, policy)) {
				return
			}
		}
	}
}

// BankAccount is one of ours, in one currency.
type BankAccount struct {
	Name     string
	Currency Currency
}

// LastBankDays returns the last day on which each account has an entry, or starts a statement.
func LastBankDays(calendar *Calendar, cases iter.Seq2[Key, *Case]) map[BankAccount]Date {
	last := map[BankAccount]Date{}
	for key, c := range cases {
		c.bankEntry(func(f *Fact) {
			account := BankAccount{key.Identity().Account, f.Currency}
			last[account] = max(last[account], calendar.dayOfFact(f))
		})
	}
	return last
}
