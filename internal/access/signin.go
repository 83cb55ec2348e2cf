package access

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

// The paths that a Guard serves for the console.
const (
	// SignInPath shows the page, and takes a form with the fields token and next.
	SignInPath = "/sign-in"
	// SignOutPath takes a POST.
	SignOutPath = "/sign-out"
	// StaticPath is the prefix of what anyone may fetch from the console, since the sign-in page needs it.
	StaticPath = "/static/"

	issuerPath   = "/sign-in/oidc"
	callbackPath = "/sign-in/callback"
)

// SignIn is what the sign-in page shows.
type SignIn struct {
	// Status is the response's.
	Status int
	// TakesToken asks for a form that posts token, and Next as next, to SignInPath.
	TakesToken bool
	Next       string
	// IssuerLink, if not empty, is where a link (not a form) to single sign-on leads.
	IssuerLink string
	// Problem is why the last try failed, if one did, worded as an error is: in lower case, with no full stop.
	Problem string
}

// SignInPage writes the whole response.
type SignInPage func(http.ResponseWriter, *http.Request, SignIn)

// Console guards pages for people, and leads a stranger to sign in.
func (g *Guard) Console(pages http.Handler, page SignInPage) http.Handler {
	door := door{g, page}
	mux := http.NewServeMux()
	mux.Handle("GET "+StaticPath, pages)
	mux.HandleFunc("GET "+SignInPath, door.ask)
	mux.HandleFunc("POST "+SignInPath, door.takeToken)
	mux.HandleFunc("POST "+SignOutPath, door.signOut)
	if g.issuer.takesPeople() {
		mux.HandleFunc("GET "+issuerPath, door.sendToIssuer)
		mux.HandleFunc("GET "+callbackPath, door.takeCode)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		caller, err := g.identify(r)
		switch {
		case err == nil:
			pages.ServeHTTP(w, r.WithContext(With(r.Context(), caller)))
		case r.Method == http.MethodGet || r.Method == http.MethodHead:
			http.Redirect(w, r, withNext(SignInPath, r.URL.RequestURI()), http.StatusSeeOther)
		default:
			door.show(w, r, r.Referer(), denial(http.StatusUnauthorized, "your session has ended, so nothing was recorded: sign in, and try again"))
		}
	})
	return g.protect(mux, func(w http.ResponseWriter, _ *http.Request, status int, message string) {
		http.Error(w, message, status)
	})
}

type door struct {
	*Guard
	page SignInPage
}

func (d door) show(w http.ResponseWriter, r *http.Request, next string, problem error) {
	if absolute, err := url.Parse(next); err == nil && absolute.Host == r.Host {
		next = absolute.RequestURI()
	}
	page := SignIn{Status: http.StatusOK, TakesToken: d.Tokens != nil, Next: ownPath(next)}
	if d.issuer.takesPeople() {
		page.IssuerLink = withNext(issuerPath, page.Next)
	}
	if denied, isDenied := errors.AsType[deniedError](problem); isDenied {
		page.Status, page.Problem = denied.status, denied.message
	} else if !page.TakesToken && page.IssuerLink == "" {
		page.Problem = "only programs can sign in here: for people, set TIEOUT_OIDC_CLIENT_ID or TIEOUT_ACCESS_TOKENS"
	}
	d.page(w, r, page)
}

func (d door) ask(w http.ResponseWriter, r *http.Request) {
	next := r.URL.Query().Get("next")
	if _, err := d.identify(r); err == nil {
		leadTo(w, next)
		return
	}
	d.show(w, r, next, nil)
}

func (d door) takeToken(w http.ResponseWriter, r *http.Request) {
	next := r.PostFormValue("next")
	token, isKnown := d.Tokens.find(strings.TrimSpace(r.PostFormValue("token")))
	if !isKnown {
		d.show(w, r, next, denial(http.StatusUnauthorized, "that token is not known"))
		return
	}
	d.beginSession(w, r, token.Caller, token.sessionKey(), next)
}

func (d door) signOut(w http.ResponseWriter, r *http.Request) {
	d.setCookie(w, r, sessionCookie, "", -1)
	leadTo(w, SignInPath)
}

func withNext(path, next string) string {
	if next == "/" {
		return path
	}
	return path + "?next=" + url.QueryEscape(next)
}

// leadTo does without http.Redirect, whose cleaning of the path could make it another site's address.
func leadTo(w http.ResponseWriter, next string) {
	w.Header().Set("Location", ownPath(next))
	w.WriteHeader(http.StatusSeeOther)
}

// ownPath returns the first page in place of anything that a browser could take for another site.
func ownPath(next string) string {
	isOdd := func(r rune) bool { return r == '\\' || unicode.IsControl(r) }
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsFunc(next, isOdd) || len(next) > 2000 {
		return "/"
	}
	return next
}
