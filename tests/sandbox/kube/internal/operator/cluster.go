package operator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

// noticeTime is how long a status, and so a Ready condition, outlives the spec it was about.
const noticeTime = time.Second

// database is what the processes of a real cluster would know.
type database struct {
	id string
	// maxReplicas is read once, because PD ignores its file after the first start.
	maxReplicas int
	// stores holds every store there has been, by component and ID.
	stores              map[string]map[string]*store
	passwordInitialized bool
	wasReady            bool

	specDigest string
	noticeAt   time.Time
}

// cluster is a TidbCluster during one step.
type cluster struct {
	*Operator
	*tidbCluster
	db *database
}

// component is one of its StatefulSets. set is nil until that exists.
type component struct {
	cluster
	name string
	spec *componentSpec
	set  *appsv1.StatefulSet
}

func (o *Operator) syncCluster(ctx context.Context, given *tidbCluster) error {
	tc, err := defaulted(given)
	if err != nil {
		return err
	}
	c := cluster{o, tc, o.database(tc)}
	if c.db.wasReady {
		o.ready[types.NamespacedName{Namespace: tc.Namespace, Name: tc.Name}] = tc
	}
	if tc.Spec.Paused || !control.Passed(c.db.noticeAt) {
		return nil
	}

	errs := []error{c.syncDiscovery(ctx)}
	statuses := map[string]*componentStatus{}
	mayUpgrade := true
	for _, name := range upgradeOrder {
		m := c.component(name)
		if m.spec == nil || m.set == nil && !m.mayStart() {
			continue
		}
		upgrading, err := m.sync(ctx, mayUpgrade)
		errs = append(errs, err)
		statuses[name] = m.status(upgrading && mayUpgrade)
		mayUpgrade = mayUpgrade && !upgrading
	}
	errs = append(errs, c.initializePassword(ctx))

	// With no status subresource, saving the status writes the rewritten spec too.
	return errors.Join(append(errs, control.SaveStatus(ctx, o.env, tidbClusters, tc, c.summarize(statuses)))...)
}

func (o *Operator) database(tc *tidbCluster) *database {
	digest := control.Hash(tc.Raw.Object["spec"])
	db := o.databases[tc.UID]
	if db == nil {
		db = &database{
			maxReplicas: maxReplicas(tc.Spec.PD),
			stores:      map[string]map[string]*store{tikv: {}, tiflash: {}},
			specDigest:  digest,
			noticeAt:    time.Now(),
		}
		o.databases[tc.UID] = db
	}
	if db.specDigest != digest {
		db.specDigest, db.noticeAt = digest, o.env.Deadline(noticeTime)
	}
	return db
}

func (c cluster) component(name string) component {
	m := component{cluster: c, name: name, spec: c.Spec.component(name)}
	// A StatefulSet of a deleted cluster of the same name may still await the garbage collector.
	if set := c.env.StatefulSets.Get(c.Namespace, m.fullName()); set != nil && metav1.IsControlledBy(set, c.tidbCluster) {
		m.set = set
	}
	return m
}

func (m component) fullName() string { return m.Name + "-" + m.name }

func (m component) podName(ordinal int32) string { return fmt.Sprintf("%s-%d", m.fullName(), ordinal) }

func (m component) pod(ordinal int32) *corev1.Pod {
	if pod := m.env.Pods.Get(m.Namespace, m.podName(ordinal)); pod != nil && metav1.IsControlledBy(pod, m.set) {
		return pod
	}
	return nil
}

// replicas is the number of pods that the StatefulSet has been asked for.
func (m component) replicas() int32 {
	if m.set == nil {
		return 0
	}
	return *m.set.Spec.Replicas
}

func (m component) readyPods() int32 {
	var ready int32
	for ordinal := range m.replicas() {
		if control.PodReady(m.pod(ordinal)) {
			ready++
		}
	}
	return ready
}

func (m component) mayStart() bool {
	switch placement, storage := m.component(pd), m.component(tikv); m.name {
	case pd:
		return true
	case tikv:
		return placement.readyPods() > placement.replicas()/2
	default:
		return storage.readyPods() > 0
	}
}

// sync takes the component's next step, and reports whether it has an upgrade to begin or finish.
func (m component) sync(ctx context.Context, mayUpgrade bool) (upgrading bool, err error) {
	configMap, err := m.syncConfig(ctx)
	if err != nil {
		return false, err
	}
	want := m.statefulSet(configMap)
	if err := m.syncServices(ctx); err != nil {
		return false, err
	}
	if m.set == nil {
		return false, m.createSet(ctx, want)
	}
	m.syncStores()
	volumesErr := m.syncVolumes(ctx, want.Spec.VolumeClaimTemplates)
	upgrading = templateChanged(m.set, want) || m.rolling()
	switch {
	case m.scaling() && !m.scaleInRefused():
		err = m.scale(ctx)
	case upgrading && mayUpgrade:
		err = m.upgrade(ctx, want)
	case m.scaling():
		err = m.warnOfRefusal(ctx)
	}
	return upgrading, errors.Join(volumesErr, err)
}

// initializePassword needs the TiDB Service, through which the real operator connects.
func (c cluster) initializePassword(ctx context.Context) error {
	sql := c.component(tidb)
	if c.db.passwordInitialized || sql.spec == nil || !sql.spec.Initializer.CreatePassword || sql.spec.Service == nil || sql.readyPods() == 0 {
		return nil
	}
	err := control.IgnoreExists(c.env.Client.CoreV1().Secrets(c.Namespace).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: c.Name + "-init"},
		StringData: map[string]string{"root": rand.Text()},
	}, metav1.CreateOptions{}))
	c.db.passwordInitialized = err == nil
	return err
}
