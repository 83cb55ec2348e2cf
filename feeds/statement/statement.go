// Package statement reads bank statements in camt.053 and MT940, one entry at
// a time, and checks that each statement's entries explain its balances.
package statement

// Entry is one booked movement on our bank account.
type Entry struct {
	Line          int64  // where the entry starts in the file
	Account       string // our account
	Date          string // booking date, else value date, as YYYY-MM-DD
	Amount        string // signed exact decimal, such as -2.00
	Currency      string
	Reference     string // the payer's; empty for NONREF and NOTPROVIDED
	BankReference string // not unique
	Counterparty  string // the other party's name, where the bank marks it
	Text          string // remittance text and references; valid UTF-8, at most 8 KiB
}

// Statement describes one statement, or one page of it.
type Statement struct {
	Line                  int64
	Account, ID, Currency string
	Number                int64  // sequence number without the page; 0 if there is none
	From, To              string // dates of the opening and closing balances; may be empty
	Entries               int    // how many were passed to Visitor.Entry
	Problem               string // empty if the entries lead from one balance to the other
}

// Visitor receives what a reader finds. Any of its functions may be nil. An
// error from one ends the reading and is returned as it is.
type Visitor struct {
	// Entry gets each booked entry once, without its details.
	Entry func(*Entry) error
	// Statement gets each statement after its entries.
	Statement func(*Statement) error
	// Rejected gets each entry that cannot be read; reading goes on. The
	// reason names the field and quotes no names or remittance text.
	Rejected func(line int64, reason error)
}
