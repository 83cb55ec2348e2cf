package table

import (
	"strings"

	"github.com/tieout/tieout/reconcile"
)

// currencySigns holds, by each sign in upper case, the currencies that it can stand for.
var currencySigns = map[string]string{
	"$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL BBD BMD BND BSD BZD FJD GYD JMD KYD LRD NAD SBD SRD TTD XCD",
	"€": "EUR", "£": "GBP EGP GIP FKP SHP", "¥": "JPY CNY", "￥": "JPY CNY", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS",
	"₡": "CRC", "₦": "NGN", "₱": "PHP", "₫": "VND", "฿": "THB", "₴": "UAH",
	"US$": "USD", "C$": "CAD NIO", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "S$": "SGD", "HK$": "HKD", "MX$": "MXN", "R$": "BRL",
	"KR": "SEK NOK DKK ISK", "ZŁ": "PLN", "KČ": "CZK", "FT": "HUF", "FR": "CHF", "RS": "INR PKR LKR NPR MUR", "RM": "MYR", "RP": "IDR", "R": "ZAR",
}

func isCode(unit string) bool {
	_, known := reconcile.ParseCurrency(unit)
	return known
}

func currenciesOf(sign string) string { return currencySigns[strings.TrimSuffix(sign, ".")] }

func isUnit(word string) bool { return isCode(word) || currenciesOf(word) != "" }

func denotes(unit string, currency reconcile.Currency) bool {
	return currency.Given() && (unit == currency.String() || strings.Contains(currenciesOf(unit), currency.String()))
}
