// Package policyfile reads the YAML file that says what to expect of each provider.
package policyfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/poll"
	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/feeds/webhook"
	"github.com/tieout/tieout/reconcile"
)

// File is a policy file, read.
type File struct {
	Policy *reconcile.Policy
	Topics map[string]consumer.Dialect
	// Accounts are those that have a status client.
	Accounts []status.Account
	Webhooks []webhook.Endpoint
	Feeds    []poll.Feed
	// Sources are in order of name. Under ForFiles they have no S3 or SFTP, and cannot be run.
	Sources []pull.Source
	// ReferenceKeys holds each provider's reference_key.
	ReferenceKeys map[string]string

	mappings mappings
	// webhookMappings is by provider. Built-in ones are compiled only if they are used.
	webhookMappings map[string]func() *mapping.Mapping
}

// Use says what a policy is read for.
type Use bool

const (
	// ForService reads everything.
	ForService Use = true
	// ForFiles passes over status clients, feeds, sources' servers and webhooks' secrets: no provider is called, so no secret is needed.
	ForFiles Use = false
)

// Load reads the file at path. With no path, it gives the built-in policy.
func Load(path string, use Use) (File, error) {
	if path == "" {
		return Parse("", nil, use)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return File{}, fmt.Errorf("reading the policy: %w", err)
	}
	return Parse(path, content, use)
}

// Parse reads a policy. Errors give the name, the line and the key.
func Parse(name string, content []byte, use Use) (File, error) {
	var parsed, second yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(content))
	if err := documents.Decode(&parsed); err != nil && !errors.Is(err, io.EOF) {
		return File{}, fmt.Errorf("%s: %w%s", name, err, tabHint(content))
	}
	if err := documents.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return File{}, fmt.Errorf("%s: holds several YAML documents: merge them into one", name)
	}
	root := node{document: &document{name: name}}
	if len(parsed.Content) > 0 {
		root.yaml = parsed.Content[0]
	}

	if root.checkSize(); root.err != nil {
		return File{}, root.err
	}

	top := root.fields("defaults", "providers", "mappings", "topics", "sources", "retention", "company_zone", "page_above", "write_offs_need_approval")
	defaults := reconcile.DefaultTerms()
	readTerms(top["defaults"].fields(termKeys...), &defaults)

	file := File{
		Policy: &reconcile.Policy{Default: &defaults, Providers: map[string]*reconcile.Terms{}},
		Topics: map[string]consumer.Dialect{}, webhookMappings: map[string]func() *mapping.Mapping{},
		ReferenceKeys: map[string]string{},
	}
	read(top["company_zone"], &file.Policy.CompanyZone, zone)
	read(top["retention"], &file.Policy.Retention, retention)
	read(top["write_offs_need_approval"], &file.Policy.WriteOffsNeedApproval, either("false", "true"))
	file.Policy.PageAbove = readPageAbove(top["page_above"])
	own, ownNames := top["mappings"].entries()
	file.mappings = mappings{own, defaultReferenceKey}
	for _, name := range ownNames {
		if own[name].absent() {
			own[name].fail("maps no field")
			continue
		}
		file.mappings.read(own[name])
	}
	file.readTopics(top["topics"])
	for provider := range profiles {
		file.readProvider(provider, node{}, use)
	}
	providers, names := top["providers"].entries()
	listed := map[string]bool{}
	for _, written := range names {
		provider := strings.ToLower(strings.TrimSpace(written))
		if listed[provider] {
			providers[written].fail("is listed twice: letter case makes no difference")
		}
		listed[provider] = true
		file.readProvider(provider, providers[written], use)
	}
	file.readSources(top["sources"], use)
	return file, root.err
}

// builtInLimits are in major units, and of much the same worth. No one figure would suit both dollars and rupiahs.
var builtInLimits = map[int64]string{
	3_000:       "BHD KWD OMR",
	10_000:      "AUD CAD CHF EUR GBP JOD NZD PAB SGD USD",
	50_000:      "AED BRL ILS MYR PEN PLN QAR RON SAR",
	100_000:     "CNY DKK GTQ HKD MAD NOK SEK",
	250_000:     "CZK HNL MXN THB TWD ZAR",
	500_000:     "DOP EGP PHP TRY UYU",
	1_000_000:   "BDT INR JPY KES",
	5_000_000:   "CRC HUF PKR XAF XOF",
	10_000_000:  "ARS CLP KRW NGN",
	50_000_000:  "COP",
	200_000_000: "IDR VND",
}

func readPageAbove(n node) map[reconcile.Currency]int64 {
	limits := map[reconcile.Currency]int64{}
	for major, codes := range builtInLimits {
		for code := range strings.FieldsSeq(codes) {
			currency, _ := reconcile.ParseCurrency(code)
			limits[currency] = major
			for range currency.Decimals() {
				limits[currency] *= 10
			}
		}
	}
	maps.Copy(limits, readByCurrency(n, amountIn))
	return limits
}

