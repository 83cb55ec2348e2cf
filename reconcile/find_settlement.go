package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

func (p *payment) findSettlementFaults() {
	if len(p.view.lines) == 0 {
		p.findMissingSettlement()
		return
	}
	currency := p.collected.Currency
	lines := p.view.tallyLines(currency)
	if p.view.stand != viewCollected && p.view.stand != viewReversed {
		if lines.count == 0 {
			currency = p.view.lines[0].Currency
		}
		settled := Money{p.view.tallyLines(currency).sum, currency}
		p.reportLines(UnexpectedSettlement, ActionInvestigate, settled, settled,
			fmt.Sprintf("The report settles %s, and %s.", settled, p.providersWord()))
		return
	}

	settled := Money{lines.sum, currency}
	// A reversed transaction may or may not have been settled before it went back.
	excess := lines.sum.over(p.collected.Amount.Plus(p.view.tally(StatusReversed, currency).sum))
	if lines.count >= 2 && !excess.IsZero() {
		p.reportLines(DuplicateSettlement, ActionChaseProvider, settled, settled.with(excess),
			fmt.Sprintf("%d lines settle %s, and %s was collected.", lines.count, settled, p.collected))
		return
	}
	if difference, summary := p.settlementDifference(settled, excess); summary != "" {
		p.reportLines(SettlementMismatch, ActionChaseProvider, settled, difference, summary)
	}
}

// findStrayReversal reports a line that gives back what no sale brought, where no other finding points to the payment.
func (p *payment) findStrayReversal() {
	reversed := slices.ContainsFunc(p.view.billed, func(line *Fact) bool { return line.Category == CategoryReversal })
	if !reversed || len(p.Findings) > 0 || p.State == StateBeforeHistory {
		return
	}
	for _, posting := range p.Postings {
		if off := posting.with(posting.Amount.abs()); posting.Measure == Unexplained && off.Amount.Exceeds(Minor(p.terms.Tolerance[off.Currency])) {
			settled := off.with(grossOfSales(p.view.billed, p.id.Operation, off.Currency))
			p.reportLines(SettlementMismatch, ActionChaseProvider, settled, off,
				fmt.Sprintf("The report's sales and reversals leave %s unexplained.", off))
			return
		}
	}
}

func (p *payment) findMissingSettlement() {
	if !p.paid || !p.covered(ProofSettlement) {
		return
	}
	if due := p.settlementDue(); p.reached(due) {
		p.reportLines(MissingSettlement, ActionChaseProvider, p.collected.with(Amount{}), p.collected,
			fmt.Sprintf("No report settles the %s that was due by %s.", p.collected, due.UTC().Format(time.RFC3339)))
	}
}

func (p *payment) settlementDue() Time { return p.terms.settlementDue(p.paidAt()) }

// paidAt returns the date of a paid payment's success: the provider's, else ours.
func (p *payment) paidAt() Time {
	if p.view.stand == viewCollected {
		return p.view.decidedAt
	}
	return p.books.decider().At
}

// settlementDifference returns what the lines are off by, and an empty summary if they are right.
func (p *payment) settlementDifference(settled Money, excess Amount) (Money, string) {
	shortfall := p.collected.Amount.over(settled.Amount)
	difference := settled.with(excess.Plus(shortfall))
	for _, line := range p.view.lines {
		if line.Currency != settled.Currency {
			return difference, fmt.Sprintf("A line settles %s for a %s in %s.", line.money(), p.id.Operation, settled.Currency)
		}
	}
	if difference.Amount.Exceeds(Minor(p.terms.Tolerance[settled.Currency])) {
		linesToCome := !shortfall.IsZero() && len(p.view.lines) < p.linesExpected()
		if !linesToCome || p.reached(p.settlementDue()) {
			return difference, fmt.Sprintf("The report settles %s, and %s was collected.", settled, p.collected)
		}
	}

	var wrongNet Money
	for _, line := range p.view.billed {
		if wrong := line.netError(p.id.Operation).abs(); !wrong.IsZero() && cmp.Or(wrongNet.Currency, line.PaidIn()) == line.PaidIn() {
			wrongNet = Money{wrongNet.Amount.Plus(wrong), line.PaidIn()}
		}
	}
	if wrongNet.Currency.Given() {
		return wrongNet, fmt.Sprintf("The report's net is %s away from what its amount and fee give.", wrongNet)
	}
	return Money{}, ""
}

// linesExpected returns how many lines a paid payment should get: one for each charge, or for each capture of one.
func (p *payment) linesExpected() int {
	var captures []string
	for i := range p.view.statuses {
		if s := &p.view.statuses[i]; s.CaptureID != "" && s.Status == StatusSucceeded {
			captures = append(captures, s.CaptureID)
		}
	}
	slices.Sort(captures)
	return max(1, len(slices.Compact(captures)), p.view.tally(StatusSucceeded, p.collected.Currency).count)
}

// reportLines opens a finding that sets our books beside what was settled.
func (p *payment) reportLines(kind Kind, action Action, settled, atRisk Money, summary string) {
	p.open(Finding{Kind: kind, Action: action, Expected: p.expected, Actual: settled, AtRisk: atRisk, Summary: summary})
}
