//go:build deploy

package deploy_test

// The parts of Kubernetes' objects that the tests read. They are decoded from JSON, which ignores the case of names.

type metadata struct {
	Name, DeletionTimestamp string
	Labels                  map[string]string
	Generation              int
}

type pod struct {
	Metadata metadata
	Spec     podSpec
}

type podSpec struct {
	Containers         []container
	Volumes            []volume
	RestartPolicy      string
	EnableServiceLinks *bool
	SecurityContext    struct{ RunAsUser, RunAsGroup int }
}

type container struct {
	Name, Image   string
	Command, Args []string
	Env           []variable
	EnvFrom       []struct{ SecretRef struct{ Name string } }
	Ports         []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts []struct {
		Name, MountPath string
		ReadOnly        bool
	}
	Resources                                   struct{ Limits map[string]string }
	SecurityContext                             struct{ ReadOnlyRootFilesystem bool }
	StartupProbe, LivenessProbe, ReadinessProbe probe
}

func (c container) port(name string) (number int) {
	for _, p := range c.Ports {
		if p.Name == name {
			number = p.ContainerPort
		}
	}
	return number
}

type variable struct {
	Name, Value string
	ValueFrom   struct {
		SecretKeyRef     struct{ Name, Key string }
		ResourceFieldRef struct{ Resource, Divisor string }
	}
}

type volume struct {
	Name      string
	EmptyDir  *struct{}
	ConfigMap *struct{ Name string }
	Secret    *struct {
		SecretName string
		Items      []struct{ Key, Path string }
	}
}

type probe struct{ HTTPGet struct{ Path, Port string } }

type deployment struct {
	Metadata metadata
	Spec     struct {
		Replicas *int
		Template pod
	}
	Status struct {
		ObservedGeneration, Replicas, UpdatedReplicas, AvailableReplicas int
		Conditions                                                       []struct{ Type, Message string }
	}
}

type service struct {
	Metadata metadata
	Spec     struct {
		Selector map[string]string
		Ports    []struct{ Name, TargetPort string }
	}
}

type list[T any] struct{ Items []T }
