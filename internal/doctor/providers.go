package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tieout/tieout/feeds/call"
	"github.com/tieout/tieout/feeds/poll"
	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/feeds/status"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

func (e *exam) startLookups(r *round) {
	for _, account := range e.policy.Accounts {
		ladders := e.policy.Policy.For(account.ID.Provider).Lookups[account.ID.Account].Ladders
		r.start(inProviders, "asking "+account.ID.String(), func(ctx context.Context, n *notes) {
			for _, operation := range slices.Sorted(maps.Keys(ladders)) {
				// A second refusal would say nothing new, and might lock the account.
				if !lookUp(ctx, n, account, operation) {
					return
				}
			}
		})
	}
}

// lookUp asks about a payment that cannot exist, and reports whether the provider answered.
func lookUp(ctx context.Context, n *notes, account status.Account, operation reconcile.Operation) bool {
	ctx, cancel := context.WithTimeout(ctx, account.Timeout)
	defer cancel()
	madeUp := "doctor" + rand.Text()[:10]
	statuses, err := account.Client.Lookup(ctx, status.Question{ProviderID: madeUp, Identity: reconcile.Identity{
		Subject: reconcile.SubjectPayment, Operation: operation, Provider: account.ID.Provider, Account: account.ID.Account, Reference: madeUp,
	}})
	what := fmt.Sprintf("%s: a status check of a made-up %s", account.ID, operation)
	_, isTurnedDown := errors.AsType[call.RefusalError](err)
	switch exists := slices.ContainsFunc(statuses, func(f reconcile.Fact) bool { return f.Status != reconcile.StatusNotFound }); {
	case exists:
		n.add(Failure, "check that status.request names the payment, and that status.mapping reads the reference from the answer",
			"%s came back as %s, so real ones may get another payment's answer", what, statuses[0].Status)
	case err == nil:
		n.ok("%s was answered", what)
	case isTurnedDown, errors.Is(err, status.ErrUnusable):
		n.add(Warning, "check status.url, and status.not_found where you wrote the request; a provider may also just dislike the reference's form",
			"%s got no clear answer: %v", what, err)
	default:
		reportCall(n, what, "status", err)
		return false
	}
	return true
}

func reportCall(n *notes, what, section string, err error) {
	_, mustWait := errors.AsType[call.SlowDownError](err)
	switch {
	case call.Failure(err) == "refused":
		n.add(Failure, "check the credentials under "+section+" in the policy, the variables that they read, and that they are for this url",
			"%s had its credentials refused: %v", what, err)
	case mustWait:
		n.add(Warning, "try again later, or lower "+section+".rate", "%s was put off: %v", what, err)
	default:
		n.add(Failure, "check "+section+" in the policy, and that the provider is up and can be reached from here", "%s failed: %v", what, err)
	}
}

func (e *exam) startFeeds(r *round, db *sink.DB) {
	for _, feed := range e.policy.Feeds {
		r.start(inProviders, "reading the feed of "+feed.Account.String(), func(ctx context.Context, n *notes) {
			var positions map[reconcile.AccountID]reconcile.FeedPosition
			if db != nil {
				positions, _ = db.FeedPositions(ctx) // without them, the first page is read
			}
			what := feed.Account.String() + ": a page of the feed"
			events, rejected, err := poll.Try(ctx, e.policy.Policy, feed, positions)
			if err != nil {
				reportCall(n, what, "feed", err)
				return
			}
			for i := range events {
				e.sample.add(&events[i])
			}
			for i := range rejected {
				rejected[i].Origin = reconcile.Origin{} // it is a digest, and leads nowhere
			}
			if len(events)+len(rejected) == 0 {
				n.ok("%s was answered, with nothing new", what)
			} else {
				reportDecoding(n, what+" gave "+words.Counted(len(events), "event"), "mend feed.mapping in the policy", len(events), rejected)
			}
		})
	}
}

func (e *exam) startSources(r *round) {
	for _, source := range e.policy.Sources {
		r.start(inProviders, "listing source "+source.Name, func(ctx context.Context, n *notes) {
			section := "sources." + source.Name
			switch all, matching, err := pull.Try(ctx, &source); {
			case err != nil:
				n.add(Failure, "check "+section+" in the policy, and that its user may list and read files", "source %s failed: %v", source.Name, err)
			case matching == 0:
				n.add(Warning, "check the folder and match of "+section+", unless no file has come yet", "source %s has %s, and none matches", source.Name, words.Counted(all, "file"))
			default:
				n.ok("source %s can be read, and has %s, %s matching", source.Name, words.Counted(all, "file"), words.Thousands(matching))
			}
		})
	}
}

func (e *exam) listWebhooks(n *notes) {
	var accounts []string
	for _, endpoint := range e.policy.Webhooks {
		accounts = append(accounts, endpoint.Account.String())
	}
	if slices.Sort(accounts); len(accounts) > 0 {
		n.note("webhooks are taken from %s: only a delivery can show that a secret is right, in tieout_webhooks_total", words.Listed(accounts))
	} else if e.policy.Policy != nil && len(e.policy.Accounts)+len(e.policy.Feeds)+len(e.policy.Sources) == 0 {
		n.note("the policy connects none")
	}
}
