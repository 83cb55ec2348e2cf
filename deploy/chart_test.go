//go:build deploy

package deploy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

// manifests are a rendered chart's objects as JSON, by kind. Of the two Services, the last stands.
type manifests struct {
	t      *testing.T
	text   string
	byKind map[string][]byte
}

// helmValues turns words into Helm's flags: a YAML file gives values, and anything else sets some.
// Unless a file comes first, the two required values do.
func helmValues(words ...string) (flags []string) {
	if len(words) == 0 || !strings.HasSuffix(words[0], ".yaml") {
		words = append([]string{"kafka.brokers=kafka.invalid:9092,clickhouse.existingSecret=clickhouse"}, words...)
	}
	for _, word := range words {
		if strings.HasSuffix(word, ".yaml") {
			flags = append(flags, "--values", word)
		} else {
			flags = append(flags, "--set", word)
		}
	}
	return flags
}

func template(values ...string) (string, error) {
	return output(exec.Command("helm", append([]string{"template", "tieout", chart}, helmValues(values...)...)...))
}

func asJSON(t *testing.T, decoder *yaml.Decoder) []byte {
	var document map[string]any
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil
	}
	testbed.Check(t, err)
	text, err := json.Marshal(document)
	testbed.Check(t, err)
	return text
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	testbed.Check(t, json.Unmarshal(text, &value))
	return value
}

func readYAML[T any](t *testing.T, path string) T {
	return decode[T](t, asJSON(t, yaml.NewDecoder(strings.NewReader(readFile(t, path)))))
}

func render(t *testing.T, values ...string) manifests {
	t.Helper()
	text, err := template(values...)
	testbed.Check(t, err)
	m, decoder := manifests{t, text, map[string][]byte{}}, yaml.NewDecoder(strings.NewReader(text))
	for object := asJSON(t, decoder); object != nil; object = asJSON(t, decoder) {
		m.byKind[decode[struct{ Kind string }](t, object).Kind] = object
	}
	return m
}

func (m manifests) deployment() deployment { return decode[deployment](m.t, m.byKind["Deployment"]) }

func (m manifests) container() container { return m.deployment().Spec.Template.Spec.Containers[0] }

// variables gives each as its value, or as the Secret and key that it comes from.
func (m manifests) variables() map[string]string {
	variables := map[string]string{}
	for _, v := range m.container().Env {
		variables[v.Name] = v.Value + strings.Trim(v.ValueFrom.SecretKeyRef.Name+"/"+v.ValueFrom.SecretKeyRef.Key, "/")
	}
	return variables
}

func example(name string) string { return chart + "/examples/" + name + ".yaml" }

const withKEDA = "keda.enabled=true"

// installations are sets of values that between them use every template and example.
var installations = map[string][]string{
	"the least":        {},
	"every option":     {withKEDA, "testdata/options.yaml"},
	"every setting":    {"testdata/settings.yaml", withKEDA, "keda.authenticationRef.name=own", "keda.trigger.bootstrapServers=other.invalid:9092"},
	"strimzi":          {example("strimzi"), withKEDA},
	"strimzi with TLS": {example("strimzi"), withKEDA, "kafka.sasl.mechanism=,kafka.sasl.user=,kafka.sasl.existingSecret=,kafka.tls.client.existingSecret=tieout"},
	"msk":              {example("msk"), withKEDA},
	"msk by pod":       {example("msk"), "kafka.sasl.aws.instanceRole=true"},
	"the clouds":       {example("confluent-cloud"), example("clickhouse-cloud"), withKEDA},
	"a token's Secret": {"kafka.tls.enabled=true,kafka.sasl.mechanism=OAUTHBEARER,kafka.sasl.oauth.token.existingSecret=token"},
	"a pod's token":    {"kafka.tls.enabled=false,kafka.sasl.mechanism=OAUTHBEARER,kafka.sasl.oauth.token.serviceAccountAudience=kafka"},
	"a long name":      {"fullnameOverride=" + strings.Repeat("a", 70), "testdata/options.yaml"},
}

func TestTheChartLints(t *testing.T) {
	t.Parallel()
	for _, values := range installations {
		run(t, "helm", append([]string{"lint", "--strict", chart}, helmValues(values...)...)...)
	}
}

