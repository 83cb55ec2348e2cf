package statement

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

// A bank continues remittance text that fills one Ustrd in the next.
const unstructuredWidth = 140

// camtEntry collects one Ntry. It keeps no list of details, so a batch may be of any size.
type camtEntry struct {
	line                              int64
	amount                            camtAmount
	status, bookingDate, valueDate    string
	servicerReference, entryReference string
	information                       string
	reversal                          bool

	detail     camtDetail // the TxDtls being read
	common     camtDetail // what all before it agree on
	anyDetail  bool
	detailText phrases
	unfinished string // full Ustrd elements, which the next may continue
}

type camtDetail struct {
	endToEndID, servicerReference string
	debtor, creditor              string
	returned                      bool
}

func (c *camtEntry) take(e element) {
	if path, ok := strings.CutPrefix(e.path, "NtryDtls/TxDtls/"); ok {
		e.path = path
		c.takeDetail(e)
		return
	}
	switch e.path {
	case "Sts", "Sts/Cd", "Sts/Prtry":
		c.status = cmp.Or(c.status, e.value())
	case "BookgDt", "BookgDt/Dt", "BookgDt/DtTm":
		c.bookingDate = cmp.Or(c.bookingDate, e.value())
	case "ValDt", "ValDt/Dt", "ValDt/DtTm":
		c.valueDate = cmp.Or(c.valueDate, e.value())
	case "AcctSvcrRef":
		c.servicerReference = reference(e.text)
	case "NtryRef":
		c.entryReference = reference(e.text)
	case "RvslInd":
		c.reversal = e.value() == "true" || e.value() == "1"
	case "AddtlNtryInf":
		c.information = e.text
	case "NtryDtls/Btch/MsgId", "NtryDtls/Btch/PmtInfId":
		c.detailText.add(reference(e.text))
	case "NtryDtls/TxDtls":
		c.endDetail()
	default:
		c.amount.take(e)
	}
}

func (c *camtEntry) takeDetail(e element) {
	switch e.path {
	case "Refs/EndToEndId":
		c.detail.endToEndID = reference(e.text)
	case "Refs/AcctSvcrRef":
		c.detail.servicerReference = reference(e.text)
	case "RltdPties/Dbtr/Nm", "RltdPties/Dbtr/Pty/Nm", "RltdPties/Dbtr/Agt/FinInstnId/Nm":
		c.detail.debtor = e.value()
	case "RltdPties/Cdtr/Nm", "RltdPties/Cdtr/Pty/Nm", "RltdPties/Cdtr/Agt/FinInstnId/Nm":
		c.detail.creditor = e.value()
	case "RtrInf/Rsn/Cd", "RtrInf/Rsn/Prtry":
		c.detail.returned = true
	case "RmtInf/Ustrd":
		if c.unfinished += e.text; width(e.text) == unstructuredWidth && len(c.unfinished) <= maxTextBytes {
			return
		}
	}
	c.detailText.add(c.unfinished)
	c.unfinished = ""
	if isRemittance(e.path) {
		c.detailText.add(reference(e.text))
	}
}

func isRemittance(path string) bool {
	switch path {
	case "AddtlTxInf", "RtrInf/AddtlInf", "RltdRmtInf/RmtId",
		"RmtInf/Strd/CdtrRefInf/Ref", "RmtInf/Strd/RfrdDocInf/Nb", "RmtInf/Strd/AddtlRmtInf":
		return true
	}
	return strings.HasPrefix(path, "Refs/") && path != "Refs/Prtry/Tp"
}

// endDetail keeps only what is true of the whole entry: one payer's reference must not claim a batch.
func (c *camtEntry) endDetail() {
	if !c.anyDetail {
		c.common, c.anyDetail = c.detail, true
	}
	c.common = camtDetail{
		endToEndID:        ifSame(c.common.endToEndID, c.detail.endToEndID),
		servicerReference: ifSame(c.common.servicerReference, c.detail.servicerReference),
		debtor:            ifSame(c.common.debtor, c.detail.debtor),
		creditor:          ifSame(c.common.creditor, c.detail.creditor),
		returned:          c.common.returned && c.detail.returned,
	}
	c.detail = camtDetail{}
}

func ifSame(a, b string) string {
	if a != b {
		return ""
	}
	return a
}

func (c *camtEntry) parse(accountCurrency string) (*Entry, reconcile.Money, error) {
	if c.status != "BOOK" {
		return nil, reconcile.Money{}, errors.New("the status in Sts is none of BOOK, PDNG, INFO and FUTR")
	}
	money, err := c.amount.money(accountCurrency)
	if err != nil {
		return nil, money, err
	}
	date, err := c.date()
	if err != nil {
		return nil, money, err
	}
	var text phrases
	text.add(c.information, c.servicerReference, c.entryReference)
	text.add(c.detailText.list...)
	return &Entry{
		Line:          c.line,
		Date:          date,
		Reference:     c.common.endToEndID,
		BankReference: cmp.Or(c.servicerReference, c.entryReference, c.common.servicerReference),
		Counterparty:  c.counterparty(),
		Text:          text.String(),
	}, money, nil
}

func (c *camtEntry) date() (string, error) {
	date := camtDate(cmp.Or(c.bookingDate, c.valueDate))
	switch {
	case date != "":
		return date, nil
	case c.bookingDate != "":
		return "", errors.New("BookgDt is not a date")
	}
	return "", errors.New("there is no BookgDt, and no date in ValDt")
}

func (c *camtEntry) counterparty() string {
	// A payment that comes back names its parties as they first were.
	if cameBack := c.reversal || c.common.returned; c.amount.debit() != cameBack {
		return c.common.creditor
	}
	return c.common.debtor
}
