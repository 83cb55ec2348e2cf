//go:build deploy

package deploy_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/simulator"
	"github.com/tieout/tieout/internal/testbed"
)

func TestOnKubernetes(t *testing.T) {
	t.Parallel()
	image := buildImage(t)
	c := startCluster(t)
	for name, test := range map[string]func(*testing.T, namespace, func(servers ...string) *node){
		"InstallUpgradeAndRemove":       installUpgradeAndRemove,
		"StrimzisSecretsSignIn":         strimzisSecretsSignIn,
		"APodBelowRestrictedIsRefused":  aPodBelowRestrictedIsRefused,
		"EveryInstallationWouldBeTaken": everyInstallationWouldBeTaken,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := c.restricted(t)
			test(t, n, func(servers ...string) *node { return startNode(n, image, servers...) })
		})
	}
}

func (n namespace) install(values ...string) {
	n.t.Helper()
	n.must("helm", append([]string{"upgrade", "--install", "tieout", chart}, helmValues(values...)...)...)
}

func startKafka(t *testing.T, options ...kfake.Opt) string {
	kafka, err := embedded.StartKafka(embedded.KafkaOptions{}, options...)
	testbed.Check(t, err)
	t.Cleanup(kafka.Close)
	return kafka.Addr()
}

func newDSN(t *testing.T) *url.URL {
	dsn, err := url.Parse(bed.NewDSN())
	testbed.Check(t, err)
	return dsn
}

func awaitRows(t *testing.T, dsn *url.URL, query, rows string) {
	t.Helper()
	db := testbed.OpenDB(t, dsn.String())
	testbed.Await(t, query+" to give "+rows, func() bool { return strings.Join(testbed.Rows(t, db, query), ", ") == rows })
}