func TestTheChartSetsEverySettingAsItsDefinitionSays(t *testing.T) {
	t.Parallel()
	least, every := render(t).variables(), render(t, "testdata/settings.yaml").variables()
	// These two rule out the others of their kind.
	want(t, "the token file", render(t, installations["a token's Secret"]...).variables()["TIEOUT_KAFKA_OAUTH_TOKEN_FILE"], "/etc/tieout/oauth-token/token")
	want(t, "the instance role", render(t, installations["msk by pod"]...).variables()["TIEOUT_KAFKA_AWS_INSTANCE_ROLE"], "true")
	want(t, "a large number in env", every["COUNT"], "1000000")

	for field := range reflect.TypeFor[settings.Settings]().Fields() {
		name, path := field.Tag.Get("envconfig"), field.Tag.Get("helm")
		if byDefault := field.Tag.Get("unset"); least[name] != "" && byDefault != "" {
			want(t, "the chart's default for "+name, least[name], byDefault)
		}
		switch path {
		case "env", "":
			want(t, name+", which has no value of its own,", every[name], "")
		case "policy", "kafka.sasl.oauth.token", "kafka.sasl.aws.instanceRole":
		default:
			var given any = readYAML[map[string]any](t, "testdata/settings.yaml")
			for key := range strings.SplitSeq(path, ".") {
				parent, _ := given.(map[string]any)
				given = parent[key]
			}
			words := regexp.MustCompile(`[\w.-]{2,}`).FindAllString(fmt.Sprint(given), -1)
			if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(every[name], word) }) {
				t.Errorf("%s is %q, though testdata/settings.yaml gives its value %q as %v: mend that, the chart or the tag helm", name, every[name], path, given)
			}
		}
	}
}

func TestTheProgramTakesTheExamplesSignIn(t *testing.T) {
	for name, mechanism := range map[string]string{"msk": "AWS_MSK_IAM", "confluent-cloud": "OAUTHBEARER"} {
		t.Run(name, func(t *testing.T) {
			for field := range reflect.TypeFor[settings.Settings]().Fields() {
				t.Setenv(field.Tag.Get("envconfig"), "")
			}
			t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "as EKS sets it")
			for name, value := range render(t, example(name)).variables() {
				t.Setenv(name, value)
			}
			s, err := settings.FromEnvironment()
			testbed.Check(t, err)
			cluster, err := s.Cluster() // which connects to nothing
			testbed.Check(t, err)
			want(t, "the mechanism", cluster.SASL.Name(), mechanism)
			want(t, "having TLS", cluster.TLS != nil, true)
		})
	}
}

