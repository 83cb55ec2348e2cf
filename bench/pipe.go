package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/go-faster/jx"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/reconcile"
)

const (
	// pipeCommand makes this program the bare pipe, which takes jobs as the peers do.
	pipeCommand = "serve-pipe"
	// pipeRows are in one insert, which is less than a second's worth.
	pipeRows     = 200_000
	pipeInserts  = 2
	pipeDecimals = 3
)

var (
	pipeTexts   = [...]string{"type", "provider", "account", "operation", "reference", "original_reference", "outcome", "status", "provider_id", "batch", "line", "currency", "order_id"}
	pipeAmounts = [...]string{"amount", "fee", "net", "order_amount"}
)

func servePipe(ctx context.Context) error {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var j job
		if _, err := fmt.Sscan(lines.Text(), &j.broker, &j.attempts, &j.feed, &j.partitions, &j.events, &j.name, &j.clickHouse); err != nil {
			return err
		}
		if err := pipe(ctx, j); err != nil {
			return err
		}
		fmt.Printf("%d\nended\n", time.Now().UnixMilli())
	}
	return nil
}

// pipe only consumes, decodes and inserts each event.
func pipe(ctx context.Context, j job) error {
	table := "CREATE TABLE events (" + strings.Join(pipeTexts[:], " String, ") + " String, " + strings.Join(pipeAmounts[:], " Int64, ") + ` Int64, at DateTime64(3))
		ENGINE = MergeTree ORDER BY reference SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1`
	if err := post(ctx, j.clickHouse, table, nil); err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(j.broker), kgo.ConsumeTopics(j.attempts, j.feed), kgo.DisableClientMetrics())
	if err != nil {
		return err
	}
	defer client.Close()

	inserts, ctx := errgroup.WithContext(ctx)
	inserts.SetLimit(pipeInserts)
	var rows eventColumns
	for left := j.events; left > 0; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return errors.Join(err, inserts.Wait())
		}
		for record := range fetches.RecordsAll() {
			if err := rows.add(record.Value); err != nil {
				return err
			}
			if left--; left > 0 && rows.at.Rows() < pipeRows {
				continue
			}
			block, err := rows.take()
			if err != nil {
				return err
			}
			inserts.Go(func() error { return post(ctx, j.clickHouse, "INSERT INTO events FORMAT Native", block) })
		}
	}
	return inserts.Wait()
}

// eventColumns holds events column by column.
type eventColumns struct {
	texts   [len(pipeTexts)]proto.ColStr
	amounts [len(pipeAmounts)]proto.ColInt64
	at      proto.ColDateTime64
	json    jx.Decoder
	// lastSize is that of the last block, for which the next has room at once.
	lastSize int
}

func (c *eventColumns) add(event []byte) error {
	var (
		texts   [len(pipeTexts)][]byte
		amounts [len(pipeAmounts)]int64
		at      time.Time
	)
	c.json.ResetBytes(event)
	err := c.json.ObjBytes(func(d *jx.Decoder, name []byte) error {
		value, err := d.StrBytes()
		if err != nil {
			return err
		}
		if i := indexOf(pipeTexts[:], name); i >= 0 {
			texts[i] = value
		} else if i := indexOf(pipeAmounts[:], name); i >= 0 {
			amounts[i], err = reconcile.ParseDecimal(string(value), pipeDecimals)
		} else if string(name) == "at" {
			err = at.UnmarshalText(value)
		}
		return err
	})
	for i, text := range texts {
		c.texts[i].AppendBytes(text)
	}
	for i, amount := range amounts {
		c.amounts[i].Append(amount)
	}
	c.at.AppendRaw(proto.DateTime64(at.UnixMilli()))
	return err
}

func indexOf(names []string, name []byte) int {
	for i := range names {
		if names[i] == string(name) {
			return i
		}
	}
	return -1
}

// take returns the events as a block in ClickHouse's Native format, and forgets them.
func (c *eventColumns) take() ([]byte, error) {
	input := proto.Input{{Name: "at", Data: c.at.WithPrecision(proto.PrecisionMilli)}}
	for i, name := range pipeTexts {
		input = append(input, proto.InputColumn{Name: name, Data: &c.texts[i]})
	}
	for i, name := range pipeAmounts {
		input = append(input, proto.InputColumn{Name: name, Data: &c.amounts[i]})
	}
	defer input.Reset()
	block := proto.Buffer{Buf: make([]byte, 0, c.lastSize+c.lastSize/4)}
	err := proto.Block{Columns: len(input), Rows: c.at.Rows()}.EncodeRawBlock(&block, 0, input)
	c.lastSize = len(block.Buf)
	return block.Buf, err
}

// post runs a statement over HTTP. The address has the credentials and the database in its query.
func post(ctx context.Context, address, statement string, data []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address+"&async_insert=0&query="+url.QueryEscape(statement), bytes.NewReader(data))
	if err != nil {
		return errors.Unwrap(err) // the wrapper quotes the password
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close() //nolint:errcheck // it has been read
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("ClickHouse answered: %s", answer)
	}
	return err
}
