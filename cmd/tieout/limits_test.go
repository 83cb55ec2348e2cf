package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/testbed"
)

// capped runs tieout with only so much memory, for only so long. Both bound a failure, and measure nothing.
func capped(t *testing.T, mebibytes int, args ...string) *exec.Cmd {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		mebibytes *= 5
	}
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, mebibytes<<10), os.Args[0]}, args...)...)
	cmd.Env = append(os.Environ(), asProgram+"=1", "GOMAXPROCS=2")
	return cmd
}

func compressed(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

// swelling is gzip of a start, and then of so many MiB of one letter.
func swelling(start, letter string, mebibytes int) string {
	return compressed(start) + strings.Repeat(compressed(strings.Repeat(letter, 1<<20)), mebibytes)
}

func archive(fill func(*zip.Writer)) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	fill(w)
	_ = w.Close()
	return packed.String()
}

func workbook(index, shared, rows string) string {
	return archive(func(w *zip.Writer) {
		for name, content := range map[string]string{
			"xl/workbook.xml": `<workbook><sheets><sheet name="a" id="1"/>` + index + `</sheets></workbook>`,
			"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="x/worksheet" Target="1.xml"/>` +
				`<Relationship Id="2" Type="x/sharedStrings" Target="2.xml"/></Relationships>`,
			"xl/1.xml": "<worksheet>" + rows + "</worksheet>", "xl/2.xml": "<sst>" + shared + "</sst>",
		} {
			part, _ := w.Create(name)
			_, _ = io.WriteString(part, content)
		}
	})
}

func TestAFilePastALimitIsRefusedInBoundedMemory(t *testing.T) {
	t.Parallel()
	repeat, good := strings.Repeat, event("acme", "R1", booked, hourAgo)
	const statement = "<Document><BkToCstmrStmt><Stmt>"
	members := func(count int) string {
		return archive(func(w *zip.Writer) {
			for range count {
				_, _ = w.CreateRaw(&zip.FileHeader{Name: "a"})
			}
		})
	}
	for name, c := range map[string]struct{ file, want string }{
		"a long line":        {swelling(`{"note":"`, "x", 16), "over the limit of 1 MiB"},
		"a long list item":   {swelling(`[{"note":"`, "x", 1024), "over the limit of 1 MiB"},
		"a list of spaces":   {swelling("[", " ", 1024), "over the limit of 1 MiB"},
		"deep JSON":          {good[:len(good)-1] + `,"x":` + repeat("[", 500_000), "depth"},
		"a long field":       {event("acme", repeat("x", 1025), booked, hourAgo), "reference: is over the limit of 1024 bytes"},
		"a large amount":     {strings.Replace(good, "25.00", "1e9999", 1), "the limit is 10^18"},
		"a long CSV row":     {swelling("date,amount,currency,text\n\"", "x", 1024), "over the limit of 1 MiB"},
		"a long XML text":    {swelling(statement+"<Id>", "x", 1024), "longer than 1 MiB"},
		"deep XML":           {statement + repeat("<a>", 1000), "nested more than 64 deep"},
		"a long MT940 line":  {swelling(":20:A\n:25:B\n:28C:1\n:60F:C270103EUR10,00\n:86:", "x", 1024), "longer than 64 KiB"},
		"gzip in gzip":       {compressed(compressed(compressed(compressed(good)))), "over the limit of 3 times"},
		"many members":       {members(10_001), "over the limit of 10000 files"},
		"a long index":       {members(250_000), "over the limit of 10000 files"},
		"a deep workbook":    {workbook(repeat("<a>", 8<<20), "", ""), "nested over the limit of 64"},
		"one sheet repeated": {workbook(repeat(`<sheet id="1"/>`, 9000), "", ""), "two sheets share their cells"},
		"a long cell":        {workbook("", "", "<row><c><v>"+repeat("1", 2<<20)), "over the limit of 1 MiB"},
		"shared text repeated": {
			workbook("", "<si><t>"+repeat("x", 900_000)+"</t></si>", "<row>"+repeat(`<c t="s"><v>0</v></c>`, 16_000)+"</row>"), "over the limit of 1 MiB",
		},
		"a large member": {
			archive(func(w *zip.Writer) { _, _ = w.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: 17 << 30}) }), "over the limit of 16 GiB",
		},
	} {
		cmd := capped(t, 512, "check", writeFile(t, "file", c.file))
		if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), c.want) || len(output) > 1000 {
			t.Errorf("%s: got %v and %.600s", name, err, output)
		}
	}
}

