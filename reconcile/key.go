package reconcile

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/zeebo/xxh3"
)

// Key names a case. It is a subject byte, an operation byte, then provider,
// account, reference and qualifier, separated so that SQL can split them.
type Key string

// separator ends a text in keys and stored facts. It cannot occur in UTF-8.
const separator = "\xff"

// IsMovement reports whether the case is one that TieOut reads: a payout, or something of the bank's.
func (k Key) IsMovement() bool { return k.Subject() == SubjectBatch || k.Subject() == SubjectBank }

// Subject is what a case is about.
type Subject uint8

// The subjects. Their values are stored.
const (
	SubjectPayment Subject = 'p'
	SubjectOrder   Subject = 'o'
	// SubjectTransaction is one of the provider's ids. It passes lines with no reference on to their payment.
	SubjectTransaction Subject = 'i'
	// SubjectLine is a line that belongs only to its batch.
	SubjectLine Subject = 'l'
	// SubjectBatch is a batch's payout, and SubjectBank an entry or the start of a statement.
	SubjectBatch Subject = 't'
	SubjectBank  Subject = 'b'
	// SubjectAccount is where word about a whole account is sent.
	SubjectAccount Subject = 'a'
	// SubjectFile is a file that has been withdrawn, or a counterparty that has been erased.
	SubjectFile Subject = 'f'
)

// Identity is a Key taken apart. Its texts must be valid UTF-8.
type Identity struct {
	Subject   Subject
	Operation Operation
	Provider  string
	Account   string
	// Reference is a payment's reference, or the id of an order, transaction, batch or file.
	Reference string
	// Qualifier tells apart cases that share the rest: it is the pseudonym of the counterparty
	// of a payout order, and what identifies a lone line or a bank entry.
	Qualifier string
}

// Key returns the key of the case with this identity.
func (id Identity) Key() Key {
	var scratch [128]byte
	return Key(id.AppendKey(scratch[:0]))
}

// AppendKey appends the bytes of id.Key().
func (id Identity) AppendKey(b []byte) []byte {
	b = append(b, byte(id.Subject), byte(id.Operation))
	b = appendText(b, id.Provider)
	b = appendText(b, id.Account)
	b = appendText(b, id.Reference)
	return append(b, id.Qualifier...)
}

// AppendKey appends the key of the case that the event belongs to.
func (e *Event) AppendKey(b []byte) []byte {
	id := e.Identity
	switch {
	case e.Type == TypeBank, e.Type == TypeStatement:
		// Which provider sent it is left out: another policy may see that differently.
		id = Identity{Subject: SubjectBank, Account: e.Account, Qualifier: e.fingerprint(e.Line + string(e.Marks[:min(len(e.Marks), markSize)]))}
	case e.Type == TypeBatch:
		id = Identity{Subject: SubjectBatch, Provider: e.Provider, Account: e.Account, Reference: e.Batch, Qualifier: e.Merchant}
	case e.Type.TakesBack():
		id = Identity{Subject: SubjectFile, Reference: e.Imported.File}
	case e.Reference != "":
	case e.ProviderID != "":
		id.Subject, id.Reference = SubjectTransaction, e.ProviderID
	case e.Batch != "" && e.Line != "":
		id.Subject, id.Reference, id.Qualifier = SubjectLine, e.Batch, fmt.Sprint(e.Repeat, " ", e.Line)
	default:
		id.Subject, id.Reference, id.Qualifier = SubjectLine, e.Batch, e.fingerprint(e.Note)
	}
	return id.AppendKey(b)
}

func (f *Fact) fingerprint(text string) string {
	hash := xxh3.Hash128(fmt.Append(nil, int64(f.At), f.Amount, f.Currency, f.Repeat, text))
	return fmt.Sprintf("%x", hash.Bytes())
}

// Subject returns what the case is about.
func (k Key) Subject() Subject { return Subject(k[0]) }

// Hash spreads keys over partitions and sorts them in the store. It can never change.
func (k Key) Hash() uint64 { return xxh3.HashString(string(k)) }

// HashOfKey is Hash for the bytes that AppendKey gives.
func HashOfKey(key []byte) uint64 { return xxh3.Hash(key) }

// PartitionOf returns which of so many partitions owns a hash. Each has a range, so that its cases lie together in the store.
func PartitionOf(hash uint64, partitions int32) int32 {
	partition, _ := bits.Mul64(hash, uint64(partitions))
	return int32(partition)
}

// HashRange holds the hashes from First to Last, both included.
type HashRange struct{ First, Last uint64 }

// HashesOf returns those for which PartitionOf gives a partition.
func HashesOf(partition, partitions int32) HashRange {
	first := func(partition int32) uint64 {
		if partition == partitions {
			return 0 // 2^64, wrapped around
		}
		hash, rest := bits.Div64(uint64(partition), 0, uint64(partitions))
		return hash + min(rest, 1)
	}
	return HashRange{first(partition), first(partition+1) - 1}
}

// Identity takes k apart.
func (k Key) Identity() Identity {
	id := Identity{Subject: k.Subject(), Operation: Operation(k[1])}
	r := reader{rest: string(k[2:])}
	id.Provider, id.Account, id.Reference = r.text(), r.text(), r.text()
	id.Qualifier = r.rest
	return id
}

// AccountID is one of our accounts at a provider.
type AccountID struct{ Provider, Account string }

// AccountID returns the account that a payment belongs to.
func (id Identity) AccountID() AccountID { return AccountID{id.Provider, id.Account} }

// Kept copies the names. They may be slices of a whole batch, which a map must not keep alive.
func (a AccountID) Kept() AccountID {
	return AccountID{strings.Clone(a.Provider), strings.Clone(a.Account)}
}

func (a AccountID) String() string {
	if a.Account == "" {
		return a.Provider
	}
	return a.Provider + "/" + a.Account
}
