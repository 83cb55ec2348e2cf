//go:build deploy

package deploy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/testbed"
)

func TestComposeOpensOnlyLoopbackAndMountsFilesThatExist(t *testing.T) {
	t.Parallel()
	var project struct {
		Services map[string]struct {
			Ports []struct {
				HostIP string `json:"host_ip"`
			}
			Volumes []struct{ Type, Source, Target string }
		}
	}
	testbed.Check(t, json.Unmarshal([]byte(run(t, "docker-compose", "--file", "compose.yaml", "config", "--format", "json")), &project))
	want(t, "the number of services", len(project.Services), 6)
	root := t.TempDir()
	for name, service := range project.Services {
		for _, port := range service.Ports {
			want(t, "the address of "+name, port.HostIP, "127.0.0.1")
		}
		for _, mount := range service.Volumes {
			if mount.Type == "bind" {
				_, err := os.Stat(mount.Source)
				testbed.Check(t, err)
				target := filepath.Join(root, name, mount.Target)
				testbed.Check(t, os.MkdirAll(filepath.Dir(target), 0o700))
				testbed.Check(t, os.Symlink(mount.Source, target))
			}
		}
	}
	if report := run(t, "promtool", "check", "config", root+"/prometheus/etc/prometheus/prometheus.yml"); !strings.Contains(report, "1 rule files found") {
		t.Errorf("Prometheus would not find the rules: %s", report)
	}
	_, err := os.Stat(root + "/grafana/etc/grafana/dashboards/money.json")
	testbed.Check(t, err)
}
