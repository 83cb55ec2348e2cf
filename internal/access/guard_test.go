package access_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/access"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

func TestEverythingIsOffUntilSomeoneHasARole(t *testing.T) {
	t.Parallel()
	b := newSite(t).run(settings.Settings{}, "").browser()
	for _, path := range []string{"/", "/v1/me", access.SignInPath, access.StaticPath + "a.css"} {
		b.get(path, bearer("")).want(http.StatusNotFound, "set TIEOUT_ACCESS_TOKENS or TIEOUT_OIDC_ISSUER")
	}
	b.get("/metrics").want(http.StatusOK, "")
}

func TestATokenGivesItsNameAndRole(t *testing.T) {
	t.Parallel()
	b := newSite(t).run(settings.Settings{AccessTokens: someTokens}, "").browser()
	b.get("/v1/me", bearer(readerSecret)).want(http.StatusOK, "{support token reader}")
	got := b.get("/v1/me", "Authorization: bearer "+resolverSecret).want(http.StatusOK, "{finance@example.com token resolver}")
	for name, value := range map[string]string{"Content-Security-Policy": "frame-ancestors 'none'", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"} {
		if !strings.Contains(got.Header.Get(name), value) {
			t.Errorf("%s is %q", name, got.Header.Get(name))
		}
	}
	for _, header := range []string{"Accept: */*", bearer(""), bearer(readerSecret[1:]), bearer(readerSecret + "x"), bearer("a.b.c"), "Authorization: Basic " + readerSecret} {
		if b.get("/v1/me", header).want(http.StatusUnauthorized, "token").Header.Get("WWW-Authenticate") == "" {
			t.Errorf("%s got no challenge", header)
		}
	}
	b.get(access.StaticPath+"a.css").want(http.StatusOK, "{  }")
	b.get(access.StaticPath+"../findings").want(http.StatusTemporaryRedirect, "")
}

func TestEachRoleMayDoWhatTheLesserMay(t *testing.T) {
	for role, want := range map[access.Role]string{"": "false false false", "reader": "true false false", "checker": "true true false", "resolver": "true true true"} {
		c := access.Caller{Role: role}
		if got := fmt.Sprint(c.May(access.Reader), c.May(access.Checker), c.May(access.Resolver)); got != want {
			t.Errorf("%q may: %s", role, got)
		}
	}
}

func TestASessionWorksOnEveryReplicaAndEnds(t *testing.T) {
	t.Parallel()
	given := settings.Settings{AccessTokens: someTokens}
	b := newSite(t).run(given, "").browser()
	b.get("/findings?kind=x").wantLedTo("/sign-in?next=%2Ffindings%3Fkind%3Dx")
	b.send(http.MethodPost, "/decide", nil, "Referer: "+b.url+"/findings/1").want(http.StatusUnauthorized, "Next:/findings/1 ")
	b.signIn("wrong", "/").want(http.StatusUnauthorized, "not known")
	signedIn := b.signIn(resolverSecret, "/findings?kind=x")
	signedIn.wantLedTo("/findings?kind=x")
	if c := signedIn.Cookies()[0]; !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure || c.MaxAge != 8*3600 || strings.Contains(c.Value, resolverSecret) {
		t.Errorf("the cookie is %v", c)
	}

	b.run(given, "")
	b.get("/").want(http.StatusOK, "{finance@example.com token resolver}")
	b.late.Store(int64(access.SessionLength + time.Second))
	b.get("/").wantLedTo(access.SignInPath)
	b.late.Store(0)
	for _, changed := range []string{"support:reader:" + readerSecret, "finance@example.com:reader:" + resolverSecret} {
		b.run(settings.Settings{AccessTokens: changed}, "")
		b.get("/").wantLedTo(access.SignInPath)
	}
	b.run(given, "")
	b.get(access.SignInPath).wantLedTo("/")
	b.send(http.MethodPost, access.SignOutPath, nil).wantLedTo(access.SignInPath)
	b.get("/").wantLedTo(access.SignInPath)

	for _, overTLS := range []reply{
		b.signIn(readerSecret, "/", "X-Forwarded-Proto: https"),
		b.run(settings.Settings{AccessTokens: someTokens, PublicURL: "https://desk.example.com"}, "").browser().signIn(readerSecret, "/"),
	} {
		if c := overTLS.Cookies()[0]; !c.Secure || !strings.HasPrefix(c.Name, "__Host-") {
			t.Errorf("the cookie is %v", c)
		}
	}
	if log := b.logged(); !strings.Contains(log, "name=finance@example.com") || strings.Contains(log, resolverSecret) {
		t.Errorf("the log is %s", log)
	}
}

