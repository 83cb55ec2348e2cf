package reconcile

import (
	"cmp"
	"math/bits"
	"strings"
)

// Currency is an ISO 4217 currency. The zero value is "not given".
type Currency struct {
	// packed holds the three letters from its lowest byte up, then the decimals. One number is quicker to pass and compare.
	packed uint32
}

// currenciesByDecimals is ISO 4217, plus codes withdrawn recently enough to
// appear in loaded history. A code is never removed: replays must still read.
var currenciesByDecimals = map[uint8]string{
	0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF BEF BYR ESP GRD ITL LUF PTE",
	2: `AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BMD BND BOB BOV BRL BSD BTN BWP BYN BZD CAD CDF
		CHE CHF CHW CNY COP COU CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD
		GTQ GYD HKD HNL HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL
		MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR
		PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TOP
		TRY TTD TWD TZS UAH USD USN UYU UZS VED VES WST XAD XCD XCG YER ZAR ZMW ZWG
		ANG ATS BGN CUC CYP DEM EEK FIM FRF HRK IEP LTL LVL MRO MTL NLG SIT SKK SLL STD VEF ZMK ZWL`,
	3: "BHD IQD JOD KWD LYD OMR TND",
	4: "CLF UYW",
}

var currencies, currencyNames = func() (map[uint32]Currency, map[Currency]string) {
	byLetters, names := map[uint32]Currency{}, map[Currency]string{}
	for decimals, codes := range currenciesByDecimals {
		for code := range strings.FieldsSeq(codes) {
			c := Currency{lettersOf(code) | uint32(decimals)<<24}
			byLetters[lettersOf(code)], names[c] = c, code
		}
	}
	return byLetters, names
}()

func lettersOf(code string) uint32 {
	const lowerCaseBits = 0x202020
	return (uint32(code[0]) | uint32(code[1])<<8 | uint32(code[2])<<16) &^ lowerCaseBits
}

// ParseCurrency reads a currency code in any letter case.
func ParseCurrency(text string) (Currency, bool) {
	if len(text) != 3 {
		return Currency{}, false
	}
	c, ok := currencies[lettersOf(text)]
	return c, ok
}

// Given reports whether c is a currency at all.
func (c Currency) Given() bool { return c != Currency{} }

// Decimals is the number of digits in the currency's minor unit.
func (c Currency) Decimals() int { return int(c.packed >> 24) }

func (c Currency) String() string { return currencyNames[c] }

func (c Currency) compare(o Currency) int {
	return cmp.Compare(bits.ReverseBytes32(c.packed), bits.ReverseBytes32(o.packed))
}
