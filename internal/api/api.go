// Package api serves the desk to programs over HTTP, and has the client that the commands use.
package api

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/lane"
	"github.com/tieout/tieout/reconcile"
)

// Prefix begins every path.
const Prefix = "/v1/"

// Lanes keep slow work from holding up quick work.
type Lanes struct{ Advice, Checks, Queries, Exports *lane.Lane }

// Config is what the API is served with.
type Config struct {
	Lanes Lanes
	Guard *access.Guard
	Log   *slog.Logger
	// Measured counts a route's requests.
	Measured func(route string, handler http.Handler) http.Handler
}

// New returns the handler of every path under Prefix. It must get them as they were sent, not tidied.
func New(config Config) http.Handler {
	handlers := make([]http.Handler, len(routes))
	for i, route := range routes {
		handlers[i] = config.Measured(route.name, config.Guard.API(config.handler(route), refuse))
	}
	unknown := config.Measured("unknown", config.Guard.API(http.HandlerFunc(refuseUnknown), refuse))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for i, route := range routes {
			if route.method == r.Method && route.fits(r) {
				handlers[i].ServeHTTP(w, r)
				return
			}
		}
		unknown.ServeHTTP(w, r)
	})
}

func refuseUnknown(w http.ResponseWriter, r *http.Request) {
	var methods []string
	for _, route := range routes {
		if route.fits(r) && !slices.Contains(methods, route.method) {
			methods = append(methods, route.method)
		}
	}
	if len(methods) == 0 {
		refuse(w, r, http.StatusNotFound, "there is no such path: "+specificationPath+" lists them")
		return
	}
	w.Header().Set("Allow", strings.Join(methods, ", "))
	refuse(w, r, http.StatusMethodNotAllowed, "this path takes "+strings.Join(methods, " or "))
}

func (c Config) handler(route route) http.Handler {
	way := route.lane(c.Lanes)
	return way.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := access.From(r.Context())
		call := &call{Request: r, w: w, desk: caller.At(way.Desk)}
		err := route.admit(call, caller)
		if err == nil {
			err = route.serve(call)
		}
		if err != nil {
			c.fail(call, route, err)
		}
	}), refuse)
}

func (r route) admit(c *call, caller access.Caller) (err error) {
	if !caller.May(r.role) {
		return desk.Refusal(desk.ErrForbidden, "%s has the role %s, and this needs %s", caller.Name, caller.Role, r.role)
	}
	if c.query, err = url.ParseQuery(c.URL.RawQuery); err != nil {
		return desk.Refusal(desk.ErrInvalid, "the query cannot be read: %v", err)
	}
	for name, values := range c.query {
		if err := r.checkQuery(name, values); err != nil {
			return err
		}
	}
	return nil
}

// statuses has each of the caller's faults.
var statuses = map[error]int{
	desk.ErrInvalid: http.StatusBadRequest, desk.ErrForbidden: http.StatusForbidden, desk.ErrNotFound: http.StatusNotFound, desk.ErrConflict: http.StatusConflict,
	errTooLarge: http.StatusRequestEntityTooLarge, errNotJSON: http.StatusUnsupportedMediaType,
}

// StatusOf returns the status for an error that is the caller's fault.
func StatusOf(err error) (status int, isRefusal bool) {
	for fault, status := range statuses {
		if errors.Is(err, fault) {
			return status, true
		}
	}
	return 0, false
}

func (c Config) fail(call *call, route route, err error) {
	if errors.Is(err, errClientGone) {
		return
	}
	if status, isRefusal := StatusOf(err); isRefusal && !call.hasBegun {
		refuse(call.w, call.Request, status, err.Error())
		return
	}
	c.Log.Error("request failed", "route", route.name, "error", err)
	if call.hasBegun {
		panic(http.ErrAbortHandler) // so that the client cannot take a part for the whole
	}
	message := "ClickHouse or Kafka failed, or took too long: the service's log says more"
	if route.role == access.Resolver {
		message += "; the decision may yet be recorded, so look before you repeat it"
	}
	refuse(call.w, call.Request, http.StatusServiceUnavailable, message)
}

// Problem is the body of every response that is not a success.
type Problem struct {
	// Error says what is wrong, for a person.
	Error string `json:"error"`
	// Retry is given under /v1/payments and is always wait, for a client that does not look at the status.
	Retry *reconcile.Counsel `json:"retry,omitempty"`
}

var noAdvice = reconcile.Counsel{Advice: reconcile.AdviceWait, Ground: "error", Summary: "The request failed, which says nothing of the payment."}

func refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	problem := Problem{Error: message}
	if strings.HasPrefix(r.URL.Path, paymentsPath) {
		problem.Retry = &noAdvice
	}
	writeJSON(w, status, problem)
}
