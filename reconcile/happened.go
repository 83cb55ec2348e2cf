package reconcile

import (
	"cmp"
	"time"
)

// Minute is a time in whole minutes since 1970, for where bytes count for more than precision.
type Minute uint32

func minuteOf(t Time) Minute { return Minute(t / Time(time.Minute)) }

func (m Minute) start() Time { return Time(m) * Time(time.Minute) }

// dateFindings tells an incident from loaded history, by the latest attempt or status that states its own time.
// A look-up made today, or the line in today's report, does not make an old payment new.
func (p *payment) dateFindings() {
	if len(p.Findings) == 0 {
		return
	}
	var stated, heard Time
	for i := range p.known.facts {
		switch f := &p.known.facts[i]; {
		case f.Type == TypeAttempt, f.Type == TypeStatus && !f.Borrowed && f.Status != StatusNotFound:
			stated = max(stated, f.At)
		case f.Type > TypeSettlement, f.Borrowed && (f.Imported.File != "" || f.Origin.Source == SourceFeed):
		case heard == 0 || f.At < heard:
			heard = f.At
		}
	}
	p.HappenedAt = cmp.Or(stated, heard)
}

func (j *judgement) dateOrder(c *Case) {
	if len(j.Findings) == 0 {
		return
	}
	for i := range c.links {
		j.HappenedAt = max(j.HappenedAt, c.links[i].Paid.start())
	}
}
