package settings

import (
	"context"
	"fmt"

	"github.com/tieout/tieout/feeds/registry"
)

// SchemaRegistry returns a registry that has answered, or nil if none is set.
func (s Settings) SchemaRegistry(ctx context.Context) (*registry.Registry, error) {
	if s.SchemaRegistryURL == "" {
		return nil, nil
	}
	secure, err := loadTLS("TIEOUT_SCHEMA_REGISTRY_TLS", s.SchemaRegistryCAFile, "", "")
	if err != nil {
		return nil, err
	}
	r, err := registry.New(registry.Settings{URL: s.SchemaRegistryURL, User: s.SchemaRegistryUser, Password: s.SchemaRegistryPassword, TLS: secure})
	if err == nil {
		err = r.Ping(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: check TIEOUT_SCHEMA_REGISTRY_URL, _USER, _PASSWORD and _TLS_CA_FILE", s.Secrets().HideIn(err))
	}
	return r, nil
}
