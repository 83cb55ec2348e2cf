package sink

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// blockRows is how many rows are sent at a time. The server joins the blocks of
// one insert into one part, and small ones let the driver reuse its buffers.
const blockRows = 2048

// column is one column of an insert.
type column[Row any] struct {
	name string
	// values returns a typed slice, which is valid until the next call.
	values func([]Row) any
}

func columnOf[Row, Value any](name string, value func(*Row) Value) column[Row] {
	var values []Value
	return column[Row]{name, func(rows []Row) any {
		values = slices.Grow(values[:0], len(rows))
		for i := range rows {
			values = append(values, value(&rows[i]))
		}
		return values
	}}
}

// insert stores rows. One that fails may have stored any of them.
func insert[Row any](ctx context.Context, db *DB, table string, rows []Row, columns ...column[Row]) error {
	return insertBlocks(ctx, db, table, slices.Chunk(rows, blockRows), columns...)
}

// inBlocks gathers rows that need not all be in memory at once.
func inBlocks[Row any](rows iter.Seq[Row]) iter.Seq[[]Row] {
	return func(yield func([]Row) bool) {
		var block []Row
		for row := range rows {
			if block = append(block, row); len(block) < blockRows {
				continue
			}
			if !yield(block) {
				return
			}
			block = block[:0]
		}
		if len(block) > 0 {
			yield(block)
		}
	}
}

func insertBlocks[Row any](ctx context.Context, db *DB, table string, blocks iter.Seq[[]Row], columns ...column[Row]) (err error) {
	var batch driver.Batch
	defer func() {
		if batch != nil {
			_ = batch.Close() // Send has the last word
		}
		if err != nil {
			err = fmt.Errorf("inserting into %s: %w", table, err)
		}
	}()
	for block := range blocks {
		if batch == nil {
			batch, err = db.conn.PrepareBatch(ctx, insertInto(table, columns))
		} else {
			err = batch.Flush() // It only writes. The server's verdict on all the blocks comes with Send.
		}
		for i := 0; err == nil && i < len(columns); i++ {
			err = batch.Column(i).Append(columns[i].values(block))
		}
		if err != nil {
			return err
		}
	}
	if batch == nil {
		return nil
	}
	return batch.Send()
}

func insertInto[Row any](table string, columns []column[Row]) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return "INSERT INTO " + table + " (" + strings.Join(names, ", ") + ")"
}
