package traffic

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// Shop writes the three files of a shop that sells through Adyen: its books, the provider's
// report and the bank's statement. They are in francs, which no other traffic uses.
type Shop struct {
	Seed uint64
	// Each batch holds one day's payments. From seven batches on, faults are planted in them.
	Batches, PaymentsPerBatch int
	// Now is when the files are judged.
	Now time.Time
}

// ShopTerms are the keys that the provider adyen needs in the policy, in one line of YAML each.
var ShopTerms = [2]string{"accounts: {ShopCH: {}}", `fees: [{currency: CHF, percent: 1.5, fixed: "0.20"}]`}

// The batches, counted from 0, that have faults.
const (
	shortDepositBatch, shortPayoutBatch, lostDepositBatch = 1, 2, 3
	wrongLinesBatch, returnsBatch                         = 5, 6

	depositShortBy, payoutShortBy, overcharge, strayDeposit = 2500, 500, 75, 41_200
)

var francs, _ = reconcile.ParseCurrency("CHF")

func chf(minor int64) reconcile.Money {
	return reconcile.Money{Amount: reconcile.Minor(minor), Currency: francs}
}

type sale struct {
	reference, psp string
	amount, fee    int64
}

func (s Shop) sale(batch, n int) sale {
	number := batch*s.PaymentsPerBatch + n
	random := rand.NewPCG(s.Seed, uint64(number)*0x9e3779b97f4a7c15)
	amount := 5000 + int64(random.Uint64()%30_000)
	return sale{fmt.Sprint("CH-", 1_000_000+number), fmt.Sprintf("%016X", random.Uint64()|0xA<<60), amount, (amount*15+500)/1000 + 20}
}

func (s Shop) day(batch, after int) time.Time {
	return s.Now.UTC().Truncate(day).AddDate(0, 0, batch+after-s.Batches-14)
}

func (s Shop) isFaulty(batch, faulty int) bool { return s.Batches > returnsBatch && batch == faulty }

// WriteBooks writes our attempts as CSV, under Tieout's own field names.
func (s Shop) WriteBooks(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "provider,account,reference,outcome,amount,currency,at")
	for batch := range s.Batches {
		at := s.day(batch, 0).Add(10 * time.Hour).Format(time.RFC3339)
		for n := range s.PaymentsPerBatch {
			sold := s.sale(batch, n)
			fmt.Fprintf(out, "adyen,ShopCH,%s,succeeded,%s,CHF,%s\n", sold.reference, chf(sold.amount).Decimal(), at)
		}
	}
	return out.Flush()
}

// WriteReport writes a Settlement details report.
func (s Shop) WriteReport(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "Company Account,Merchant Account,Psp Reference,Merchant Reference,Payment Method,Creation Date,TimeZone,Type,Modification Reference,"+
		"Gross Currency,Gross Debit (GC),Gross Credit (GC),Exchange Rate,Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Batch Number")
	for batch := range s.Batches {
		at := s.day(batch, 2).Add(4 * time.Hour).Format(time.DateTime)
		payout := s.lines(batch, func(kind, modification string, sold sale) {
			gross, net := ","+chf(sold.amount).Decimal(), ","+chf(sold.amount-sold.fee).Decimal()
			if kind != "Settled" {
				gross, net = gross[1:]+",", chf(sold.amount+sold.fee).Decimal()+","
			}
			fmt.Fprintf(out, "Shop,ShopCH,%s,%s,visa,%s,UTC,%s,%s,CHF,%s,1,CHF,%s,%s,%d\n",
				sold.psp, sold.reference, at, kind, modification+sold.psp[1:], gross, net, chf(sold.fee).Decimal(), batch+1)
		})
		fmt.Fprintf(out, "Shop,ShopCH,,,,%s,UTC,MerchantPayout,%s,,,,,CHF,%s,,,%d\n", at, payoutReference(batch), chf(payout).Decimal(), batch+1)
	}
	return out.Flush()
}

func payoutReference(batch int) string {
	return fmt.Sprintf("TX%dXT batch %d", 7_000_000+batch, batch+1)
}

