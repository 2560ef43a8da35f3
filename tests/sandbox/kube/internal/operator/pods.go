package operator

import (
	"cmp"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

const (
	annotationSysctlInit    = "tidb.pingcap.com/sysctl-init"
	annotationSkipClientTLS = "tidb.tidb.pingcap.com/skip-tls-when-connect-tidb"
	configVolume            = "config"
)

var ports = map[string]int32{pd: 2379, tiproxy: 6000, tiflash: 3930, tikv: 20160, tidb: 4000, ticdc: 8301}

func selector(application, instance, component string) map[string]string {
	return map[string]string{
		control.LabelName:      application,
		control.LabelManagedBy: "tidb-operator",
		control.LabelInstance:  instance,
		control.LabelComponent: component,
	}
}

func (c cluster) selector(component string) map[string]string {
	return selector("tidb-cluster", c.Name, component)
}

// over lays a component's settings over its cluster's: maps merge and the rest is replaced.
func (s podSettings) over(base podSettings) podSettings {
	return podSettings{
		Labels:                    control.Merge(base.Labels, s.Labels),
		Annotations:               control.Merge(base.Annotations, s.Annotations),
		NodeSelector:              control.Merge(base.NodeSelector, s.NodeSelector),
		Tolerations:               orElse(s.Tolerations, base.Tolerations),
		TopologySpreadConstraints: orElse(s.TopologySpreadConstraints, base.TopologySpreadConstraints),
		ImagePullSecrets:          orElse(s.ImagePullSecrets, base.ImagePullSecrets),
		Version:                   cmp.Or(s.Version, base.Version),
		Affinity:                  cmp.Or(s.Affinity, base.Affinity),
		PodSecurityContext:        cmp.Or(s.PodSecurityContext, base.PodSecurityContext),
		PriorityClassName:         cmp.Or(s.PriorityClassName, base.PriorityClassName),
		SchedulerName:             cmp.Or(s.SchedulerName, base.SchedulerName),
		ServiceAccount:            cmp.Or(s.ServiceAccount, base.ServiceAccount),
		ConfigUpdateStrategy:      cmp.Or(s.ConfigUpdateStrategy, base.ConfigUpdateStrategy),
	}
}

func orElse[T any](list, fallback []T) []T {
	if len(list) > 0 {
		return list
	}
	return fallback
}

// template is a pod with these settings that mounts the secrets, and so waits for them.
func (s podSettings) template(labels map[string]string, secrets []string, containers ...corev1.Container) corev1.PodTemplateSpec {
	pod := corev1.PodSpec{
		Containers:         containers,
		NodeSelector:       s.NodeSelector,
		Tolerations:        s.Tolerations,
		Affinity:           s.Affinity,
		SecurityContext:    s.PodSecurityContext.DeepCopy(),
		ImagePullSecrets:   s.ImagePullSecrets,
		PriorityClassName:  s.PriorityClassName,
		SchedulerName:      s.SchedulerName,
		ServiceAccountName: s.ServiceAccount,
	}
	for _, spread := range s.TopologySpreadConstraints {
		spread.MaxSkew = max(spread.MaxSkew, 1)
		spread.WhenUnsatisfiable = corev1.DoNotSchedule
		spread.LabelSelector = &metav1.LabelSelector{MatchLabels: labels}
		pod.TopologySpreadConstraints = append(pod.TopologySpreadConstraints, spread)
	}
	for i, name := range secrets {
		pod.Volumes = append(pod.Volumes, corev1.Volume{
			Name:         fmt.Sprint("secret-", i),
			VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}},
		})
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: control.Merge(s.Labels, labels), Annotations: s.Annotations},
		Spec:       pod,
	}
}

// container leaves out storage, which the specs keep among the resources but is for the claim.
func container(name, image string, resources corev1.ResourceRequirements) corev1.Container {
	resources.Requests, resources.Limits = maps.Clone(resources.Requests), maps.Clone(resources.Limits)
	delete(resources.Requests, corev1.ResourceStorage)
	delete(resources.Limits, corev1.ResourceStorage)
	return corev1.Container{Name: name, Image: image, Resources: resources}
}

