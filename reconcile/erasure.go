package reconcile

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// ErasedPrefix starts what is left of a counterparty that has been erased.
const ErasedPrefix = "erased:"

// Pseudonym returns what stands for a counterparty once it is erased. The rule takes the two for the same, so erasing changes no verdict.
func Pseudonym(counterparty string) string {
	if counterparty == "" || strings.HasPrefix(counterparty, ErasedPrefix) {
		return counterparty
	}
	sum := sha256.Sum256([]byte(counterparty))
	return ErasedPrefix + hex.EncodeToString(sum[:16])
}

func compareCounterparties(a, b string) int {
	if a == b {
		return 0
	}
	return strings.Compare(Pseudonym(a), Pseudonym(b))
}

// Erasure returns the fact that erases a counterparty. It is kept like a file's withdrawal, under the pseudonym.
func Erasure(counterparty string, at Time) Fact {
	return Fact{Type: TypeErasure, At: at, Imported: Imported{File: Pseudonym(counterparty)}}
}

// Erase takes the erased counterparties out of a case. That is no change to what it holds.
func (e *Evidence) Erase(c *Case) {
	for i := 0; e.erases && i < len(c.facts); i++ {
		if pseudonym := Pseudonym(c.facts[i].Counterparty); e.withdrawn[pseudonym] != 0 {
			c.facts[i].Counterparty = pseudonym
		}
	}
}
