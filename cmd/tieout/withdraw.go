package main

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// withdrawals returns an event that takes back each file, which is named by a path or by its id.
func withdrawals(names []string) ([]reconcile.Event, error) {
	var events []reconcile.Event
	for _, name := range names {
		id, err := fileID(name)
		if _, notHex := hex.DecodeString(name); errors.Is(err, fs.ErrNotExist) && notHex == nil && len(name) == consumer.FileIDLength {
			id, err = strings.ToLower(name), nil
		}
		if err != nil {
			return nil, fmt.Errorf("%w: name the file as it was imported, or give its id from the imports view", err)
		}
		events = append(events, reconcile.Event{Fact: reconcile.Withdrawal(id, reconcile.TimeOf(time.Now()))})
	}
	return events, nil
}

func fileID(path string) (string, error) {
	file, size, err := openFile(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // it was only read
	return consumer.FileID(file, size)
}

func (in *invocation) withdraw(names []string, dryRun bool) error {
	events, err := withdrawals(names)
	if err != nil {
		return err
	}
	if dryRun {
		for i := range events {
			fmt.Fprintf(in.stdout, "%s\n", decode.Encode(nil, &events[i]))
		}
		return nil
	}
	if err := in.publish(events); err != nil {
		return err
	}
	for _, e := range events {
		fmt.Fprintf(in.stderr, "Withdrew the file with id %s. The imports view shows it as withdrawn if it was ever imported.\n", e.Imported.File)
	}
	return nil
}
