package policyfile_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/reconcile"
)

func parse(t *testing.T, text string) policyfile.File {
	t.Helper()
	file, err := policyfile.Parse("p.yaml", []byte(text), policyfile.ForService)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSpellingOutTheDefaultsChangesNothing(t *testing.T) {
	builtIn := parse(t, "").Policy
	for _, text := range []string{"# nothing yet\n", "---\ndefaults:\nproviders:\n---\n", `defaults:
  grace: 2m
  pending_for: 1d
  confirm_within: auto
  book_within: AUTO
  settles_in: auto
  since: auto
  retry: check_first
  customer_pays_first: false
  weekend: [sat, Sunday]`} {
		if got := parse(t, text).Policy; !reflect.DeepEqual(got, builtIn) || got.Default.Fingerprint() != builtIn.Default.Fingerprint() {
			t.Errorf("%q gives %+v", text, got.Default)
		}
	}
}

func TestAProviderGetsDefaultsThenItsProfileThenItsOwnValues(t *testing.T) {
	policy := parse(t, `
defaults: {grace: 5m, retry: same_reference, settles_in: 1}
providers:
  Bills: &bills {profile: unipay, settles_in: off}
  tolls: {<<: *bills, customer_pays_first: false}`).Policy
	for provider, want := range map[string]string{
		"acme":    "5m0s true false {1 1}",
		"tilopay": "5m0s false false {1 1}",
		"unipay":  "5m0s true true {1 1}",
		"bills":   "5m0s true true {2 3}",
		"tolls":   "5m0s true false {2 3}",
	} {
		terms := policy.For(provider)
		if got := fmt.Sprint(terms.Grace, terms.RetrySameReference, terms.CustomerPaysFirst, terms.SettlesIn); got != want {
			t.Errorf("%s: got %s, want %s", provider, got, want)
		}
	}
}

func TestEveryValueIsRead(t *testing.T) {
	t.Setenv("SECRET", "a: [b #c")
	const text = `providers:
  tilopay:
    account: 007
    since: 2026-11-01
    zone: America/Costa_Rica
    cutoff: 17:30
    holidays: [2027-01-01]
    tolerance: {usd: 0.10, KWD: "0.001"}
    status:
      user: u
      password: ${SECRET}
      key: k
      ladder: [1s, 1m]
      rate: 0.5
      timeout: 3s
      breaker: {failures: 2, open_for: 1m}
    accounts:
      second: {status: {url: "http://[::1]:8000", user: u, password: p, key: k}}`
	file := parse(t, text)
	terms, first, second := file.Policy.For("tilopay"), file.Accounts[1], file.Accounts[0]
	newYear := reconcile.DateOf(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	got := fmt.Sprintln(terms.Account, terms.Since.Value, terms.Calendar.Cutoff, terms.Calendar.Holidays[newYear], terms.Tolerance, terms.Lookups,
		first.ID, first.Rate, first.Timeout, first.BreakerFailures, first.BreakerOpenFor, second.ID, second.Rate)
	const want = "007 2026-11-01T06:00:00Z 17h30m0s true map[USD:10 KWD:1] map[007:{map[payment:[1s 1m0s]] false true false} second:{map[payment:[5s 15s 30s 1m0s 5m0s]] false true false}] " +
		"tilopay/007 0.5 3s 2 1m0s tilopay/second 10\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}

	for change, same := range map[string]bool{"Costa_Rica>Costa_Rica": true, "rate: 0.5>rate: 9": true, "Costa_Rica>Managua": false, "0.10>0.11": false, "[1s,>[2s,": false} {
		from, to, _ := strings.Cut(change, ">")
		if other := parse(t, strings.Replace(text, from, to, 1)).Policy.For("tilopay"); (other.Fingerprint() == terms.Fingerprint()) != same {
			t.Errorf("%s: the fingerprint should stay: %t", change, same)
		}
	}
}

func TestKwikPaisasLadderRepeatsItsLastRung(t *testing.T) {
	const text = "providers: {kwikpaisa: {status: {key: k, secret: s, payouts: {wallet: w, mapping: {status: s}}}}}"
	ladders := parse(t, text).Policy.For("kwikpaisa").Lookups[""].Ladders
	payments, payouts := ladders[reconcile.Payment], ladders[reconcile.Payout]
	if fmt.Sprint(payments) != "[5s 15s 30s 1m0s 5m0s 5m0s 5m0s 5m0s 5m0s 5m0s]" || len(payouts) != 15 {
		t.Errorf("got %v and %v", payments, payouts)
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	const tilopay = "providers:\n  tilopay:\n    status: {user: u, password: p, key: k, "
	const acme = "providers: {acme: {"
	for text, want := range map[string]string{
		"default: {}":                                                "p.yaml:1: default: unknown key; the keys here are defaults, providers, mappings, topics",
		"- a":                                                        "p.yaml:1: must be a mapping",
		"defaults: {grace: [":                                        "p.yaml: yaml: line 1",
		"defaults: {}\n---\nproviders: {}":                           "several YAML documents",
		"defaults:\n  grace: 1m\n  grace: 2m":                        `"grace" already defined`,
		"defaults:\n  grace: 120":                                    `p.yaml:2: defaults.grace: "120" must be a duration`,
		"defaults: {grace: -1m}":                                     "must be a duration",
		"defaults: {grace: '${SECRET}'}":                             `"${SECRET}" must be a duration`,
		"defaults: {grace: '${NOT_SET}'}":                            "the environment variable NOT_SET is not set",
		"defaults: {settles_in: 2d}":                                 "business days from 0 to 365, or auto or off",
		"defaults: {retry: yes}":                                     "check_first or same_reference",
		"defaults: {zone: Local}":                                    "must be a time zone",
		"defaults: {since: 2026-11-01T00:00:00}":                     "has no offset",
		"defaults: {weekend: sat}":                                   "must be a list",
		"defaults: {weekend: [mon, tue, wed, thu, fri, sat, sun]}":   "leaves no business day",
		"defaults: {holidays: [01/02/2027]}":                         "defaults.holidays[0]",
		"defaults: {tolerance: {JPY: 0.5}}":                          "has more decimals",
		"defaults: {tolerance: {EURO: 1}}":                           "ISO 4217",
		"defaults: {status: {}}":                                     "defaults.status: unknown key",
		"providers: {acme: {}, Acme: {}}":                            "is listed twice",
		"providers: {acme: {profile: paypal}}":                       "must be one of adyen, kwikpaisa",
		"providers: {acme: {status: {url: 'https://pay.example'}}}":  "needs a request and a mapping",
		"providers: {tilopay: {status: {user: u}}}":                  "needs password",
		tilopay + "url: 'http://pay.example'}":                       "must be an https address",
		tilopay + "ladder: []}":                                      "from 1 to 100 rungs",
		"mappings: {m: {referance: id}}":                             "mappings.m.referance: unknown key",
		"mappings: {m: {reference: 'a +'}}":                          "is not a valid expression",
		"mappings: {m: {reference: {}}}":                             "needs from",
		"mappings: {m: {operation: refund}}":                         "write {value: refund} for a constant",
		"mappings: {m: {currency: USD}}":                             "write {value: USD} for a constant",
		"mappings: {m: }":                                            "maps no field",
		"mappings: {m: {when: a}}":                                   "maps no field",
		"mappings: {m: {status: {from: s, values: {OK: paid}}}}":     "must be one of pending, failed",
		"mappings: {m: {at: {from: t, layout: DD/MM}}}":              "a pattern with YYYY",
		"mappings: {m: {at: {from: t, layout: 'DD/MM/YYYY hh:mm'}}}": "a pattern with YYYY",
		"mappings: {m: {reference: {from: t, scale: 2}}}":            "reference.scale: unknown key",
		"mappings: {m: {extends: paypal}}":                           "a built-in mapping: adyen",
		"topics: {orders: {mapping: m}}":                             "must be one under mappings",
		"providers: {acme: {webhook: {secret: s}}}":                  "needs signature",
		"providers: {acme: {webhook: {secret: s, signature: {header: X, timestamp_header: T}}}}":                          "signs must have",
		"providers: {adyen: {webhook: {secret: hunter2}}}":                                                                "in hexadecimal",
		"providers: {tilopay: {webhook: {secret: hunter2}}}":                                                              "at least 16 characters",
		"providers: {stripe: {webhook: {secret: s}, accounts: {b: {webhook: {secret: s}}}}}":                              "could not be told apart",
		"providers: {stripe: {reference_key: a'b}}":                                                                       "up to 40 letters",
		"providers: {kwikpaisa: {status: {key: k, secret: s, payouts: {wallet: w}}}}":                                     "payouts: needs mapping",
		acme + "status: {url: 'https://a.example', request: {path: /all}, mapping: {status: s}}}}":                        "must have {reference}",
		acme + "status: {url: 'https://a.example', request: {path: '/{ref}'}, mapping: {status: s}}}}":                    "has {ref}",
		acme + "status: {url: 'https://a.example', request: {method: PUT, path: '/{reference}'}, mapping: {status: s}}}}": "GET or POST",
		acme + "feed: {url: 'https://a.example', request: {path: '/{cursor}'}, cursor: c, mapping: {status: s}}}}":        "needs each",
		acme + "feed: {url: 'https://a.example', request: {path: '/{cursor}'}, mapping: {each: l, status: s}}}}":          "needs cursor",
		tilopay + "rate: 0}":             "calls a second",
		tilopay + "breaker: {open: 1s}}": "p.yaml:3: providers.tilopay.status.breaker.open: unknown key",
		tilopay + "}\n    accounts: {'': {status: {user: u, password: p, key: k}}}": "already has a status client",
	} {
		_, err := policyfile.Parse("p.yaml", []byte(text), policyfile.ForService)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s\ngave %s\nwant %s", text, got, want)
		}
	}
}

func TestLimitsOnMoneyAtRiskAreAddedToTheBuiltInOnes(t *testing.T) {
	limits := parse(t, `page_above: {usd: "250.50", JPY: 1500000}`).Policy.PageAbove
	if _, found := limits[reconcile.Currency{}]; found {
		t.Error("a built-in limit names no currency")
	}
	for code, want := range map[string]int64{"USD": 250_50, "JPY": 1_500_000, "EUR": 10_000_00, "KRW": 10_000_000, "KWD": 3_000_000} {
		if currency, _ := reconcile.ParseCurrency(code); limits[currency] != want {
			t.Errorf("%s: got %d, want %d", code, limits[currency], want)
		}
	}
}
