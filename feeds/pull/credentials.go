package pull

import (
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Credentials are for S3: keys, a web identity, or the machine's role. Nothing falls back to anything else.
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
}

func (c Credentials) provider(timeout time.Duration) credentials.Provider {
	// The library renews credentials outside the request's context, so its client needs a timeout of its own.
	client := &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	switch {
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
