package reconcile

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// MaxFacts is the most facts of one type, and the most links, that a case
// keeps. It keeps those that sort first, which no order of arrival can change.
const MaxFacts = 1000

// Case is everything known about one key. Adding to it is a set union, so
// order and repetition make no difference to what it holds.
type Case struct {
	// Changes counts the additions that changed the case. Whoever adds the same
	// log in the same order counts the same, however often parts are repeated,
	// which makes it a version.
	Changes uint32
	// Overflowed means that something was dropped for MaxFacts.
	Overflowed bool

	facts []Fact // sorted by compareFacts
	links []Link // sorted by From
}

// Add puts a fact into the case, and reports whether that changed it.
func (c *Case) Add(f *Fact) bool { return c.count(c.insert(f)) }

// Link puts another case's word into the case.
func (c *Case) Link(l Link) Effect {
	effect := c.insertLink(l)
	c.count(effect != Unchanged)
	return effect
}

func (c *Case) count(changed bool) bool {
	if changed {
		c.Changes++
	}
	return changed
}

func (c *Case) insert(f *Fact) bool {
	at, found := sort.Find(len(c.facts), func(i int) int { return compareFacts(f, &c.facts[i]) })
	if found {
		// The lowest origin stands, so that a replay shows the same one, and the latest import, which outlasts a withdrawal.
		known := &c.facts[at]
		lower := f.Origin.compare(known.Origin) < 0
		if lower {
			known.Origin = f.Origin
		}
		later := cmp.Or(cmp.Compare(f.Imported.At, known.Imported.At), cmp.Compare(known.Imported.Row, f.Imported.Row)) > 0
		if later {
			known.Imported = f.Imported
		}
		return lower || later
	}

	start, end := c.span(f.Type)
	if c.Overflowed && at-start == MaxFacts {
		return false // spares a runaway producer's events the search below
	}
	if f.Type.CanBorrow() && f.Imported.File == "" {
		// A copy with a borrowed time gives way to any earlier copy.
		for i := start; i < end; i++ {
			other := &c.facts[i]
			if other.Imported.File != "" || other.ProviderID != f.ProviderID {
				continue
			}
			if i < at && f.Borrowed && compareContent(f, other) == 0 {
				return false
			}
			if i >= at && other.Borrowed && compareContent(f, other) == 0 {
				c.facts = slices.Delete(c.facts, i, i+1)
				end--
				break
			}
		}
	}
	if end-start == MaxFacts {
		if newly := c.overflow(); at == end {
			return newly
		}
		c.facts = slices.Delete(c.facts, end-1, end)
	}
	c.facts = slices.Insert(c.facts, at, *f)
	return true
}

func (c *Case) insertLink(l Link) Effect {
	at, found := sort.Find(len(c.links), func(i int) int { return strings.Compare(string(l.From), string(c.links[i].From)) })
	switch {
	case found && l.Version <= c.links[at].Version:
		return Unchanged
	case found:
		if c.links[at].Version = l.Version; c.links[at] == l {
			return Restated
		}
		c.links[at] = l
		return Changed
	case len(c.links) == MaxFacts:
		if newly := c.overflow(); at == MaxFacts && newly {
			return Changed
		} else if at == MaxFacts {
			return Unchanged
		}
		c.links = c.links[:MaxFacts-1]
	}
	c.links = slices.Insert(c.links, at, l)
	return Changed
}

func (c *Case) overflow() (newly bool) {
	newly, c.Overflowed = !c.Overflowed, true
	return newly
}

// HasOnlyLinks reports whether no event has come for the case.
func (c *Case) HasOnlyLinks() bool { return len(c.facts) == 0 }

// Reset empties the case and keeps its memory.
func (c *Case) Reset() { *c = Case{facts: c.facts[:0], links: c.links[:0]} }

// of returns the facts of one type, oldest first.
func (c *Case) of(t Type) []Fact {
	start, end := c.span(t)
	return c.facts[start:end]
}

func (c *Case) span(t Type) (start, end int) {
	if len(c.facts) > few {
		start = sort.Search(len(c.facts), func(i int) bool { return c.facts[i].Type >= t })
		return start, sort.Search(len(c.facts), func(i int) bool { return c.facts[i].Type > t })
	}
	for ; end < len(c.facts) && c.facts[end].Type <= t; end++ {
		if c.facts[end].Type < t {
			start++
		}
	}
	return start, end
}
