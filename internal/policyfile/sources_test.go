package policyfile_test

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/testbed"
)

const (
	fingerprint = "SHA256:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU"
	localBucket = `endpoint: "http://127.0.0.1:9000", bucket: reports, region: eu-west-1`
	bucketKeys  = "access_key: id, secret_key: hunter2"
	localFolder = "address: 127.0.0.1, user: u, host_key: " + fingerprint
)

func parseSource(t *testing.T, text string) pull.Source {
	t.Helper()
	return parse(t, "sources: {a: {"+text+"}}").Sources[0]
}

func withoutAWSVariables(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
}

func TestEveryValueOfASourceIsRead(t *testing.T) {
	t.Setenv("SECRET", "hunter2\n")
	sources := parse(t, `
mappings: {ours: {reference: ref}}
sources:
  reports:
    s3: {`+localBucket+`, prefix: out/, access_key: id, secret_key: "${SECRET}", session_token: token}
    match: "*.csv"
    every: 5m
    timeout: 9s
    mapping: ours
    provider: acme
    account: 007
    currency: eur
    zone: Europe/Berlin
    dates: dmy
    decimal: comma
    sheet: Lines
  bank:
    sftp: {`+localFolder+`, password: " hunter2", path: /out}`).Sources
	bank, reports := sources[0], sources[1]
	s3, sftp, options := reports.S3, bank.SFTP, reports.Options
	got := fmt.Sprintln(reports.Name, reports.Match, reports.Every, reports.Timeout, s3.Endpoint, s3.Bucket, s3.Prefix, s3.Region,
		options.Mapping != nil, options.Provider, options.Account, options.Currency, options.Zone, options.Sheet,
		bank.Name, bank.Every, bank.Timeout, sftp.Address, sftp.User, sftp.Path, sftp.StillFor, sftp.HostKeys[0].Fingerprint)
	const want = "reports *.csv 5m0s 9s http://127.0.0.1:9000 reports out/ eu-west-1 true acme 007 EUR Europe/Berlin Lines " +
		"bank 1m0s 1m0s 127.0.0.1:22 u /out 30s " + fingerprint + "\n"
	if got != want || options.Dates != table.DayFirst || options.Decimal != table.Comma {
		t.Errorf("got  %swant %swith %+v", got, want, options)
	}
	if s3.Credentials != (pull.Credentials{AccessKey: "id", SecretKey: "hunter2", SessionToken: "token"}) || sftp.Password != " hunter2" {
		t.Error("the secrets are not as written")
	}
	if printed := fmt.Sprintf("%+v %#v", s3, sftp); strings.Contains(printed, "hunter2") {
		t.Errorf("a source prints as %s", printed)
	}
}

func TestReadingFilesNeedsNoSecretOfASource(t *testing.T) {
	withoutAWSVariables(t)
	file, err := policyfile.Parse("p.yaml", []byte(`sources:
  a: {s3: {`+localBucket+`}, currency: USD}
  b: {sftp: {`+localFolder+`, password: "${NOT_SET}", key_file: missing}}`), policyfile.ForFiles)
	if err != nil || len(file.Sources) != 2 || file.Sources[0].Options.Currency != "USD" {
		t.Errorf("got %+v, %v", file.Sources, err)
	}
}

func TestABucketWithNoKeysTakesTheEnvironments(t *testing.T) {
	withoutAWSVariables(t)
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "token")
	t.Setenv("AWS_ROLE_ARN", "reader")
	t.Setenv("AWS_ENDPOINT_URL_STS", "http://127.0.0.1:9001")
	identity := parseSource(t, "s3: {"+localBucket+"}").S3.Credentials.WebIdentity
	if *identity != (pull.WebIdentity{TokenFile: "token", Role: "reader", Endpoint: "http://127.0.0.1:9001"}) {
		t.Errorf("got %+v", identity)
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "theirs")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_SESSION_TOKEN", "token")
	if parseSource(t, "s3: {"+localBucket+"}").S3.Credentials != (pull.Credentials{AccessKey: "theirs", SecretKey: "secret", SessionToken: "token"}) {
		t.Error("the environment's keys do not come before its web identity")
	}
	if parseSource(t, "s3: {"+localBucket+", "+bucketKeys+"}").S3.Credentials != (pull.Credentials{AccessKey: "id", SecretKey: "hunter2"}) {
		t.Error("the policy's keys do not stand alone")
	}
}

