package access_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

const (
	clientSecret = "client-0123456789abcdefgh"
	inFinance    = `"email":"a@example.com","email_verified":true,"groups":["staff","Finance Team"]`
)

// issuer holds a client to its secret, its redirect address and PKCE, and gives each code once.
type issuer struct {
	url    string
	key    *ecdsa.PrivateKey
	isDown atomic.Bool
	grants sync.Map
}

type grant struct {
	asked  url.Values
	claims string
}

func newKey() *ecdsa.PrivateKey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return key
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{key: newKey()}
	discovery := &oidctest.Server{Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: i.key.Public(), KeyID: "1", Algorithm: oidc.ES256}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case i.isDown.Load():
			http.Error(w, "down", http.StatusBadGateway)
		case r.Method == http.MethodPost:
			i.redeem(w, r)
		default:
			discovery.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	i.url = server.URL
	discovery.SetIssuer(i.url)
	return i
}

func (i *issuer) redeem(w http.ResponseWriter, r *http.Request) {
	stored, _ := i.grants.LoadAndDelete(r.FormValue("code"))
	g, isKnown := stored.(grant)
	id, secret, _ := r.BasicAuth()
	w.Header().Set("Content-Type", "application/json")
	if !isKnown || id != "desk" || secret != clientSecret || r.FormValue("redirect_uri") != g.asked.Get("redirect_uri") ||
		g.asked.Get("code_challenge_method") != "S256" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != g.asked.Get("code_challenge") {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":%q}`, r.Form.Encode()+secret)
		return
	}
	fmt.Fprintf(w, `{"access_token":"opaque","token_type":"Bearer","id_token":%q}`, i.sign(i.key, fmt.Sprintf(`"aud":"desk","nonce":%q,%s`, g.asked.Get("nonce"), g.claims)))
}

// sign gives a token for the API unless the claims say otherwise: of two with one name, the later stands.
func (i *issuer) sign(key *ecdsa.PrivateKey, claims string) string {
	return oidctest.SignIDToken(key, "1", oidc.ES256, fmt.Sprintf(`{"iss":%q,"sub":"s-1","aud":"api","exp":%d,%s}`, i.url, time.Now().Add(time.Hour).Unix(), claims))
}

// approve stands for a person who signs in at the issuer, and returns where they are sent back to.
func (i *issuer) approve(sent reply, claims string) string {
	sent.t.Helper()
	address, err := url.Parse(sent.location())
	testbed.Check(sent.t, err)
	asked, code := address.Query(), rand.Text()
	if !strings.HasPrefix(sent.location(), i.url) || asked.Get("scope") != "email openid profile" || asked.Get("nonce") == "" {
		sent.t.Fatalf("was sent to %q: %s", sent.location(), sent.body)
	}
	i.grants.Store(code, grant{asked, claims})
	return asked.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode()
}

func (i *issuer) settings(s *site) settings.Settings {
	return settings.Settings{
		PublicURL: s.url, OIDCIssuer: i.url, OIDCClientID: "desk", OIDCClientSecret: clientSecret, OIDCAudience: "api",
		OIDCReaders: "support, audit", OIDCCheckers: "checkout", OIDCResolvers: "Finance Team",
	}
}

func TestAPersonSignsInAtTheIssuer(t *testing.T) {
	t.Parallel()
	i, s := newIssuer(t), newSite(t)
	given := i.settings(s)
	i.isDown.Store(true)
	b := s.run(given, "").browser()
	b.get("/sign-in?next=/findings").want(http.StatusOK, "TakesToken:false Next:/findings IssuerLink:/sign-in/oidc?next=%2Ffindings")
	b.get("/sign-in/oidc").want(http.StatusServiceUnavailable, "cannot be reached")
	b.signIn("", "/").want(http.StatusUnauthorized, "")
	i.isDown.Store(false)

	back := i.approve(b.get("/sign-in/oidc?next=/findings"), inFinance)
	s.run(given, "") // another replica takes the code
	b.get(back).wantLedTo("/findings")
	b.get(back).want(http.StatusBadRequest, "did not begin in this browser")
	i.isDown.Store(true)
	s.run(given, "")
	b.get("/").want(http.StatusOK, "{a@example.com oidc resolver}")

	given.OIDCResolvers = "others"
	s.run(given, "")
	b.get("/").wantLedTo(access.SignInPath)
}

