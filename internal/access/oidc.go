package access

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

// OIDC is an issuer that vouches for people and programs.
type OIDC struct {
	Issuer string
	TLS    *tls.Config
	// ClientID, if given, lets people sign in to the console.
	ClientID, ClientSecret string
	Scopes                 []string
	// Audience, if given, lets programs send the issuer's JWTs.
	Audience              string
	NameClaim, RolesClaim string
	// Members has the values of the roles claim that give each role.
	Members map[Role][]string
}

// issuer is first asked when someone needs it, so its being down holds up nothing else.
type issuer struct {
	Config
	client *http.Client
	// key ends every session when the secret changes, or who gets which role.
	key        []byte
	provider   atomic.Pointer[oidc.Provider]
	asking     singleflight.Group
	complaints rate.Sometimes
}

func newIssuer(config Config) *issuer {
	o := config.OIDC
	return &issuer{
		Config: config, complaints: rate.Sometimes{First: 3, Interval: 30 * time.Second},
		key: deriveKey(o.ClientSecret, o.Issuer, o.ClientID, o.NameClaim, o.RolesClaim, fmt.Sprintf("%q", o.Members)),
		client: &http.Client{
			Timeout: 10 * time.Second, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: o.TLS, DisableKeepAlives: true},
			// A redirect would take the secret elsewhere.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

func (i *issuer) takesPeople() bool   { return i != nil && i.OIDC.ClientID != "" }
func (i *issuer) takesPrograms() bool { return i != nil && i.OIDC.Audience != "" }

// Discover reads the issuer's description of itself.
func (c Config) Discover(ctx context.Context) error {
	_, err := oidc.NewProvider(oidc.ClientContext(ctx, newIssuer(c).client), c.OIDC.Issuer)
	return err
}

func (i *issuer) discover() (*oidc.Provider, error) {
	if provider := i.provider.Load(); provider != nil {
		return provider, nil
	}
	_, err, _ := i.asking.Do("", func() (any, error) {
		provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), i.client), i.OIDC.Issuer)
		i.provider.CompareAndSwap(nil, provider)
		return nil, err
	})
	if err != nil {
		return nil, i.deny(http.StatusServiceUnavailable, "the identity provider cannot be reached: try again", err)
	}
	return i.provider.Load(), nil
}

// deny keeps the cause for the log.
func (i *issuer) deny(status int, message string, cause error) error {
	i.complaints.Do(func() { i.Log.Warn("sign-in failed", "issuer", i.OIDC.Issuer, "error", cause) })
	return denial(status, message)
}

func (i *issuer) verify(ctx context.Context, jwt, audience string) (*oidc.IDToken, error) {
	provider, err := i.discover()
	if err != nil {
		return nil, err
	}
	verified, err := provider.Verifier(&oidc.Config{ClientID: audience, Now: i.Now}).Verify(ctx, jwt)
	if _, hasExpired := errors.AsType[*oidc.TokenExpiredError](err); hasExpired {
		return nil, denial(http.StatusUnauthorized, "the token has expired")
	} else if err != nil {
		return nil, i.deny(http.StatusUnauthorized, "the token cannot be verified: the service's log says why", err)
	}
	return verified, nil
}

func (i *issuer) bearer(ctx context.Context, jwt string) (Caller, error) {
	verified, err := i.verify(ctx, jwt, i.OIDC.Audience)
	if err != nil {
		return Caller{}, err
	}
	return i.OIDC.callerOf(verified)
}

// flow is a sign-in under way, which only the browser that began it can finish.
type flow struct{ State, Nonce, Verifier, Next string }

func (i *issuer) oauth() (*oauth2.Config, error) {
	provider, err := i.discover()
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{
		ClientID: i.OIDC.ClientID, ClientSecret: i.OIDC.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: i.PublicURL.String() + callbackPath,
		Scopes: slices.Compact(slices.Sorted(slices.Values(append([]string{oidc.ScopeOpenID}, i.OIDC.Scopes...)))),
	}, nil
}

func (d door) sendToIssuer(w http.ResponseWriter, r *http.Request) {
	f := flow{rand.Text(), rand.Text(), oauth2.GenerateVerifier(), ownPath(r.URL.Query().Get("next"))}
	config, err := d.issuer.oauth()
	if err != nil {
		d.show(w, r, f.Next, err)
		return
	}
	seal(d.Guard, w, r, flowCookie, d.issuer.key, f, 10*time.Minute)
	http.Redirect(w, r, config.AuthCodeURL(f.State, oidc.Nonce(f.Nonce), oauth2.S256ChallengeOption(f.Verifier)), http.StatusSeeOther)
}

func (d door) takeCode(w http.ResponseWriter, r *http.Request) {
	f, isValid := unseal[flow](d.Guard, r, flowCookie, d.issuer.key)
	if !isValid || !same(f.State, r.URL.Query().Get("state")) {
		d.show(w, r, "/", denial(http.StatusBadRequest, "this sign-in took too long, or did not begin in this browser at "+d.PublicURL.String()+": try again"))
		return
	}
	d.setCookie(w, r, flowCookie, "", -1)
	caller, err := d.issuer.redeem(r, f)
	if err != nil {
		d.show(w, r, f.Next, err)
		return
	}
	d.beginSession(w, r, caller, d.issuer.key, f.Next)
}

func (i *issuer) redeem(r *http.Request, f flow) (Caller, error) {
	const refused = "the identity provider did not sign you in: the service's log says why"
	if reason := r.URL.Query().Get("error"); reason != "" {
		return Caller{}, i.deny(http.StatusUnauthorized, refused, fmt.Errorf("it answered %.60q", reason))
	}
	config, err := i.oauth()
	if err != nil {
		return Caller{}, err
	}
	granted, err := config.Exchange(oidc.ClientContext(r.Context(), i.client), r.URL.Query().Get("code"), oauth2.VerifierOption(f.Verifier))
	if refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err); isRefusal { // its body may quote the request
		err = fmt.Errorf("the token endpoint answered %d %.40q: check TIEOUT_OIDC_CLIENT_ID and _SECRET", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	if err != nil {
		return Caller{}, i.deny(http.StatusUnauthorized, refused, err)
	}
	jwt, _ := granted.Extra("id_token").(string)
	verified, err := i.verify(r.Context(), jwt, i.OIDC.ClientID)
	if err != nil {
		return Caller{}, err
	}
	if !same(verified.Nonce, f.Nonce) {
		return Caller{}, i.deny(http.StatusUnauthorized, refused, errors.New("the ID token is of another sign-in"))
	}
	return i.OIDC.callerOf(verified)
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
