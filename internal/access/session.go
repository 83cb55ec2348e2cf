package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// SessionLength is how long a sign-in lasts.
const SessionLength = 8 * time.Hour

const sessionCookie, flowCookie = "tieout-session", "tieout-sign-in"

func deriveKey(secret string, boundTo ...string) []byte {
	return sign([]byte(secret), fmt.Sprintf("tieout %q", boundTo))
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// sealed is what a cookie holds. It is signed with a secret that every replica has, so none keeps any state.
type sealed[T Caller | flow] struct {
	Value   T     `json:"value"`
	Expires int64 `json:"expires"`
}

var cookieText = base64.RawURLEncoding

func seal[T Caller | flow](g *Guard, w http.ResponseWriter, r *http.Request, name string, key []byte, value T, life time.Duration) {
	content, _ := json.Marshal(sealed[T]{value, g.Now().Add(life).Unix()}) // it is all strings
	text := cookieText.EncodeToString(content)
	g.setCookie(w, r, name, text+"."+signatureOf(name, text, key), int(life.Seconds()))
}

func unseal[T Caller | flow](g *Guard, r *http.Request, name string, key []byte) (value T, isValid bool) {
	cookie, err := r.Cookie(g.cookieName(r, name))
	if err != nil {
		return value, false
	}
	text, signature, _ := strings.Cut(cookie.Value, ".")
	if !hmac.Equal([]byte(signature), []byte(signatureOf(name, text, key))) {
		return value, false
	}
	var s sealed[T]
	content, _ := cookieText.DecodeString(text) // nothing is then no JSON
	if json.Unmarshal(content, &s) != nil || g.Now().Unix() >= s.Expires {
		return value, false
	}
	return s.Value, true
}

func signatureOf(name, text string, key []byte) string {
	return cookieText.EncodeToString(sign(key, name+"="+text))
}

// isSecure may believe the header, since that can only make a cookie stricter.
func (g *Guard) isSecure(r *http.Request) bool {
	if g.PublicURL != nil && g.PublicURL.Scheme == "https" {
		return true
	}
	return r.Header.Get("X-Forwarded-Proto") == "https"
}

// cookieName has the prefix with which no other host of the domain can set the cookie.
func (g *Guard) cookieName(r *http.Request, name string) string {
	if g.isSecure(r) {
		return "__Host-" + name
	}
	return name
}

// setCookie is Lax, so that a link in a ticket, and the issuer's redirect, arrive with it.
func (g *Guard) setCookie(w http.ResponseWriter, r *http.Request, name, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: g.cookieName(r, name), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, Secure: g.isSecure(r), SameSite: http.SameSiteLaxMode,
	})
}

func (g *Guard) beginSession(w http.ResponseWriter, r *http.Request, caller Caller, key []byte, next string) {
	seal(g, w, r, sessionCookie, key, caller, SessionLength)
	g.Log.Info("signed in", "name", caller.Name, "via", caller.Via, "role", caller.Role)
	leadTo(w, next)
}

func (g *Guard) session(r *http.Request) (Caller, bool) {
	for _, token := range g.Tokens.current() {
		// Whoever holds a token can sign anything with it, so the cookie has no say in who they are.
		if _, isValid := unseal[Caller](g, r, sessionCookie, token.sessionKey()); isValid {
			return token.Caller, true
		}
	}
	if !g.issuer.takesPeople() {
		return Caller{}, false
	}
	return unseal[Caller](g, r, sessionCookie, g.issuer.key)
}
