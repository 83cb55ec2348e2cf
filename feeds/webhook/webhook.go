// Package webhook hears what providers push.
package webhook

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/reconcile"
)

// storeWithin is shorter than providers wait, so that they hear a refusal and deliver again.
const storeWithin = 8 * time.Second

// Endpoint is one provider account's webhook. The secret that fits says which account a delivery is for.
type Endpoint struct {
	Account reconcile.AccountID
	// Secrets are all accepted, so that they can be rotated.
	Secrets [][]byte
	Verify  Verifier
	// InPath means that the secret is the end of the path, and not the key of a signature.
	InPath  bool
	Mapping *mapping.Mapping
}

// Config is what a Handler works with.
type Config struct {
	Endpoints []Endpoint
	Policy    *reconcile.Policy
	// Publish returns once the events and rejects are durable.
	Publish  func(context.Context, []reconcile.Event, []reconcile.Rejected) error
	Log      *slog.Logger
	Registry prometheus.Registerer
}

type handler struct {
	Config
	byProvider map[string][]Endpoint
	deliveries *prometheus.CounterVec
	complaints rate.Sometimes
}

// Register adds the webhook routes to mux.
func Register(mux *http.ServeMux, config Config) {
	h := &handler{Config: config, byProvider: map[string][]Endpoint{}, complaints: rate.Sometimes{First: 3, Interval: 30 * time.Second}}
	h.deliveries = promauto.With(config.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "tieout_webhooks_total", Help: "Webhooks, by result: accepted, refused or unavailable.",
	}, []string{"provider", "result"})
	for _, e := range config.Endpoints {
		h.byProvider[e.Account.Provider] = append(h.byProvider[e.Account.Provider], e)
		for _, result := range []string{"accepted", "refused", "unavailable"} {
			h.deliveries.WithLabelValues(e.Account.Provider, result)
		}
	}
	if len(config.Endpoints) > 0 {
		mux.Handle("POST /webhooks/{provider}", h)
		mux.Handle("POST /webhooks/{provider}/{secret...}", h)
	}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	provider := strings.ToLower(r.PathValue("provider"))
	endpoints := h.byProvider[provider]
	if len(endpoints) == 0 {
		http.NotFound(w, r)
		return
	}
	refuse := func(result string, status int, reason error) {
		h.deliveries.WithLabelValues(provider, result).Inc()
		h.complaints.Do(func() { h.Log.Warn("webhook not accepted", "provider", provider, "reason", reason) })
		if status == http.StatusNotFound {
			http.NotFound(w, r) // a secret path looks like any other that is not there
		} else {
			http.Error(w, reason.Error(), status)
		}
	}

	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, decode.MaxRecordBytes))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		refuse("refused", http.StatusRequestEntityTooLarge, decode.ErrTooLong)
		return
	} else if err != nil {
		refuse("refused", http.StatusBadRequest, errors.New("the body was cut short"))
		return
	}
	delivery := Delivery{Header: r.Header, Body: body, PathSecret: r.PathValue("secret"), Arrived: time.Now()}
	endpoint, err := authenticate(endpoints, &delivery)
	if err != nil && endpoints[0].InPath {
		refuse("refused", http.StatusNotFound, errors.New("the path is not the secret one"))
		return
	} else if err != nil {
		refuse("refused", http.StatusUnauthorized, err)
		return
	}

	ctx, cancel := context.WithTimeout(r.Context(), storeWithin)
	defer cancel()
	if events, rejected := h.read(endpoint, &delivery); h.Publish(ctx, events, rejected) != nil {
		refuse("unavailable", http.StatusServiceUnavailable, errors.New("it could not be stored: deliver it again"))
		return
	}
	h.deliveries.WithLabelValues(provider, "accepted").Inc()
	_, _ = io.WriteString(w, "[accepted]") // Adyen's older endpoints need just this, and no other provider reads it
}

func authenticate(endpoints []Endpoint, d *Delivery) (*Endpoint, error) {
	refusal := errForged
	for i, e := range endpoints {
		for _, secret := range e.Secrets {
			if err := e.Verify(d, secret); err == nil {
				return &endpoints[i], nil
			} else if errors.Is(err, errStale) {
				refusal = err
			}
		}
	}
	return nil, refusal
}

// read maps a genuine delivery. One that cannot be read is kept as a reject: sending it again would not help.
func (h *handler) read(endpoint *Endpoint, d *Delivery) (events []reconcile.Event, rejected []reconcile.Rejected) {
	events, err := endpoint.Read(h.Policy, d.Body, d.Arrived)
	if err != nil {
		var secrets decode.Secrets
		for _, secret := range endpoint.Secrets {
			secrets = append(secrets, string(secret))
		}
		origin, payload := reconcile.OriginByContent(endpoint.Source(), d.Body), (&mapping.Reader{Mapping: endpoint.Mapping}).KeptPayload(d.Body)
		rejected = append(rejected, reconcile.Rejected{Origin: origin, Reason: secrets.Hide(err.Error()), Payload: secrets.Hide(payload)})
	}
	return events, rejected
}

// Source is what the endpoint's rejects have as their topic.
func (e *Endpoint) Source() string { return "webhook:" + e.Account.String() }

// Read returns the events of a body, and the first fault in it.
func (e *Endpoint) Read(policy *reconcile.Policy, body []byte, arrived time.Time) (events []reconcile.Event, err error) {
	reader := mapping.Reader{Decoder: decode.ForAccount(policy, e.Account), Mapping: e.Mapping, Event: func(event *reconcile.Event) {
		event.Origin.Source = reconcile.SourceWebhook
		events = append(events, *event)
	}}
	err = reader.ReadJSON(body, arrived)
	return events, err
}