func image(base, version string) string { return base + ":" + cmp.Or(version, "latest") }

func (m component) settings() podSettings { return m.spec.over(m.Spec.podSettings) }

func (m component) statefulSet(configMap string) *appsv1.StatefulSet {
	settings := m.settings()
	main := container(m.name, image(m.spec.BaseImage, settings.Version), m.spec.ResourceRequirements)
	main.Env = append([]corev1.EnvVar{
		{Name: "TZ", Value: cmp.Or(m.Spec.Timezone, "UTC")},
		{Name: "START_SCRIPT_VERSION", Value: cmp.Or(m.Spec.StartScriptVersion, "v1")},
	}, m.spec.Env...)
	if given := m.spec.ReadinessProbe; given != nil || m.name == tidb {
		timing := cmp.Or(given, &probe{})
		main.ReadinessProbe = &corev1.Probe{
			ProbeHandler:        corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(ports[m.name])}},
			InitialDelaySeconds: cmp.Or(timing.InitialDelaySeconds, 10),
			PeriodSeconds:       timing.PeriodSeconds,
		}
	}
	template := settings.template(m.selector(m.name), m.secrets(), main)
	if configMap != "" {
		template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{
			Name:         configVolume,
			VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}}},
		})
	}
	if settings.Annotations[annotationSysctlInit] == "true" && m.name != ticdc && m.name != tiproxy {
		moveSysctlsToInit(&template.Spec)
	}
	set := newStatefulSet(metadata(m.tidbCluster, m.fullName(), m.selector(m.name)), m.spec.Replicas, template, m.claimTemplates())
	set.Spec.ServiceName = m.fullName() + "-peer"
	return set
}

func moveSysctlsToInit(pod *corev1.PodSpec) {
	if pod.SecurityContext == nil || len(pod.SecurityContext.Sysctls) == 0 {
		return
	}
	command := []string{"sysctl", "-w"}
	for _, sysctl := range pod.SecurityContext.Sysctls {
		command = append(command, sysctl.Name+"="+sysctl.Value)
	}
	pod.SecurityContext.Sysctls = nil
	pod.InitContainers = []corev1.Container{{
		Name: "init", Image: "busybox", Command: command, SecurityContext: &corev1.SecurityContext{Privileged: new(true)},
	}}
}

// secrets lists the certificates that the component's pods mount.
func (m component) secrets() []string {
	var secrets []string
	legacyProxy := m.name == tiproxy && m.spec.CertLayout != "v1"
	if m.Spec.TLSCluster.Enabled {
		if !legacyProxy || !clientTLS(m.tidbCluster) {
			secrets = append(secrets, m.fullName()+"-cluster-secret")
		}
		if m.spec.MountClusterClientSecret || m.name == ticdc || m.name == tiproxy {
			secrets = append(secrets, clusterClientSecret(m.Name))
		}
	}
	if clientTLS(m.tidbCluster) && (m.name == tidb || m.name == tiproxy) {
		secrets = append(secrets, m.Name+"-tidb-server-secret")
	}
	if connectsWithTLS(m.tidbCluster) && (m.name == pd || legacyProxy) {
		secrets = append(secrets, cmp.Or(m.spec.TLSClientSecretName, sqlClientSecret(m.Name)))
	}
	return secrets
}

func clusterClientSecret(cluster string) string { return cluster + "-cluster-client-secret" }

func sqlClientSecret(cluster string) string { return cluster + "-tidb-client-secret" }

func clientTLS(tc *tidbCluster) bool { return tc.Spec.TiDB != nil && tc.Spec.TiDB.TLSClient.Enabled }

// connectsWithTLS reports whether the cluster's own MySQL clients need a certificate.
func connectsWithTLS(tc *tidbCluster) bool {
	_, skipped := tc.Annotations[annotationSkipClientTLS]
	return clientTLS(tc) && !skipped
}
