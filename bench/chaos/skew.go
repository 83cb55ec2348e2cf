package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
)

// A replica goes by the earlier of its own time and ClickHouse's. So a fast clock does not
// move its time, and a slow one moves it by the whole error, as a negative Clock.Shift does.
const slowClockFlag = "--serve-with-clock-slow-by"

func skewedReplicaCommand(slowBy time.Duration) (*exec.Cmd, error) {
	self, err := os.Executable()
	return exec.Command(self, slowClockFlag, slowBy.String()), err
}

// serveIfSkewedReplica does what `tieout run` does, and never returns, in a process of skewedReplicaCommand.
func serveIfSkewedReplica() {
	if len(os.Args) != 3 || os.Args[1] != slowClockFlag {
		return
	}
	ctx, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err := serveSkewed(ctx, os.Args[2])
	wasStopped := ctx.Err() != nil
	if cancel(); err != nil && !wasStopped {
		fmt.Fprintln(os.Stderr, "tieout:", err)
		os.Exit(2)
	}
	os.Exit(0)
}

func serveSkewed(ctx context.Context, slowBy string) error {
	skew, err := time.ParseDuration(slowBy)
	if err != nil {
		return err
	}
	s, err := settings.FromEnvironment()
	if err != nil {
		return err
	}
	policy, err := policyfile.Load(s.Config, policyfile.ForService)
	if err != nil {
		return err
	}
	log, err := s.Logger(os.Stderr)
	if err != nil {
		return err
	}
	replica, err := service.Open(ctx, s, policy, log)
	if err != nil {
		return err
	}
	defer replica.Close()
	replica.Clock.Shift = -skew
	log.Info("the clock is slow", "by", slowBy)
	return replica.Run(ctx)
}
