package main

import (
	"context"
	"iter"
	"math/rand/v2"
	"strconv"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// A shape is a way in which a run of throughput departs from the usual traffic.
type shape struct {
	format format
	// faultEvery and partitions are 0 for the usual.
	faultEvery int
	partitions int32
	// shortReferences is for references that count up, and skewed for a few payments that have a fifth of all events.
	shortReferences, skewed bool
}

// paddedEvents have 2 KB of fields that Tieout does not read, which compress about as well as real ones.
func paddedEvents(context.Context, *rig) (func([]byte, *reconcile.Event) []byte, error) {
	random := rand.New(rand.NewPCG(1, 1))
	return func(b []byte, e *reconcile.Event) []byte {
		b = decode.Encode(b, e)
		b = append(b[:len(b)-1], `,"context":{"agent":"Mozilla/5.0 (X11; Linux x86_64)","items":[`...)
		for len(b) < 2000 {
			b = strconv.AppendUint(append(b, `{"kind":"goods","description":"An item in the basket","taxed":true,"sku":`...), random.Uint64N(1e9), 10)
			b = append(b, "},"...)
		}
		return append(b[:len(b)-1], "]}}"...)
	}, nil
}

// withHotKeys adds a new notice to every fourth event, about the payment of one of the first thousand, the earliest most often.
// Notices change no result, and the hottest cases fill up with them.
func withHotKeys(events iter.Seq[*reconcile.Event]) iter.Seq[*reconcile.Event] {
	const hot = 1000
	return func(yield func(*reconcile.Event) bool) {
		var first []reconcile.Identity
		random := rand.New(rand.NewPCG(1, 1))
		pick := rand.NewZipf(random, 1.5, 1, hot-1)
		for e := range events {
			if len(first) < hot {
				first = append(first, e.Identity)
			} else if random.IntN(4) == 0 && !yield(&reconcile.Event{Identity: first[pick.Uint64()], Fact: reconcile.Fact{Type: reconcile.TypeNotice, At: e.At, Note: "seen"}}) {
				return
			}
			if !yield(e) {
				return
			}
		}
	}
}
