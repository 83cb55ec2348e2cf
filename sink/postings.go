package sink

import (
	"context"
	"maps"
	"math/big"
	"slices"
	"sync"

	"github.com/tieout/tieout/reconcile"
)

// CompanyDay is that of a row of posting_rows, in SQL. It takes the zone's name.
const CompanyDay = "toInt32(if(quarter = 0, day, toDate(at, ?)))"

// summed remembers the sums of the payments that Tieout first heard of on each day, since most never change again.
type summed struct {
	sync.Mutex
	zone string
	days map[int32]summedDay
}

type summedDay struct {
	// digest is of the day's rows before they were added up. A merge may change it too, which costs only time.
	digest uint64
	sums   []reconcile.PostingSum
}

// SumPostings adds up every posting, by its day in a zone. The first call reads every payment, and later ones what has changed.
func (db *DB) SumPostings(ctx context.Context, zone string) (all []reconcile.PostingSum, err error) {
	db.summed.Lock()
	defer db.summed.Unlock()
	var (
		born    int32
		digest  uint64
		changed []string
	)
	days := map[int32]summedDay{}
	err = db.Query(ctx, "SELECT toInt32(toDate(born)) AS day, sum(intHash64(version)) FROM payment_rows GROUP BY day", nil, []any{&born, &digest}, func() error {
		if days[born] = db.summed.days[born]; days[born].digest != digest || db.summed.zone != zone {
			days[born], changed = summedDay{digest: digest}, append(changed, reconcile.Date(born).String())
		}
		return nil
	})
	if err == nil && len(changed) > 0 {
		err = db.sumDays(ctx, zone, changed, days)
	}
	if err != nil {
		return nil, err
	}
	db.summed.zone, db.summed.days = zone, days
	for _, born := range slices.Sorted(maps.Keys(days)) {
		all = append(all, days[born].sums...)
	}
	return all, nil
}

func (db *DB) sumDays(ctx context.Context, zone string, wanted []string, days map[int32]summedDay) error {
	var (
		born            int32
		s               reconcile.PostingSum
		currency, batch string
		minor           big.Int
	)
	return db.Query(ctx, `SELECT toInt32(toDate(born)), provider, account, currency, `+CompanyDay+`, toUInt8(measure), toInt32(day),
			toInt32(if(measure = 'settled', toDate(0), dated)), batch, toInt64(count()), sum(minor)
		FROM posting_rows WHERE toDate(born) IN (?) GROUP BY ALL`, []any{zone, wanted},
		[]any{&born, &s.Provider, &s.Account, &currency, (*int32)(&s.CompanyDay), (*uint8)(&s.Measure), (*int32)(&s.Day), (*int32)(&s.On), &batch, &s.Count, &minor}, func() error {
			s.Currency, _ = reconcile.ParseCurrency(currency)
			s.Batch, s.Amount = reconcile.LoadBatchName(batch), reconcile.AmountOf(&minor)
			days[born] = summedDay{days[born].digest, append(days[born].sums, s)}
			return nil
		})
}
