//go:build deploy

package deploy_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tieout/tieout/internal/testbed"
)

var crds = flag.String("crds", "", "a folder with the CRDs of the Prometheus Operator and KEDA, in place of stand-ins that take any field")

// cluster is a real API server and the controllers that turn a Deployment into pods, on loopback.
type cluster struct {
	url, token, kubeconfig string
	client                 *http.Client
}

func freeAddr(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Check(t, err)
	testbed.Check(t, listener.Close())
	return listener.Addr().String()
}

// daemon runs a server until the test ends, and shows the end of its log if that fails.
func daemon(t *testing.T, program string, args ...string) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	testbed.Check(t, err)
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	testbed.Check(t, cmd.Start())
	t.Cleanup(func() {
		_, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close()
		if text := readFile(t, log.Name()); t.Failed() {
			t.Logf("%s: %s", program, text[max(0, len(text)-600):])
		}
	})
}

func startCluster(t *testing.T) *cluster {
	etcd, peer, api, dir := "http://"+freeAddr(t), "http://"+freeAddr(t), freeAddr(t), t.TempDir()
	daemon(t, "etcd", "--data-dir="+dir+"/etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testbed.Check(t, err)
	keyFile := writeFile(t, "key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	c := &cluster{url: "https://" + api, token: rand.Text()}
	_, port, _ := net.SplitHostPort(api)
	daemon(t, "kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--cert-dir="+dir, "--service-cluster-ip-range=10.96.0.0/24", "--authorization-mode=RBAC",
		"--token-auth-file="+writeFile(t, "tokens", c.token+",admin,1,system:masters\n"),
		"--service-account-issuer="+c.url, "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile)

	roots, certFile := x509.NewCertPool(), dir+"/apiserver.crt"
	c.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	testbed.Await(t, "the API server", func() bool {
		certificate, _ := os.ReadFile(certFile)
		return roots.AppendCertsFromPEM(certificate) && c.send("GET", "/readyz", "") == nil
	})
	c.kubeconfig = writeFile(t, "kubeconfig", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "test",
		"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority": %q}}],
		"users": [{"name": "test", "user": {"token": %q}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`, c.url, certFile, c.token))
	daemon(t, "kube-controller-manager", "--kubeconfig="+c.kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=deployment,replicaset,disruption,garbagecollector")
	c.defineResources(t)
	return c
}

func (c *cluster) defineResources(t *testing.T) {
	source := *crds
	if source == "" {
		var standIns strings.Builder
		for kind, api := range map[string]string{
			"ServiceMonitor": "monitoring.coreos.com/v1", "PrometheusRule": "monitoring.coreos.com/v1", "AlertmanagerConfig": "monitoring.coreos.com/v1alpha1",
			"ScaledObject": "keda.sh/v1alpha1", "TriggerAuthentication": "keda.sh/v1alpha1",
		} {
			group, version, _ := strings.Cut(api, "/")
			fmt.Fprintf(&standIns, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%[1]ss.%[2]s"},
				"spec": {"group": %[2]q, "scope": "Namespaced", "names": {"kind": %[3]q, "plural": "%[1]ss"}, "versions": [{"name": %[4]q,
				"served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`,
				strings.ToLower(kind), group, kind, version)
		}
		source = writeFile(t, "crds.json", standIns.String())
	}
	n := namespace{c, t, "default"}
	n.must("kubectl", "create", "--filename", source)
	n.must("kubectl", "wait", "--for=condition=Established", "crd", "--all")
}

func (c *cluster) request(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	if method == "PATCH" {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return nil, fmt.Errorf("%s %s: %s", method, path, answer)
	}
	return answer, err
}

func (c *cluster) send(method, path, body string) error {
	_, err := c.request(method, path, body)
	return err
}

func fetch[T any](c *cluster, path string) (object T, err error) {
	answer, err := c.request("GET", path, "")
	if err == nil {
		err = json.Unmarshal(answer, &object)
	}
	return object, err
}

// namespace is where one test works.
type namespace struct {
	*cluster
	t    *testing.T
	name string
}

// restricted makes a namespace that refuses any pod below that level of Pod Security.
func (c *cluster) restricted(t *testing.T) namespace {
	n := namespace{c, t, testbed.UniqueName()}
	testbed.Check(t, c.send("POST", "/api/v1/namespaces", fmt.Sprintf(
		`{"metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`, n.name)))
	return n
}

// path is that of something in the namespace, under an API such as api/v1.
func (n namespace) path(api, rest string) string {
	return "/" + api + "/namespaces/" + n.name + "/" + rest
}

func get[T any](n namespace, api, rest string) T {
	n.t.Helper()
	object, err := fetch[T](n.cluster, n.path(api, rest))
	testbed.Check(n.t, err)
	return object
}

func (n namespace) secret(name string, data map[string]string) {
	content, err := json.Marshal(data)
	testbed.Check(n.t, err)
	testbed.Check(n.t, n.send("POST", n.path("api/v1", "secrets"), fmt.Sprintf(`{"metadata": {"name": %q}, "stringData": %s}`, name, content)))
}

// must runs helm or kubectl, with none of the developer's own clusters or settings.
func (n namespace) must(program string, args ...string) string {
	n.t.Helper()
	cmd := exec.Command(program, append(args, "--namespace", n.name)...)
	cmd.Env = []string{"KUBECONFIG=" + n.kubeconfig, "HOME=" + filepath.Dir(n.kubeconfig)}
	printed, err := output(cmd)
	testbed.Check(n.t, err)
	return printed
}
