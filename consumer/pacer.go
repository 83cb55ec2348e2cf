package consumer

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tieout/tieout/internal/health"
)

const (
	pacedEvents = 20_000
	// longestPace lets a file go on, slowly, past a service that is stuck or far behind.
	longestPace = 5 * time.Second
)

// pacer holds a large file to the speed of the service, so that live payments never queue behind much of it.
type pacer struct {
	admin  *kadm.Client
	names  Names
	events int
	// ends is where the topics ended one stretch ago.
	ends offsets
}

func newPacer(admin *kadm.Client, names Names) *pacer { return &pacer{admin: admin, names: names} }

// count notes an event. After each stretch of them it flushes, and waits until the stretch before has been read.
func (p *pacer) count(ctx context.Context, flush func(context.Context) error) error {
	if p.events++; p.events%pacedEvents != 0 {
		return nil
	}
	if err := flush(ctx); err != nil {
		return err
	}
	// Pacing is a courtesy: with no service running, or no right to ask about it, there is none.
	waiting, cancel := context.WithTimeout(ctx, longestPace)
	defer cancel()
	groups, err := p.admin.DescribeGroups(waiting, p.names.JudgeGroup())
	if err != nil || len(groups[p.names.JudgeGroup()].Members) == 0 {
		return ctx.Err()
	}
	target := p.ends
	p.ends, _ = listedOffsets(p.admin.ListEndOffsets(waiting, p.names.Attempts, p.names.Feed, p.names.Facts()))
	for {
		commits, _, err := p.names.commits(waiting, p.admin)
		if _, isShort := commits.short(target); err != nil || !isShort || !health.Sleep(waiting, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
}
