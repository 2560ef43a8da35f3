package tests

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/tests/sandbox/fault"
)

var releasesOfTiDB = []string{"v8.5.0", "v8.5.1", "v8.5.2", "v8.5.3", "v8.5.4", "v8.5.5", "v8.5.6", "v8.5.7"}

// versionBeside is some releases away from the one that the operator was last given.
func (m *model) versionBeside(steps int) string {
	return releasesOfTiDB[min(max(slices.Index(releasesOfTiDB, m.live("version"))+steps, 0), len(releasesOfTiDB)-1)]
}

func (m *model) sizeBeside(gibibytes int64) string {
	size := resource.MustParse(m.live("tikv", "requests", "storage"))
	return fmt.Sprintf("%dGi", size.Value()>>30+gibibytes)
}

func (m *model) fileEdits() moves {
	const shop = databases + "shop."
	s := m.stack
	editing := func(changes edits) func() { return func() { s.edit(changes) } }
	web := fmt.Sprintf("{instanceType: m7g.large, size: %d, zones: [us-west-2a]}", 1+m.dice.IntN(2))
	return moves{
		"keep the file":             func() {},
		"revert":                    func() { s.restore(m.files[m.dice.IntN(len(m.files))]) },
		"upgrade":                   editing(edits{shop + "version": m.versionBeside(1)}),
		"downgrade":                 editing(edits{shop + "version": m.versionBeside(-1)}),
		"grow the volumes":          editing(edits{shop + "tikv.storage.size": m.sizeBeside(10)}),
		"shrink the volumes":        editing(edits{shop + "tikv.storage.size": m.sizeBeside(-10)}),
		"scale TiDB":                editing(edits{shop + "tidb.replicas": fmt.Sprint(1 + m.dice.IntN(2))}),
		"configure TiDB":            editing(edits{shop + "tidb.config": fmt.Sprintf("{log: {slow-threshold: %d}}", 100+m.dice.IntN(100))}),
		"name the spare pool web":   editing(edits{pools + "web": web, pools + "front": remove}),
		"name the spare pool front": editing(edits{pools + "front": web, pools + "web": remove}),
		"declare the stranger's":    editing(edits{databases + stranger: "{version: v8.5.7, readyTimeout: 1m, pd: {pool: data}, tikv: {pool: data}, tidb: {pool: data}}"}),
	}
}

func (m *model) patchDatabase(spec string, dryRun ...string) error {
	_, err := m.databasesIn("shop").Patch(m.ctx(), "shop", types.MergePatchType, []byte(`{"spec":`+spec+`}`), metav1.PatchOptions{FieldManager: "kubectl-patch", DryRun: dryRun})
	return err
}

func (m *model) changesByHand() moves {
	t := m.stack.t
	return moves{
		"no kubectl": func() {}, "still no kubectl": func() {},
		"kubectl upgrades": func() {
			version := m.versionBeside(1)
			require.NoError(t, m.patchDatabase(fmt.Sprintf(`{"version":%q}`, version)))
			eventually(t, func(check *assert.CollectT) { assert.Contains(check, m.running(), version) })
			m.noteVersions()
		},
		"kubectl grows the volumes": func() {
			require.NoError(t, m.patchDatabase(fmt.Sprintf(`{"tikv":{"requests":{"storage":%q}}}`, m.sizeBeside(10))))
		},
		"kubectl scales TiDB": func() { require.NoError(t, m.patchDatabase(`{"tidb":{"replicas":3}}`)) },
		"kubectl deletes the load balancer": func() {
			require.NoError(t, kubeapi.IgnoreGone(m.Client().CoreV1().Services("tidb-shop").Delete(m.ctx(), "shop-sql", metav1.DeleteOptions{})))
		},
	}
}

func (m *model) failures() moves {
	denying := func(action string) func() { return func() { m.proxy.Apply(fault.Denied(action)) } }
	return moves{
		"no failure": func() {}, "still no failure": func() {},
		"EKS denies new groups":          denying(createGroup),
		"EKS denies deleting groups":     denying("DELETE /clusters/*"),
		"Kubernetes denies the database": m.freezeDatabases,
	}
}

const freeze = "freeze"

// freezeDatabases has the API server deny each change to a TidbCluster's spec.
func (m *model) freezeDatabases() {
	admission, named := m.Client().AdmissionregistrationV1(), metav1.ObjectMeta{Name: freeze}
	must(admission.ValidatingAdmissionPolicies().Create(m.ctx(), &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{"pingcap.com"}, APIVersions: []string{"*"}, Resources: []string{"tidbclusters"}},
		}}}},
		Validations: []admissionv1.Validation{{Expression: "object.spec == oldObject.spec", Reason: new(metav1.StatusReasonForbidden)}},
	}}, metav1.CreateOptions{}))
	must(admission.ValidatingAdmissionPolicyBindings().Create(m.ctx(), &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: named, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: freeze, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}, metav1.CreateOptions{}))
	m.awaitFrozen(true)
}

func (m *model) awaitFrozen(frozen bool) {
	eventually(m.stack.t, func(check *assert.CollectT) {
		assert.Equal(check, frozen, apierrors.IsForbidden(m.patchDatabase(`{"timezone":"Asia/Tokyo"}`, metav1.DryRunAll)))
	})
}

func (m *model) repairOutages() {
	m.proxy.Apply(nil)
	admission := m.Client().AdmissionregistrationV1()
	require.NoError(m.stack.t, kubeapi.IgnoreGone(admission.ValidatingAdmissionPolicyBindings().Delete(m.ctx(), freeze, metav1.DeleteOptions{})))
	require.NoError(m.stack.t, kubeapi.IgnoreGone(admission.ValidatingAdmissionPolicies().Delete(m.ctx(), freeze, metav1.DeleteOptions{})))
	m.awaitFrozen(false)
}
