package reconcile_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/tieout/tieout/reconcile"
)

func TestAMailbagGivesEachCaseItsMessagesInOrder(t *testing.T) {
	var bag Mailbag // reused, as the judge does
	for seed := range 20 * *effort {
		d, want := newDice(seed), map[Key][]Time{}
		var (
			run         []byte
			sent, filed []Key
		)
		cases := 1 + d.IntN(1<<(seed%14))
		for at := range Time(d.IntN(5000)) {
			id := r1
			id.Reference = strconv.Itoa(d.IntN(cases))
			f := Fact{Type: TypeNotice, At: at, Note: strings.Repeat("n", d.IntN(MaxTextBytes))}
			run, sent, want[id.Key()] = AppendEvent(run, id.AppendKey(nil), &f), append(sent, id.Key()), append(want[id.Key()], at)
		}
		if err := bag.Add(run, func(n int) { filed = append(filed, bag.Key(n)) }); err != nil || !slices.Equal(filed, sent) {
			t.Fatalf("seed %d: the messages were filed under other keys, with %v", seed, err)
		}
		if bag.Cases() != len(want) || bag.Find("no such case") != -1 {
			t.Fatalf("seed %d: got %d cases, want %d", seed, bag.Cases(), len(want))
		}
		for key, times := range want {
			messages := bag.AppendMessages(nil, bag.Find(key))
			if len(messages) != len(times) {
				t.Fatalf("seed %d: %q has %d messages, want %d", seed, key, len(messages), len(times))
			}
			for i, m := range messages {
				var c Case
				if _, err := c.Receive(m); err != nil || c.Facts()[0].At != times[i] {
					t.Fatalf("seed %d: message %d of %q is %+v, with %v", seed, i, key, c.Facts(), err)
				}
			}
		}
		bag.Reset()
	}
}

func TestThePartitionsShareOutEveryHash(t *testing.T) {
	for partitions := int32(1); partitions <= 1024; partitions += 1 + partitions/8 {
		var next uint64
		for partition := range partitions {
			hashes := HashesOf(partition, partitions)
			if hashes.First != next || PartitionOf(hashes.First, partitions) != partition || PartitionOf(hashes.Last, partitions) != partition {
				t.Fatalf("partition %d of %d has %+v, after %d", partition, partitions, hashes, next)
			}
			next = hashes.Last + 1
		}
		if next-1 != math.MaxUint64 {
			t.Fatalf("%d partitions end at %d", partitions, next-1)
		}
	}
}
