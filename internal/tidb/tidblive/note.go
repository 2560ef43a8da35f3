package tidblive

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/rules/componentconfig"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// These annotations on the namespace say what its volumes hold. They outlive a database that is removed.
const (
	// goalMark is the last goal that was met.
	goalMark = "shoal/goal"
	// versionMark is the newest version that ran during an upgrade, or when the database was removed.
	versionMark = "shoal/last-version"
)

// note is the content of goalMark.
type note struct {
	tidbobject.Goal
	// Configs has the settings that count only at a first start, among others. A component that it lacks is unknown:
	// an older note may have none, or only those with volumes.
	Configs map[tidbspec.Role]map[string]any `json:"configs,omitempty"`
}

func noteOn(namespace *corev1.Namespace) *note {
	if namespace == nil {
		return nil
	}
	noted, err := plain.Decode[note](namespace.Annotations[goalMark])
	if err != nil {
		return nil
	}
	if text, isText := noted.Configs[tidbspec.TiFlash]["config"].(string); isText { // Older notes have its file unparsed.
		noted.Configs[tidbspec.TiFlash] = tidbobject.ReadConfig(text)
	}
	return &noted
}

// Remember notes a goal that has been met, and the object that met it.
func (d Database) Remember(ctx context.Context, goal tidbobject.Goal, object *tidbobject.Applied) error {
	if d.ref().Adopted() {
		return d.markAdopted(ctx)
	}
	return d.annotate(ctx, map[string]*string{goalMark: new(plain.JSON(note{goal, configsOf(object)}))})
}

func configsOf(object *tidbobject.Applied) map[tidbspec.Role]map[string]any {
	configs := map[tidbspec.Role]map[string]any{}
	for role, part := range object.Parts {
		if componentconfig.HasFixedKeys(string(role)) {
			configs[role] = part.Config
		}
	}
	return configs
}

// RememberVersion notes the newest version that has run. Once the pods are gone, nothing else would show an
// upgrade that was made by hand or never finished.
func (d Database) RememberVersion(ctx context.Context) error {
	pods, err := d.Client.CoreV1().Pods(d.namespace()).List(ctx, componentPods)
	if err != nil {
		return err
	}
	if version := newestStarted(podsOf(d.ref(), pods.Items)); version != "" {
		return d.annotate(ctx, map[string]*string{versionMark: &version})
	}
	return nil
}

// annotate removes the annotations that are nil. The namespace of an adopted database is not Shoal's to write on.
// Such a database needs no notes, because it never returns on its old volumes.
func (d Database) annotate(ctx context.Context, annotations map[string]*string) error {
	if d.ref().Adopted() {
		return nil
	}
	patch := plain.JSON(map[string]any{"metadata": map[string]any{"annotations": annotations}})
	_, err := d.Client.CoreV1().Namespaces().Patch(ctx, d.namespace(), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}
