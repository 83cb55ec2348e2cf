package pull_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/internal/testbed"
)

func TestOnlyFilesUnderThePrefixAreTaken(t *testing.T) {
	from := testbed.StartS3(t)
	for _, name := range []string{"eu-1.csv", "eu-old/", "us-1.csv"} {
		from.Put(name, nil)
	}
	s := newService(t, from)
	s.source.S3.Prefix += "eu-"
	s.catchUp()
	s.wantImported("eu-1.csv=")
}

func TestARefusalIsLoggedByItsCodeAlone(t *testing.T) {
	from := testbed.StartS3(t)
	from.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, "<Error><Code>InvalidToken</Code><Message>%s</Message><Region>us-east-2</Region></Error>", r.Header.Get("X-Amz-Security-Token"))
	})
	s := newService(t, from)
	s.source.S3.Credentials.SessionToken = "hunter2"
	s.catchUp()
	if s.wantLogged("InvalidToken: the bucket is in the region us-east-2"); strings.Contains(s.logged(), "hunter2") {
		t.Error(s.logged())
	}
}

func TestAPassEndsOnceTheWholeServerFails(t *testing.T) {
	from := testbed.StartS3(t)
	from.Put("first", []byte("1"))
	from.Put("second", []byte("1"))
	var down atomic.Bool
	from.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if down.Swap(true) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
	s := newService(t, from)
	s.catchUp()
	if s.wantLogged("file=first"); strings.Contains(s.logged(), "file=second") {
		t.Error(s.logged())
	}
}

func TestAWebIdentityTokenIsReadAfreshAndExchangedForKeys(t *testing.T) {
	from := testbed.StartS3(t)
	from.Put("a", []byte("1"))
	exchange := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := r.FormValue("WebIdentityToken"); token != "renewed" || r.FormValue("RoleArn") != "reader" {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, "<Error><Code>InvalidIdentityToken</Code><Message>%s</Message></Error>", token)
			return
		}
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult>
			<Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials>
			</AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, from.AccessKey, from.SecretKey)
	}))
	t.Cleanup(exchange.Close)
	tokenFile := filepath.Join(t.TempDir(), "token")
	testbed.Check(t, os.WriteFile(tokenFile, []byte("hunter2"), 0o600))

	s := newService(t, from)
	s.source.S3.Credentials = pull.Credentials{WebIdentity: &pull.WebIdentity{TokenFile: tokenFile, Role: "reader", Endpoint: exchange.URL}}
	s.start()
	s.awaitErrors(1)
	testbed.Check(t, os.WriteFile(tokenFile, []byte("renewed\n"), 0o600))
	s.awaitImported("a=1")
	if s.wantLogged("the web identity token was refused: InvalidIdentityToken"); strings.Contains(s.logged(), "hunter2") {
		t.Error(s.logged())
	}
}
