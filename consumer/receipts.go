package consumer

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tieout/tieout/reconcile"
)

const (
	// receiptsLast is less than the shortest retention, after which a case may rightly be gone.
	receiptsLast      = 90 * 24 * time.Hour
	checkReceiptEvery = time.Second
)

func spellReceipt(r reconcile.Receipt) string {
	return fmt.Sprint(r.Hash, r.Version, time.Now().Unix())
}

// receipts returns those that the judges' commits carry.
func (h heardEchoes) receipts() (receipts []reconcile.Receipt) {
	for _, metadata := range h {
		var (
			r  reconcile.Receipt
			at int64
		)
		_, spelled, _ := strings.Cut(metadata, ";")
		if _, err := fmt.Sscan(spelled, &r.Hash, &r.Version, &at); err == nil && r.Version != 0 && time.Since(time.Unix(at, 0)) < receiptsLast {
			receipts = append(receipts, r)
		}
	}
	return receipts
}

// checkReceipt notices a database that is restored under a running judge, whose next commit would hide that.
func (l *loop) checkReceipt(ctx context.Context) error {
	if l.receipt == l.checkedReceipt || time.Since(l.receiptCheckedAt) < checkReceiptEvery {
		return nil
	}
	store := patientStore{l.Store, l.Health}
	holds, err := retried(ctx, store, "checking a receipt", func() (bool, error) { return l.Store.Holds(ctx, []reconcile.Receipt{l.checkedReceipt}) })
	if err == nil && !holds {
		l.wasRestored.Store(true)
		return errRestart
	}
	l.checkedReceipt, l.receiptCheckedAt = l.receipt, time.Now()
	return err
}
