package access

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// Config says who may come in. With no tokens, issuer or local user, nobody may.
type Config struct {
	Tokens *Tokens
	OIDC   *OIDC
	// PublicURL, if known, is where browsers find the console.
	PublicURL *url.URL
	// LocalUser is given only for a listener on loopback. Every request must then be addressed to loopback,
	// and is taken for that user's unless there are tokens or an issuer.
	LocalUser string
	Log       *slog.Logger
	Now       func() time.Time
}

// Guard stands before the API and the console.
type Guard struct {
	Config
	issuer  *issuer
	origins *http.CrossOriginProtection
}

// New connects to nothing.
func New(config Config) *Guard {
	g := &Guard{Config: config, origins: http.NewCrossOriginProtection()}
	if config.OIDC != nil {
		g.issuer = newIssuer(config)
	}
	if config.PublicURL != nil {
		_ = g.origins.AddTrustedOrigin(config.PublicURL.String()) // for a proxy that changes Host
	}
	return g
}

// NeedsSignIn reports whether there are tokens or an issuer.
func (c Config) NeedsSignIn() bool { return c.Tokens != nil || c.OIDC != nil }

// IsOn reports whether anyone may come in.
func (c Config) IsOn() bool { return c.NeedsSignIn() || c.LocalUser != "" }

// Refuse writes the response to a request that goes no further.
type Refuse func(w http.ResponseWriter, r *http.Request, status int, message string)

// deniedError has a message that anyone may see.
type deniedError struct {
	status  int
	message string
}

func (e deniedError) Error() string { return e.message }

func denial(status int, message string) error { return deniedError{status, message} }

// API guards a handler for programs.
func (g *Guard) API(next http.Handler, refuse Refuse) http.Handler {
	return g.protect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := g.identify(r)
		if err == nil {
			next.ServeHTTP(w, r.WithContext(With(r.Context(), caller)))
			return
		}
		denied, _ := errors.AsType[deniedError](err)
		if denied.status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Bearer realm="tieout"`)
		}
		refuse(w, r, denied.status, denied.message)
	}), refuse)
}

// Unpublished guards what needs no sign-in, such as metrics, from those who come by the console's public name.
func (g *Guard) Unpublished(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !IsLoopback(hostOf(r.Host)) && (g.LocalUser != "" || g.isPublicName(r.Host)) {
			http.NotFound(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// MostBodyBytes bounds a request's body.
const MostBodyBytes = 1 << 20

var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// protect refuses what is wrong whoever asks.
func (g *Guard) protect(next http.Handler, refuse Refuse) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		r.Body = http.MaxBytesReader(w, r.Body, MostBodyBytes)
		switch {
		case !g.IsOn():
			refuse(w, r, http.StatusNotFound, "the API and the console are off: to turn them on, set TIEOUT_ACCESS_TOKENS or TIEOUT_OIDC_ISSUER, as docs/access.md says")
		case g.LocalUser != "" && !g.isFromThisMachine(r):
			refuse(w, r, http.StatusForbidden, "this server answers only its own machine, as localhost or 127.0.0.1: to serve others, set TIEOUT_ACCESS_TOKENS and TIEOUT_PUBLIC_URL")
		case g.origins.Check(r) != nil:
			refuse(w, r, http.StatusForbidden, "the request came from another site's page")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isFromThisMachine stops a page whose own name has been pointed at loopback, and a tunnel that was opened for webhooks.
func (g *Guard) isFromThisMachine(r *http.Request) bool {
	if g.NeedsSignIn() {
		return IsLoopback(hostOf(r.Host)) || g.isPublicName(r.Host)
	}
	return IsLoopback(hostOf(r.Host)) && cmp.Or(r.Header.Get("Forwarded"), r.Header.Get("X-Forwarded-For"), r.Header.Get("X-Forwarded-Host")) == ""
}

func (g *Guard) isPublicName(host string) bool {
	return g.PublicURL != nil && hostOf(host) == hostOf(g.PublicURL.Host)
}

func hostOf(hostAndPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostAndPort}).Hostname()), ".")
}

// IsLoopback reports whether a host, with no port, is this machine by its very name.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

// identify fails with a deniedError.
func (g *Guard) identify(r *http.Request) (Caller, error) {
	if !g.NeedsSignIn() {
		return Caller{g.LocalUser, ViaLocal, Resolver}, nil
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") { // a proxy in front may have its own
		if caller, isValid := g.session(r); isValid {
			return caller, nil
		}
		return Caller{}, denial(http.StatusUnauthorized, "send a token, in the header Authorization: Bearer TOKEN")
	}
	secret = strings.TrimSpace(secret)
	if token, isKnown := g.Tokens.find(secret); isKnown {
		return token.Caller, nil
	}
	if g.issuer.takesPrograms() && strings.Count(secret, ".") == 2 {
		return g.issuer.bearer(r.Context(), secret)
	}
	return Caller{}, denial(http.StatusUnauthorized, "the token is not known")
}
