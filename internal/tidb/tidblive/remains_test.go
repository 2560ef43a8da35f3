package tidblive_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

func TestKeptCredentialsTellAbsentFromUnreadable(t *testing.T) {
	w := newWorld(t)
	kept, err := w.KeptCredentials(t.Context(), "users")
	require.NoError(t, err)
	assert.Nil(t, kept)

	w.Create("v1", "Secret", w.namespace+"/users", "stringData: {root: one, app: two}")
	kept, err = w.KeptCredentials(t.Context(), "users")
	require.NoError(t, err)
	assert.Equal(t, tidbobject.Credentials{"root": "one", "app": "two"}, kept)

	// New passwords would lock everyone out of the kept data.
	_, err = w.through(w.Failing(http.StatusForbidden, "/secrets/users")).KeptCredentials(t.Context(), "users")
	assert.ErrorContains(t, err, "Forbidden")
}

// Layers for volumes.
const (
	cloudDisk = "spec: {csi: {driver: disks.example.com, volumeHandle: one}}"
	localDisk = "spec: {local: {path: /mnt/disks/one}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: node, operator: Exists}]}]}}}"
)

func (w *world) volume(name string, layers ...string) apiserver.Object {
	const retained = "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 100Gi}, persistentVolumeReclaimPolicy: Retain}"
	return w.Create("v1", "PersistentVolume", name, append(layers, retained)...)
}

func (w *world) claimed() string {
	return "spec: {claimRef: {namespace: " + w.namespace + ", name: data-tikv-0}}"
}

func (w *world) phase(t *testing.T) corev1.NamespacePhase {
	namespace, err := w.CoreV1().Namespaces().Get(t.Context(), w.namespace, metav1.GetOptions{})
	require.NoError(t, err)
	return namespace.Status.Phase
}

func TestEraseTakesTheDatabasesVolumesAndNoOthers(t *testing.T) {
	w, other := newWorld(t), newWorld(t)
	other.namespace = w.namespace + "-archive"
	claim, otherClaim := w.volumeClaim("tikv", 0, "100Gi"), other.volumeClaim("tikv", 0, "100Gi")
	own := w.volume("own", cloudDisk, w.claimed())
	policies := map[apiserver.Object]corev1.PersistentVolumeReclaimPolicy{
		own: "Delete",
		w.volume("local", localDisk, w.claimed()):     "Retain",
		w.volume("other", cloudDisk, other.claimed()): "Retain",
		w.volume("unclaimed", cloudDisk):              "Retain",
	}
	assert.EqualError(t, w.Erase(t.Context()), "1 volumes are being deleted")
	for volume, want := range policies {
		assert.Equal(t, want, apiserver.Read[corev1.PersistentVolume](volume).Spec.PersistentVolumeReclaimPolicy, volume.Name)
	}
	assert.False(t, claim.Exists())
	assert.Equal(t, corev1.NamespaceTerminating, w.phase(t))
	assert.True(t, otherClaim.Exists())
	assert.Equal(t, corev1.NamespaceActive, other.phase(t))

	assert.EqualError(t, w.Erase(t.Context()), "1 volumes are being deleted")
	own.Remove()
	assert.NoError(t, w.Erase(t.Context()))
}

func TestEraseDeletesNothingWhileAVolumeWouldBeLeftBehind(t *testing.T) {
	w := newWorld(t)
	claim := w.volumeClaim("tikv", 0, "100Gi")
	w.volume("own", cloudDisk, w.claimed())
	for _, path := range []string{"/persistentvolumes", "/persistentvolumes/own"} {
		assert.ErrorContains(t, w.through(w.Failing(http.StatusForbidden, path)).Erase(t.Context()), "Forbidden", path)
		assert.True(t, claim.Exists(), path)
		assert.Equal(t, corev1.NamespaceActive, w.phase(t), path)
	}
}

func TestEraseOfWhatIsGoneSucceeds(t *testing.T) {
	assert.NoError(t, newWorld(t).Erase(t.Context()))
}
