package settings

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/access"
)

// Access returns who may use the API and the console.
func (s Settings) Access(log *slog.Logger) (access.Config, error) {
	config := access.Config{Log: log, Now: time.Now}
	var tokensErr, urlErr, oidcErr error
	if s.AccessTokens+s.AccessTokensFile != "" {
		config.Tokens, tokensErr = access.LoadTokens(s.AccessTokens, s.AccessTokensFile, log)
	}
	config.PublicURL, urlErr = s.publicURL()
	config.OIDC, oidcErr = s.oidc()
	return config, cmp.Or(tokensErr, urlErr, oidcErr)
}

// WithAccessOf returns the settings with another's tokens, issuer and public address.
func (s Settings) WithAccessOf(other Settings) Settings {
	for field, value := range reflect.ValueOf(&s).Elem().Fields() {
		if strings.HasPrefix(field.Name, "Access") || strings.HasPrefix(field.Name, "OIDC") || field.Name == "PublicURL" {
			value.Set(reflect.ValueOf(other).FieldByIndex(field.Index))
		}
	}
	return s
}

func (s Settings) publicURL() (*url.URL, error) {
	if s.PublicURL == "" {
		return nil, nil
	}
	u, err := url.Parse(strings.ToLower(strings.TrimSuffix(s.PublicURL, "/")))
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || u.String() != u.Scheme+"://"+u.Host {
		return nil, errors.New("TIEOUT_PUBLIC_URL must be an address such as https://tieout.example.com, with no path")
	}
	return u, nil
}

func (s Settings) oidc() (*access.OIDC, error) {
	members := s.OIDCReaders + s.OIDCCheckers + s.OIDCResolvers
	if s.OIDCIssuer+s.OIDCClientID+s.OIDCClientSecret+s.OIDCAudience+members == "" {
		return nil, nil
	}
	if err := checkTokenService("TIEOUT_OIDC_ISSUER", s.OIDCIssuer); err != nil {
		return nil, err
	}
	switch forPeople := s.OIDCClientID != ""; {
	case !forPeople && s.OIDCAudience == "":
		return nil, errors.New("TIEOUT_OIDC_ISSUER needs TIEOUT_OIDC_CLIENT_ID for people, or TIEOUT_OIDC_AUDIENCE for programs")
	case len(values(members)) == 0:
		return nil, errors.New("nobody would have a role, since an account at the issuer gives none: set TIEOUT_OIDC_READERS, _CHECKERS or _RESOLVERS")
	case forPeople && len(s.OIDCClientSecret) < access.LeastSecretLength:
		return nil, fmt.Errorf("TIEOUT_OIDC_CLIENT_SECRET must have at least %d characters, since it also signs sessions", access.LeastSecretLength)
	case forPeople && s.PublicURL == "":
		return nil, errors.New("TIEOUT_OIDC_CLIENT_ID needs TIEOUT_PUBLIC_URL, to which the issuer sends people back")
	}
	secure, err := loadTLS("TIEOUT_OIDC", s.OIDCCAFile, "", "")
	return &access.OIDC{
		Issuer: s.OIDCIssuer, TLS: secure, ClientID: s.OIDCClientID, ClientSecret: s.OIDCClientSecret, Audience: s.OIDCAudience,
		Scopes:    list(cmp.Or(s.OIDCScopes, defaults.OIDCScopes)),
		NameClaim: cmp.Or(s.OIDCNameClaim, defaults.OIDCNameClaim), RolesClaim: cmp.Or(s.OIDCRolesClaim, defaults.OIDCRolesClaim),
		Members: map[access.Role][]string{access.Reader: values(s.OIDCReaders), access.Checker: values(s.OIDCCheckers), access.Resolver: values(s.OIDCResolvers)},
	}, err
}

// betweenCommas keeps the spaces inside a value, which a group's name may have.
var betweenCommas = regexp.MustCompile(`[^,\s]([^,]*[^,\s])?`)

func values(text string) []string { return betweenCommas.FindAllString(text, -1) }

// APITLS returns the certificates for TIEOUT_API_URL, once it is sure that a token may be sent there.
func (s Settings) APITLS() (*tls.Config, error) {
	if err := checkTokenService("TIEOUT_API_URL", s.APIURL); err != nil {
		return nil, err
	}
	return loadTLS("TIEOUT_API", s.APICAFile, "", "")
}