func TestASignInThatIsNotThisBrowsersOwnFails(t *testing.T) {
	t.Parallel()
	i, s := newIssuer(t), newSite(t)
	b, other := s.run(i.settings(s), "").browser(), s.browser()
	begin := func(claims string) string { return i.approve(b.get("/sign-in/oidc?next=//other.invalid"), claims) }

	theirs := i.approve(other.get("/sign-in/oidc"), inFinance)
	b.get(theirs).want(http.StatusBadRequest, "did not begin")
	_, ownState, _ := strings.Cut(begin(inFinance), "&")
	b.get(theirs).want(http.StatusBadRequest, "did not begin")
	theirCode, _, _ := strings.Cut(theirs, "&")
	b.get(theirCode+"&"+ownState).want(http.StatusUnauthorized, "did not sign you in")

	b.get(begin(inFinance+`,"nonce":"another"`)).want(http.StatusUnauthorized, "did not sign you in")
	b.get(begin(inFinance+`,"aud":"api"`)).want(http.StatusUnauthorized, "cannot be verified")
	b.get(begin(inFinance)+"&error=access_denied").want(http.StatusUnauthorized, "did not sign you in")
	b.get(begin(`"groups":["staff"]`)).want(http.StatusForbidden, "s-1 has no role here")
	slow := begin(inFinance)
	s.late.Store(int64(11 * time.Minute))
	b.get(slow).want(http.StatusBadRequest, "took too long")
	s.late.Store(0)
	b.get("/").wantLedTo(access.SignInPath)

	b.get(begin(inFinance)).wantLedTo("/")
	if log := s.logged(); !strings.Contains(log, "invalid_grant") || strings.Contains(log, clientSecret) {
		t.Errorf("the log is %s", log)
	}
}

func TestAProgramSendsTheIssuersToken(t *testing.T) {
	t.Parallel()
	i, s := newIssuer(t), newSite(t)
	given := i.settings(s)
	b := s.run(given, "").browser()
	with := func(claims string) reply { return b.get("/v1/me", bearer(i.sign(i.key, claims))) }

	with(inFinance).want(http.StatusOK, "{a@example.com oidc resolver}")
	with(`"groups":"audit","email":"a@example.com","email_verified":"true"`).want(http.StatusOK, "{a@example.com oidc reader}")
	with(`"groups":["support","checkout"],"email":"a@example.com"`).want(http.StatusOK, "{s-1 oidc checker}")
	with(inFinance+`,"email_verified":false`).want(http.StatusOK, "{s-1 oidc resolver}")
	for _, groups := range []string{`[]`, `null`, `""`, `"Finance"`, `["finance team"]`, `{"support":true}`, `"no support"`} {
		with(`"groups":`+groups).want(http.StatusForbidden, "has no role")
	}
	with(`"groups":"support","sub":""`).want(http.StatusForbidden, "no name")
	with(inFinance+`,"exp":1700000000`).want(http.StatusUnauthorized, "expired")
	with(inFinance+`,"aud":"desk"`).want(http.StatusUnauthorized, "cannot be verified")
	with(inFinance+`,"iss":"https://other.invalid"`).want(http.StatusUnauthorized, "cannot be verified")
	b.get("/v1/me", bearer(i.sign(newKey(), inFinance))).want(http.StatusUnauthorized, "cannot be verified")
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(i.sign(i.key, inFinance), ".")[1] + "."
	b.get("/v1/me", bearer(unsigned)).want(http.StatusUnauthorized, "cannot be verified")

	given.OIDCNameClaim = "azp"
	for name, claim := range map[string]string{
		"realm_access.roles":        `"realm_access":{"roles":["checkout"]}`,
		"https://example.com/roles": `"https://example.com/roles":["checkout"]`,
		"scope":                     `"scope":"openid checkout"`,
	} {
		given.OIDCRolesClaim = name
		s.run(given, "")
		with(`"azp":"payments",`+claim).want(http.StatusOK, "{payments oidc checker}")
	}

	given.OIDCRolesClaim, given.OIDCResolvers = "email", "a@example.com"
	s.run(given, "")
	with(inFinance).want(http.StatusOK, "resolver")
	with(inFinance+`,"email_verified":false`).want(http.StatusForbidden, "has no role")

	given.OIDCAudience = ""
	s.run(given, "")
	with(inFinance+`,"aud":"desk"`).want(http.StatusUnauthorized, "not known")
}
