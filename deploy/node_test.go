//go:build deploy

package deploy_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/testbed"
)

// node does a kubelet's work for one namespace. It runs each pod that the API server
// has admitted, with what the pod's spec gives it and nothing else, and reports its probes.
type node struct {
	namespace
	image   image
	servers []string

	mu      sync.Mutex
	started []runningPod
}

type runningPod struct {
	*sandbox
	container
	name string
}

func (p runningPod) passes(check probe) bool {
	status, _ := p.get(p.port(check.HTTPGet.Port), check.HTTPGet.Path)
	return status == http.StatusOK
}

func startNode(n namespace, image image, servers ...string) *node {
	k := &node{namespace: n, image: image, servers: servers}
	var work sync.WaitGroup
	n.t.Cleanup(work.Wait)
	work.Go(func() {
		stops := map[string]context.CancelFunc{}
		for ctx := n.t.Context(); health.Sleep(ctx, 100*time.Millisecond); {
			pods, err := fetch[list[pod]](n.cluster, n.path("api/v1", "pods"))
			k.report(err)
			for _, p := range pods.Items {
				if stop, known := stops[p.Metadata.Name]; !known {
					var wanted context.Context
					wanted, stops[p.Metadata.Name] = context.WithCancel(ctx)
					work.Go(func() { k.report(k.run(wanted, p)) })
				} else if p.Metadata.DeletionTimestamp != "" {
					stop()
				}
			}
		}
	})
	return k
}

func (k *node) report(err error) {
	if err != nil {
		k.t.Error(err)
	}
}

// pods returns those that are running, or those that have ended.
func (k *node) pods(running bool) []runningPod {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(k.started), func(p runningPod) bool { return p.hasExited() == running })
}

func (k *node) exists(p runningPod) bool {
	return k.send("GET", k.path("api/v1", "pods/"+p.name), "") == nil
}

func (k *node) run(wanted context.Context, p pod) error {
	path := k.path("api/v1", "pods/"+p.Metadata.Name)
	if err := k.send("POST", path+"/binding", fmt.Sprintf(`{"metadata": {"name": %q}, "target": {"name": "node"}}`, p.Metadata.Name)); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "pod") // the test's own is too long for a socket's name
	if err != nil {
		return err
	}
	k.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	connected, disconnect := context.WithCancel(context.Background())
	defer disconnect()
	running, err := k.start(connected, dir, p)
	if err != nil {
		return err
	}
	k.mu.Lock()
	k.started = append(k.started, running)
	k.mu.Unlock()

	hasStarted, reported := false, ""
	for err == nil && health.Sleep(wanted, 200*time.Millisecond) {
		phase, ready := "Running", "False"
		switch exited := running.hasExited(); {
		case exited && p.Spec.RestartPolicy == "Never":
			phase = map[bool]string{true: "Succeeded", false: "Failed"}[running.err == nil]
		case exited || p.Spec.RestartPolicy == "Never":
		case !hasStarted:
			hasStarted = running.passes(running.StartupProbe)
		case !running.passes(running.LivenessProbe):
			err = fmt.Errorf("%s failed its liveness probe: %s", running.name, running.log())
		case running.passes(running.ReadinessProbe):
			ready = "True"
		}
		if status := fmt.Sprintf(`{"status": {"phase": %q, "conditions": [{"type": "Ready", "status": %q}]}}`, phase, ready); status != reported {
			reported, err = status, errors.Join(err, k.send("PATCH", path+"/status", status))
		}
	}
	if !running.hasExited() {
		err = errors.Join(err, running.stop())
	}
	_ = k.send("DELETE", path+"?gracePeriodSeconds=0", "") // one that had ended is gone already
	return err
}

