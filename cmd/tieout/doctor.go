package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/doctor"
)

const largestSample = 1_000_000

func examine(in *invocation) error {
	options := doctor.Options{Environment: os.Environ()}
	in.flags.Int64Var(&options.Sample, "sample", 10_000, "read the newest `N` records of each topic")
	in.flags.DurationVar(&options.Timeout, "timeout", time.Minute, "end within this `time`, whatever the servers do")
	format := in.flags.String("format", "table", "table or jsonl")
	if _, err := in.parseFlags(); err != nil {
		return err
	}
	show := map[string]func(io.Writer, []doctor.Result){"table": printExamination, "jsonl": printResultLines}[strings.ToLower(*format)]
	switch {
	case show == nil:
		return fmt.Errorf("--format is %q: choose table or jsonl", *format)
	case options.Sample < 1 || options.Sample > largestSample:
		return fmt.Errorf("--sample is %d: give a number from 1 to %d", options.Sample, largestSample)
	case options.Timeout < time.Second:
		return errors.New("--timeout is under a second: give a time such as 30s")
	}

	ctx, cancel := untilStopped()
	defer cancel()
	results := doctor.Examine(ctx, in.settings, options)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var outcome error
	if countResults(results, doctor.Failure) > 0 {
		outcome = errNotClean
	}
	out := bufio.NewWriter(in.stdout)
	show(out, results)
	return cmp.Or(out.Flush(), outcome)
}

func countResults(results []doctor.Result, level doctor.Level) (count int) {
	for _, r := range results {
		if r.Level == level {
			count++
		}
	}
	return count
}

func printExamination(w io.Writer, results []doctor.Result) {
	var area doctor.Area
	for _, r := range results {
		if r.Area != area {
			area = r.Area
			fmt.Fprintln(w, area)
		}
		level := string(r.Level)
		if r.Level == doctor.Failure || r.Level == doctor.Warning {
			level = strings.ToUpper(level)
		}
		if fmt.Fprintf(w, "  %-4s  %s\n", level, oneLine(r.Says)); r.Fix != "" {
			fmt.Fprintf(w, "        -> %s\n", oneLine(r.Fix))
		}
	}
	fmt.Fprintf(w, "\n%s and %s.\n", counted(countResults(results, doctor.Failure), "failure"), counted(countResults(results, doctor.Warning), "warning"))
}

func printResultLines(w io.Writer, results []doctor.Result) {
	for _, r := range results {
		line, _ := json.Marshal(r) // it holds only texts
		fmt.Fprintf(w, "%s\n", decode.EscapeControls(line))
	}
}
