package sink_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/testbed"
)

func TestClickHouseItselfEndsAPoolsLongQuery(t *testing.T) {
	t.Parallel()
	db := testbed.OpenDB(t, bed.NewDSN())
	pool, err := db.Pool(1, time.Second)
	testbed.Check(t, err)
	defer pool.Close() //nolint:errcheck // it was only read
	if err := pool.Exec(t.Context(), "SELECT sleepEachRow(0.1) FROM numbers(100) SETTINGS max_block_size = 1"); err == nil || !strings.Contains(err.Error(), "Timeout exceeded") {
		t.Errorf("the query gave %v", err)
	}
	testbed.SameLines(t, "the limit elsewhere", testbed.Rows(t, db, "SELECT getSetting('max_execution_time')"), []string{"0"})
}