func TestAPolicyWhoseAliasesMultiplyIsRefusedInBoundedMemory(t *testing.T) {
	t.Parallel()
	multiplying := "[&a0 [x]"
	for i := range 40 {
		multiplying += fmt.Sprintf(", &a%d [*a%d, *a%[2]d]", i+1, i)
	}
	for _, body := range []string{multiplying + "]", "&a [*a]"} {
		cmd := capped(t, 512, "run")
		cmd.Env = append(cmd.Env, "TIEOUT_CONFIG="+writeFile(t, "policy.yaml",
			"providers: {a: {status: {url: 'http://127.0.0.1:1', mapping: {line: l}, request: {path: '/{reference}', body: "+body+"}}}}"))
		if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), "with its aliases written out") {
			t.Errorf("got %.600s", output)
		}
	}
}

// fixedBatch stands in for a producer's compressor, which would need the whole of a large batch in memory.
type fixedBatch string

func (b fixedBatch) Compress(*bytes.Buffer, []byte, ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	return []byte(b), kgo.CodecGzip
}

func TestTheServiceRejectsWhatIsPastALimitAndGoesOn(t *testing.T) {
	t.Parallel()
	answers := map[string]string{
		"/long": swelling(`{"a":"`, "x", 4096), "/crowded": compressed("[" + strings.Repeat("0,", 7<<20) + "0]"), "/deep": compressed(strings.Repeat("[", 1<<20)),
	}
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = io.WriteString(w, answers[r.URL.Path])
	}))
	t.Cleanup(provider.Close)
	policy := fmt.Sprintf(`providers: {stripe: {webhook: {secret: whsec}}, acme: {status: {url: %q, request: {path: "/{reference}"}, mapping: {status: state}}}}`, provider.URL)

	// Apache Kafka would itself refuse some of these.
	d := deploymentOn(t, ownKafka(t).Addr())
	produce := func(value string, options ...kgo.Opt) {
		client := d.client(append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(4<<20))...)
		testbed.Check(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: d.Names.Attempts, Value: []byte(value)}).FirstErr())
	}
	largeBatch := func() { produce(strings.Repeat("x", 500_000), kgo.WithCompressor(fixedBatch(swelling("", "x", 300)))) }
	produce(event("acme", "long", timedOut, hourAgo))
	largeBatch()
	produce(event("acme", "crowded", timedOut, hourAgo))
	produce(event("acme", "deep", timedOut, hourAgo))
	produce(`{"note":"` + strings.Repeat("x", 1<<20) + `"}`)
	produce(`{"x":` + strings.Repeat("[", 500_000))
	largeBatch()

	process, err := testbed.StartProcess(t.Context(), capped(t, 2048, "run"),
		append(d.Environment(), asProgram+"=1", "GOMAXPROCS=2", "TIEOUT_CONFIG="+writeFile(t, "policy.yaml", policy)))
	testbed.Check(t, err)
	t.Cleanup(func() {
		if process.Kill(); t.Failed() {
			t.Log(process.Log())
		}
	})
	response, err := http.Post("http://"+process.Addr+"/webhooks/stripe", "application/json", strings.NewReader(strings.Repeat(" ", 1<<20+1)))
	testbed.Check(t, err)
	if _ = response.Body.Close(); response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("a long webhook got %s", response.Status)
	}

	published := float64(time.Now().Unix() + 1)
	testbed.Await(t, "the clock to pass the last batch", func() bool { return metric(t, process.Addr, "tieout_clock_timestamp_seconds") > published })
	d.want("SELECT offset, extract(reason, 'limit of .*|depth') FROM rejected", "1 limit of 256 MiB", "4 limit of 1 MiB", "5 depth", "6 limit of 256 MiB")
	d.await("SELECT DISTINCT reference, extract(answer, '16 MiB|1000000 values|not JSON') FROM status_checks", "crowded 1000000 values", "deep not JSON", "long 16 MiB")
	testbed.Check(t, process.Stop())
}
