package sink

import (
	"cmp"
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

func (r *replicas) Exec(ctx context.Context, statement string, args ...any) error {
	return r.during(ctx, statement, func(s *session) error { return s.Exec(ctx, statement, args...) })
}

func (r *replicas) during(ctx context.Context, statement string, run func(*session) error) error {
	s, err := r.begin(ctx, statement)
	if err != nil {
		return err
	}
	return r.end(s, run(s))
}

func (r *replicas) QueryRow(ctx context.Context, query string, args ...any) driver.Row {
	return laterRow(func(use func(driver.Row) error) error {
		return r.during(ctx, query, func(s *session) error { return use(s.QueryRow(ctx, query, args...)) })
	})
}

// laterRow runs its query when it is read, so that it holds no session.
type laterRow func(use func(driver.Row) error) error

func (run laterRow) Err() error { return run(driver.Row.Err) }

func (run laterRow) Scan(into ...any) error {
	return run(func(row driver.Row) error { return row.Scan(into...) })
}

func (run laterRow) ScanStruct(into any) error {
	return run(func(row driver.Row) error { return row.ScanStruct(into) })
}

func (r *replicas) Query(ctx context.Context, query string, args ...any) (driver.Rows, error) {
	s, err := r.begin(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := s.Query(ctx, query, args...)
	if err != nil {
		return nil, r.end(s, err)
	}
	return sessionRows{rows, r, s}, nil
}

// sessionRows hold their session until they are closed, which must happen once.
type sessionRows struct {
	driver.Rows
	from    *replicas
	session *session
}

func (r sessionRows) Close() error { return r.from.end(r.session, cmp.Or(r.Rows.Close(), r.Err())) }

func (r *replicas) PrepareBatch(ctx context.Context, insert string, options ...driver.PrepareBatchOption) (driver.Batch, error) {
	s, err := r.begin(ctx, "") // it reads nothing
	if err != nil {
		return nil, err
	}
	batch, err := s.PrepareBatch(ctx, insert, options...)
	if err != nil {
		return nil, r.end(s, err)
	}
	return &sessionBatch{batch, r, s, errConnectionGone}, nil
}

// sessionBatch holds its session until it is closed, which must happen once.
type sessionBatch struct {
	driver.Batch
	from    *replicas
	session *session
	// outcome is nil only once the batch has been stored.
	outcome error
}

func (b *sessionBatch) Flush() error {
	err := b.Batch.Flush()
	b.outcome = cmp.Or(err, b.outcome)
	return err
}

func (b *sessionBatch) Send() error {
	b.outcome = b.Batch.Send()
	return b.outcome
}

func (b *sessionBatch) Close() error {
	return b.from.end(b.session, cmp.Or(b.outcome, b.Batch.Close()))
}
