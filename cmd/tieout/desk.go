package main

import (
	"context"
	"errors"

	"github.com/tieout/tieout/internal/api"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/service"
)

// openDesk returns the desk that the settings lead to: a service's, or one straight on ClickHouse and Kafka.
// It is closed when the command ends.
func (in *invocation) openDesk() (desk.Service, error) {
	in.secrets = in.settings.Secrets()
	switch s := in.settings; {
	case s.APIURL != "":
		secure, err := s.APITLS()
		return api.NewClient(s.APIURL, s.APIToken, secure), err
	case s.ClickHouseDSN != "":
		d, err := service.OpenDesk(context.Background(), s)
		if err == nil {
			in.atEnd = append(in.atEnd, d.DB)
		}
		return d, err
	}
	return nil, errors.New("say where Tieout is: set TIEOUT_API_URL (tieout local prints it) with TIEOUT_API_TOKEN, or else TIEOUT_CLICKHOUSE_DSN")
}
