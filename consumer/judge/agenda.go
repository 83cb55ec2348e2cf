package judge

import (
	"slices"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

const maxAlarms = 400_000

// agenda holds the deadlines and status checks that fall before the horizon.
// Later ones, and any that do not fit, wait in the store for a survey.
type agenda struct {
	horizon reconcile.Time
	alarms  map[reconcile.Key]alarm
	// earliest is at or before every alarm.
	earliest reconcile.Time
	// asking holds the checks that the Checker has, by the time they fell due.
	asking map[reconcile.Key]reconcile.Time
	// Every deadline before both of these has its alarm: loaded is how far the
	// last survey got, and dropped is the first alarm since then that did not fit.
	loaded, dropped reconcile.Time
	// checksLeft means that the store has due checks that did not fit.
	checksLeft bool
}

type alarm struct {
	at        reconcile.Time
	partition int32
}

func newAgenda() agenda {
	return agenda{alarms: map[reconcile.Key]alarm{}, asking: map[reconcile.Key]reconcile.Time{}, earliest: reconcile.Never, dropped: reconcile.Never}
}

func (a *agenda) completeUntil() reconcile.Time { return min(a.loaded, a.dropped) }

// schedule replaces what was planned for a case that has just been stored.
func (a *agenda) schedule(e *reconcile.Entry, clock reconcile.Time, checker Checker) {
	next := e.Deadline
	asked, asking := a.asking[e.Key]
	switch {
	case asking && asked == e.Check.Due:
	case max(e.Check.Due, e.HeldUntil) > clock:
		next = min(next, max(e.Check.Due, e.HeldUntil))
		if asking {
			delete(a.asking, e.Key)
			checker.Drop(e.Key)
		}
	default:
		delete(a.asking, e.Key)
		if key := kept(e.Key); checker.Want(key, e.Check) {
			a.asking[key] = e.Check.Due
		} else {
			a.checksLeft = true
		}
	}

	delete(a.alarms, e.Key)
	if next < a.horizon {
		a.set(reconcile.Visit{Key: e.Key, Partition: e.Partition, At: next}, clock)
	}
}

// set makes sure that a case wakes by the given time. Waking early does no harm.
// An alarm that is already due always fits, since it leaves at the next step.
func (a *agenda) set(v reconcile.Visit, clock reconcile.Time) {
	known, isSet := a.alarms[v.Key]
	switch {
	case isSet && known.at <= v.At:
	case !isSet && len(a.alarms) >= maxAlarms && v.At > clock:
		a.dropped = min(a.dropped, v.At)
	default:
		a.alarms[kept(v.Key)], a.earliest = alarm{v.At, v.Partition}, min(a.earliest, v.At)
	}
}

// kept copies a key, which would otherwise keep alive the whole run of messages that it came in.
func kept(key reconcile.Key) reconcile.Key { return reconcile.Key(strings.Clone(string(key))) }

// wake touches the cases that are due, up to so many.
func (a *agenda) wake(clock reconcile.Time, t *touched, most int) {
	if clock < a.earliest {
		return
	}
	a.earliest = reconcile.Never
	var due []reconcile.Key
	for key, alarm := range a.alarms {
		if alarm.at > clock || len(due) == most {
			a.earliest = min(a.earliest, alarm.at)
			continue
		}
		due = append(due, key)
	}
	slices.Sort(due) // so that a run can be repeated
	for _, key := range due {
		t.addVisit(reconcile.Visit{Key: key, Partition: a.alarms[key].partition})
		delete(a.alarms, key)
	}
}
