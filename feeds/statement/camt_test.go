package statement

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func camtDocument(body string) string {
	return `<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt>
<Stmt><Id>S1</Id><ElctrncSeqNb>7</ElctrncSeqNb><Acct><Id><IBAN> DE00123 </IBAN></Id><Ccy>EUR</Ccy></Acct>
` + body + "</Stmt></BkToCstmrStmt></Document>"
}

// camtFile opens at 10.00 EUR and closes at 11.00.
func camtFile(entries string) string {
	return camtDocument(camtBal("OPBD", "10") + camtBal("CLBD", "11") + entries)
}

func camtAmt(signed string) string {
	if digits, debit := strings.CutPrefix(signed, "-"); debit {
		return `<Amt Ccy="EUR">` + digits + "</Amt><CdtDbtInd>DBIT</CdtDbtInd>"
	}
	return `<Amt Ccy="EUR">` + signed + "</Amt><CdtDbtInd>CRDT</CdtDbtInd>"
}

func camtBal(code, amount string) string {
	return "<Bal><Tp><CdOrPrtry><Cd>" + code + "</Cd></CdOrPrtry></Tp>" + camtAmt(amount) + "<Dt><Dt>2026-03-02</Dt></Dt></Bal>\n"
}

func camtNtry(amount, more string) string {
	return "<Ntry>" + camtAmt(amount) + "<Sts>BOOK</Sts><BookgDt><Dt>2026-03-02</Dt></BookgDt><ValDt><Dt>2026-03-04</Dt></ValDt>" + more + "</Ntry>\n"
}

func camtDetails(details ...string) string {
	return "<NtryDtls><TxDtls>" + strings.Join(details, "</TxDtls><TxDtls>") + "</TxDtls></NtryDtls>"
}

const parties = "<RltdPties><Dbtr><Pty><Nm>Payer</Nm></Pty></Dbtr><Cdtr><Nm>Payee</Nm></Cdtr></RltdPties>"

func TestCamtStatement(t *testing.T) {
	got := readText(ReadCamt, camtFile(
		camtNtry("3.5", "<AcctSvcrRef>B1</AcctSvcrRef>"+camtDetails(
			"<Refs><EndToEndId>po_1</EndToEndId></Refs>"+camtAmt("-99")+parties+
				"<RmtInf><Ustrd>Tea &amp; cake</Ustrd><Strd><CdtrRefInf><Ref>RF18</Ref></CdtrRefInf></Strd></RmtInf>"))+
			camtNtry("-2.50000", "<NtryRef>N2</NtryRef>"+camtDetails("<Refs><EndToEndId>NOTPROVIDED</EndToEndId></Refs>"+parties))))
	got.wantComplaint(t, "")
	wantEqual(t, got.entries,
		Entry{5, "DE00123", "2026-03-02", "3.50", "EUR", "po_1", "B1", "Payer", "B1 po_1 Tea & cake RF18"},
		Entry{6, "DE00123", "2026-03-02", "-2.50", "EUR", "", "N2", "Payee", "N2"})
	wantEqual(t, got.statements, Statement{2, "DE00123", "S1", "EUR", 7, "2026-03-02", "2026-03-02", 2, ""})
}

func TestCamtEntrySpellings(t *testing.T) {
	const booked = "<BookgDt><Dt>2026-03-02</Dt></BookgDt>"
	for _, c := range []struct{ old, new, date, amount, complaint string }{
		{old: booked, new: "<BookgDt><DtTm>2026-03-01T23:59:59-08:00</DtTm></BookgDt>", date: "2026-03-01"},
		{old: "03-02</Dt></B", new: "03-02+14:00</Dt></B", date: "2026-03-02"},
		{old: booked, date: "2026-03-04"},
		{old: "<Sts>BOOK", new: "<RvslInd>true</RvslInd><Sts>\n<Cd>BOOK</Cd>\n", date: "2026-03-02"},
		{old: `"EUR">1<`, new: `"KWD">.125<`, date: "2026-03-02", amount: "0.125", complaint: "not counting entries in another currency"},
		{old: "BOOK", new: "PDNG", complaint: "a difference of 1.00 EUR"},
		{old: "BOOK", new: "<Cd>INFO</Cd>", complaint: "a difference of 1.00 EUR"},
		{old: "BOOK", new: "<Prtry>X</Prtry>", complaint: "5: the status in Sts"},
		{old: "03-02</Dt></B", new: "02-31</Dt></B", complaint: "5: BookgDt is not a date"},
		{old: ">1<", new: ">-1<", complaint: "5: the amount in Amt is not an unsigned"},
		{old: ">1<", new: ">1e2<", complaint: "5: the amount in Amt is not an unsigned"},
		{old: ">1<", new: ">1,00<", complaint: "5: the amount in Amt is not a decimal"},
		{old: ">1<", new: ">1.001<", complaint: "5: the amount in Amt has more decimals"},
		{old: "<Sts>", new: camtAmt("2") + "<Sts>", complaint: "5: there is more than one Amt"},
		{old: "CRDT", new: "", complaint: "5: CdtDbtInd"},
		{old: "EUR", new: "ZZZ", complaint: `5: in Amt, the currency "ZZZ"`},
	} {
		t.Run(c.new, func(t *testing.T) {
			got := readText(ReadCamt, camtFile(strings.Replace(camtNtry("1", ""), c.old, c.new, 1)))
			got.wantComplaint(t, c.complaint)
			if c.date == "" {
				wantEqual(t, got.entries)
			} else if e := got.only(t); e.Date != c.date || e.Amount != cmp.Or(c.amount, "1.00") {
				t.Errorf("got %+v", e)
			}
		})
	}
}

