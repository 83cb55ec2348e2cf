package reconcile_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	. "github.com/tieout/tieout/reconcile"
)

func TestAMailbagGivesEachCaseItsMessagesInOrder(t *testing.T) {
	var bag Mailbag // reused, as the judge does
	for seed := range 20 * *effort {
		d, want := newDice(seed), map[Key][]Time{}
		cases := 1 + d.IntN(1<<(seed%14))
		for at := range Time(d.IntN(5000)) {
			id := r1
			id.Reference = strconv.Itoa(d.IntN(cases))
			f := Fact{Type: TypeNotice, At: at, Note: strings.Repeat("n", d.IntN(MaxTextBytes))}
			if n, rest, err := bag.Add(AppendEvent(nil, id.AppendKey(nil), &f)); err != nil || len(rest) > 0 || bag.Key(n) != id.Key() {
				t.Fatalf("seed %d: %q was filed under %q, with %v", seed, id.Key(), bag.Key(n), err)
			}
			want[id.Key()] = append(want[id.Key()], at)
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
