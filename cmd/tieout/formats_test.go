package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/tools/txtar"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/tangle"
	"github.com/tieout/tieout/internal/testbed"
)

var writeSample = flag.String("write-sample", "", "write what this build stores to a sample `file`")

// sampleViews are columns that every release has.
const sampleViews = `
	SELECT concatWithSeparator(' ', 'payment', provider, operation, reference, state) FROM payments
	UNION ALL SELECT concatWithSeparator(' ', 'finding', id, kind, toString(amount_at_risk), currency) FROM open_findings
	UNION ALL SELECT concatWithSeparator(' ', 'batch', provider, batch, currency, toString(net), state) FROM batches
	UNION ALL SELECT concatWithSeparator(' ', 'events', type, toString(count()), toString(ifNull(sum(amount), 0))) FROM events GROUP BY type`

func (d *deployment) startOnDay(day int) replica {
	return d.start(tangle.Policy, time.Until(tangle.Start.UTC().AddDate(0, 0, day)))
}

// A sample is a database, facts that it has yet to judge, and what the views must then show. One of a release is never rewritten.
func TestEveryStoredSampleOpens(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/formats/*.txtar")
	if *writeSample != "" {
		testbed.Check(t, os.WriteFile(*writeSample, txtar.Format(makeSample(t)), 0o600))
		paths = []string{*writeSample}
	}
	if len(paths) == 0 {
		t.Fatal("there are no samples")
	}
	for _, path := range paths {
		sample, err := txtar.ParseFile(path)
		testbed.Check(t, err)
		d, server := newDeployment(t), newDeployment(t)
		database := d.DSN[strings.LastIndex(d.DSN, "/")+1:]
		server.exec("CREATE DATABASE " + database)
		for _, statement := range unquoted(t, sample.Files[0]) {
			server.exec(strings.ReplaceAll(statement, "sample.", database+"."))
		}
		d.startOnDay(42).stop()
		producer := d.client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
		for _, record := range unquoted(t, sample.Files[1]) {
			bundle := &kgo.Record{Topic: d.Names.Facts(), Partition: int32(record[0] - '0'), Value: []byte(record[1:])}
			testbed.Check(t, producer.ProduceSync(t.Context(), bundle).FirstErr())
		}
		d.startOnDay(43).rest()
		d.want(sampleViews, lines(string(sample.Files[2].Data))...)
	}
}

func unquoted(t *testing.T, file txtar.File) (texts []string) {
	for _, line := range lines(string(file.Data)) {
		text, err := strconv.Unquote(line)
		testbed.Check(t, err)
		texts = append(texts, text)
	}
	return texts
}

func quoted(name string, texts []string) txtar.File {
	file := txtar.File{Name: name}
	for _, text := range texts {
		file.Data = append(strconv.AppendQuote(file.Data, text), '\n')
	}
	return file
}

func makeSample(t *testing.T) *txtar.Archive {
	d := newDeployment(t)
	var events []string
	for _, e := range tangle.Events(7, 4) {
		if !e.Type.TakesBack() {
			events = append(events, string(decode.Encode(nil, &e)))
		}
	}
	play := func(day int, events []string) kadm.ListedOffsets {
		d.send(d.Names.Feed, events...)
		r := d.startOnDay(day)
		r.rest()
		r.stop()
		ends, err := kadm.NewClient(d.producer).ListEndOffsets(t.Context(), d.Names.Facts())
		testbed.Check(t, err)
		return ends
	}
	from := play(40, events[:len(events)*2/3])
	database := d.dump()
	unread := int64(0)
	play(41, events[len(events)*2/3:]).Each(func(end kadm.ListedOffset) { unread += end.Offset - from[end.Topic][end.Partition].Offset })

	var facts []string
	for reader := d.client(kgo.ConsumePartitions(from.KOffsets())); int64(len(facts)) < unread; {
		for r := range reader.PollFetches(t.Context()).RecordsAll() {
			facts = append(facts, fmt.Sprint(r.Partition)+string(r.Value))
		}
	}
	want := txtar.File{Name: "want", Data: []byte(strings.Join(slices.Sorted(slices.Values(d.rows(sampleViews))), "\n"))}
	return &txtar.Archive{Files: []txtar.File{quoted("database", database), quoted("facts", facts), want}}
}

// dump returns the statements that make the database again, under the name sample.
func (d *deployment) dump() (statements []string) {
	database := d.rows("SELECT currentDatabase()")[0]
	query := func(sql string) (texts []string) {
		var text string
		testbed.Check(d.t, d.db.Query(d.t.Context(), sql, nil, []any{&text}, func() error {
			texts = append(texts, strings.ReplaceAll(text, database+".", "sample."))
			return nil
		}))
		return texts
	}
	statements = query("SELECT create_table_query FROM system.tables WHERE database = currentDatabase() ORDER BY engine = 'View', name")
	for _, table := range query("SELECT name FROM system.tables WHERE database = currentDatabase() AND total_rows > 0") {
		rows := query("SELECT formatRowNoNewline('Values', *) FROM " + table + " FINAL")
		statements = append(statements, "INSERT INTO sample."+table+" VALUES "+strings.Join(rows, ", "))
	}
	return statements
}

func TestAnOlderBinaryRefusesNewerData(t *testing.T) {
	t.Parallel()
	for _, write := range []func(*deployment){
		func(d *deployment) { d.send(d.Names.Facts(), "\x02 a bundle of a later format") },
		func(d *deployment) {
			d.exec("INSERT INTO case_rows (hash, key, version, record) SELECT hash, key, version + 1, char(2) FROM case_rows")
			d.sendPayments(d.Names.Feed, confirmed, 0, 1)
		},
	} {
		d := newDeployment(t)
		d.sendPayments(d.Names.Attempts, booked, 0, 1)
		r := d.start("", 0)
		r.rest()
		r.stop()
		write(d)
		const stored = "SELECT count(), max(version) FROM case_rows FINAL"
		before := d.rows(stored)
		if err := spawn(t, d.Environment(), "run").Wait(); err == nil || !strings.Contains(err.Error(), "newer Tieout") {
			t.Errorf("got %v, want a refusal", err)
		}
		d.want(stored, before...)
	}
}
