package consumer

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// erase has the judges rewrite each case that still names a counterparty. When none is left, it removes
// the earlier versions of those cases and the rejected payloads that name it, and reports that it is done.
func (t *tier) erase(ctx context.Context, erasure *reconcile.Fact) (done bool, err error) {
	if stillNamed, err := t.spread(ctx, erasure, t.Store.CasesNaming); err != nil || stillNamed {
		return false, err
	}
	pseudonym := erasure.Imported.File
	var scrubbed []reconcile.Rejected
	err = t.Store.EachRejected(ctx, func(r reconcile.Rejected, _ time.Time) error {
		if scrub(&r, []string{pseudonym}) {
			scrubbed = append(scrubbed, r)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	return true, t.Store.PurgeErased(ctx, pseudonym, scrubbed)
}

var jsonValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\d+`)

// scrub drops the payload of a reject in which some value is an erased counterparty. The rest of it is about them too.
func scrub(r *reconcile.Rejected, erased []string) bool {
	if len(erased) == 0 || !slices.ContainsFunc(jsonValue.FindAllString(r.Payload, -1), func(value string) bool {
		if value[0] == '"' {
			value = strings.TrimSpace(decode.Unquote(value))
		}
		return slices.Contains(erased, reconcile.Pseudonym(value))
	}) {
		return false
	}
	r.Reason, r.Payload = "the record names a counterparty that has been erased", ""
	return true
}