func tabHint(content []byte) string {
	if bytes.Contains(content, []byte("\n\t")) {
		return " (YAML is indented with spaces, not tabs)"
	}
	return ""
}

var termKeys = []string{
	"account", "grace", "pending_for", "confirm_within", "book_within", "settles_in", "deposit_within", "since", "retry",
	"customer_pays_first", "zone", "cutoff", "weekend", "holidays", "tolerance",
}

// account is what the sections for one provider account are read with.
type account struct {
	file     *File
	id       reconcile.AccountID
	profile  profile
	mappings mappings
	use      Use
}

var accountKeys = []string{"status", "webhook", "feed"}

func (a account) read(fields map[string]node) {
	a.readWebhook(fields["webhook"])
	a.readStatus(fields["status"])
	a.readFeed(fields["feed"])
}

func (a account) requiredMapping(section node, keys map[string]node) *mapping.Mapping {
	if keys["mapping"].absent() {
		section.fail("needs mapping")
	}
	return a.mappings.at(keys["mapping"], "")
}

func (f *File) readProvider(provider string, n node, use Use) {
	fields := n.fields(slices.Concat(termKeys, accountKeys, []string{"profile", "accounts", "reference_key", "bank_text", "fees"})...)
	p := profiles[provider]
	read(fields["profile"], &p, func(text string) (profile, error) {
		if chosen, ok := profiles[strings.ToLower(text)]; ok {
			return chosen, nil
		}
		return profile{}, mustBe("one of " + strings.Join(slices.Sorted(maps.Keys(profiles)), ", "))
	})
	terms := p.over(*f.Policy.Default)
	if terms.BankText = []string{cmp.Or(p.name, provider)}; !fields["bank_text"].absent() {
		terms.BankText = readList(fields["bank_text"], name)
	}
	readTerms(fields, terms)
	terms.Fees = readFees(fields["fees"])
	f.Policy.Providers[provider] = terms

	a := account{f, reconcile.AccountID{Provider: provider, Account: terms.Account}, p, f.mappings, use}
	read(fields["reference_key"], &a.mappings.referenceKey, referenceKey)
	f.ReferenceKeys[provider] = a.mappings.referenceKey
	if p.name != "stripe" && !fields["reference_key"].absent() {
		fields["reference_key"].fail("is only for the stripe profile")
	}
	if delete(f.webhookMappings, provider); p.webhook != nil {
		f.webhookMappings[provider] = func() *mapping.Mapping { return a.mappings.builtIn(p.name) }
	}
	// Credentials answer for one account only: another's payments would all be "not found".
	accounts, names := fields["accounts"].entries()
	terms.Accounts = names
	for _, name := range names {
		other := a
		other.id.Account = name
		other.read(accounts[name].fields(accountKeys...))
	}
	a.read(fields)
}

func readTerms(fields map[string]node, t *reconcile.Terms) {
	builtIn := reconcile.DefaultTerms()
	readCalendar(fields, &t.Calendar)
	read(fields["account"], &t.Account, name)
	read(fields["grace"], &t.Grace, duration)
	read(fields["pending_for"], &t.PendingFor, duration)
	read(fields["confirm_within"], &t.ConfirmWithin, setting(builtIn.ConfirmWithin, duration))
	read(fields["book_within"], &t.BookWithin, setting(builtIn.BookWithin, duration))
	read(fields["settles_in"], &t.SettlesIn, setting(builtIn.SettlesIn, businessDays))
	read(fields["deposit_within"], &t.DepositWithin, setting(builtIn.DepositWithin, businessDays))
	read(fields["since"], &t.Since, since(t.Calendar.Zone))
	read(fields["retry"], &t.RetrySameReference, either("check_first", "same_reference"))
	read(fields["customer_pays_first"], &t.CustomerPaysFirst, either("false", "true"))

	if !fields["tolerance"].absent() {
		t.Tolerance = readByCurrency(fields["tolerance"], amountIn)
	}
}

func readCalendar(fields map[string]node, c *reconcile.Calendar) {
	read(fields["zone"], &c.Zone, zone)
	read(fields["cutoff"], &c.Cutoff, timeOfDay)
	if weekend := fields["weekend"]; !weekend.absent() {
		c.Weekend = [7]bool{}
		for _, day := range readList(weekend, weekday) {
			c.Weekend[day] = true
		}
		if !slices.Contains(c.Weekend[:], false) {
			weekend.fail("leaves no business day")
		}
	}
	if holidays := fields["holidays"]; !holidays.absent() {
		c.Holidays = map[reconcile.Date]bool{}
		for _, day := range readList(holidays, date) {
			c.Holidays[day] = true
		}
	}
}