func (k *node) start(ctx context.Context, dir string, p pod) (runningPod, error) {
	c := p.Spec.Containers[0]
	if len(p.Spec.Containers) > 1 || len(c.Command) > 0 || *p.Spec.EnableServiceLinks || !c.SecurityContext.ReadOnlyRootFilesystem {
		return runningPod{}, errors.New("a pod must have one container, the image's entrypoint, no service links and a read-only root")
	}
	l := launch{Args: slices.Concat(k.image.entrypoint, c.Args), Servers: k.servers}
	for _, port := range c.Ports {
		l.Ports = append(l.Ports, port.ContainerPort)
	}
	var err error
	if l.Env, err = k.environment(c); err != nil {
		return runningPod{}, err
	}
	options := []string{"--uid", strconv.Itoa(p.Spec.SecurityContext.RunAsUser), "--gid", strconv.Itoa(p.Spec.SecurityContext.RunAsGroup)}
	for _, mount := range c.VolumeMounts {
		source := filepath.Join(dir, mount.Name)
		if err := k.fill(source, p.Spec.Volumes[slices.IndexFunc(p.Spec.Volumes, func(v volume) bool { return v.Name == mount.Name })]); err != nil {
			return runningPod{}, err
		}
		options = append(options, map[bool]string{true: "--ro-bind", false: "--bind"}[mount.ReadOnly], source, mount.MountPath)
	}
	shared := filepath.Join(dir, ".shared")
	if err := os.Mkdir(shared, 0o700); err != nil {
		return runningPod{}, err
	}
	s, err := startSandbox(ctx, shared, k.image.binary, l, append(options, "--remount-ro", "/")...)
	return runningPod{s, c, p.Metadata.Name}, err
}

func (n namespace) secretData(name string) (map[string][]byte, error) {
	secret, err := fetch[struct{ Data map[string][]byte }](n.cluster, n.path("api/v1", "secrets/"+name))
	return secret.Data, err
}

func (n namespace) secretValue(name, key string) (string, error) {
	data, err := n.secretData(name)
	if err == nil && data[key] == nil {
		err = fmt.Errorf("secret %s has no key %s", name, key)
	}
	return string(data[key]), err
}

func (n namespace) environment(c container) (env []string, err error) {
	for _, source := range c.EnvFrom {
		data, err := n.secretData(source.SecretRef.Name)
		if err != nil {
			return nil, err
		}
		for name, value := range data {
			env = append(env, name+"="+string(value))
		}
	}
	for _, v := range c.Env {
		switch secret, field := v.ValueFrom.SecretKeyRef, v.ValueFrom.ResourceFieldRef; {
		case secret.Name != "":
			v.Value, err = n.secretValue(secret.Name, secret.Key)
		case field.Resource == "limits.memory" && field.Divisor == "1":
			var mebibytes int
			mebibytes, err = strconv.Atoi(strings.NewReplacer("1Gi", "1024", "Mi", "").Replace(c.Resources.Limits["memory"]))
			v.Value = strconv.Itoa(mebibytes << 20)
		case v.Value == "":
			err = fmt.Errorf("%s is empty, or from a source that this node does not know", v.Name)
		}
		if err != nil {
			return nil, err
		}
		env = append(env, v.Name+"="+v.Value)
	}
	return env, nil
}

func (k *node) fill(dir string, v volume) error {
	files, err := map[string]string{}, os.Mkdir(dir, 0o700)
	switch {
	case err != nil, v.EmptyDir != nil:
	case v.ConfigMap != nil:
		var configMap struct{ Data map[string]string }
		configMap, err = fetch[struct{ Data map[string]string }](k.cluster, k.path("api/v1", "configmaps/"+v.ConfigMap.Name))
		files = configMap.Data
	case v.Secret != nil:
		for _, item := range v.Secret.Items {
			if files[item.Path], err = k.secretValue(v.Secret.SecretName, item.Key); err != nil {
				break
			}
		}
	default:
		err = fmt.Errorf("volume %s is of a kind that this node does not know", v.Name)
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o444))
	}
	return err
}

// rollout waits for the release's pods to be the latest and ready, or for one to be refused or to fail.
// The API server takes a Deployment whose pods it would refuse, so this asks what became of them.
func (k *node) rollout() (err error) {
	k.t.Helper()
	testbed.Await(k.t, "the rollout", func() bool {
		d := get[deployment](k.namespace, "apis/apps/v1", "deployments/tieout")
		for _, condition := range d.Status.Conditions {
			if condition.Type == "ReplicaFailure" {
				err = errors.New(condition.Message)
			}
		}
		for _, p := range k.pods(false) {
			if p.err != nil && k.exists(p) {
				err = fmt.Errorf("%s: %w: %s", p.name, p.err, p.log())
			}
		}
		n, s := *d.Spec.Replicas, d.Status
		return err != nil || k.t.Failed() || s.ObservedGeneration == d.Metadata.Generation &&
			s.Replicas == n && s.UpdatedReplicas == n && s.AvailableReplicas == n && len(k.pods(true)) == n
	})
	return err
}
