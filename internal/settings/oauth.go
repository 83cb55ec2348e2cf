package settings

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/access"
)

// renewEarly allows for a broker whose clock is ahead.
const renewEarly = time.Minute

type tokenSource func() (*oauth2.Token, error)

func (f tokenSource) Token() (*oauth2.Token, error) { return f() }

func (s Settings) oauthBearer() (sasl.Mechanism, error) {
	extensions, err := parseExtensions(s.OAuthExtensions)
	if err != nil {
		return nil, err
	}
	var tokens oauth2.TokenSource = tokenSource(s.readToken)
	if s.OAuthTokenFile == "" {
		if tokens, err = s.grantedTokens(); err != nil {
			return nil, err
		}
	} else if s.OAuthTokenURL+s.OAuthScopes+s.OAuthAudience+s.OAuthCAFile+s.KafkaSASLUser+s.KafkaSASLPassword != "" {
		return nil, errors.New("TIEOUT_KAFKA_OAUTH_TOKEN_FILE is given beside a token endpoint's settings, or a user or password: remove one or the other")
	}
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		if err != nil {
			return oauth.Auth{}, fmt.Errorf("%w: %w", consumer.ErrCredentials, err)
		}
		return oauth.Auth{Token: token.AccessToken, Extensions: extensions}, nil
	}), nil
}

func (s Settings) readToken() (*oauth2.Token, error) {
	content, err := os.ReadFile(s.OAuthTokenFile)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		// The path is left out, in case it is the token itself.
		return nil, fmt.Errorf("TIEOUT_KAFKA_OAUTH_TOKEN_FILE cannot be read: %w", failure.Err)
	}
	words := strings.Fields(string(content))
	if len(words) != 1 {
		return nil, errors.New("TIEOUT_KAFKA_OAUTH_TOKEN_FILE must hold one token and nothing else")
	}
	return &oauth2.Token{AccessToken: words[0]}, nil
}

func (s Settings) grantedTokens() (oauth2.TokenSource, error) {
	if s.OAuthTokenURL == "" || s.KafkaSASLUser == "" || s.KafkaSASLPassword == "" {
		return nil, errors.New("OAUTHBEARER needs TIEOUT_KAFKA_OAUTH_TOKEN_FILE, or TIEOUT_KAFKA_OAUTH_TOKEN_URL " +
			"with the client's id and secret in TIEOUT_KAFKA_SASL_USER and TIEOUT_KAFKA_SASL_PASSWORD")
	}
	if err := checkTokenService("TIEOUT_KAFKA_OAUTH_TOKEN_URL", s.OAuthTokenURL); err != nil {
		return nil, err
	}
	secure, err := loadTLS("TIEOUT_KAFKA_OAUTH", s.OAuthCAFile, "", "")
	if err != nil {
		return nil, err
	}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, DisableKeepAlives: true},
		// A redirect would take the secret elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	grant := &clientcredentials.Config{ClientID: s.KafkaSASLUser, ClientSecret: s.KafkaSASLPassword, TokenURL: s.OAuthTokenURL, Scopes: list(s.OAuthScopes)}
	if s.OAuthAudience != "" {
		grant.EndpointParams = url.Values{"audience": {s.OAuthAudience}}
	}
	return oauth2.ReuseTokenSourceWithExpiry(nil, tokenSource(func() (*oauth2.Token, error) {
		ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
		defer cancel()
		token, err := grant.Token(ctx)
		if err != nil {
			return nil, s.explainGrant(err)
		}
		if token.Expiry.IsZero() { // it would be kept for ever
			token.Expiry = time.Now().Add(renewEarly + time.Minute)
		}
		return token, nil
	}), renewEarly), nil
}

// explainGrant drops a refusal's body, in which a server may quote the request, and the
// cause's type, which would pass for a failure of the broker.
func (s Settings) explainGrant(err error) error {
	cause, advice := err.Error(), "TIEOUT_KAFKA_OAUTH_TOKEN_URL and _CA_FILE"
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		cause = fmt.Sprintf("the token endpoint answered %d %.40q", refusal.Response.StatusCode, s.Secrets().Hide(refusal.ErrorCode))
		advice = "TIEOUT_KAFKA_SASL_USER and _PASSWORD, and TIEOUT_KAFKA_OAUTH_TOKEN_URL, _SCOPES and _AUDIENCE"
	}
	return fmt.Errorf("%s: check %s", s.Secrets().Hide(cause), advice)
}

func checkTokenService(variable, address string) error {
	u, err := url.Parse(address)
	if err == nil && u.Host != "" && u.User == nil && (u.Scheme == "https" || u.Scheme == "http" && access.IsLoopback(u.Hostname())) {
		return nil
	}
	return fmt.Errorf("%s must be an https address, or http to this machine, with no user in it", variable)
}

// extension is the form in RFC 7628.
var extension = regexp.MustCompile(`^([A-Za-z]+)=([ -~]+)$`)

func parseExtensions(text string) (map[string]string, error) {
	extensions := map[string]string{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		match := extension.FindStringSubmatch(strings.TrimSpace(pair))
		if match == nil || match[1] == "auth" {
			return nil, errors.New("TIEOUT_KAFKA_OAUTH_EXTENSIONS must be pairs such as logicalCluster=lkc-1, separated by commas, with only letters in each name and none called auth")
		}
		extensions[match[1]] = match[2]
	}
	return extensions, nil
}
