package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

const peersDir = "bench/peers"

// peerKinds are the findings that the peers look for.
var peerKinds = map[string]bool{
	"duplicate_charge": true, "duplicate_order": true, "duplicate_settlement": true,
	"orphaned_timeout": true, "settlement_mismatch": true, "missing_settlement": true,
}

// job is one line of a worker's standard input.
type job struct {
	broker, attempts, feed string
	partitions, events     int
	// name is that of the database, and prefixes the job's own topics and groups.
	name, clickHouse string
}

func buildPeers(ctx context.Context) error {
	if output, err := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--strict-checksums", "--file", peersDir, "package").CombinedOutput(); err != nil {
		return fmt.Errorf("building the peers, which needs Maven and the repository's root as the working folder: %w: %s", err, output)
	}
	return nil
}

func javaPeer(ctx context.Context, module, scratch string) (*exec.Cmd, error) {
	target := filepath.Join(peersDir, module, "target")
	libraries, err := os.ReadFile(filepath.Join(target, "classpath"))
	return exec.CommandContext(ctx, "java", "-XX:+UseParallelGC", "-Xms2g", "-Xmx2g", "-Xmn1g", "-XX:+UseTransparentHugePages", "-XX:-UsePerfData",
		"-Djava.io.tmpdir="+scratch, "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
		"-cp", filepath.Join(target, "classes")+string(filepath.ListSeparator)+string(libraries), "tieout.peers."+module+".Main"), err
}

// worker is a peer or the bare pipe. It answers each job with the time of its last insert, then with a line once the job has ended.
type worker struct {
	cmd     *exec.Cmd
	jobs    io.Writer
	answers *bufio.Scanner
	log     strings.Builder
}

func startWorker(cmd *exec.Cmd) (w *worker, err error) {
	w = &worker{cmd: cmd}
	cmd.Stderr = &w.log
	if w.jobs, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.answers = bufio.NewScanner(answers)
	return w, cmd.Start()
}

func (w *worker) run(j job) (lastInsert time.Time, err error) {
	if _, err := fmt.Fprintln(w.jobs, j.broker, j.attempts, j.feed, j.partitions, j.events, j.name, j.clickHouse); err != nil {
		return lastInsert, err
	}
	answer, err := w.answer()
	if err != nil {
		return lastInsert, err
	}
	milliseconds, err := strconv.ParseInt(answer, 10, 64)
	return time.UnixMilli(milliseconds), err
}

func (w *worker) answer() (string, error) {
	if !w.answers.Scan() {
		w.kill()
		return "", fmt.Errorf("it ended early (%s):\n%s", w.cmd.ProcessState, &w.log)
	}
	return w.answers.Text(), nil
}

func (w *worker) kill() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
}

// forPeers returns what the peers must find of what was planted. They advise nothing, so no payment is safe to retry.
func forPeers(planted traffic.Result) traffic.Result {
	wanted := traffic.NewResult()
	for reference, state := range planted.States {
		wanted.States[reference] = strings.Replace(state, "safe_to_retry", "failed", 1)
	}
	for f, count := range planted.Findings {
		if f.Action = ""; peerKinds[f.Kind] {
			wanted.Findings[f] += count
		}
	}
	return wanted
}

func (r *rig) foundByPeer(ctx context.Context, database string) (traffic.Result, error) {
	var (
		found                  = traffic.NewResult()
		reference, state, code string
		f                      traffic.Finding
		atRisk                 int64
	)
	err := r.db.Query(ctx, "SELECT reference, state FROM "+database+".payments FINAL", nil, []any{&reference, &state}, func() error {
		found.States[reference] = state
		return nil
	})
	if err != nil {
		return found, err
	}
	return found, r.db.Query(ctx, "SELECT if(reference = '', order_id, reference), kind, amount_at_risk, currency FROM "+database+".findings FINAL WHERE open",
		nil, []any{&f.Subject, &f.Kind, &atRisk, &code}, func() error {
			currency, _ := reconcile.ParseCurrency(code)
			f.AtRisk = reconcile.Money{Amount: reconcile.Minor(atRisk), Currency: currency}.String()
			found.Findings[f]++
			return nil
		})
}
