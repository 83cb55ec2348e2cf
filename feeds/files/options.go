package files

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// Options say what a file may leave unsaid. Each is optional.
type Options struct {
	Mapping *mapping.Mapping
	// Provider is never given to bank entries, and for them Account is the bank account.
	Provider, Account string
	// Currency and Sheet are for tables.
	Currency, Sheet string
	// Zone replaces the providers' zones.
	Zone    *time.Location
	Dates   table.DateOrder
	Decimal table.DecimalMark
}

// OptionNames are those that Set takes.
var OptionNames = []string{"provider", "account", "currency", "zone", "dates", "decimal", "sheet"}

// Set reads an option as a person wrote it. The error says what it must be.
func (o *Options) Set(name, text string) (err error) {
	if !utf8.ValidString(text) || len(text) > reconcile.MaxTextBytes {
		return fmt.Errorf("must be UTF-8 text of at most %d bytes", reconcile.MaxTextBytes)
	}
	switch text = strings.TrimSpace(text); name {
	case "provider":
		o.Provider = text
	case "account":
		o.Account = text
	case "sheet":
		o.Sheet = text
	case "currency":
		currency, known := reconcile.ParseCurrency(text)
		if o.Currency = currency.String(); !known {
			err = errors.New("must be an ISO 4217 currency code")
		}
	case "zone":
		if o.Zone, err = time.LoadLocation(text); err != nil || text == "" || text == "Local" {
			err = errors.New("must be a time zone such as UTC or America/Costa_Rica")
		}
	case "dates":
		o.Dates, err = table.ParseDateOrder(text)
	case "decimal":
		o.Decimal, err = table.ParseDecimalMark(text)
	default:
		err = errors.New("is not an option")
	}
	return err
}

func inZone(policy *reconcile.Policy, zone *time.Location) *reconcile.Policy {
	if zone == nil {
		return policy
	}
	moved := func(terms reconcile.Terms) *reconcile.Terms {
		terms.Calendar.Zone = zone
		return &terms
	}
	changed := *policy
	changed.Default, changed.Providers = moved(*policy.Default), map[string]*reconcile.Terms{}
	for provider, terms := range policy.Providers {
		changed.Providers[provider] = moved(*terms)
	}
	return &changed
}