func TestValuesThatCannotWorkAreRefusedByName(t *testing.T) {
	t.Parallel()
	const scram = "kafka.sasl.mechanism=SCRAM-SHA-512,kafka.sasl.existingSecret=kafka,"
	const console = "access.tokens.existingSecret=people,console.ingress.enabled=true,console.ingress.host=desk.invalid,"
	for values, mention := range map[string]string{
		"kafka.brokers=":                 "/kafka/brokers",
		"kafka.brokers=SSL://kafka:9093": "/kafka/brokers",
		"console.ingress.enabled=true,console.ingress.host=desk.invalid":                                "access.tokens.existingSecret",
		"access.oidc.issuer=https://issuer.invalid,access.oidc.audience=api":                            "nobody would have a role",
		"access.oidc.clientId=desk":                                                                     "access.oidc.issuer",
		"access.oidc.issuer=https://issuer.invalid,access.oidc.clientId=desk,access.oidc.readers={all}": "access.oidc.existingSecret",
		console + "console.url=https://other.invalid":                                                   "metrics would be exposed",
		console + "networkPolicy.enabled=true":                                                          "networkPolicy.consoleFrom",
		"clickhouse.existingSecret=":                                                                    "/clickhouse/existingSecret",
		"clickhouse.dsn=clickhouse://host":                                                              "'dsn' not allowed",
		"prometheusRules.enabled=true":                                                                  "'prometheusRules' not allowed",
		"policy.defaults.grace=1m":                                                                      "want string",
		"terminationGracePeriodSeconds=10":                                                              "/terminationGracePeriodSeconds",
		"keda.minReplicas=0":                                                                            "/keda/minReplicas",
		"replicaCount=13":                                                                               "above kafka.factsPartitions",
		"env.TIEOUT_GROUP=other":                                                                        "is set by the chart",
		"ingress.enabled=true":                                                                          "needs ingress.host",
		"webhooks.enabled=true,webhooks.port=8080":                                                      "must differ",
		"kafka.sasl.existingSecret=kafka":                                                               "set kafka.sasl.mechanism",
		"kafka.sasl.mechanism=SCRAM-SHA-256":                                                            "needs kafka.sasl.existingSecret",
		"kafka.sasl.mechanism=OAUTHBEARER":                                                              "exactly one of",
		"kafka.sasl.mechanism=AWS_MSK_IAM":                                                              "unencrypted",
		scram + "kafka.sasl.oauth.tokenUrl=https://login.invalid":                                       "to OAUTHBEARER",
		withKEDA + ",keda.maxReplicas=13":                                                               "keda.maxReplicas must be",
		withKEDA + ",kafka.tls.serverName=kafka":                                                        "KEDA has nothing like",
		withKEDA + ",kafka.tls.enabled=true,kafka.sasl.mechanism=AWS_MSK_IAM":                           "kafka.sasl.aws.region",
		"prometheusRule.enabled=true,prometheusRule.disabled={Tieout}":                                  "none of: TieoutDoubleCharge",
		"alertmanagerConfig.enabled=true":                                                               "needs the receivers",
	} {
		_, err := template(values)
		wantError(t, err, mention)
	}
	_, err := template(append([]string{"prometheusRule.scrapedAs.job=ours"}, installations["every option"]...)...)
	wantError(t, err, "needs a namespace")
}

func TestThePolicyReachesThePodByteForByte(t *testing.T) {
	t.Parallel()
	const policy = "  # {{ .Values }} ${KEY} $(KEY) ñ\r\ndefaults:\n\tsettles_in: off   \n---\n\n"
	quoted, err := json.Marshal(policy)
	testbed.Check(t, err)
	m := render(t, "port=8080", writeFile(t, "values.yaml", "policy: "+string(quoted)))
	want(t, "the policy", decode[struct{ Data map[string]string }](t, m.byKind["ConfigMap"]).Data["policy.yaml"], policy)
}

func TestMemoryIsLimitedOnlyByALimit(t *testing.T) {
	t.Parallel()
	_, isSet := render(t, "resources.limits=null").variables()["GOMEMLIMIT"]
	want(t, "having GOMEMLIMIT with no limit", isSet, false)
	want(t, "a GOMEMLIMIT in env", render(t, "env.GOMEMLIMIT=900MiB").variables()["GOMEMLIMIT"], "900MiB")
}

