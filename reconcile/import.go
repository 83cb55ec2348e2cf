package reconcile

import "time"

// ImportPatience is how long an unfinished import holds back findings on batches and deposits, and signing.
const ImportPatience = time.Hour

// Import is what one reading of one file came to.
type Import struct {
	// ID comes from the file's content, so a renamed copy has the same one.
	ID   string `json:"file"`
	Name string `json:"name"`
	// Format says what the file was read as, such as "Adyen report" or "camt.053".
	Format string `json:"format"`
	// At is when the reading began. Finished means that all its events are published.
	At       Time `json:"at"`
	Finished bool `json:"finished"`
	// Rows counts the records, rows or entries that were read, and Rejected those that could not be.
	Rows     int64      `json:"rows"`
	Rejected int64      `json:"rejected"`
	Totals   []Total    `json:"totals"`
	Numbers  []Numbered `json:"numbers"`
	// Problems holds the first MaxProblems rejects and statements that do not balance.
	Problems []string `json:"problems"`
	// Error says why the reading stopped short, if it did.
	Error string `json:"error"`
}

// MaxProblems and MaxNumbers keep an Import within one Kafka record.
const (
	MaxProblems = 20
	MaxNumbers  = 5000
)

// Total sums a file in one currency: a report's nets without its payouts, a
// statement's entries, or other events' amounts.
type Total struct {
	Currency string `json:"currency"`
	// Credits and Debits are in major units, and not negative.
	Credits    string `json:"credits"`
	Debits     string `json:"debits"`
	CreditRows int64  `json:"credit_rows"`
	DebitRows  int64  `json:"debit_rows"`
}

// Numbered is a batch or statement of a series that should have no gaps.
type Numbered struct {
	// Series names the provider account, or the bank account and year.
	Series string `json:"series"`
	Number int64  `json:"number"`
}
