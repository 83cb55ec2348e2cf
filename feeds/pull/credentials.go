package pull

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Credentials are for AWS: keys, a web identity, or the machine's role. Nothing falls back to anything else.
type Credentials struct {
	AccessKey, SecretKey, SessionToken Secret
	WebIdentity                        *WebIdentity
	// InstanceRole asks the metadata service of the machine or container.
	InstanceRole bool
}

// WebIdentity is a token that a token service exchanges for a role's keys.
type WebIdentity struct {
	// TokenFile is read at each exchange, since Kubernetes renews it.
	TokenFile, Role, Endpoint string
	// Session names every exchange alike. Without it, each has a name of its own.
	Session string
}

// OwnRegion returns the AWS region that the environment names, if any.
func OwnRegion() string { return cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")) }

// AWSEndpoint returns the address of a service in a region.
func AWSEndpoint(service, region string) *url.URL {
	host := service + "." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		host += ".cn"
	}
	return &url.URL{Scheme: "https", Host: host}
}

// CredentialsFromEnvironment returns the environment's keys, else its web identity, else nothing.
// The token service is that of region, unless the environment names its own.
func CredentialsFromEnvironment(region string) Credentials {
	variable := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	keys := Credentials{
		AccessKey: Secret(variable("AWS_ACCESS_KEY_ID")), SecretKey: Secret(variable("AWS_SECRET_ACCESS_KEY")),
		SessionToken: Secret(variable("AWS_SESSION_TOKEN")),
	}
	if keys.AccessKey != "" && keys.SecretKey != "" {
		return keys
	}
	identity := WebIdentity{
		TokenFile: variable("AWS_WEB_IDENTITY_TOKEN_FILE"), Role: variable("AWS_ROLE_ARN"),
		Endpoint: cmp.Or(variable("AWS_ENDPOINT_URL_STS"), AWSEndpoint("sts", cmp.Or(OwnRegion(), region, "us-east-1")).String()),
	}
	if identity.TokenFile == "" {
		return Credentials{}
	}
	return Credentials{WebIdentity: &identity}
}

// Keys returns a function that gives the present keys, and renews them before they expire.
func (c Credentials) Keys(timeout time.Duration) func() (credentials.Value, error) {
	renewed := credentials.New(c.provider(timeout))
	return func() (credentials.Value, error) {
		keys, err := renewed.GetWithContext(nil)
		return keys, explainExchange(err)
	}
}

// explainExchange keeps a refusal's code and drops its message, in which a server may quote the token.
func explainExchange(err error) error {
	if refusal, ok := errors.AsType[credentials.ErrorResponse](err); ok {
		return fmt.Errorf("the web identity token was refused: %s", refusal.STSError.Code)
	}
	return err
}

func (c Credentials) provider(timeout time.Duration) credentials.Provider {
	// The library renews credentials outside the request's context, so its client needs a timeout of its own.
	client := &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	switch {
	case c.WebIdentity != nil && c.WebIdentity.Session != "":
		// Only this provider takes a session's name. Given a token file, it asks no metadata service.
		named := &credentials.IAM{Client: client, Endpoint: c.WebIdentity.Endpoint}
		named.EKSIdentity.TokenFile, named.EKSIdentity.RoleARN = c.WebIdentity.TokenFile, c.WebIdentity.Role
		named.EKSIdentity.RoleSessionName = c.WebIdentity.Session
		return named
	case c.WebIdentity != nil:
		return &credentials.STSWebIdentity{
			Client: client, STSEndpoint: c.WebIdentity.Endpoint, RoleARN: c.WebIdentity.Role, GetWebIDTokenExpiry: c.WebIdentity.token,
		}
	case c.InstanceRole:
		client.Transport = &http.Transport{DisableKeepAlives: true} // a proxy would answer with its own machine's role
		return &credentials.IAM{Client: client}
	}
	return &credentials.Static{Value: credentials.Value{
		AccessKeyID: string(c.AccessKey), SecretAccessKey: string(c.SecretKey), SessionToken: string(c.SessionToken),
		SignerType: credentials.SignatureV4,
	}}
}

func (w *WebIdentity) token() (*credentials.WebIdentityToken, error) {
	token, err := os.ReadFile(w.TokenFile)
	return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, err
}
