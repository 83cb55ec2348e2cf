package files_test

import (
	"fmt"
	"strings"
	"testing"
)

// sample is a table in one format. A header name that ends in # is of a column of amounts, and one in @ of times.
type sample struct {
	format, policy string
	options        []string
	rows           []string
	events         []string
	totals         string
}

var samples = []sample{
	{
		format: "table of events", options: []string{"provider=acme", "zone=Europe/Berlin"},
		rows: []string{
			"Reference|Order ID|Outcome|Amount#|Currency|Date@|Counterparty",
			"00123|O-1|succeeded|1234.50|EUR|2027-01-14 09:30:00|Müller; \"Sohn\", Köln",
			"P2|O-2|Timeout|0.30|eur|2027-07-03 00:00:00|",
			"P3||failed|1000|JPY|2027-02-01|",
		},
		events: []string{
			`attempt provider=acme operation=payment reference=00123 outcome=succeeded amount=1234.50 currency=EUR order_id=O-1 counterparty=Müller; \"Sohn\", Köln at=2027-01-14T08:30:00Z`,
			"attempt provider=acme operation=payment reference=P2 outcome=timeout amount=0.30 currency=EUR order_id=O-2 at=2027-07-02T22:00:00Z",
			"attempt provider=acme operation=payment reference=P3 outcome=failed amount=1000 currency=JPY at=2027-01-31T23:00:00Z",
		},
		totals: "3 [{EUR 1234.80 0.00 2 0} {JPY 1000 0 1 0}] []",
	},
	{
		format: "mapped table",
		policy: `mappings: {m: {type: {value: settlement}, provider: {value: acme}, when: 'kind != "hold"', batch: lote, reference: '$env["orden no."]',
			operation: 'monto < 0 ? "refund" : "payment"', amount: abs(monto), fee: comisión + iva, net: monto - comisión - iva, currency: {value: USD}, at: fecha}}`,
		rows: []string{
			"Lote|Orden No.|Kind|Monto#|Comisión#|IVA#|Fecha@",
			"7|A1|sale|2500.00|75.00|9.75|2027-03-04",
			"7|A2|sale|-40.10|0|0|2027-03-25",
			"7|A3|hold|1.00|||2027-03-25",
			"9|A4|sale|10.00|0.30|0.04|2027-03-26",
			"9|A4|sale|10.00|0.30|0.04|2027-03-26",
		},
		events: []string{
			"settlement provider=acme operation=payment reference=A1 batch=7 amount=2500.00 fee=84.75 net=2415.25 currency=USD at=2027-03-04",
			"settlement provider=acme operation=refund reference=A2 batch=7 amount=40.10 fee=0.00 net=-40.10 currency=USD at=2027-03-25",
			"settlement provider=acme operation=payment reference=A4 batch=9 amount=10.00 fee=0.34 net=9.66 currency=USD at=2027-03-26",
			"settlement provider=acme operation=payment reference=A4 batch=9 amount=10.00 fee=0.34 net=9.66 currency=USD at=2027-03-26 repeat=1",
		},
		totals: "5 [{USD 2434.57 40.10 3 1}] [{acme 7} {acme 9}]",
	},
	{
		format: "Adyen report",
		rows: []string{
			"Merchant Account|Psp Reference|Merchant Reference|Payment Method|Creation Date@|TimeZone|Type|Modification Reference|Gross Currency|" +
				"Gross Debit (GC)#|Gross Credit (GC)#|Exchange Rate|Net Currency|Net Debit (NC)#|Net Credit (NC)#|Commission (NC)#|Markup (NC)#|" +
				"Scheme Fees (NC)#|Interchange (NC)#|Modification Merchant Reference|Batch Number",
			"Shop||||2027-03-16 04:00:00|CET|MerchantPayout|TX1XT batch 41, Shop|||||EUR|1366.04|||||||41",
			"Shop|8816000000000011|R1|visa|2027-03-14 10:00:00|CET|Settled|M1|EUR||1500.00|1|EUR||1488.45||1.50|0.05|10.00||41",
			"Shop|P2|R2|mc|2027-03-04 23:59:59|PST|Settled||USD||100.00|0.9125|EUR||89.25|2.00|||||41",
			"Shop|P0|R0|visa|2027-03-14 11:00:00|CET|Refunded|M3|EUR|20.00||1|EUR|20.00||||||F1|41",
			"Shop|P9|R9|visa|2027-03-14 12:00:00|CET|Chargeback|M4|EUR|30.00||1|EUR|37.50||7.50|||||41",
			"Shop||||2027-03-15 00:00:00|CET|Fee|Transaction Fees March|USD||||EUR|2.08|||||||41",
			"Shop||||2027-03-15 00:00:00|CET|Fee|Transaction Fees March|USD||||EUR|2.08|||||||41",
			"Shop||||2027-03-15 00:00:00|CET|SomethingNew||||||EUR|50.00|||||||41",
		},
		events: []string{
			"settlement provider=adyen operation=payment reference=R1 provider_id=8816000000000011 merchant=Shop batch=41 line=Settled M1 amount=1500.00 fee=11.55 net=1488.45 currency=EUR method=visa at=2027-03-14T09:00:00Z",
			"settlement provider=adyen operation=payment reference=R2 provider_id=P2 merchant=Shop batch=41 line=Settled P2 amount=100.00 fee=2.00 net=89.25 currency=USD net_currency=EUR rate=0.9125 method=mc at=2027-03-05T07:59:59Z",
			"settlement provider=adyen operation=refund reference=F1 original_reference=R0 provider_id=M3 merchant=Shop batch=41 line=Refunded M3 amount=20.00 net=-20.00 currency=EUR method=visa at=2027-03-14T10:00:00Z",
			"settlement provider=adyen operation=payment reference=R9 provider_id=P9 category=chargeback merchant=Shop batch=41 line=Chargeback M4 amount=30.00 fee=7.50 net=-37.50 currency=EUR method=visa at=2027-03-14T11:00:00Z",
			"settlement provider=adyen operation=payment category=fee note=Fee: Transaction Fees March merchant=Shop batch=41 amount=2.08 net=-2.08 currency=EUR at=2027-03-14T23:00:00Z",
			"settlement provider=adyen operation=payment category=fee note=Fee: Transaction Fees March merchant=Shop batch=41 amount=2.08 net=-2.08 currency=EUR at=2027-03-14T23:00:00Z repeat=1",
			"settlement provider=adyen operation=payment category=correction note=SomethingNew merchant=Shop batch=41 amount=50.00 net=-50.00 currency=EUR at=2027-03-14T23:00:00Z",
			"batch provider=adyen description=TX1XT batch 41, Shop merchant=Shop batch=41 amount=1366.04 currency=EUR at=2027-03-16",
		},
		totals: "8 [{EUR 1577.70 111.66 2 5}] [{adyen/Shop 41}]",
	},
	{
		format: "Stripe report", policy: "providers: {stripe: {reference_key: order}}",
		rows: []string{
			"automatic_payout_id|automatic_payout_effective_at@|balance_transaction_id|created_utc@|currency|gross#|fee#|net#|reporting_category|source_id|" +
				"payment_intent_id|customer_facing_amount#|customer_facing_currency|payment_metadata[order]|refund_metadata[order]|description",
			"po_1|2027-05-20 00:00:00|txn_1|2027-05-03 10:00:00|usd|1200.00|35.10|1164.90|charge|ch_1|pi_1|1200.00|usd|R1||",
			"po_1|2027-05-20 00:00:00|txn_2|2027-05-17 11:00:00|usd|6.50|0.49|6.01|charge|ch_2||1000|jpy|||",
			"po_1|2027-05-20 00:00:00|txn_3|2027-05-17 12:00:00|usd|-200.00|0.00|-200.00|refund|re_1|pi_1|||R1|F1|",
			"po_2|2027-05-21 00:00:00|txn_4|2027-05-18 13:00:00|usd|-6.50|15.00|-21.50|dispute|dp_1|pi_2|||||",
			"||txn_5|2027-05-19 14:00:00|usd|-0.05|0.00|-0.05|fee|||||||Radar, screening",
		},
		events: []string{
			"settlement provider=stripe operation=payment reference=R1 provider_id=pi_1 batch=po_1 line=txn_1 amount=1200.00 fee=35.10 net=1164.90 currency=USD at=2027-05-03T10:00:00Z",
			"settlement provider=stripe operation=payment provider_id=ch_2 batch=po_1 line=txn_2 amount=1000 fee=0.49 net=6.01 currency=JPY net_currency=USD at=2027-05-17T11:00:00Z",
			"settlement provider=stripe operation=refund reference=F1 original_reference=R1 provider_id=re_1 batch=po_1 line=txn_3 amount=200.00 fee=0.00 net=-200.00 currency=USD at=2027-05-17T12:00:00Z",
			"settlement provider=stripe operation=payment provider_id=pi_2 category=chargeback batch=po_2 line=txn_4 amount=6.50 fee=15.00 net=-21.50 currency=USD at=2027-05-18T13:00:00Z",
			"settlement provider=stripe operation=payment provider_id=txn_5 category=fee note=fee: Radar, screening line=txn_5 amount=0.05 fee=0.00 net=-0.05 currency=USD at=2027-05-19T14:00:00Z",
			"batch provider=stripe batch=po_1 line=po_1 currency=USD at=2027-05-20",
			"batch provider=stripe batch=po_2 line=po_2 currency=USD at=2027-05-21",
		},
		totals: "5 [{USD 1170.91 221.55 2 3}] []",
	},
	{
		format: "bank table", options: []string{"currency=gbp", "account=main", "provider=acme"},
		rows: []string{
			"Date@|Description|Amount#|Balance#",
			"2027-06-15|STRIPE PAYOUT é|12345.67|12345.67",
			"2027-06-02|TOTAL|-60.00|12285.67",
			"2027-06-02|TOTAL|-60.00|12225.67",
		},
		events: []string{
			"bank provider=stripe account=main description=STRIPE PAYOUT é amount=12345.67 currency=GBP at=2027-06-15",
			"bank account=main amount=-60.00 currency=GBP at=2027-06-02",
			"bank account=main amount=-60.00 currency=GBP at=2027-06-02 repeat=1",
			"statement account=main currency=GBP at=2027-06-02",
		},
		totals: "3 [{GBP 12345.67 120.00 1 2}] []",
	},
}

func (s sample) verify(t *testing.T, name, content string) {
	t.Helper()
	got := read(newReader(t, s.policy, s.options...), content)
	if totals := fmt.Sprint(got.Rows, got.Totals, got.Numbers); got.String() != strings.Join(s.events, "\n") || totals != s.totals || got.Format != s.format {
		t.Errorf("%s, %s: got %s with %s:\n%s\nwant %s:\n%s", s.format, name, got.Format, totals, got, s.totals, strings.Join(s.events, "\n"))
	}
}
