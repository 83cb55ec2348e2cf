package reconcile

import "cmp"

// ReportKey names the payments of one account and currency whose settlement is due on one day.
type ReportKey struct {
	AccountID
	Currency Currency
	Due      Date
}

// LateReport is the missing settlements of a report that has not come, taken as one.
type LateReport struct {
	ReportKey
	Payments int64
	Amount   Amount
}

// DayKey narrows a ReportKey to one day's payments: those of a weekend are all due together, and may have a report each.
type DayKey struct {
	ReportKey
	Day Date
}

// DueDays counts what is due and overdue, as the late_reports view does.
type DueDays map[DayKey]dueDay

type dueDay struct {
	due, overdue int64
	amount       Amount
}

// Add counts a case's postings, and returns the day that it is missing from, if any.
func (d DueDays) Add(account AccountID, postings []Posting) (missingFrom DayKey) {
	for i := range postings {
		missingFrom = cmp.Or(d.AddMany(account, &postings[i], 1), missingFrom)
	}
	return missingFrom
}

// AddMany counts a posting that is the sum of so many.
func (d DueDays) AddMany(account AccountID, p *Posting, count int64) (missingFrom DayKey) {
	if p.On == 0 || p.Measure == Settled {
		return missingFrom
	}
	key := DayKey{ReportKey{account, p.Currency, p.On}, p.Day}
	day := d[key]
	if p.Measure == Overdue {
		day.overdue, day.amount, missingFrom = day.overdue+count, day.amount.Plus(p.Amount), key
	} else {
		day.due += count
	}
	d[key] = day
	return missingFrom
}

// IsLate reports whether a day's report itself is missing, and not just some of its lines.
// A provider's day may end at another hour than ours, so a few can have come in the report before.
func (d DueDays) IsLate(key DayKey) bool { return d[key].overdue > 1 && 2*d[key].overdue > d[key].due }

// Set takes a day's counts from a store that has made them.
func (d DueDays) Set(key DayKey, due, overdue int64, amount Amount) {
	d[key] = dueDay{due, overdue, amount}
}

// Late returns the reports that are missing.
func (d DueDays) Late() map[ReportKey]LateReport {
	late := map[ReportKey]LateReport{}
	for key, day := range d {
		if sum := late[key.ReportKey]; d.IsLate(key) {
			late[key.ReportKey] = LateReport{key.ReportKey, sum.Payments + day.overdue, sum.Amount.Plus(day.amount)}
		}
	}
	return late
}
