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
	days map[reconcile.Date]summedDay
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
	if db.summed.zone != zone {
		db.summed.zone, db.summed.days = zone, map[reconcile.Date]summedDay{}
	}
	var (
		born    reconcile.Date
		digest  uint64
		changed []reconcile.Date
	)
	digests := map[reconcile.Date]uint64{}
	err = db.Query(ctx, "SELECT toInt32(toDate(born)) AS heard, sum(intHash64(version)) FROM payment_rows GROUP BY heard ORDER BY heard", nil, []any{(*int32)(&born), &digest}, func() error {
		if digests[born] = digest; db.summed.days[born].digest != digest {
			changed = append(changed, born)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// A caller who gives up leaves what was done to the next.
	for some := range slices.Chunk(changed, 16) {
		sums, err := db.sumDays(ctx, zone, some)
		if err != nil {
			return nil, err
		}
		for _, born := range some {
			db.summed.days[born] = summedDay{digests[born], sums[born]}
		}
	}
	maps.DeleteFunc(db.summed.days, func(born reconcile.Date, _ summedDay) bool { return digests[born] == 0 })
	for _, day := range db.summed.days {
		all = append(all, day.sums...)
	}
	return all, nil
}

func (db *DB) sumDays(ctx context.Context, zone string, days []reconcile.Date) (map[reconcile.Date][]reconcile.PostingSum, error) {
	wanted := make([]string, len(days))
	for i, day := range days {
		wanted[i] = day.String()
	}
	sums := map[reconcile.Date][]reconcile.PostingSum{}
	var (
		born            reconcile.Date
		s               reconcile.PostingSum
		currency, batch string
		minor           big.Int
	)
	return sums, db.Query(ctx, `SELECT toInt32(toDate(born)), provider, account, currency, `+CompanyDay+`, toUInt8(measure), toInt32(day),
			toInt32(if(measure = 'settled', toDate(0), dated)), batch, toInt64(count()), sum(minor)
		FROM posting_rows WHERE toDate(born) IN (?) GROUP BY ALL`, []any{zone, wanted},
		[]any{(*int32)(&born), &s.Provider, &s.Account, &currency, (*int32)(&s.CompanyDay), (*uint8)(&s.Measure), (*int32)(&s.Day), (*int32)(&s.On), &batch, &s.Count, &minor}, func() error {
			s.Currency, _ = reconcile.ParseCurrency(currency)
			s.Batch, s.Amount = reconcile.LoadBatchName(batch), reconcile.AmountOf(&minor)
			sums[born] = append(sums[born], s)
			return nil
		})
}