func installUpgradeAndRemove(t *testing.T, n namespace, startNode func(...string) *node) {
	kafka, dsn := startKafka(t), newDSN(t)
	k := startNode(kafka, dsn.Host)
	n.secret("clickhouse", map[string]string{"dsn": dsn.String()})
	n.secret("providers", map[string]string{"STRIPE_SECRET": "whsec_test"})
	const token = "0123456789abcdefghijklmn"
	n.secret("people", map[string]string{"tokens": "support:reader:" + token})
	brokers := "kafka.brokers=" + kafka

	t.Log("with only the two required values, it finds an order that was paid twice")
	n.install(brokers)
	testbed.Check(t, k.rollout())
	want(t, "the number of pods", len(k.pods(true)), 2)
	producer, err := consumer.Cluster{Brokers: []string{kafka}}.Client(kgo.DefaultProduceTopic(settings.DefaultNames.Feed))
	testbed.Check(t, err)
	defer producer.Close()
	for line := range strings.Lines(readFile(t, "../docs/example.jsonl")) {
		testbed.Check(t, producer.ProduceSync(t.Context(), kgo.StringRecord(line)).FirstErr())
	}
	awaitRows(t, dsn, "SELECT count() FROM open_findings WHERE kind = 'duplicate_order'", "1")
	testbed.Await(t, "the budget to allow one of the two pods to go", func() bool {
		type status struct{ ExpectedPods, DisruptionsAllowed int }
		return get[struct{ Status status }](n, "apis/policy/v1", "poddisruptionbudgets/tieout").Status == status{2, 1}
	})

	t.Log("every option, and a policy that takes webhooks")
	upgrade := func(policy string) {
		n.install(brokers, "testdata/options.yaml", writeFile(t, "values.yaml", fmt.Sprintf("policy: %q", policy)))
	}
	const policy = "providers: {stripe: {webhook: {secret: '${STRIPE_SECRET}'}}}\n"
	upgrade(policy)
	testbed.Check(t, k.rollout())
	first := k.pods(true)[0]
	wantScrapedWithin(t, n, first, 768<<20)
	public := first.port(ingressPort(t, n, "tieout-webhooks", "/webhooks"))
	want(t, "the answer to a webhook", deliver(t, first, public, "pi_1"), http.StatusOK)
	awaitRows(t, dsn, "SELECT count() FROM events WHERE provider = 'stripe'", "1")
	want(t, "the answer to a webhook beside the metrics", deliver(t, first, first.port("http"), "pi_2"), http.StatusNotFound)
	for _, path := range []string{"/metrics", "/readyz", "/v1/me", "/"} {
		status, _ := first.get(public, path)
		want(t, "the answer to "+path+" beside the webhooks", status, http.StatusNotFound)
	}
	console := first.port(ingressPort(t, n, "tieout-console", "/"))
	for path, wanted := range map[string]int{"/v1/findings": http.StatusOK, "/findings": http.StatusOK, "/metrics": http.StatusNotFound, "/readyz": http.StatusNotFound} {
		request, err := http.NewRequest("GET", "http://desk.example.com"+path, nil)
		testbed.Check(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		status, _ := first.do(console, request)
		want(t, "the answer to "+path+" through the console's Ingress", status, wanted)
	}

	t.Log("its test runs the doctor, whose pod is not taken for a replica")
	n.must("helm", "test", "tieout")
	doctor := k.pods(false)[len(k.pods(false))-1]
	want(t, "the doctor's verdict", strings.Contains(doctor.log(), "\n0 failures"), true)
	want(t, "the port behind the Ingress, with the doctor's pod there", first.port(ingressPort(t, n, "tieout-webhooks", "/webhooks")), public)
	n.must("kubectl", "delete", "pod", "tieout-doctor")

	t.Log("a wrong policy never replaces the pod that works")
	upgrade(policy + "defaults: {grce: 1m}")
	wantError(t, k.rollout(), "defaults.grce: unknown key")
	n.must("helm", "rollback", "tieout")
	testbed.Await(t, "the failed pod to go", func() bool { return len(get[list[pod]](n, "api/v1", "pods").Items) == 1 })
	testbed.Check(t, k.rollout())
	want(t, "the pod after the rollback", k.pods(true)[0].name, first.name)

	t.Log("without ClickHouse, it stays alive and in service, and takes webhooks")
	first.cutOff[dsn.Host]()
	testbed.Await(t, "/readyz to fail", func() bool {
		status, _ := first.get(first.port("http"), "/readyz")
		return status == http.StatusServiceUnavailable
	})
	want(t, "being ready", first.passes(first.ReadinessProbe), true)
	want(t, "the answer to a webhook", deliver(t, first, public, "pi_3"), http.StatusOK)

	t.Log("a change to the policy alone replaces the pod")
	upgrade(policy + "defaults: {grace: 1m}")
	testbed.Check(t, k.rollout())
	want(t, "the old pod having ended", first.hasExited(), true)
	awaitRows(t, dsn, "SELECT count() FROM events WHERE provider = 'stripe'", "2")

	t.Log("removing it leaves only the user's Secrets")
	n.must("helm", "uninstall", "tieout")
	testbed.Await(t, "the pods to go", func() bool { return len(get[list[pod]](n, "api/v1", "pods").Items) == 0 })
	left := n.must("kubectl", "get", "--output=name", "all,configmaps,secrets,serviceaccounts,ingresses,networkpolicies,poddisruptionbudgets,"+
		"servicemonitors,prometheusrules,alertmanagerconfigs")
	testbed.SameLines(t, "what is left", strings.Fields(left), []string{"secret/clickhouse", "secret/people", "secret/providers"})
}

func selecting(labels map[string]string) string {
	var terms []string
	for name, value := range labels {
		terms = append(terms, name+"="+value)
	}
	return "?labelSelector=" + url.QueryEscape(strings.Join(terms, ","))
}

// targetPort returns the name of the pod's port behind a Service's, once it has seen that the Service selects the pod.
func targetPort(t *testing.T, n namespace, s service, port string) string {
	t.Helper()
	want(t, "the number of pods behind "+s.Metadata.Name, len(get[list[pod]](n, "api/v1", "pods"+selecting(s.Spec.Selector)).Items), 1)
	want(t, "the ports of "+s.Metadata.Name, len(s.Spec.Ports) == 1 && s.Spec.Ports[0].Name == port, true)
	return s.Spec.Ports[0].TargetPort
}

// wantScrapedWithin follows the ServiceMonitor to the pod, and reads there what memory the process allows itself.
func wantScrapedWithin(t *testing.T, n namespace, p runningPod, limit float64) {
	monitor := get[struct {
		Spec struct {
			Selector  struct{ MatchLabels map[string]string }
			Endpoints []struct{ Port, Path string }
		}
	}](n, "apis/monitoring.coreos.com/v1", "servicemonitors/tieout").Spec
	services := get[list[service]](n, "api/v1", "services"+selecting(monitor.Selector.MatchLabels)).Items
	want(t, "the number of Services that are scraped", len(services), 1)
	_, metrics := p.get(p.port(targetPort(t, n, services[0], monitor.Endpoints[0].Port)), monitor.Endpoints[0].Path)
	line := regexp.MustCompile(`\ngo_gc_gomemlimit_bytes \S+`).FindString(metrics)
	if allowed, err := strconv.ParseFloat(line[strings.LastIndex(line, " ")+1:], 64); err != nil || allowed > limit || allowed < limit/2 {
		t.Errorf("under a limit of %g bytes, the metrics say %q", limit, line)
	}
}

// ingressPort follows an Ingress's only path to a port of the pod.
func ingressPort(t *testing.T, n namespace, name, path string) string {
	rules := get[struct {
		Spec struct {
			Rules []struct {
				HTTP struct {
					Paths []struct {
						Path    string
						Backend struct {
							Service struct {
								Name string
								Port struct{ Name string }
							}
						}
					}
				}
			}
		}
	}](n, "apis/networking.k8s.io/v1", "ingresses/"+name).Spec.Rules
	paths := rules[0].HTTP.Paths
	want(t, "exposing only "+path, len(rules) == 1 && len(paths) == 1 && paths[0].Path == path, true)
	backend := paths[0].Backend.Service
	return targetPort(t, n, get[service](n, "api/v1", "services/"+backend.Name), backend.Port.Name)
}

func deliver(t *testing.T, p runningPod, port int, intent string) (status int) {
	now := time.Now()
	hook := simulator.StripeWebhook("whsec_test", fmt.Appendf(nil, `{"id": "evt_%[1]s", "object": "event", "type": "payment_intent.succeeded", "created": %[2]d,
		"data": {"object": {"id": %[1]q, "object": "payment_intent", "status": "succeeded", "amount": 500, "amount_received": 500, "currency": "usd"}}}`, intent, now.Unix()), now)
	request, err := http.NewRequest("POST", "http://pod/webhooks/stripe", bytes.NewReader(hook.Body))
	testbed.Check(t, err)
	request.Header = hook.Header
	status, _ = p.do(port, request)
	return status
}

// strimzisSecretsSignIn runs the example against servers that demand SCRAM and a client certificate.
func strimzisSecretsSignIn(t *testing.T, n namespace, startNode func(...string) *node) {
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	pair := lender.TLS.Certificates[0]
	der, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	testbed.Check(t, err)
	certificate, key := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	secure := &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}

	kafka, dsn := startKafka(t, kfake.TLS(secure), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "tieout", "scram-password")), newDSN(t)
	front, err := tls.Listen("tcp", "127.0.0.1:0", secure)
	testbed.Check(t, err)
	t.Cleanup(func() { _ = front.Close() })
	go testbed.Relay(front, dsn.Host)
	dsn.Host = front.Addr().String()

	k := startNode(kafka, dsn.Host)
	n.secret("my-cluster-cluster-ca-cert", map[string]string{"ca.crt": string(certificate)})
	n.secret("tieout", map[string]string{"password": "scram-password", "user.crt": string(certificate), "user.key": string(key)})
	n.secret("tieout-clickhouse", map[string]string{"dsn": dsn.String(), "ca.crt": string(certificate), "tls.crt": string(certificate), "tls.key": string(key)})
	n.install(example("strimzi"), "replicaCount=1,kafka.brokers="+kafka,
		"kafka.tls.client.existingSecret=tieout,kafka.tls.client.certKey=user.crt,kafka.tls.client.keyKey=user.key",
		"clickhouse.tls.ca.existingSecret=tieout-clickhouse,clickhouse.tls.client.existingSecret=tieout-clickhouse")
	testbed.Check(t, k.rollout())
}

func aPodBelowRestrictedIsRefused(t *testing.T, n namespace, startNode func(...string) *node) {
	k := startNode()
	n.install("securityContext.allowPrivilegeEscalation=true")
	wantError(t, k.rollout(), `violates PodSecurity "restricted:latest": allowPrivilegeEscalation`)
}

// Each has the pod of helm test, which shares the replicas' spec and is admitted or refused as a pod.
func everyInstallationWouldBeTaken(t *testing.T, n namespace, _ func(...string) *node) {
	var all []string
	for _, values := range installations {
		all = append(all, render(t, append(values, "serviceAccount.name=shared")...).text)
	}
	testbed.Check(t, n.send("POST", n.path("api/v1", "serviceaccounts"), `{"metadata": {"name": "shared"}}`))
	manifests := strings.ReplaceAll(strings.Join(all, "\n"), `namespace: "default"`, "")
	n.must("kubectl", "apply", "--server-side", "--dry-run=server", "--validate=strict", "--filename", writeFile(t, "all.yaml", manifests))
}