func TestKEDAWatchesBothGroupsAndSignsInItsOwnWay(t *testing.T) {
	t.Parallel()
	for installation, signIn := range map[string]string{
		"every option":     "",
		"every setting":    "own",
		"strimzi":          "ca=my-cluster-cluster-ca-cert/ca.crt password=tieout/password sasl=scram_sha512 tieout tls=enable username=tieout",
		"strimzi with TLS": "ca=my-cluster-cluster-ca-cert/ca.crt cert=tieout/tls.crt key=tieout/tls.key tieout tls=enable",
		"msk":              "aws awsRegion=eu-west-1 sasl=oauthbearer saslTokenProvider=aws_msk_iam tieout tls=enable",
		"the clouds": "oauthExtensions=identityPoolId=pool-abc1,logicalCluster=lkc-abc123 oauthTokenEndpointUri=https://login.example.com/oauth2/token " +
			"password=tieout-kafka/password sasl=oauthbearer scopes=kafka tieout tls=enable username=tieout-kafka/username",
	} {
		m := render(t, installations[installation]...)
		want(t, "the Deployment's replicas", m.deployment().Spec.Replicas, nil)
		var credentials []string
		if object := m.byKind["TriggerAuthentication"]; object != nil {
			authentication := decode[struct {
				Spec struct {
					SecretTargetRef, Env []struct{ Parameter, Name, Key string }
					PodIdentity          struct{ Provider string }
				}
			}](t, object).Spec
			for _, p := range authentication.SecretTargetRef {
				credentials = append(credentials, p.Parameter+"="+p.Name+"/"+p.Key)
			}
			for _, p := range authentication.Env {
				credentials = append(credentials, p.Parameter+"="+m.variables()[p.Name])
			}
			credentials = append(credentials, authentication.PodIdentity.Provider)
		}

		var groups []string
		for _, trigger := range decode[struct {
			Spec struct {
				Triggers []struct {
					Metadata          map[string]string
					AuthenticationRef struct{ Name string }
				}
			}
		}](t, m.byKind["ScaledObject"]).Spec.Triggers {
			groups = append(groups, trigger.Metadata["consumerGroup"])
			got := append(slices.Clone(credentials), trigger.AuthenticationRef.Name)
			for _, key := range []string{"tls", "sasl", "saslTokenProvider", "awsRegion"} {
				if value := trigger.Metadata[key]; value != "" {
					got = append(got, key+"="+value)
				}
			}
			slices.Sort(got)
			want(t, "the sign-in of "+installation, strings.TrimSpace(strings.Join(got, " ")), signIn)
		}
		names, err := settings.Settings{Group: m.variables()["TIEOUT_GROUP"]}.Names()
		testbed.Check(t, err)
		testbed.SameLines(t, "the groups", groups, []string{names.IntakeGroup(), names.JudgeGroup()})
	}
}

type ruleFile struct {
	Groups []struct {
		Rules []struct {
			Alert, Record, Expr, For string
			KeepFiringFor            string `json:"keep_firing_for"`
			Labels, Annotations      map[string]string
		}
	}
}

func (f ruleFile) lines() (lines []string) {
	for _, group := range f.Groups {
		for _, r := range group.Rules {
			lines = append(lines, fmt.Sprint(r.Alert, " ", r.Record, r.Expr, r.For, r.KeepFiringFor, r.Labels["severity"], r.Annotations))
		}
	}
	return lines
}

func TestTheChartCarriesTheRulesAndDashboards(t *testing.T) {
	t.Parallel()
	rulesOf := func(m manifests) ruleFile {
		spec := decode[struct{ Spec json.RawMessage }](t, m.byKind["PrometheusRule"]).Spec
		run(t, "promtool", "check", "rules", writeFile(t, "rules.json", string(spec)))
		return decode[ruleFile](t, spec)
	}
	all := readYAML[ruleFile](t, chart+"/files/alerts.yaml").lines()
	m := render(t, "prometheusRule.enabled=true,dashboards.enabled=true")
	widened := rulesOf(m).lines()
	for i, line := range widened {
		widened[i] = regexp.MustCompile(`\{job="tieout", namespace="\w+"\}|job="tieout", namespace="\w+", `).ReplaceAllString(line, "")
	}
	for i, line := range all {
		all[i] = regexp.MustCompile(`\{\n\s*`).ReplaceAllString(line, "{")
	}
	testbed.SameLines(t, "the rules", widened, all)
	want(t, "having a ServiceMonitor beside the rules", m.byKind["ServiceMonitor"] != nil, true)

	files, err := filepath.Glob(chart + "/files/dashboards/*.json")
	testbed.Check(t, err)
	dashboards := decode[struct{ Data map[string]string }](t, m.byKind["ConfigMap"]).Data
	want(t, "the number of dashboards", len(dashboards), 2)
	for _, file := range files {
		want(t, "having "+file, slices.Contains(slices.Collect(maps.Values(dashboards)), readFile(t, file)), true)
	}

	m = render(t, "prometheusRule.enabled=true,serviceMonitor.enabled=false,prometheusRule.disabled={TieoutReportLate}",
		"prometheusRule.alertLabels.team=payments,prometheusRule.runbookUrl=https://wiki.invalid/tieout")
	changed := rulesOf(m)
	want(t, "the number of rules", len(changed.lines()), len(all)-1)
	first := changed.Groups[0].Rules[0]
	want(t, "a label", first.Labels["team"], "payments")
	want(t, "the runbook", first.Annotations["runbook_url"], "https://wiki.invalid/tieout#"+strings.ToLower(first.Alert))
	want(t, "having a ServiceMonitor that is turned off", m.byKind["ServiceMonitor"] != nil, false)
}