func TestCamtBalances(t *testing.T) {
	ofPage := func(code, amount string) string {
		return strings.Replace(camtBal(code, amount), "</Tp>", "<SubTp><Cd>INTM</Cd></SubTp></Tp>", 1)
	}
	opening := camtBal("OPBD", "10")
	for name, c := range map[string]struct{ balances, complaint string }{
		"previous close": {camtBal("PRCD", "-1") + camtBal("CLAV", "5") + camtBal("CLBD", "0"), ""},
		"first page":     {opening + camtBal("ITBD", "11"), ""},
		"middle page":    {camtBal("ITBD", "10") + camtBal("ITBD", "11"), ""},
		"last page":      {camtBal("ITBD", "10") + camtBal("CLBD", "11"), ""},
		"page and whole": {camtBal("OPBD", "2") + ofPage("OPBD", "10") + ofPage("CLBD", "11") + camtBal("CLBD", "50"), ""},
		"two currencies": {opening + camtBal("CLBD", "11") + strings.Replace(camtBal("CLBD", "13"), "EUR", "USD", 1), ""},
		"other currency": {opening + strings.Replace(camtBal("CLBD", "11"), "EUR", "USD", 1), "closes in another currency"},
		"no closing":     {opening + camtBal("CLAV", "11"), "has no closing balance"},
		"no opening":     {camtBal("CLBD", "11"), "has no opening balance"},
		"unreadable":     {opening + camtBal("CLBD", "x"), "closing balance that cannot be read"},
		"short": {opening + camtBal("CLBD", "10.99"),
			"statement S1 (number 7) opens at 10.00 EUR and closes at 10.99 EUR, but its entries lead to 11.00 EUR, a difference of -0.01 EUR"},
	} {
		t.Run(name, func(t *testing.T) {
			readText(ReadCamt, camtDocument(c.balances+camtNtry("1", ""))).wantComplaint(t, c.complaint)
		})
	}
}

func TestCamtReturnNamesTheOtherParty(t *testing.T) {
	returned := camtDetails(parties + "<RtrInf><Rsn><Cd>AC04</Cd></Rsn></RtrInf>")
	if e := readText(ReadCamt, camtFile(camtNtry("1", returned))).only(t); e.Counterparty != "Payee" {
		t.Errorf("got %+v", e)
	}
}

func TestCamtJoinsFullRemittanceLines(t *testing.T) {
	full := strings.Repeat("é", 135) + " po_1"
	details := camtDetails("<RmtInf><Ustrd>" + full + "</Ustrd>\n<Ustrd>23</Ustrd><Ustrd>thanks</Ustrd></RmtInf>")
	if e := readText(ReadCamt, camtFile(camtNtry("1", details))).only(t); e.Text != full+"23 thanks" {
		t.Errorf("got %q", e.Text)
	}
}

func TestCamtBatchIsOneEntry(t *testing.T) {
	details := make([]string, 100_000)
	for i := range details {
		details[i] = fmt.Sprintf("<Refs><EndToEndId>ö%06d</EndToEndId></Refs>", i)
	}
	got := readText(ReadCamt, camtFile(camtNtry("1", camtDetails(details...)+"<AddtlNtryInf>Batch</AddtlNtryInf>")))
	got.wantComplaint(t, "")
	e := got.only(t)
	words := strings.Fields(e.Text)
	if e.Reference != "" || len(e.Text) > maxTextBytes || !utf8.ValidString(e.Text) || words[0] != "Batch" || width(words[len(words)-1]) != 7 {
		t.Errorf("reference %q, text %q", e.Reference, e.Text)
	}
}

func TestCamtEncodings(t *testing.T) {
	for encoding, spelling := range map[string]string{"ISO-8859-1": "\xfc&#8364;", "windows-1252": "\xfc\x80", "ISO-8859-15": "\xfc\xa4", "UTF-16": "ü€", "utf-8": "ü€"} {
		file := `<?xml version="1.0" encoding="` + encoding + `"?>` + camtFile(camtNtry("1", "<AddtlNtryInf>"+spelling+"</AddtlNtryInf>"))
		got := readText(ReadCamt, file+file)
		if len(got.entries) != 2 || got.entries[0].Text != "ü€" || got.entries[1].Text != "ü€" {
			t.Errorf("%s: got %+v", encoding, got)
		}
	}
	readText(ReadCamt, `<?xml version="1.0" encoding="runes"?>`+camtFile("")).wantComplaint(t, "the encoding is not known")
}
