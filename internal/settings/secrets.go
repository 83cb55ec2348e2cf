package settings

import (
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/access"
)

// Secrets returns the passwords, which a proxy in front of a server may echo into a client's errors.
func (s Settings) Secrets() decode.Secrets {
	secrets := slices.Concat(decode.BasicAuth(s.SchemaRegistryUser, s.SchemaRegistryPassword), decode.BasicAuth(s.KafkaSASLUser, s.KafkaSASLPassword),
		decode.BasicAuth(s.OIDCClientID, s.OIDCClientSecret), access.SecretsIn(s.AccessTokens), strings.Fields(s.APIToken))
	if options, err := clickhouse.ParseDSN(s.ClickHouseDSN); err == nil {
		secrets = append(secrets, decode.BasicAuth(options.Auth.Username, options.Auth.Password)...)
	}
	return secrets
}

func hidingInErrors(secrets decode.Secrets) func([]string, slog.Attr) slog.Attr {
	return func(_ []string, attribute slog.Attr) slog.Attr {
		if err, isError := attribute.Value.Any().(error); isError {
			return slog.String(attribute.Key, secrets.Hide(err.Error()))
		}
		return attribute
	}
}

// jsonLines is given one whole line of the log at a time.
type jsonLines struct{ to io.Writer }

func (w jsonLines) Write(line []byte) (int, error) {
	_, err := w.to.Write(decode.EscapeControls(line))
	return len(line), err
}
