package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/webhook"
)

// The fuzzer has signatures of one delivery and not the secret, so nothing else may pass.
func FuzzSignature(f *testing.F) {
	const (
		secret, now = "a secret of some length", "1800000000"
		signedBody  = `{"amount":10}`
		adyenFields = "P1::Shop:R1:2500:EUR:AUTHORISATION:true"
	)
	sign := func(text string) []byte {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	verify := func(verifier webhook.Verifier, signature, timestamp, body string) bool {
		header := http.Header{"Stripe-Signature": {signature}, "X-Signature": {signature}, "X-Timestamp": {timestamp}}
		return verifier(&webhook.Delivery{Header: header, Body: []byte(body), PathSecret: signature, Arrived: time.Unix(1_800_000_000, 0)}, []byte(secret)) == nil
	}
	stripe := webhook.Stripe(time.Minute)
	plain := webhook.HMAC{Header: "X-Signature", TimestampHeader: "X-Timestamp", Signs: "{body}{timestamp}", Tolerance: time.Minute}.Verify
	for _, genuine := range []struct {
		verifier        webhook.Verifier
		signature, body string
	}{
		{stripe, "t=" + now + ",v1=00,v1=" + hex.EncodeToString(sign(now+"."+signedBody)), signedBody},
		{plain, base64.StdEncoding.EncodeToString(sign(signedBody + now)), signedBody},
		{webhook.Adyen, "", `{"notificationItems":[{"NotificationRequestItem":{"pspReference":"P1","merchantAccountCode":"Shop","merchantReference":"R1",` +
			`"amount":{"value":2500,"currency":"EUR"},"eventCode":"AUTHORISATION","success":"true","additionalData":{"hmacSignature":"` +
			base64.StdEncoding.EncodeToString(sign(adyenFields)) + `"}}}]}`},
		{webhook.SecretPath, secret, ""},
	} {
		if f.Add(genuine.signature, now, genuine.body); !verify(genuine.verifier, genuine.signature, now, genuine.body) {
			f.Fatalf("%+v is refused", genuine)
		}
	}
	f.Fuzz(func(t *testing.T, signature, timestamp, body string) {
		if verify(stripe, signature, timestamp, body) && (body != signedBody || !strings.Contains(signature, "t="+now)) ||
			verify(plain, signature, timestamp, body) && (body != signedBody || timestamp != now) ||
			verify(webhook.SecretPath, signature, timestamp, body) != (signature == secret) {
			t.Fatal("a forgery passed")
		}
		if !verify(webhook.Adyen, signature, timestamp, body) {
			return
		}
		document, _ := mapping.ParseJSON([]byte(body))
		for _, item := range mapping.Member(document, "notificationItems").([]mapping.Value) {
			item = mapping.Member(item, "NotificationRequestItem")
			if mapping.TextAt(item, "merchantReference") != "R1" || mapping.TextAt(item, "amount", "value") != "2500" || mapping.TextAt(item, "success") != "true" {
				t.Fatalf("the forgery %v passed", item)
			}
		}
	})
}
