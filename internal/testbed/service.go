package testbed

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
)

// Settings returns those of a small replica of the deployment.
func (d Deployment) Settings() settings.Settings {
	return settings.Settings{
		KafkaBrokers: strings.Join(d.Cluster.Brokers, ","), ClickHouseDSN: d.DSN, HTTPAddr: "127.0.0.1:0", FactsPartitions: "4",
		AttemptsTopic: d.Names.Attempts, FeedTopic: d.Names.Feed, Group: d.Names.Group,
	}
}

// StartService runs a replica in this process, with its clock moved by shift, until stop is called or the test ends.
func StartService(t testing.TB, s settings.Settings, policy string, shift time.Duration) (addr string, stop func()) {
	t.Helper()
	replica, stop := RunService(t, s, policy, shift)
	return replica.Addr(), stop
}

// RunService is StartService for a test that needs the replica itself.
func RunService(t testing.TB, s settings.Settings, policy string, shift time.Duration) (_ *service.Service, stop func()) {
	t.Helper()
	file, err := policyfile.Parse("policy", []byte(policy), policyfile.ForService)
	Check(t, err)
	replica, err := service.Open(t.Context(), s, file, slog.New(slog.NewTextHandler(t.Output(), nil)))
	Check(t, err)
	replica.Clock.Shift = shift

	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- replica.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("the service failed: %v", err)
		}
		replica.Close()
	})
	t.Cleanup(stop)
	return replica, stop
}
