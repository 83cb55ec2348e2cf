package files_test

import "testing"

const adyenHeader = "Type,Creation Date,TimeZone,Psp Reference,Modification Reference,Merchant Reference,Gross Currency,Gross Debit (GC),Gross Credit (GC)," +
	"Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),Payment Fees (NC),Batch Number\n"

func TestAdyensJournalTypes(t *testing.T) {
	const when, out, in = ",2027-01-04 10:00:00,UTC,P1,M1,R1,", "EUR,5,,EUR,5,,,,7\n", "EUR,,5,EUR,,5,,,7\n"
	for row, want := range map[string]string{
		"SecondChargeback" + when + out:                 "operation=payment reference=R1 provider_id=P1 category=chargeback batch=7 line=SecondChargeback M1",
		"chargebackreversed" + when + in:                "category=chargeback_reversal batch=7 line=ChargebackReversed M1",
		"RefundedReversed" + when + in:                  "operation=refund original_reference=R1 provider_id=M1 category=reversal",
		"PaidOut" + when + out:                          "operation=payout reference=R1 provider_id=P1 batch=7",
		"PaidOutReversed" + when + in:                   "operation=payout reference=R1 provider_id=P1 category=reversal",
		"DepositCorrection" + when + out:                "operation=payment category=reserve note=DepositCorrection: M1 batch=7 amount",
		"Balancetransfer" + when + in:                   "category=transfer",
		"Settled" + when + out:                          "category=correction note=Settled: M1…net=-5.00",
		"Settled" + when + "EUR,,1,EUR,0.5,,1.5,1.5,7":  "amount=1.00 fee=1.50 net=-0.50",
		"Settled" + when + "EUR,,5,EUR,,4,,1,7":         "fee=1.00 net=4.00",
		"Settled" + when + "EUR,,5,EUR,,,,,7":           `L2 (Net Credit (NC)) "" is empty`,
		"Settled" + when + "EUR,,5.0001,EUR,,5,,,7":     "more than the 2 decimals of EUR",
		"Settled" + when + "EUR,,5,EUR,,5,,,7.0":        `O2 (Batch Number) "7.0" was written as a number`,
		"MerchantPayout" + when + ",,,EUR,,5,,,7":       "batch provider=adyen…amount=-5.00",
		"Settled,2027-01-04,,8.98E+15,M1,R1," + in:      "D2 (Psp Reference)…has lost digits",
		"SettledExternally" + when + "EUR,,5,EUR,,,,,7": "category=correction…amount=5.00 net=0.00",
	} {
		wantLines(t, row, read(newReader(t, ""), adyenHeader+row), want)
	}
	wantLines(t, "one line twice", read(newReader(t, ""), adyenHeader+"Settled"+when+in+"Settled"+when+"EUR,,6,EUR,,6,,,7"), "amount=5.00", "amount=6.00…repeat=1")
}

func TestAdyensTimeZones(t *testing.T) {
	for _, c := range []struct{ at, zone, want string }{
		{"2027-07-01 12:00:00,CEST", "UTC", "at=2027-07-01T10:00:00Z"},
		{"2027-07-01 12:00:00,CET", "UTC", "at=2027-07-01T11:00:00Z"},
		{"2027-07-01 12:00:00,CET", "Europe/Amsterdam", "at=2027-07-01T10:00:00Z"},
		{"2027-10-31 02:30:00,CEST", "Europe/Amsterdam", "at=2027-10-31T00:30:00Z"},
		{"2027-10-31 02:30:00,CET", "Europe/Amsterdam", "at=2027-10-31T01:30:00Z"},
		{"2027-01-04 12:00:00,CST", "Asia/Shanghai", "at=2027-01-04T04:00:00Z"},
		{"2027-01-04 12:00:00,CST", "America/Chicago", "at=2027-01-04T18:00:00Z"},
		{"2027-01-04 12:00:00,GST", "Asia/Dubai", "at=2027-01-04T08:00:00Z"},
		{"2027-01-04 12:00:00,GMT+2", "UTC", "at=2027-01-04T10:00:00Z"},
		{"2027-01-04 12:00:00,", "Asia/Kolkata", "at=2027-01-04T06:30:00Z"},
		{"2027-01-04 12:00:00,IST", "UTC", `error: f: C2 (TimeZone) "IST" has no single meaning: set --zone`},
	} {
		wantLines(t, c.at+" in "+c.zone, read(newReader(t, "", "zone="+c.zone), adyenHeader+"Settled,"+c.at+",P1,M1,R1,EUR,,5,EUR,,5,,,7"), c.want)
	}
}

func TestStripesCategoriesAndPayouts(t *testing.T) {
	const header = "balance_transaction_id,created,currency,reporting_category,gross,fee,net,source_id,automatic_payout_id,automatic_payout_effective_at\n"
	const start, paid, zone = header + "txn_1,2027-01-04 10:00:00,usd,", ",po_1,2027-01-06 23:00:00", "zone=America/New_York"
	runCases(t, map[string]tableCase{
		"no zone":           {file: start + "charge,5,0,5,ch_1,,", want: lines(`error: f: B2 (created)…--zone`)},
		"a partial capture": {file: start + "partial_capture_reversal,-5,0,-5,ch_1,,", options: zone, want: lines("operation=payment provider_id=ch_1 category=reversal…T15:00:00Z")},
		"a failed refund":   {file: start + "refund_failure,5,0,5,re_1,,", options: zone, want: lines("operation=refund provider_id=re_1 category=reversal")},
		"a new category":    {file: start + "novelty,-5,0,-5,,,", options: zone, want: lines("provider_id=txn_1 category=correction note=novelty")},
		"the payout":        {file: start + "payout,-5,0,-5,po_1" + paid, options: zone, want: lines("batch provider=stripe batch=po_1 line=po_1 amount=5.00 currency=USD at=2027-01-06")},
		"a manual payout": {
			file: start + "payout,-5,0,-5,po_2" + paid, options: zone,
			want: lines("category=transfer…batch=po_1…net=-5.00", "batch=po_2…amount=5.00 currency=USD at=2027-01-04", "batch=po_1 line=po_1 currency=USD at=2027-01-06"),
		},
		"another name":     {file: start + "charge,5,0,5,ch_1,,", options: zone + " provider=Stripe-EU account=de", want: lines("provider=stripe-eu account=de")},
		"a missing column": {file: "balance_transaction_id,reporting_category,currency,gross\n", want: lines("the report has no column net")},
	})
}
