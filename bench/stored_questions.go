package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/testbed"
)

// askings is how many times a question is asked, each about another payment, since ClickHouse remembers where it found the last.
const askings = 9

// timeQuestions plants findings, and times what analysts and programs ask of a service at rest.
func (r *rig) timeQuestions(ctx context.Context, replica *testbed.Process) error {
	if err := replica.Stop(); err != nil {
		return err
	}
	if err := r.plantFindings(ctx, *openOrders*storedCopies/paymentsForAFinding/10*10); err != nil {
		return err
	}
	if err := cmp.Or(r.timeRollup(ctx), r.awaitMerges(ctx)); err != nil {
		return err
	}
	token := rand.Text()
	r.settings = append(r.settings, "TIEOUT_ACCESS_TOKENS=bench:resolver:"+token)
	replica, err := r.startRested(ctx)
	if err != nil {
		return err
	}
	views := []string{
		"payments WHERE reference = '$reference'", "payments WHERE order_id = '$order'", "events_of(reference = '$reference')", "timeline_of(reference = '$reference')",
		"open_findings", "exposure", "ageing", "time_to_clear", "open_findings_at(at = now64(3, 'UTC') - INTERVAL 7 DAY)", "match_rate", "provider_reliability",
		"batches", "coverage", "unmatched_lines",
	}
	paths := []string{
		"/v1/payments/$provider/$reference?account=$account", "/v1/explanation?text=$reference", "/v1/explanation?text=$order", "/v1/findings", "/v1/overview",
		"/", "/findings", "/payment?provider=$provider&account=$account&operation=payment&reference=$reference", "/deposits", "/rejected",
	}
	payments, err := r.samplePayments(ctx, askings*len(slices.Concat(views, paths)))
	if err != nil {
		return err
	}
	// Ignoring the columns has them worked out, which a bare count would not.
	query := func(from string) error {
		rows, err := r.count(ctx, "(SELECT * FROM "+from+") WHERE NOT ignore(*)")
		if err == nil && rows == 0 && strings.Contains(from, "= '") {
			err = fmt.Errorf("%s has no row", from)
		}
		return err
	}
	get := func(path string) error { return fetch(ctx, "http://"+replica.Addr+path, token) }
	var doubleCharges []*strings.Replacer
	for n := range askings {
		doubleCharges = append(doubleCharges, strings.NewReplacer("$reference", strconv.Itoa(n)))
	}
	month := time.Now().AddDate(0, 0, -20).Format("2006-01")
	return cmp.Or(
		timeEach(views, payments[:askings*len(views)], query),
		timeEach(paths, payments[askings*len(views):], get),
		timeEach([]string{"/v1/payments/" + probeProvider + "/$reference"}, doubleCharges, get),
		// These read every payment, so once is enough.
		timeEach([]string{"/v1/reports/" + month, "/v1/reports/" + month + "-01"}, payments[:2], get),
		timeEach([]string{"payments WHERE state IN ('unknown')", "settlement_summary WHERE day = today() - 20", "late_reports"}, payments[:3], query))
}

// samplePayments takes some from all over the store. Each fills in the names in a question.
func (r *rig) samplePayments(ctx context.Context, count int) (payments []*strings.Replacer, err error) {
	var provider, account, reference, order string
	err = r.db.Query(ctx, `SELECT provider, account, reference, order_id FROM payment_rows
		WHERE state != '' AND operation = 'payment' AND order_id != '' AND provider != ? ORDER BY cityHash64(reference) LIMIT ?`,
		[]any{probeProvider, count}, []any{&provider, &account, &reference, &order}, func() error {
			// The traffic's names need no quoting.
			payments = append(payments, strings.NewReplacer("$provider", provider, "$account", url.QueryEscape(account), "$reference", reference, "$order", order))
			return nil
		})
	if err == nil && len(payments) < count {
		err = fmt.Errorf("the store has only %d payments to ask about", len(payments))
	}
	return payments, err
}

// timeEach shares the payments out among the questions.
func timeEach(questions []string, payments []*strings.Replacer, ask func(string) error) error {
	each := len(payments) / len(questions)
	for i, question := range questions {
		var took []int64
		for _, payment := range payments[i*each:][:each] {
			began := time.Now()
			if err := ask(payment.Replace(question)); err != nil {
				return fmt.Errorf("%s: %w", question, err)
			}
			took = append(took, time.Since(began).Milliseconds())
		}
		slices.Sort(took)
		fmt.Printf("%d ms, and at most %d of %d, for %s\n", took[each/2], took[each-1], each, question)
	}
	return nil
}

func fetch(ctx context.Context, address, token string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	body, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || response.Request != request) {
		err = fmt.Errorf("%s answers %s: %.200s", response.Request.URL.Path, response.Status, body)
	}
	return err
}
