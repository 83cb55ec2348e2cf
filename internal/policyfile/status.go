package policyfile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/feeds/webhook"
	"github.com/tieout/tieout/reconcile"
)

// statusSection is a status section, for a client to read its own keys from.
type statusSection struct {
	account
	node
	keys map[string]node
	url  string
}

type lookupClient struct {
	status.Client
	operations []reconcile.Operation
}

var (
	statusKeys       = []string{"url", "ladder", "tries", "rate", "timeout", "breaker"}
	mappedStatusKeys = []string{"request", "login", "mapping", "not_found", "error", "operations"}
	paymentsOnly     = []reconcile.Operation{reconcile.Payment}
)

func (a account) readStatus(n node) {
	if n.absent() {
		return
	}
	p := a.profile
	if entries, _ := n.entries(); p.status == nil || !entries["request"].absent() {
		p.status, p.statusKeys = mappedClient, mappedStatusKeys
		if entries["request"].absent() {
			n.fail("needs a request and a mapping, since no look-up is known for this provider. It must only read: never give one that repeats a payment")
		}
	}
	s := statusSection{account: a, node: n, keys: n.fields(slices.Concat(statusKeys, p.statusKeys)...), url: p.url}
	breaker := s.keys["breaker"].fields("failures", "open_for")
	terms := a.file.Policy.Providers[a.id.Provider]
	if _, taken := terms.Lookups[a.id.Account]; taken {
		n.fail("account %q already has a status client", a.id.Account)
	}
	if a.use == ForFiles || n.err != nil {
		return
	}

	if readSecret(s.keys["url"], &s.url, providerURL); s.url == "" {
		n.fail("needs url")
	}
	client := p.status(s)
	limits := status.Account{ID: a.id, Client: client, Rate: 10, Timeout: 30 * time.Second, BreakerFailures: 5, BreakerOpenFor: 30 * time.Second}
	read(s.keys["rate"], &limits.Rate, callsPerSecond)
	read(s.keys["timeout"], &limits.Timeout, positiveDuration)
	read(breaker["failures"], &limits.BreakerFailures, count)
	read(breaker["open_for"], &limits.BreakerOpenFor, positiveDuration)
	a.file.Accounts = append(a.file.Accounts, limits)

	lookup := p.lookup
	hasWebhook := slices.ContainsFunc(a.file.Webhooks, func(e webhook.Endpoint) bool { return e.Account == a.id })
	lookup.WatchPayouts = lookup.WatchPayouts && !hasWebhook
	lookup.Ladders = map[reconcile.Operation][]time.Duration{}
	for _, operation := range client.operations {
		lookup.Ladders[operation] = s.ladder(p.tries[operation])
	}
	terms.Lookups[a.id.Account] = lookup
}

func (s statusSection) ladder(tries uint32) []time.Duration {
	rungs := defaultLadder
	if !s.keys["ladder"].absent() {
		rungs = readList(s.keys["ladder"], positiveDuration)
	}
	tries = max(tries, uint32(len(rungs)))
	if read(s.keys["tries"], &tries, count); len(rungs) == 0 || tries > 100 {
		s.fail("must have from 1 to 100 rungs and tries")
		return nil
	}
	ladder := make([]time.Duration, tries)
	for i := range ladder {
		ladder[i] = rungs[min(i, len(rungs)-1)]
	}
	return ladder
}

func tilopayClient(s statusSection) lookupClient {
	settings := status.TilopaySettings{
		URL: s.url, User: required(s.node, s.keys, "user", verbatim),
		Password: required(s.node, s.keys, "password", verbatim), Key: required(s.node, s.keys, "key", verbatim),
	}
	read(s.keys["test_mode"], &settings.TestMode, either("false", "true"))
	return lookupClient{status.NewTilopay(settings), paymentsOnly} // a refund has no order number of its own
}

func kwikPaisaClient(s statusSection) lookupClient {
	settings := status.KwikPaisaSettings{
		URL: s.url, Key: required(s.node, s.keys, "key", verbatim), Secret: required(s.node, s.keys, "secret", verbatim),
		Orders: s.mappings.at(s.keys["mapping"], "kwikpaisa-order"),
	}
	operations := paymentsOnly
	if payouts := s.keys["payouts"]; !payouts.absent() {
		// The layout of the answer is not published, so there is no built-in mapping to fall back on.
		keys := payouts.fields("wallet", "mapping")
		settings.Wallet, settings.Payouts = required(payouts, keys, "wallet", verbatim), s.requiredMapping(payouts, keys)
		operations = []reconcile.Operation{reconcile.Payment, reconcile.Payout}
	}
	return lookupClient{status.NewKwikPaisa(settings, s.file.Policy), operations}
}

func stripeClient(s statusSection) lookupClient {
	key := required(s.node, s.keys, "key", verbatim)
	return lookupClient{status.NewStripe(s.url, key, s.mappings.referenceKey, s.mappings.builtIn("stripe-intent"), s.file.Policy), paymentsOnly}
}

func mappedClient(s statusSection) lookupClient {
	client := &status.Mapped{Mapping: s.requiredMapping(s.node, s.keys), Policy: s.file.Policy}
	client.API, client.Request = readAPI(s.url, s.keys, "reference", "provider_id", "operation")
	request := fmt.Sprint(client.Request)
	client.NeedsID = !strings.Contains(request, "{reference}") || strings.Contains(client.Request.Path, "{provider_id}")
	if client.NeedsID && !strings.Contains(request, "{provider_id}") {
		s.keys["request"].fail("must have {reference} or {provider_id} in it")
	}
	read(s.keys["not_found"], &client.NotFound, mapping.Compile)
	read(s.keys["error"], &client.Error, mapping.Compile)
	if s.keys["operations"].absent() {
		return lookupClient{client, paymentsOnly}
	}
	return lookupClient{client, readList(s.keys["operations"], func(text string) (reconcile.Operation, error) {
		operation, known := reconcile.Operations.Parse(strings.ToLower(text))
		if !known {
			return 0, mustBe("payment, payout or refund")
		}
		return operation, nil
	})}
}
