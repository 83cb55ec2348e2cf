package traffic

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"time"

	"github.com/tieout/tieout/internal/simulator"
)

// Providers are simulated providers, served on loopback.
type Providers struct {
	Tilopay   *simulator.Tilopay
	KwikPaisa *simulator.KwikPaisa
	UniPay    *simulator.UniPay
	Stripe    *simulator.Stripe

	tilopay, kwikPaisa, uniPay, stripe *httptest.Server
}

// StartProviders returns providers that know no payment.
func StartProviders() *Providers {
	p := &Providers{Tilopay: simulator.NewTilopay(), KwikPaisa: simulator.NewKwikPaisa(), UniPay: simulator.NewUniPay(), Stripe: simulator.NewStripe()}
	p.tilopay, p.kwikPaisa = httptest.NewServer(p.Tilopay), httptest.NewServer(p.KwikPaisa)
	p.uniPay, p.stripe = httptest.NewServer(p.UniPay), httptest.NewServer(p.Stripe)
	return p
}

// Close stops the servers.
func (p *Providers) Close() {
	for _, server := range []*httptest.Server{p.tilopay, p.kwikPaisa, p.uniPay, p.stripe} {
		server.CloseClientConnections()
		server.Close()
	}
}

// TilopayCallbackSecret ends the path that Tilopay's callback is sent to.
const TilopayCallbackSecret = "demo-callback-secret"

// Policy returns a policy that connects every provider. limits is added to
// each status section, as keys of a YAML flow mapping.
func (p *Providers) Policy(limits string) string {
	return fmt.Sprintf(`providers:
  tilopay:
    status: {url: %[2]q, user: %[3]q, password: %[4]q, key: %[5]q, %[1]s}
    webhook: {secret: %[6]q}
  kwikpaisa:
    grace: 0s
    status: {url: %[7]q, key: %[8]q, secret: %[9]q, payouts: {wallet: %[10]q, mapping: kwikpaisa-payout}, %[1]s}
    webhook: {secret: %[9]q}
  stripe:
    status: {url: %[11]q, key: %[12]q, %[1]s}
    webhook: {secret: [an-older-secret, %[13]q]}
  adyen:
    webhook: {secret: %[14]q}
    %[18]s
    %[19]s
  unipay:
    feed:
      url: %[15]q
      login: {path: /token, body: {client_id: %[16]q, client_secret: %[17]q}}
      request: {path: /payments, query: {after: "{cursor}", limit: 100}, headers: {Authorization: "Bearer {token}"}}
      cursor: next
      more: hasMore
      every: 1s
      mapping:
        each: payments
        account: $item.processor
        reference: $item.rrn
        status: {value: succeeded}
        amount: $item.amount
        currency: $item.currency
        at: $item.recordedAt
mappings:
  kwikpaisa-payout:
    reference: return_data.merchant_payout_order_id
    provider_id: return_data.unique_system_order_id
    utr: return_data.rrn_number
    status:
      from: return_data.txn_status
      values: {SUCCESS: succeeded, FAILED: failed, REVERSED: reversed, PROCESSING: pending, PENDING: pending, QUEUED: pending}
`, limits,
		p.tilopay.URL, simulator.TilopayUser, simulator.TilopayPassword, simulator.TilopayKey, TilopayCallbackSecret,
		p.kwikPaisa.URL, simulator.KwikPaisaKey, simulator.KwikPaisaSecret, simulator.KwikPaisaWallet,
		p.stripe.URL, simulator.StripeKey, simulator.StripeWebhookSecret,
		simulator.AdyenHMACKey,
		p.uniPay.URL, simulator.UniPayClientID, simulator.UniPayClientSecret,
		ShopTerms[0], ShopTerms[1])
}

// Call is one of our payment calls, to be published with the provider's raw answer.
type Call struct {
	Provider  string `json:"provider"`
	Account   string `json:"account,omitempty"`
	Operation string `json:"operation,omitempty"`
	Reference string `json:"reference"`
	Amount    string `json:"amount"`
	Currency  string `json:"currency"`

	At time.Time `json:"at"`
}

// NoAnswer is what a call that timed out gets.
var NoAnswer = simulator.Answer{}

// Answered returns the attempt that a payment service would publish.
func (c Call) Answered(a simulator.Answer) string {
	attempt, _ := json.Marshal(struct {
		Call
		Status int    `json:"http_status"`
		Body   string `json:"http_body"`
	}{c, a.Status, a.Body})
	return string(attempt)
}
