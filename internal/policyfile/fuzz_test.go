package policyfile_test

import (
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/policyfile"
)

func FuzzPolicy(f *testing.F) {
	const secret = "s3cr3t-of-the-environment"
	f.Setenv("FUZZED", secret)
	for _, policy := range []string{
		"defaults: &d {grace: 90s, zone: Asia/Tokyo, holidays: [2027-01-01], tolerance: {USD: '0.01'}}\nproviders: {acme: {<<: *d, since: 2027-01-01}}",
		"providers: {tilopay: {status: {user: u, password: '${FUZZED}', key: k, ladder: [1s], breaker: {failures: 2}}, webhook: {secret: ['${FUZZED}']}}}",
		"providers: {a: {feed: {url: 'http://localhost', login: {body: {k: '${FUZZED}'}}, request: {query: {c: '{cursor}'}}, cursor: n, mapping: {each: l, line: $item}}}}",
		"providers: {a: {status: {url: 'http://localhost', request: {path: '/{reference}', body: &loop [*loop]}, mapping: {line: l}}}}",
		"mappings: {m: {extends: stripe, at: {from: t, layout: DD/MM/YYYY}, events: [{amount: a * 2}]}}\ntopics: {t: {mapping: m}}",
		"sources: {s: {match: '*.csv', s3: {bucket: b}}}", "defaults: {grace: '${FUZZED}'}",
	} {
		f.Add(policy)
	}
	f.Fuzz(func(t *testing.T, policy string) {
		offline, err := policyfile.Parse("policy", []byte(policy), policyfile.ForFiles)
		// For the service, a source may open a file or call a server.
		if err == nil && len(offline.Sources) == 0 {
			var served policyfile.File
			if served, err = policyfile.Parse("policy", []byte(policy), policyfile.ForService); err == nil && served.Policy.Default.Fingerprint() != offline.Policy.Default.Fingerprint() {
				t.Fatal("check and the service read different defaults")
			}
		}
		if err != nil && (!strings.HasPrefix(err.Error(), "policy:") || strings.Contains(err.Error(), secret) && !strings.Contains(policy, secret)) {
			t.Fatalf("the error lacks the file's name, or has a secret: %v", err)
		}
	})
}
