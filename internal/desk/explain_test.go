package desk_test

import (
	"testing"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
)

func TestADoubleChargeIsExplainedAndNeverRetried(t *testing.T) {
	o := newOffice(t, "")
	o.send(append(doubleCharge("R1"), event("R2", 0, `"outcome":"timeout"`), event("R2", 9, `"status":"not_found"`))...)
	e, err := o.Explain(t.Context(), desk.Search{Text: "R1"})
	testbed.Check(t, err)
	if s := e.Stories[0]; s.Charged != desk.ChargedTwice || len(s.Findings) != 1 || len(s.Timeline) != 3 || s.Payment.Retry.Advice != "do_not_retry" {
		t.Errorf("got %+v", e)
	}
	checked, err := o.Check(t.Context(), desk.PaymentQuery{Provider: "acme", Reference: "R2"})
	testbed.Check(t, err)
	if checked.Retry.Advice != "retry_same_reference" || checked.Call.Result != "no_status_client" || len(checked.Findings) != 1 {
		t.Errorf("got %+v", checked)
	}
}
