package main

func ofRule(name string) test     { return test{"reconcile", name} }
func ofJudge(name string) test    { return test{"consumer/judge", name} }
func ofSink(name string) test     { return test{"sink", name} }
func ofConsumer(name string) test { return test{"consumer", name} }
func ofDesk(name string) test     { return test{"internal/desk", name} }
func ofService(name string) test  { return test{"cmd/tieout", name} }

var (
	simulation = ofJudge("TestSimulation")
	writeOrder = ofJudge("TestTheMemoryStoreWritesInClickHousesOrder")
	handOver   = ofService("TestAPaymentKeepsItsEventsAsItsPartitionLeavesAndComesBack")
	aborted    = ofService("TestAnAbortedTransactionIsNeitherReadNorWaitedFor")
)

var safeguards = []safeguard{
	{"findings before cases", "sink/save.go", writeOrder, []edit{
		{" db.SaveFindings,", ""},
		{"var both errgroup.Group", "var both errgroup.Group\nboth.Go(func() error { return db.SaveFindings(ctx, b) })"},
	}},
	{"proofs before cases", "sink/save.go", writeOrder, []edit{
		{"db.saveProofs, ", ""},
		{"var both errgroup.Group", "var both errgroup.Group\nboth.Go(func() error { return db.saveProofs(ctx, b) })"},
	}},
	{"fsync", "sink/migrations/0001_tables.sql", ofJudge("TestWhatTheMemoryStoreKeepsClickHouseSyncsToDisk"), []edit{
		{"1024,\n    fsync_after_insert = 1,", "1024,"},
	}},
	{"catching a replica up", "sink/replicas.go", ofSink("TestWhatWasPlantedIsFoundThoughReplicasDieUnderTraffic"), []edit{
		{"reads = tablesIn(statement, sources())", "reads = nil"},
	}},
	{"a replica's one connection", "sink/replicas.go", ofSink("TestAReadStaysOnTheConnectionThatCaughtUp"), []edit{
		{"dialed.Swap(true)", "dialed.Swap(false)"},
	}},
	{"a quorum of replicas", "sink/server.go", ofSink("TestAReadSeesWhatAnotherReplicaAcknowledgedBeforeItDied"), []edit{
		{`settings["insert_quorum"] = "auto"`, ""},
	}},
	{"forwards before the insert", "consumer/judge/saving.go", simulation, []edit{
		{"if len(b.Entries) > 0 {", "if false {"},
		{"j.saving.batch.Reset()", "if err := j.Forwarder.Flush(ctx); err != nil {\nreturn err\n}\nj.saving.batch.Reset()"},
	}},
	{"waiting for the last step before a read", "consumer/judge/judge.go", simulation, []edit{
		{"if err := j.saving.wait(); err != nil {", "if err := ctx.Err(); err != nil {"},
	}},
	{"resending a forward that changed back", "consumer/judge/case.go", ofJudge("TestAClaimSentBeforeACrashIsTakenBack"), []edit{
		{"j.unchanged = slices.DeleteFunc(j.unchanged, func(f reconcile.Forward) bool { return !f.Among(j.news) })", ""},
	}},
	{"rewriting a case that a replay does not change", "consumer/judge/case.go", simulation, []edit{
		{"e.Record = j.cache.put(c.hash, c.Key, e.Version, j.encoded)", "if e.Record = j.cache.put(c.hash, c.Key, e.Version, j.encoded); c.hasMessages && r.Heard != reconcile.FromMilli(j.batch.At.Milli()) {\nj.batch.Entries = j.batch.Entries[:len(j.batch.Entries)-1]\n}"},
	}},
	{"counting stored cases before taking one for new", "consumer/judge/census.go", simulation, []edit{
		{"c.set(hash)", "_ = hash"},
	}},
	{"waiting for the last step before counting", "consumer/judge/judge.go", ofJudge("TestTheCensusWaitsForTheStepThatIsBeingStored"), []edit{
		{"cmp.Or(j.saving.wait(), j.census", "cmp.Or(nil, j.census"},
	}},
	{"loading a case that a search names", "consumer/judge/judge.go", ofJudge("TestACaseThatTheCensusMissedIsLoadedForItsDeadline"), []edit{
		{" && !c.visited", ""},
	}},
	{"a sweep after the step that changed coverage", "consumer/judge/saving.go", ofJudge("TestASweepThatStartsBeforeAStepIsStoredIsRepeated"), []edit{
		{"if changedCoverage {", "if changedCoverage && false {"},
	}},
	{"fetches that go by chance", "consumer/fetch_order.go", ofConsumer("TestNoTopicIsStarvedByAnother"), []edit{
		{"rand.IntN(4) == 0", "false"},
	}},
	{"versions of rows", "consumer/judge/case.go", simulation, []edit{
		{"uint64(min(changes, maxChanges))<<clockBits|", ""},
	}},
	{"versions of forwards", "reconcile/case.go", ofRule("TestOrderAndRepetitionChangeNoStoredByte"), []edit{
		{"l.Version <= c.links[at].Version", "l.Version == c.links[at].Version"},
	}},
	{"the hold until a proven time", "reconcile/record.go", simulation, []edit{
		{"clock >= after(w.since)", "true"},
	}},
	{"the hold on safe_to_retry", "reconcile/record.go", ofRule("TestPublish"), []edit{
		{"held && !r.SafeToRetry", "false"},
	}},
	{"the hold after a change of coverage", "consumer/judge/publish.go", ofJudge("TestNewCoverageOpensNothingUntilALaterTimeIsProven"), []edit{
		{"max(heard, known.heard)", "heard + 0"},
	}},
	{"the hold while payments claim their ids", "consumer/judge/publish.go", ofJudge("TestNothingOpensWhileALineMayBeWithTheWrongPayment"), []edit{
		{"if !claiming ||", "if true || !claiming ||"},
	}},
	{"a clock apart from the version", "consumer/judge/case.go", ofJudge("TestRepeatsDoNotMoveTheClock"), []edit{
		{"max(j.clock, r.JudgedAt)", "max(j.clock, reconcile.FromMilli(int64(c.Version&(1<<clockBits-1))))"},
	}},
	{"the search after each audit", "consumer/judge/surveys.go", ofJudge("TestAVerdictOfAFrozenOwnersPolicyIsJudgedAgain"), []edit{
		{"s.audited = true", ""},
	}},
	{"waiting for ProofClaimed", "reconcile/transaction_case.go", ofRule("TestAnIDIsUnknownOnlyOnceAllPaymentsHaveClaimedTheirs"), []edit{
		{"!proofs.Has(ProofClaimed)", "false"},
	}},
	{"the audit", "consumer/judge/surveys.go", ofJudge("TestAFrozenOwnerLosesAndItsFindingIsCleared"), []edit{
		{"case j.clock >= s.nextAudit:", "case false:"},
	}},
	{"the search for outdated verdicts", "consumer/judge/surveys.go", simulation, []edit{
		{"next = j.sweep()", "return"},
	}},
	{"counting the hops of forwards", "consumer/judge/case.go", ofJudge("TestAStepTellsHowFarItsForwardsHaveGone"), []edit{
		{"max(stats.DeepestHop, hop)", "0"},
	}},
	{"hops in the proof", "consumer/prover.go", ofConsumer("TestAProofWaitsForEachHopThatForwardsHaveTaken"), []edit{
		{" || heard.reachedSince(pr.heard, pr.stage)", ""},
	}},
	{"a judge's own reading in the proof", "consumer/prover.go", ofConsumer("TestAProofHoldsOnlyForAJudgeThatHasReadThatFar"), []edit{
		{"read.short(target); !isShort", "read.short(nil); !isShort"},
	}},
	{"the lowest facts kept on overflow", "reconcile/case.go", ofRule("TestOrderAndRepetitionChangeNoStoredByteAroundMaxFacts"), []edit{
		{"newly := c.overflow(); at == end {", "newly := c.overflow(); true {"},
	}},
	{"two runs of the tie-out agreeing", "consumer/tier.go", ofConsumer("TestTheTieOutOpensAndClearsOnlyWhenTwoRunsAgree"), []edit{
		{" || t.seen == nil || t.seen[key] != finding", ""},
	}},
	{"the tie-out's hold for an unfinished import", "consumer/tier.go", ofConsumer("TestTheTieOutWaitsForAnUnfinishedImport"), []edit{
		{"case importing ||", "case importing && false ||"},
	}},
	{"committing facts after the store", "consumer/step.go", ofService("TestFactsAreCommittedOnlyOnceTheyAreStored"), []edit{
		{"if err := l.judge.AwaitStored(ctx);", "l.commit(ctx, this.polled)\nif err := l.judge.AwaitStored(ctx);"},
	}},
	{"committing input after its facts", "consumer/intake.go", ofService("TestInputIsCommittedOnlyOnceItsFactsAreWritten"), []edit{
		{"if err := in.delivery.flush(work);", "m.release(work)\nif err := in.delivery.flush(work);"},
	}},
	{"dropping the cache on assignment", "consumer/loop.go", handOver, []edit{
		{"l.dismissJudge()\n\tpartitions,", "partitions,"},
		{"l.judge = judge.New(", "if l.judge != nil {\nreturn err\n}\nl.judge = judge.New("},
	}},
	{"re-keying", "consumer/outbox.go", handOver, []edit{
		{"o.bundleFor(reconcile.HashOfKey(key))", "o.bundleFor(uint64(f.Origin.Partition) << 62)"},
	}},
	{"a proof after the question, before advice to retry", "internal/desk/inquiry.go", ofDesk("TestNoRetryIsAdvisedByTheStateBeforeWhatWasJustPublished"), []edit{
		{"q.Advise(key, 0)", "q.Advise(key, q.asOf)"},
	}},
	{"the order's other payments, before advice to retry", "reconcile/advice.go", ofRule("TestFollowingAdviceNeverPaysTwice"), []edit{
		{`objection != ""`, "false"},
	}},
	{"the receipts, before advice to retry", "consumer/replica.go", ofDesk("TestNoRetryIsAdvisedFromADatabaseThatHasGoneBack"), []edit{
		{" && prover.confirm(ctx, stored)", ""},
	}},
	{"read_committed", "consumer/group.go", aborted, []edit{{"kgo.ReadCommitted()", "kgo.ReadUncommitted()"}}},
	{"control records", "consumer/group.go", aborted, []edit{{"kgo.KeepControlRecords(),", ""}}},
}
