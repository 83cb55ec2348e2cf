package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/tieout/tieout/internal/testbed"
)

// secretMark starts each secret. They are longer than a quotation, and need escaping.
const secretMark = "Zq7Hush"

func secret(name string) string { return secretMark + "&" + name[:3] + strings.Repeat("/k3y", 20) }

func (d *deployment) everythingStored() string {
	return d.contentsOf("empty(parameterized_view_parameters)")
}

func (d *deployment) contentsOf(tables string) string {
	var all strings.Builder
	for _, table := range d.rows("SELECT name FROM system.tables WHERE database = currentDatabase() AND " + tables) {
		fmt.Fprintf(&all, "\n%s: %s", table, d.rows("SELECT * FROM "+table))
	}
	return all.String()
}

func wantNone(t *testing.T, where, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%s has %q: %q", where, part, text[max(0, at-150):min(len(text), at+50)])
		}
	}
}

// startEchoes returns a server that puts a request's credentials and a card number wherever a client may quote them.
func startEchoes(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		echo := strings.Join(strings.Fields(fmt.Sprintln(card, password, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"),
			r.Header.Get("X-ClickHouse-Key"), r.Header.Get("X-Amz-Security-Token"), r.URL.RawQuery, string(body))), " ")
		quoted, _ := json.Marshal(echo)
		switch path := r.URL.Path; {
		case path == "/registry/subjects":
			fmt.Fprint(w, "[]")
		case strings.HasPrefix(path, "/rows") && strings.HasSuffix(path, "/login"):
			fmt.Fprintf(w, `{"access_token":%q}`, secret("token"))
		case strings.HasPrefix(path, "/rows"):
			fmt.Fprintf(w, `{"type":"200","response":[{"orderNumber":"R1","code":"1","amount":%s}]}`, quoted)
		case strings.HasPrefix(path, "/garbled"):
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "%s\r\n\r\n", strings.ReplaceAll(echo, " ", "_"))
			_ = conn.Close()
		default:
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, `{"message":%s}`, quoted)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

const card = "4111111111111111"

const echoedPolicy = `
providers:
  stripe: {status: {url: ECHO, key: "${KEY}"}, webhook: {secret: "${HOOK}"}}
  adyen: {webhook: {secret: "${HEX}"}}
  kwikpaisa: {status: {url: ECHO, key: "${KEY}", secret: "${PASSWORD}"}, webhook: {secret: "${HOOK}"}}
  tilopay: {status: {url: ECHO/rows, user: "${USER_NAME}", password: "${PASSWORD}", key: "${KEY}"}, webhook: {secret: "${HOOK}"}}
  locked: {profile: tilopay, status: {url: ECHO, user: "${USER_NAME}", password: "${PASSWORD}", key: "${KEY}"}}
  garbled:
    status: {url: ECHO/garbled, request: {path: "/{reference}", query: {key: "${KEY}"}}, mapping: {status: state}}
    feed: {url: ECHO/garbled, request: {query: {key: "${KEY}", after: "{cursor}"}}, cursor: next, mapping: {each: rows, status: state}}
  acme:
    status: {url: ECHO/rows, request: {path: "/{reference}", headers: {X-Api-Key: "${KEY}"}}, mapping: {status: "response[0].amount"}}
    webhook: {secret: "${HOOK}", signature: {header: X-Signature}}
    feed:
      url: ECHO/rows
      login: {path: /login, form: {password: "${PASSWORD}"}}
      request: {query: {after: "{cursor}", key: "${KEY}"}, headers: {Authorization: "{token}"}}
      cursor: next
      mapping: {each: response, reference: $item.orderNumber, status: $item.amount}
sources:
  bucket: {s3: {endpoint: ECHO, bucket: reports, region: eu-west-1, access_key: "${USER_NAME}", secret_key: "${PASSWORD}", session_token: "${KEY}"}}
  folder: {SFTP}
`

