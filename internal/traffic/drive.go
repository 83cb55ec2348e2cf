package traffic

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// Publish publishes all of the traffic's events.
func (t Traffic) Publish(ctx context.Context, cluster consumer.Cluster, names consumer.Names) (int, error) {
	return Publish(ctx, cluster, names, t.Events())
}

// Publish writes events to the input topics, and returns how many there were.
func Publish(ctx context.Context, cluster consumer.Cluster, names consumer.Names, events iter.Seq[*reconcile.Event]) (int, error) {
	publisher, err := consumer.NewPublisher(ctx, cluster, names)
	if err != nil {
		return 0, err
	}
	defer publisher.Close()
	count := 0
	for e := range events {
		if err := publisher.Publish(ctx, e); err != nil {
			return count, err
		}
		count++
	}
	return count, publisher.Flush(ctx)
}

// Metrics holds a replica's metrics by name, each summed over its labels.
type Metrics map[string]float64

// Scrape reads the metrics of the replica that serves at addr.
func Scrape(ctx context.Context, addr string) (Metrics, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it has been read
	body, err := io.ReadAll(response.Body)

	metrics := Metrics{}
	for line := range strings.Lines(string(body)) {
		if end := strings.IndexAny(line, " {"); end > 1 {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			metrics[line[:end]] += value
		}
	}
	return metrics, err
}

// AwaitRest waits until the replicas at addrs, whose clocks are shifted as
// given, have judged all that was published and have nothing more to do. It
// goes by their metrics, not by their answers, and returns when they last wrote.
func AwaitRest(ctx context.Context, shift time.Duration, addrs ...string) (lastWrite time.Time, err error) {
	judged := -1.0
	isLater := func(seconds float64) bool { return time.UnixMilli(int64(seconds * 1000)).Add(-shift).After(lastWrite) }
	for health.Sleep(ctx, 50*time.Millisecond) {
		total, tied, atRest := 0.0, 0.0, true
		for _, addr := range addrs {
			metrics, err := Scrape(ctx, addr)
			if err != nil {
				return lastWrite, err
			}
			total += metrics["tieout_cases_judged_total"]
			tied = max(tied, metrics["tieout_tied_timestamp_seconds"])
			atRest = atRest && isLater(metrics["tieout_clock_timestamp_seconds"]) && metrics["tieout_rejudging"]+metrics["tieout_status_checks_waiting"] == 0
		}
		if total != judged {
			judged, lastWrite = total, time.Now()
		} else if atRest && isLater(tied) {
			return lastWrite, nil
		}
	}
	return lastWrite, fmt.Errorf("waiting for the service to catch up: %w", context.Cause(ctx))
}