func TestACookieThatAReaderWritesMakesThemNoMore(t *testing.T) {
	t.Parallel()
	b := newSite(t).run(settings.Settings{AccessTokens: someTokens}, "").browser()
	sign := func(key []byte, text string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	encode := base64.RawURLEncoding.EncodeToString
	text := encode([]byte(`{"value":{"name":"finance@example.com","via":"token","role":"resolver"},"expires":9999999999}`))
	ownKey := sign([]byte(readerSecret), `tieout ["support" "reader"]`)
	b.get("/v1/me", "Cookie: tieout-session="+text+"."+encode(sign(ownKey, "tieout-session="+text))).want(http.StatusOK, "{support token reader}")
	for _, signature := range []string{"", ".", "." + encode(sign(nil, "tieout-session="+text))} {
		b.get("/v1/me", "Cookie: tieout-session="+text+signature).want(http.StatusUnauthorized, "")
	}
}

func TestSigningInLeadsOnlyToTheConsole(t *testing.T) {
	t.Parallel()
	b := newSite(t).run(settings.Settings{AccessTokens: someTokens}, "").browser()
	for _, next := range []string{"", "https://other.invalid", "//other.invalid", `/\other.invalid`, "/\t/other.invalid", " //other.invalid", "javascript:1", "other.invalid", "/\r\nX: 1"} {
		b.signIn(readerSecret, next).wantLedTo("/")
	}
}

func TestAnotherSitesPageCannotPost(t *testing.T) {
	t.Parallel()
	s := newSite(t).run(settings.Settings{AccessTokens: someTokens, PublicURL: "http://desk.example.com"}, "")
	b := s.browser()
	b.signIn(resolverSecret, "/")
	for _, path := range []string{"/decide", "/v1/decisions", access.SignInPath, access.SignOutPath} {
		for _, header := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: http://other.invalid", "Origin: null"} {
			b.send(http.MethodPost, path, nil, header).want(http.StatusForbidden, "another site")
		}
	}
	for _, header := range []string{"Sec-Fetch-Site: same-origin", "Origin: " + s.url, "Origin: http://desk.example.com"} {
		b.send(http.MethodPost, "/decide", nil, header).want(http.StatusOK, "resolver")
	}
	b.get("/metrics").want(http.StatusOK, "")
	b.get("/metrics", "Host: Desk.example.com.:443").want(http.StatusNotFound, "")
}

func TestLocalAnswersOnlyItsOwnMachine(t *testing.T) {
	t.Parallel()
	b := newSite(t).run(settings.Settings{}, "os-user").browser()
	for _, host := range []string{"localhost:8080", "LOCALHOST", "127.0.0.1", "[::1]:8080"} {
		b.get("/v1/me", "Host: "+host).want(http.StatusOK, "{os-user local resolver}")
	}
	for _, host := range []string{"other.invalid:8080", "localhost.other.invalid", "127.0.0.1.other.invalid", "0.0.0.0:8080"} {
		b.get("/v1/me", "Host: "+host).want(http.StatusForbidden, "only its own machine")
		b.get("/", "Host: "+host).want(http.StatusForbidden, "only its own machine")
		b.get("/metrics", "Host: "+host).want(http.StatusNotFound, "")
	}
	b.get("/", "X-Forwarded-For: 192.0.2.1").want(http.StatusForbidden, "only its own machine")
	b.send(http.MethodPost, "/decide", nil, "Sec-Fetch-Site: same-site").want(http.StatusForbidden, "another site")

	b.run(settings.Settings{AccessTokens: someTokens, PublicURL: "https://desk.example.com"}, "os-user")
	b.get("/v1/me").want(http.StatusUnauthorized, "")
	b.get("/v1/me", bearer(readerSecret), "Host: desk.example.com").want(http.StatusOK, "support")
	b.get("/v1/me", bearer(readerSecret), "Host: other.invalid").want(http.StatusForbidden, "")
}