func TestNoSecretIsShownOrStored(t *testing.T) {
	t.Parallel()
	const hexKey = "5ec2e75ec2e75ec2e7"
	unwanted := []string{secretMark, "k3y/k3y", "k3y%2Fk3y", "L2szeS9rM3kv", hexKey, bed.ClickHouse.Password}
	kafka := ownKafka(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "tieout", secret("kafka")))
	d := &deployment{Deployment: testbed.NewDeployment(kafka.Addr(), bed.NewDSN()), t: t}
	d.Cluster.SASL = plain.Auth{User: "tieout", Pass: secret("kafka")}.AsMechanism()
	testbed.Check(t, d.CreateInputs(t.Context(), 1, 1))
	d.producer = d.client(kgo.SASL(d.Cluster.SASL))

	echo, folder := startEchoes(t), testbed.StartSFTP(t)
	policy := strings.NewReplacer("ECHO", echo, "SFTP", strings.Replace(folder.YAML(), folder.Password, "${PASSWORD}", 1)).Replace(echoedPolicy)
	environment := append(d.Environment(), "TIEOUT_CONFIG="+writeFile(t, "policy.yaml", policy),
		"TIEOUT_KAFKA_SASL_MECHANISM=PLAIN", "TIEOUT_KAFKA_SASL_USER=tieout", "TIEOUT_KAFKA_SASL_PASSWORD="+secret("kafka"),
		"TIEOUT_SCHEMA_REGISTRY_URL="+echo+"/registry", "TIEOUT_SCHEMA_REGISTRY_USER=tieout", "TIEOUT_SCHEMA_REGISTRY_PASSWORD="+secret("registry"),
		"KEY="+secret("key"), "PASSWORD="+secret("password"), "USER_NAME="+secret("user"), "HOOK="+secret("hook"), "HEX="+hexKey)

	host := strings.TrimPrefix(echo, "http://")
	for _, mistake := range []string{
		"TIEOUT_KAFKA_SASL_PASSWORD=" + secret("wrong"), "TIEOUT_KAFKA_BROKERS=user:" + secretMark + "@" + host,
		"TIEOUT_CLICKHOUSE_DSN=http://tieout:" + secretMark + "@" + host + "/tieout", "TIEOUT_CLICKHOUSE_DSN=clickhouse://tieout:" + secretMark + "%@" + host,
		"TIEOUT_SCHEMA_REGISTRY_URL=" + echo, "TIEOUT_SCHEMA_REGISTRY_URL=" + echo + "/garbled", "HEX=" + secret("hex"),
		"TIEOUT_CONFIG=" + writeFile(t, "policy.yaml", "providers: {stripe: {status: {key: k, url: 'https://user:"+secretMark+"@"+host+"'}}}"),
		"TIEOUT_CONFIG=" + writeFile(t, "policy.yaml", "providers: {stripe: {status: {key:"+secretMark+"}}}"),
	} {
		cmd := capped(t, 1024, "run")
		cmd.Env = append(append(cmd.Env, environment...), mistake)
		output, _ := cmd.CombinedOutput()
		if wantNone(t, "a failure to start", string(output), unwanted...); !strings.HasPrefix(string(output), "tieout: ") {
			t.Errorf("%s gave %.300s", mistake, output)
		}
		got := runDoctor(t, append(environment, mistake))
		wantNone(t, "the doctor's report", got.stdout+got.stderr, append(unwanted, card)...)
	}

	process := spawn(t, environment, "run")
	asked := []string{"acme", "garbled", "kwikpaisa", "locked", "stripe", "tilopay"}
	for _, provider := range asked {
		d.send(d.Names.Attempts, event(provider, "R1", timedOut, hourAgo))
	}
	var answers string
	for _, path := range []string{"acme", "stripe", "adyen", "kwikpaisa", "tilopay/" + secret("hook") + "x"} {
		body, mac := `{"echo":"`+secret("hook")+`","pan":"`+card+`"}`, hmac.New(sha256.New, []byte(secret("hook")))
		mac.Write([]byte(body))
		request, _ := http.NewRequest(http.MethodPost, "http://"+process.Addr+"/webhooks/"+path, strings.NewReader(body))
		request.Header.Set("X-Signature", fmt.Sprintf("%x", mac.Sum(nil)))
		response, err := http.DefaultClient.Do(request)
		testbed.Check(t, err)
		answer, _ := io.ReadAll(response.Body)
		answers, _ = answers+string(answer), response.Body.Close()
	}
	d.await("SELECT DISTINCT provider FROM status_checks", asked...)
	d.want("SELECT DISTINCT provider FROM status_checks WHERE answer LIKE '%***%'", asked...)
	d.await("SELECT DISTINCT topic FROM rejected", "feed:acme", "webhook:acme")
	testbed.Await(t, "the feed and both sources to fail", func() bool {
		return strings.Contains(process.Log(), "a feed cannot be read") && strings.Count(process.Log(), "a source is failing") >= 2
	})
	d.send(d.Names.Attempts, "\x00\x00\x00\x00\x01")
	testbed.Await(t, "/readyz to name the registry", func() bool {
		_, ready := get(t, "http://"+process.Addr+"/readyz")
		answers += ready
		return strings.Contains(ready, "schema_registry")
	})
	_, metrics := get(t, "http://"+process.Addr+"/metrics")
	process.Kill()
	wantNone(t, "an HTTP answer", answers+metrics, unwanted...)
	wantNone(t, "the log", process.Log(), append(unwanted, card)...)
	wantNone(t, "a table", d.everythingStored(), append(unwanted, card)...)
}

func TestCardsStrangersAndUnknownFieldsAreNotStored(t *testing.T) {
	t.Parallel()
	d, bucket := newDeployment(t), testbed.StartS3(t)
	bucket.Put("a.csv", []byte("date,amount,currency,text,name\n2027-01-04,5,EUR,STRIPE "+card+",\n2027-01-04,"+card+"x,EUR,rent,Stranger\n"))
	bucket.Put("b.sta", []byte(":20:"+card+"\n:25:A\n:28C:1\n:60F:C270103EUR1,\n:61:270104C5,NTRFX\n:86:Stranger\n:62F:C270104EUR9,\n"))
	bucket.Put("c.xml", []byte("<Document><BkToCstmrStmt><Stmt></n"+card+">"))
	d.send(d.Names.Attempts,
		event("acme", "R1", booked+`,"email":"Unknown","http_body":{"a":"Unknown"}`, hourAgo), event("acme", "R2", `"outcome":"`+card+`"`, hourAgo),
		event("acme", "R3", `"type":"notice","note":"card `+card+`"`, hourAgo),
		`{"type":"bank","amount":"5","currency":"EUR","at":"2027-01-04","counterparty":"Stranger"}`,
		`{"counterparty":"Stranger","type":"Bank","amount":"x"}`, `{"type": "bank", "description": "Stranger`)
	d.send(d.Names.Feed, `{"kind":"credit","payer":"Stranger","sum":"x"}`)
	d.start(fmt.Sprintf("sources: {s: {%s}}\ntopics: {%s: {mapping: {type: {from: kind, values: {credit: bank}}, counterparty: payer, amount: sum}}}",
		bucket.YAML(), d.Names.Feed), 0).rest()
	d.await("SELECT count() FROM imports WHERE notEmpty(problems) OR state = 'failed'", "3")
	d.want("SELECT count() FROM rejected WHERE topic NOT LIKE 'file:%'", "4")
	d.want("SELECT count() FROM events WHERE provider = 'acme'", "2")
	wantNone(t, "a table", d.everythingStored(), card, "Stranger", "Unknown")
}
