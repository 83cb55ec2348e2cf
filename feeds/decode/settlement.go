package decode

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
	"golang.org/x/text/unicode/norm"

	"github.com/tieout/tieout/reconcile"
)

func (v *values) readLine(e *reconcile.Event) {
	e.ProviderID, e.Batch, e.Line = v.text(FieldProviderID), v.text(FieldBatch), v.text(FieldLine)
	if e.Alias = v.text(FieldProviderAlias); e.Operation == reconcile.Refund && e.OriginalReference == "" {
		e.OriginalID = v.text(FieldOriginalProviderID)
	}
	e.Category, e.Method = word(v, FieldCategory, reconcile.Categories), strings.ToLower(v.text(FieldMethod))
	if e.Category == reconcile.CategorySale {
		e.Category = 0
	}
	if note := v.text(FieldNote); note != "" {
		e.Note = Mask(note)
	}
	if netCurrency := v.currency(FieldNetCurrency); netCurrency.Given() && netCurrency != e.Currency {
		e.NetCurrency, e.Rate = netCurrency, v.rate()
	}
	e.Fee, e.Net = v.amount(FieldFee, e.PaidIn(), true), v.amount(FieldNet, e.PaidIn(), true)
	v.require(FieldNet, e.Net.Given || !e.NetCurrency.Given() && e.Category.HasDirection())
	v.require(FieldReference, e.Reference != "" || e.ProviderID != "" || e.Batch != "" || e.Category != 0)
}

func (v *values) rate() string {
	text := v.text(FieldRate)
	if text == "" {
		return ""
	}
	const mostDigits = 30
	rate, err := decimal.NewFromString(text)
	if err != nil || !rate.IsPositive() || len(text) > mostDigits || max(rate.Exponent(), -rate.Exponent()) > mostDigits {
		v.rejectValue(FieldRate, text, "is not an exchange rate such as 1.0806")
		return ""
	}
	return rate.String()
}

func (v *values) readBatch(e *reconcile.Event) {
	e.Batch, e.Line = v.text(FieldBatch), v.text(FieldLine)
	v.require(FieldBatch, e.Batch != "")
	description := v.text(FieldDescription)
	e.Note, e.Marks = Mask(description), cmp.Or(v.marks(), reconcile.MarksOfPayout(description))
}

// readEntry keeps the text of a bank entry only if it is a credit from a provider. Of any other, only marks are left.
func (v *values) readEntry(e *reconcile.Event, policy *reconcile.Policy) {
	const longestRead, longestKept = 16 << 10, 256
	description := strings.TrimSpace(v.body(FieldDescription))
	description = description[:min(len(description), longestRead)]
	reference := cmp.Or(v.text(FieldBatch), v.text(FieldReference))
	text := strings.Join(strings.Fields(norm.NFC.String(v.text(FieldCounterparty)+" "+description)), " ")

	e.Line, e.Sender, e.Marks = v.text(FieldLine), strings.ToLower(v.text(FieldProvider)), v.marks()
	if e.Marks == "" {
		e.Sender = cmp.Or(e.Sender, policy.SenderOf(namingPart(v.text(FieldCounterparty), reference, description)))
		e.Marks = reconcile.MarksOfEntry(reference, text, e.Sender != "")
	}
	if !strings.Contains(text, reference) {
		text = reference + " " + text
	}
	if e.Sender != "" && e.Amount.Value > 0 {
		e.Note = strings.TrimSpace(strings.TrimSuffix(Excerpt(text, longestKept), "\uFFFD"))
	}
}

// namingPart returns where a provider's name is looked for. A named payer may mention anything further on, as in "red stripe shirt".
func namingPart(payer, reference, description string) string {
	if payer == "" {
		return reference + " " + description
	}
	first := func(text string) string {
		word, _, _ := strings.Cut(text, " ")
		return word
	}
	return payer + " " + first(reference) + " " + first(description)
}

func (v *values) marks() reconcile.Marks {
	marks := reconcile.Marks(v.text(FieldMarks))
	if !marks.Valid() {
		v.reject(FieldMarks, "are not as tieout import writes them")
	}
	return marks
}

// readImported reads which file an event came in, or which one a withdrawal is of.
func (v *values) readImported(e *reconcile.Event) {
	switch e.Imported.File = v.text(FieldImportFile); {
	case e.Type == reconcile.TypeErasure:
		e.Imported.File = reconcile.Pseudonym(v.text(FieldCounterparty))
		v.require(FieldCounterparty, e.Imported.File != "")
	case strings.HasPrefix(e.Imported.File, reconcile.ErasedPrefix):
		v.reject(FieldImportFile, "is not a file's id")
	case e.Type == reconcile.TypeWithdrawal:
		v.require(FieldImportFile, e.Imported.File != "")
		e.Note = Mask(v.text(FieldNote))
	case e.Imported.File != "":
		e.Imported.Row = v.count(FieldImportRow, 63)
		e.Imported.At = reconcile.FromMilli(v.count(FieldImportedAt, 42))
	}
}

func (v *values) count(f Field, bits int) int64 {
	text := v.text(f)
	if text == "" {
		return 0
	}
	n, err := strconv.ParseUint(text, 10, bits)
	if err != nil {
		v.rejectValue(f, text, fmt.Sprintf("is not a whole number below 2^%d", bits))
	}
	return int64(n)
}
