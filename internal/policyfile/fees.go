package policyfile

import (
	"slices"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

func readFees(n node) (fees []reconcile.Fee) {
	for _, item := range n.items() {
		keys := item.fields("from", "until", "operation", "currency", "method", "percent", "fixed", "tax")
		fee := reconcile.Fee{Operation: reconcile.Payment}
		read(keys["from"], &fee.From, date)
		read(keys["until"], &fee.Until, date)
		read(keys["operation"], &fee.Operation, operation)
		read(keys["currency"], &fee.Currency, currency)
		read(keys["method"], &fee.Method, name)
		read(keys["percent"], &fee.Percent, percentage)
		read(keys["tax"], &fee.Tax, percentage)
		fee.Method = strings.ToLower(fee.Method)
		switch {
		case keys["percent"].absent() && keys["fixed"].absent():
			item.fail("needs percent or fixed")
		case !keys["fixed"].absent() && !fee.Currency.Given():
			item.fail("has a fixed part, and so needs currency")
		case fee.Until != 0 && fee.Until < fee.From:
			item.fail("ends before it starts")
		case slices.ContainsFunc(fees, func(o reconcile.Fee) bool {
			return o.From == fee.From && o.Operation == fee.Operation && o.Currency == fee.Currency && o.Method == fee.Method
		}):
			item.fail("is for the same payments, from the same day, as an entry above")
		}
		read(keys["fixed"], &fee.Fixed, amountIn(fee.Currency))
		fees = append(fees, fee)
	}
	return fees
}

func percentage(text string) (int64, error) {
	const hundred = 100_000_000
	n, err := reconcile.ParseDecimal(strings.TrimSpace(strings.TrimSuffix(text, "%")), reconcile.PercentDecimals)
	if err != nil || n < 0 || n > hundred {
		return 0, mustBe("a percentage from 0 to 100, such as 2.9")
	}
	return n, nil
}

func operation(text string) (reconcile.Operation, error) {
	if chosen, known := reconcile.Operations.Parse(strings.ToLower(text)); known {
		return chosen, nil
	}
	return 0, mustBe("one of " + strings.Join(reconcile.Operations, ", "))
}

func currency(text string) (reconcile.Currency, error) {
	if parsed, known := reconcile.ParseCurrency(text); known {
		return parsed, nil
	}
	return reconcile.Currency{}, mustBe("an ISO 4217 currency code")
}
