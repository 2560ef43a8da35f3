package tests

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// stashType is the type of every step.
const stashType = "pulumi:index:Stash"

// facts are what an upgrade must keep, each under a name that says where it was read.
type facts map[string]string

// lostIn lists the facts that are missing or different later. A later release may add others.
func (f facts) lostIn(later facts) []string {
	var lost []string
	for _, name := range plain.Keys(f) {
		if now, exists := later[name]; !exists {
			lost = append(lost, fmt.Sprintf("%s was %.60s, and is gone", name, f[name]))
		} else if now != f[name] {
			lost = append(lost, fmt.Sprintf("%s was %.60s, and is now %.60s", name, f[name], now))
		}
	}
	return lost
}

// add notes each value in a tree. It looks into text that is JSON, as steps and secrets hold theirs so.
func (f facts) add(name string, tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		f[name] = "an object"
		for key, value := range tree {
			f.add(name+"."+key, value)
		}
	case []any:
		f[name] = fmt.Sprint("a list of ", len(tree))
		for i, value := range tree {
			f.add(fmt.Sprintf("%s[%d]", name, i), value)
		}
	case string:
		if json.Valid([]byte(tree)) && strings.ContainsAny(tree[:1], `{["`) {
			f.add(name, must(plain.Decode[any](tree)))
		} else {
			f[name] = plain.JSON(tree)
		}
	default:
		f[name] = plain.JSON(tree)
	}
}

// storedFacts has what each step holds, secrets included. A Stash's output is the first input that it had.
func (s *stack) storedFacts() facts {
	all := facts{}
	for _, one := range s.deployment().Resources {
		if one.Type != stashType {
			continue
		}
		name := one.URN.Name()
		all.add(name+" input", one.Outputs["input"])
		all.add(name+" output", one.Outputs["output"])
		if strings.HasPrefix(name, "record:") {
			delete(all, name+" input.format") // A migration raises it.
		}
	}
	require.NotEmpty(s.t, all)
	for name := range all {
		require.NotContains(s.t, name, "ciphertext", "secrets must be compared in clear")
	}
	return all
}

// outputFacts has the passwords, kubeconfigs and addresses that the stack exports.
func (s *stack) outputFacts() facts {
	all := facts{}
	for name, output := range s.outputs {
		all.add(name, output.Value)
		all[name+" is secret"] = fmt.Sprint(output.Secret)
	}
	require.NotEmpty(s.t, all)
	return all
}

// beyondSteps lists what an update did, other than to add a step or to update one.
func beyondSteps(result outcome) []string {
	var done []string
	for _, name := range plain.Keys(result.steps) {
		for _, operation := range result.steps[name] {
			if !strings.HasPrefix(name, stashType+" ") || operation != apitype.OpCreate && operation != apitype.OpUpdate {
				done = append(done, fmt.Sprint(operation, " ", name))
			}
		}
	}
	return done
}

// liveFacts has the identity of each pod, node, machine, volume and Secret, from the clusters and the clouds.
func liveFacts(sites []releasedSite) facts {
	all := facts{}
	for _, site := range sites {
		site.awaitQuiet()
		t, core, everything := site.stack.t, site.Client().CoreV1(), metav1.ListOptions{}
		note := func(kind string, object metav1.ObjectMeta, details ...any) {
			all[fmt.Sprintf("%s %s %s/%s", site.key, kind, object.Namespace, object.Name)] = fmt.Sprint(object.UID, details)
		}
		for _, pod := range site.pods("", "") {
			note("pod", pod.ObjectMeta, pod.DeletionTimestamp)
		}
		for _, node := range must(core.Nodes().List(t.Context(), everything)).Items {
			note("node", node.ObjectMeta, node.Spec.ProviderID, node.Spec.Unschedulable)
		}
		for _, volume := range must(core.PersistentVolumes().List(t.Context(), everything)).Items {
			note("volume", volume.ObjectMeta, volume.DeletionTimestamp)
		}
		for _, claim := range must(core.PersistentVolumeClaims("").List(t.Context(), everything)).Items {
			note("claim", claim.ObjectMeta, claim.DeletionTimestamp, claim.Spec.VolumeName)
		}
		for _, secret := range must(core.Secrets("").List(t.Context(), everything)).Items {
			note("secret", secret.ObjectMeta, fmt.Sprintf("%x", sha256.Sum256([]byte(plain.JSON(secret.Data)))))
		}
		for name, id := range site.machines() {
			all[site.key+" machine "+name] = id
		}
		for _, handle := range site.volumeHandles() {
			require.True(t, site.hasVolume(handle), "the cloud has no volume %s", handle)
			all[site.key+" disk "+handle] = "exists"
		}
		all[site.key+" authority"] = fmt.Sprintf("%x", sha256.Sum256(site.CA()))
	}
	return all
}

// awaitQuiet waits until no rollout is under way, so that a pod which goes afterwards is the update's doing.
func (c cluster) awaitQuiet() {
	t := c.stack.t
	eventually(t, func(check *assert.CollectT) {
		for _, deployment := range must(c.Client().AppsV1().Deployments("").List(t.Context(), metav1.ListOptions{})).Items {
			status := deployment.Status
			assert.True(check, status.ObservedGeneration == deployment.Generation && status.UpdatedReplicas == status.Replicas, deployment.Name)
		}
		for _, pod := range c.pods("", "") {
			assert.True(check, pod.DeletionTimestamp == nil && slices.Contains([]corev1.PodPhase{corev1.PodRunning, corev1.PodSucceeded}, pod.Status.Phase), pod.Name)
		}
	})
}