// Reading a policy makes no client, so none of these addresses is called.
func TestABucketsEndpoint(t *testing.T) {
	withoutAWSVariables(t)
	t.Setenv("AWS_REGION", "eu-north-1")
	for text, want := range map[string]string{
		"prefix: out/":       "https://s3.eu-north-1.amazonaws.com",
		"region: cn-north-1": "https://s3.cn-north-1.amazonaws.com.cn",
		`endpoint: "http://store.invalid:9000", allow_http: true`: "http://store.invalid:9000",
	} {
		if got := parseSource(t, "s3: {bucket: reports, "+bucketKeys+", "+text+"}").S3.Endpoint.String(); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestPrivateKeysAndHostKeysAreRead(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	testbed.Check(t, err)
	key, err := ssh.NewPublicKey(public)
	testbed.Check(t, err)
	plain, err := ssh.MarshalPrivateKey(private, "")
	testbed.Check(t, err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("open"))
	testbed.Check(t, err)
	keyFile := filepath.Join(t.TempDir(), "key")
	testbed.Check(t, os.WriteFile(keyFile, pem.EncodeToMemory(locked), 0o600))
	t.Setenv("KEY", string(pem.EncodeToMemory(plain)))

	want, line := ssh.FingerprintSHA256(key), string(ssh.MarshalAuthorizedKey(key))
	for _, text := range []string{
		fmt.Sprintf(`private_key: "${KEY}", host_key: %q`, line),
		fmt.Sprintf(`key_file: %q, passphrase: open, host_key: [%q, %q]`, keyFile, "[127.0.0.1]:2222 "+line, fingerprint),
	} {
		sftp := parseSource(t, "sftp: {address: 127.0.0.1, user: u, "+text+"}").SFTP
		if ssh.FingerprintSHA256(sftp.Key.PublicKey()) != want || sftp.HostKeys[0] != (pull.HostKey{Fingerprint: want, Type: "ssh-ed25519"}) {
			t.Errorf("%s gives %+v", text, sftp)
		}
	}
	wantSourceError(t, fmt.Sprintf("sftp: {%s, key_file: %q, passphrase: hunter2}", localFolder, keyFile), "passphrase is missing or wrong")
}

func TestAMissingHostKeyIsAnErrorThatShowsTheServers(t *testing.T) {
	server := testbed.StartSFTP(t)
	wantSourceError(t, fmt.Sprintf("sftp: {address: %q, user: u, password: hunter2}", server.Address),
		"needs host_key: the server offered "+ssh.FingerprintSHA256(server.HostKeys[0]))
	if server.Logins.Load() != 0 {
		t.Error("an unknown server was sent credentials")
	}
}

func wantSourceError(t *testing.T, text, want string) {
	t.Helper()
	_, err := policyfile.Parse("p.yaml", []byte("sources: {a: {"+text+"}}"), policyfile.ForService)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("%s\ngives %v\nwant  %s, and no secret", text, err, want)
	}
}

func TestAWrongSourceIsRefusedWithoutItsSecrets(t *testing.T) {
	withoutAWSVariables(t)
	s3, sftp := "s3: {"+localBucket+", "+bucketKeys, "sftp: {"+localFolder
	for text, want := range map[string]string{
		"":                              "p.yaml:1: sources.a: needs either s3 or sftp",
		s3 + "}, " + sftp + "}":         "needs either s3 or sftp",
		s3 + "}}, a/b: {":               "sources.a/b: must be named with",
		s3 + ", folder: x}":             "sources.a.s3.folder: unknown key",
		s3 + ", prefix: /out}":          "no slash before it",
		s3 + ", ca_file: missing}":      "cannot be read",
		s3 + "}, match: '[a'":           "must be a pattern",
		s3 + "}, match: '*.{csv,xlsx}'": "must be a pattern",
		s3 + "}, every: 0s":             "must be more than zero",
		s3 + "}, currency: EURO":        "must be an ISO 4217",
		s3 + "}, dates: ymd":            "must be dmy or mdy",
		s3 + "}, mapping: unknown":      "must be one under mappings",

		"s3: {" + localBucket + "}":                                  "needs access_key and secret_key",
		"s3: {" + localBucket + ", secret_key: hunter2}":             "needs both",
		"s3: {region: eu-west-1}":                                    "needs bucket",
		"s3: {bucket: reports/out}":                                  "with any folder under prefix",
		"s3: {bucket: reports}":                                      "needs region",
		"s3: {bucket: abc, endpoint: 'http://store.invalid'}":        "unless allow_http is true",
		"s3: {bucket: abc, endpoint: 'https://u:hunter2@127.0.0.1'}": "with no user",

		sftp + "}":                                        "needs password, key_file or private_key",
		sftp + ", private_key: hunter2}":                  "must be a private key",
		sftp + ", key_file: hunter2}":                     "key_file: cannot be read",
		sftp + ", key_file: a, private_key: b}":           "keep one",
		"sftp: {user: u}":                                 "needs address",
		"sftp: {user: u, address: 'u:hunter2@127.0.0.1'}": "must be a host",
		"sftp: {user: u, address: 127.0.0.1, password: p, host_key: hunter2}": "must be one fingerprint",
	} {
		wantSourceError(t, text, want)
	}
}
