package reconcile

import "github.com/zeebo/xxh3"

// clerk reads some of a ledger's cases, and changes nothing but itself, so that several can work at once.
type clerk struct {
	ledger   *Ledger
	examiner Examiner
	open     Case
	messages []Message
	forwards []Forward
	scratch  []byte

	// testimony and sent are what forward leaves, and verdicts and their postings what judge does.
	testimony Testimony
	sent      []byte
	verdicts  []keyedVerdict
	postings  []Posting
}

type keyedVerdict struct {
	key Key
	Verdict
}

func (l *Ledger) newClerks(count int) []*clerk {
	clerks := make([]*clerk, count)
	for i := range clerks {
		clerks[i] = &clerk{ledger: l, examiner: Examiner{Rule: l.rule}, testimony: Testimony{}}
	}
	return clerks
}

func (c *clerk) load(n int) (Key, *Case) {
	l := c.ledger
	c.open.Reset()
	c.messages = l.bag.AppendMessages(c.messages[:0], n)
	for _, m := range c.messages {
		if _, err := c.open.Receive(m); err != nil {
			panic(err)
		}
	}
	for i := 0; len(l.withdrawn) > 0 && i < len(c.open.facts); i++ {
		if file := c.open.facts[i].Imported.File; l.withdrawn[file] != 0 {
			c.open.Add(new(Withdrawal(file, l.withdrawn[file])))
		}
	}
	return l.bag.Key(n), &c.open
}

// forward notes a case's proofs, and sends its forwards unless said is their digest already.
func (c *clerk) forward(n int, said *uint64) {
	c.examiner.Read(c.load(n))
	Testify(c.examiner.Identity(), &c.open, func(w Witness, proofs Proofs) { c.testimony.Note(w, proofs) })
	c.forwards, c.scratch = c.examiner.Forwards(c.forwards), c.scratch[:0]
	for _, f := range c.forwards {
		f.Link.Version = 0
		c.scratch = AppendForward(c.scratch, &f)
	}
	if digest := xxh3.Hash(c.scratch); digest != *said {
		*said = digest
		for i := range c.forwards {
			c.sent = AppendForward(c.sent, &c.forwards[i])
		}
	}
}

// judge keeps the verdicts of the reportable cases among those with some numbers.
func (c *clerk) judge(from, until int, now Time) {
	c.verdicts, c.postings = c.verdicts[:0], c.postings[:0]
	for n := from; n < until; n++ {
		key, open := c.load(n)
		c.examiner.Read(key, open)
		if v := c.examiner.Judge(now); v.Reportable {
			c.verdicts, c.postings = append(c.verdicts, keyedVerdict{key, *v}), append(c.postings, v.Postings...)
			kept := &c.verdicts[len(c.verdicts)-1]
			kept.Postings, kept.IDHashes = c.postings[len(c.postings)-len(v.Postings):], nil // only a store wants those
		}
	}
}
