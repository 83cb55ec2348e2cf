package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/internal/health"
)

// outages takes each server away in turn from one replica, which must say so, wait and recover.
// A third of the traffic is published in each, or just after it where Kafka is what is down.
func outages(ctx context.Context, r *rig) error {
	r.fleet.scale(1)
	if err := r.fleet.awaitSharing(ctx, 1); err != nil {
		return err
	}
	kafkaDownDuring := func(ctx context.Context, meanwhile func()) error {
		r.kafka.kill(r.kafka.brokers...)
		meanwhile()
		return r.kafka.start(ctx, r.kafka.brokers...)
	}
	all := []outage{
		{"ClickHouse is down", health.ClickHouse, r.clickHouse.killedDuring},
		{"ClickHouse's disk is full", health.ClickHouse, r.clickHouse.fullDuring},
		{"Kafka is down", health.Kafka, kafkaDownDuring},
	}
	var begun atomic.Int64
	tasks, running := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		return r.feed.publish(running, *span, func() float64 { return float64(begun.Load()) / float64(len(all)) })
	})
	var failures error
	for _, o := range all {
		begun.Add(1)
		health.Sleep(running, time.Second) // so that work is in hand
		if err := o.endure(running, r.fleet.replicas(), *span/time.Duration(len(all))); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", o.name, err))
		}
	}
	return errors.Join(tasks.Wait(), failures)
}

type outage struct {
	name   string
	server health.Server
	during func(ctx context.Context, meanwhile func()) error
}

func (o outage) endure(ctx context.Context, replicas []*replica, length time.Duration) error {
	if len(replicas) == 0 {
		return errors.New("the replica has gone")
	}
	r := replicas[0]
	var observed error
	if err := o.during(ctx, func() { observed = o.observe(ctx, r, length) }); err != nil {
		return err
	}
	back := time.Now()
	err := await(ctx, "the replica's recovery", func() bool {
		code, _ := r.get(ctx, "/readyz")
		return code == http.StatusOK && r.hasJudgedUntil(ctx, back)
	})
	if err == nil {
		say("    ready and caught up %.1f s after it ended", time.Since(back).Seconds())
	}
	return errors.Join(observed, err)
}

func (o outage) observe(ctx context.Context, r *replica, length time.Duration) error {
	began, errorsBefore := time.Now(), r.serverErrors(ctx, o.server)
	var reason string
	err := await(ctx, "/readyz's naming the server", func() bool {
		code, body := r.get(ctx, "/readyz")
		_, reason, _ = strings.Cut("\n"+body, "\n"+string(o.server)+": ")
		reason, _, _ = strings.Cut(reason, "\n")
		return code == http.StatusServiceUnavailable && reason != ""
	})
	if err != nil {
		return err
	}
	say("%s: after %.1f s /readyz says %s: %.160s", o.name, time.Since(began).Seconds(), o.server, reason)

	lasting, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	quarters := medians(r.watchMemory(lasting), 4)
	errorsAfter := r.serverErrors(ctx, o.server)
	say("    errors rose from %d to %d; median MiB in each quarter of %.0f s: %.0f", errorsBefore, errorsAfter, length.Seconds(), quarters)
	switch code, _ := r.get(ctx, "/healthz"); {
	case code != http.StatusOK:
		return fmt.Errorf("/healthz gave %d", code)
	case errorsAfter <= errorsBefore:
		return errors.New("tieout_server_errors_total did not rise")
	case !isFlat(quarters[2], quarters[3]): // the client's buffers fill first
		return errors.New("memory kept growing")
	}
	return nil
}

// get returns a status of 0 if the replica does not answer.
func (r *replica) get(ctx context.Context, path string) (status int, body string) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.Addr+path, nil)
	if err != nil {
		return 0, ""
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close() //nolint:errcheck // it has been read
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func (r *replica) serverErrors(ctx context.Context, server health.Server) int {
	_, metrics := r.get(ctx, "/metrics")
	_, rest, _ := strings.Cut(metrics, fmt.Sprintf("tieout_server_errors_total{server=%q} ", server))
	value, _, _ := strings.Cut(rest, "\n")
	count, _ := strconv.Atoi(value)
	return count
}

func (r *replica) hasJudgedUntil(ctx context.Context, t time.Time) bool {
	return r.metric(ctx, "tieout_clock_timestamp_seconds") > float64(t.UnixMilli())/1000
}
