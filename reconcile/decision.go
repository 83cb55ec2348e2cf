package reconcile

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"regexp"
	"time"
)

// Decision is something that a person has decided. It is never changed: a later one takes it back.
// Its JSON is a stored format.
type Decision struct {
	Format int  `json:"format"`
	Verb   Verb `json:"verb"`
	// About is the id of a finding or of a match, or a period.
	About string `json:"about"`
	Author
	// At is in whole microseconds, and orders the decisions about one thing.
	At       time.Time `json:"at"`
	Reason   Reason    `json:"reason,omitempty"`
	Note     string    `json:"note,omitempty"`
	Assignee string    `json:"assignee,omitempty"`
	// Seen is the finding as it stood.
	Seen Seen `json:"seen,omitzero"`
	// Body holds what is matched, or signed.
	Body json.RawMessage `json:"body,omitempty"`
}

// DecisionFormat is the format of the decisions that this release writes.
const DecisionFormat = 1

// Author is who decided.
type Author struct {
	Name string `json:"author"`
	// Via is what vouches for the name: token, oidc, clickhouse or local.
	Via string `json:"via"`
}

// Seen is what a resolution covers. The finding opens again once it has outgrown that.
type Seen struct {
	// AtRisk is a decimal in major units.
	AtRisk   string    `json:"amount_at_risk"`
	Currency string    `json:"currency"`
	Severity Severity  `json:"severity"`
	Causes   uint32    `json:"causes"`
	GrewAt   time.Time `json:"grew_at"`
}

// Verb is what a decision does.
type Verb string

// The verbs.
const (
	VerbResolve Verb = "resolve"
	// VerbPropose is a write-off that waits for a second person.
	VerbPropose Verb = "propose"
	VerbReopen  Verb = "reopen"
	VerbAssign  Verb = "assign"
	VerbComment Verb = "comment"
	VerbMatch   Verb = "match"
	VerbUnmatch Verb = "unmatch"
	VerbSign    Verb = "sign"
)

// Reason is why a finding is closed.
type Reason string

// ReasonWrittenOff gives the money up.
const ReasonWrittenOff Reason = "written_off"

// Reasons lists them all.
var Reasons = []Reason{"timing", "refunded", "booked", "provider_corrected", ReasonWrittenOff, "test"}

// Encode returns the stored form.
func (d Decision) Encode() []byte {
	d.Format, d.At, d.Seen.GrewAt = DecisionFormat, d.At.UTC(), d.Seen.GrewAt.UTC()
	encoded, _ := json.Marshal(d) // Body is JSON already
	return encoded
}

// ID comes from all that the decision says, so an altered copy is another decision and replaces nothing.
func (d Decision) ID() string {
	sum := sha256.Sum256(d.Encode())
	return hex.EncodeToString(sum[:10])
}

// DecodeDecision reads what Encode wrote.
func DecodeDecision(stored []byte) (d Decision, err error) {
	err = json.Unmarshal(stored, &d)
	switch {
	case d.Format > DecisionFormat:
		return d, ErrNewerFormat
	case err != nil, d.Format < 1, d.Verb == "", d.About == "", d.Name == "", !Plausible(d.At), !d.Seen.isValid():
		return d, errors.New("it is not a decision: only Tieout may write to this topic")
	}
	return d, nil
}

func (s Seen) isValid() bool {
	return s == Seen{} || plainAmount.MatchString(s.AtRisk) && Plausible(s.GrewAt)
}

var plainAmount = regexp.MustCompile(`^\d{1,30}(\.\d{1,4})?$`)