// lines gives each row of a batch, and returns its payout.
func (s Shop) lines(batch int, row func(kind, modification string, sold sale)) (payout int64) {
	for n := range s.PaymentsPerBatch {
		sold := s.sale(batch, n)
		if s.isFaulty(batch, wrongLinesBatch) && n == 0 {
			continue
		}
		if s.isFaulty(batch, wrongLinesBatch) && n == 1 {
			sold.fee += overcharge
		}
		row("Settled", "M", sold)
		payout += sold.amount - sold.fee
	}
	if s.isFaulty(batch, returnsBatch) {
		disputed, refunded := s.sale(0, 0), s.sale(0, 1)
		disputed.fee, refunded.fee = 1500, 0
		row("Chargeback", "C", disputed)
		row("Refunded", "R", refunded)
		row("Refunded", "S", refunded)
		payout -= disputed.amount + disputed.fee + 2*refunded.amount
	}
	if s.isFaulty(batch, shortPayoutBatch) {
		payout -= payoutShortBy
	}
	return payout
}

func (s Shop) payout(batch int) int64 { return s.lines(batch, func(string, string, sale) {}) }

// WriteStatement writes a camt.053 statement. Every other deposit quotes its payout.
func (s Shop) WriteStatement(w io.Writer) error {
	var (
		entries []byte
		balance int64
	)
	entry := func(on time.Time, amount int64, text string) {
		direction := map[bool]string{true: "CRDT", false: "DBIT"}[amount > 0]
		entries = fmt.Appendf(entries, `<Ntry><Amt Ccy="CHF">%s</Amt><CdtDbtInd>%s</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts><BookgDt><Dt>%s</Dt></BookgDt><AddtlNtryInf>%s</AddtlNtryInf></Ntry>`+"\n",
			chf(max(amount, -amount)).Decimal(), direction, on.Format(time.DateOnly), text)
		balance += amount
	}
	for batch := range s.Batches {
		amount, text := s.payout(batch), "ADYEN N.V. "+[2]string{"PAYOUT", payoutReference(batch)}[batch%2]
		if s.isFaulty(batch, shortDepositBatch) {
			amount -= depositShortBy
		}
		if !s.isFaulty(batch, lostDepositBatch) {
			entry(s.day(batch, 3), amount, text)
		}
	}
	entry(s.day(0, 4), -9_900, "Office rent")
	if s.isFaulty(0, 0) {
		entry(s.day(0, 9), strayDeposit, "ADYEN N.V.")
	}
	const balanceOf = `<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp><Amt Ccy="CHF">%s</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>%s</Dt></Dt></Bal>` + "\n"
	const opening = 1_000_000
	_, err := fmt.Fprintf(w, `<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><Stmt><Id>1</Id><Acct><Id><IBAN>CH0000000000000000001</IBAN></Id></Acct>`+"\n"+
		balanceOf+balanceOf+"%s</Stmt></BkToCstmrStmt></Document>\n",
		"OPBD", chf(opening).Decimal(), s.day(0, 0).Format(time.DateOnly), "CLBD", chf(opening+balance).Decimal(), s.Now.Format(time.DateOnly), entries)
	return err
}

// ShopFile is one of a shop's files.
type ShopFile struct {
	Name  string
	Write func(io.Writer) error
}

// Files returns the three files.
func (s Shop) Files() []ShopFile {
	return []ShopFile{{"books.csv", s.WriteBooks}, {"report.csv", s.WriteReport}, {"statement.xml", s.WriteStatement}}
}

// WithShop adds what a shop plants.
func (planted Result) WithShop(s Shop) Result {
	for batch := range s.Batches {
		for n := range s.PaymentsPerBatch {
			planted.States[s.sale(batch, n).reference] = "settled"
		}
	}
	if !s.isFaulty(0, 0) {
		return planted
	}
	plant := func(subject, kind, action string, atRisk int64) {
		planted.Findings[Finding{subject, kind, action, chf(atRisk).String()}]++
	}
	unsettled, disputed, refunded := s.sale(wrongLinesBatch, 0), s.sale(0, 0), s.sale(0, 1)
	planted.States[unsettled.reference] = "collected"
	plant(unsettled.reference, "missing_settlement", "chase_provider", unsettled.amount)
	plant(s.sale(wrongLinesBatch, 1).reference, "fee_mismatch", "chase_provider", overcharge)
	plant(disputed.reference, "chargeback", "investigate", disputed.amount)
	plant(refunded.reference, "over_refund", "recover", refunded.amount)
	plant(fmt.Sprint("batch ", shortDepositBatch+1), "deposit_mismatch", "chase_provider", depositShortBy)
	plant(fmt.Sprint("batch ", shortPayoutBatch+1), "deposit_mismatch", "chase_provider", payoutShortBy)
	plant(fmt.Sprint("batch ", lostDepositBatch+1), "missing_deposit", "chase_provider", s.payout(lostDepositBatch))
	plant(s.day(0, 9).Format(time.DateOnly), "unknown_deposit", "investigate", strayDeposit)
	return planted
}