func TestAReleasesRulesSeeThatReleaseAlone(t *testing.T) {
	t.Parallel()
	m := render(t, "prometheusRule.enabled=true,prometheusRule.scrapedAs.namespace=pay,prometheusRule.scrapedAs.job=ours")
	spec := decode[struct{ Spec json.RawMessage }](t, m.byKind["PrometheusRule"]).Spec
	for _, group := range decode[ruleFile](t, spec).Groups {
		for _, r := range group.Rules {
			for _, selector := range regexp.MustCompile(`\b(\w+_(total|seconds)|tieout_\w+|ALERTS\w*)(\{[^}]*)?`).FindAllString(r.Expr, -1) {
				want(t, r.Alert+"'s narrowing of "+selector, strings.Contains(selector, `{job="ours", namespace="pay"`), true)
			}
		}
	}
	run(t, "promtool", "test", "rules", writeFile(t, "test.yaml", `
rule_files: [`+writeFile(t, "rules.json", string(spec))+`]
tests:
  - interval: 1m
    input_series:
      - {series: 'tieout_partitions_owned{namespace="pay", job="theirs"}', values: 12x10}
      - {series: 'tieout_topic_stopped{namespace="pay", job="theirs", topic="feed"}', values: 1x10}
    promql_expr_test:
      - expr: count by (alertname, namespace, job) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{alertname="TieoutAbsent", namespace="pay", job="ours"}', value: 1}]
`))
}

type matchers []struct{ Name, MatchType, Value string }

func (ms matchers) String() string {
	var texts []string
	for _, m := range ms {
		texts = append(texts, fmt.Sprintf("%s %s %q", m.Name, m.MatchType, m.Value))
	}
	return fmt.Sprint(texts)
}

func TestTheAlertmanagerConfigSaysWhatThePlainFileDoes(t *testing.T) {
	t.Parallel()
	plain := readYAML[struct {
		Route        struct{ Routes []map[string]any }
		InhibitRules []map[string][]string `json:"inhibit_rules"`
	}](t, chart+"/files/alertmanager.yaml")
	var got, wanted []string
	for _, r := range plain.Route.Routes {
		wanted = append(wanted, fmt.Sprintln(r["matchers"], r["receiver"], r["group_by"], r["group_wait"], r["group_interval"], r["repeat_interval"]))
	}
	for _, r := range plain.InhibitRules {
		wanted = append(wanted, fmt.Sprintln(r["source_matchers"], r["target_matchers"], r["equal"]))
	}

	config := decode[struct {
		Spec struct {
			Route struct {
				Matchers matchers
				Routes   []struct {
					Matchers                                           matchers
					Receiver, GroupWait, GroupInterval, RepeatInterval string
					GroupBy                                            []string
				}
			}
			InhibitRules []struct {
				SourceMatch, TargetMatch matchers
				Equal                    []string
			}
		}
	}](t, render(t, installations["every option"]...).byKind["AlertmanagerConfig"]).Spec
	for _, r := range config.Route.Routes {
		got = append(got, fmt.Sprintln(r.Matchers, r.Receiver, r.GroupBy, r.GroupWait, r.GroupInterval, r.RepeatInterval))
	}
	for _, r := range config.InhibitRules {
		got = append(got, fmt.Sprintln(r.SourceMatch, r.TargetMatch, r.Equal))
	}
	want(t, "routing this release's alerts alone", strings.Contains(config.Route.Matchers.String(), `job = "tieout"`), true)
	want(t, "the routing", strings.Join(got, ""), strings.Join(wanted, ""))
}

func TestTheGuidesValuesRender(t *testing.T) {
	t.Parallel()
	var files []string
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readFile(t, "../docs/kubernetes.md"), -1) {
		files = append(files, writeFile(t, "values.yaml", block[1]))
	}
	m := render(t, files...)
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule", "AlertmanagerConfig", "Ingress"} {
		want(t, "having a "+kind, m.byKind[kind] != nil, true)
	}
}
