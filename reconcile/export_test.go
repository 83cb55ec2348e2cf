package reconcile

// Facts returns all that the case holds, in order.
func (c *Case) Facts() []Fact { return c.facts }

// Judge and Forwards give results that no later call can change.
func (r Rule) Judge(key Key, c *Case, now Time) Verdict { return *r.read(key, c).Judge(now) }
func (r Rule) Forwards(key Key, c *Case) []Forward      { return r.read(key, c).Forwards(nil) }

func (r Rule) read(key Key, c *Case) *Examiner {
	e := &Examiner{Rule: r}
	e.Read(key, c)
	return e
}