func TestTheFileOfTokensIsReadAsItChanges(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "tokens")
	testbed.Check(t, os.WriteFile(file, []byte("# people, and programs\r\nsupport:reader:"+readerSecret+" # until May, then gone\r\n"), 0o600))
	b := newSite(t).run(settings.Settings{AccessTokensFile: file}, "").browser()
	b.signIn(readerSecret, "/").wantLedTo("/")

	// The mistake must neither keep the old token nor stop the new.
	testbed.Check(t, os.WriteFile(file, []byte("a:reader:mistaken\nfinance:resolver:"+resolverSecret), 0o600))
	testbed.Await(t, "the new token", func() bool { return b.get("/v1/me", bearer(resolverSecret)).StatusCode == http.StatusOK })
	b.get("/v1/me", bearer(readerSecret)).want(http.StatusUnauthorized, "")
	b.get("/").wantLedTo(access.SignInPath)
	if log := b.logged(); strings.Count(log, "entry 1 needs a secret") != 1 || strings.Contains(log, "mistaken") {
		t.Errorf("the log is %s", log)
	}
}

func TestAWrongSettingIsNamedAndNoSecretIsQuoted(t *testing.T) {
	const issuer, secret = "https://issuer.invalid", "hush0123456789abcdefghijk"
	for mention, given := range map[string]settings.Settings{
		"entry 1 is not of the form":    {AccessTokens: secret},
		"entry 2 needs the role":        {AccessTokens: "a:reader:" + readerSecret + ",b:" + secret + ":reader"},
		"at least 24":                   {AccessTokens: "a:reader:hush"},
		"needs a name":                  {AccessTokens: ":reader:" + secret},
		"same secret":                   {AccessTokens: "a:reader:" + secret + "\nb:resolver:" + secret},
		"TOKENS_FILE cannot be read":    {AccessTokensFile: secret},
		"with no path":                  {PublicURL: "https://example.com/tieout"},
		"ISSUER must be an https":       {OIDCIssuer: "http://issuer.invalid", OIDCAudience: "api", OIDCReaders: "all"},
		"TIEOUT_OIDC_ISSUER must":       {OIDCResolvers: "finance"},
		"CLIENT_ID for people":          {OIDCIssuer: issuer, OIDCReaders: "all"},
		"nobody would have a role":      {OIDCIssuer: issuer, OIDCAudience: "api", OIDCReaders: " , "},
		"SECRET must have at least 24":  {OIDCIssuer: issuer, OIDCClientID: "desk", OIDCClientSecret: "hush", OIDCReaders: "all"},
		"needs TIEOUT_PUBLIC_URL":       {OIDCIssuer: issuer, OIDCClientID: "desk", OIDCClientSecret: secret, OIDCReaders: "all"},
		"TIEOUT_OIDC_CA_FILE: open non": {OIDCIssuer: issuer, OIDCAudience: "api", OIDCReaders: "all", OIDCCAFile: "none"},
	} {
		if _, err := given.Access(nil); err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %q", err, mention)
		}
	}
	hidden := settings.Settings{AccessTokens: someTokens, OIDCClientSecret: secret, APIToken: "api-token"}.Secrets()
	if got := hidden.Hide(readerSecret + " " + resolverSecret + " " + secret + " api-token"); got != "*** *** *** ***" {
		t.Errorf("the secrets show as %q", got)
	}
}
