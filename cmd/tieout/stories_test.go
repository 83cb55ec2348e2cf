package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/tieout/tieout/internal/testbed"
)

const storyPolicy = "testdata/stories/policy.yaml"

type story struct {
	name         string
	at           time.Time
	events, want []string
}

func loadStories(t *testing.T) []story {
	t.Helper()
	paths, _ := filepath.Glob("testdata/stories/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no stories")
	}
	var stories []story
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		testbed.Check(t, err)
		parts := map[string][]string{}
		for _, file := range archive.Files {
			parts[file.Name] = lines(string(file.Data))
		}
		at, err := time.Parse(time.RFC3339, parts["at"][0])
		testbed.Check(t, err)
		stories = append(stories, story{strings.TrimSuffix(filepath.Base(path), ".txtar"), at, parts["events.jsonl"], parts["want"]})
	}
	return stories
}

func (s story) random() *rand.Rand {
	return rand.New(rand.NewPCG(crc64.Checksum([]byte(s.name), crc64.MakeTable(crc64.ISO)), 0))
}

func (s story) hasRejects() bool {
	return slices.ContainsFunc(s.want, func(line string) bool { return strings.HasPrefix(line, "rejected") })
}

// scrambled returns the events in another order, some of them several times.
// Rejects are counted, so a story that has any is only shuffled.
func (s story) scrambled(random *rand.Rand) []string {
	events := slices.Clone(s.events)
	for _, event := range s.events {
		for !s.hasRejects() && random.IntN(2) == 0 {
			events = append(events, event)
		}
	}
	random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	return events
}

// checkRecord is a line of check --format jsonl.
type checkRecord struct {
	Record, ID, Reference, State, Kind, Action, Currency, Reason, Batch string

	OrderID   string `json:"order_id"`
	MatchedBy string `json:"matched_by"`
	AtRisk    string `json:"amount_at_risk"`
}

func checkRecords(t *testing.T, output string) []checkRecord {
	t.Helper()
	var records []checkRecord
	for _, line := range lines(output) {
		var r checkRecord
		testbed.Check(t, json.Unmarshal([]byte(line), &r))
		records = append(records, r)
	}
	return records
}

func asStoryLines(records []checkRecord) []string {
	var told []string
	rejected := 0
	for _, r := range records {
		switch r.Record {
		case "payment":
			told = append(told, fmt.Sprint("payment ", r.Reference, " ", r.State))
		case "finding":
			told = append(told, strings.TrimSpace(fmt.Sprintln("finding", cmp.Or(r.Reference, r.OrderID), r.Kind, r.Action, r.AtRisk, r.Currency)))
		default:
			rejected++
		}
	}
	if rejected > 0 {
		told = append(told, fmt.Sprint("rejected ", rejected))
	}
	return told
}

func TestStoriesThroughCheck(t *testing.T) {
	for _, s := range loadStories(t) {
		t.Run(s.name, func(t *testing.T) {
			wantCode := exitClean
			if slices.ContainsFunc(s.want, func(line string) bool { return !strings.HasPrefix(line, "payment") }) {
				wantCode = exitNotClean
			}
			events, random := s.events, s.random()
			for range 5 {
				file := writeFile(t, "events.jsonl", strings.Join(events, "\n"))
				got := tieout("check", "--config", storyPolicy, "--at", s.at.Format(time.RFC3339Nano), "--format", "jsonl", file)
				testbed.SameLines(t, "results", asStoryLines(checkRecords(t, got.stdout)), s.want)
				if got.code != wantCode || t.Failed() {
					t.Fatalf("got exit %d, want %d, for:\n%s\n%s", got.code, wantCode, strings.Join(events, "\n"), got.stderr)
				}
				events = s.scrambled(random)
			}
		})
	}
}
