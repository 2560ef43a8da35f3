// These tests run the Operator against an API server of their own, as they delete its CRDs.
package installed_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/internal/deploy/installed"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/controller"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/kube/manifest"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

var (
	preview, destroy = mockrun.Command{Preview: true}, mockrun.Command{Destroy: true}

	crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// site is a stack with one Operator, named west. No provider runs, so a test makes what Helm would.
type site struct {
	mockrun.Stack
	*apiserver.Server
	t *testing.T

	args tidb.OperatorArgs
	opts []pulumi.ResourceOption
	// ownCluster puts the provider in a control plane of Shoal's.
	ownCluster bool
	// beside declares more, or is nil.
	beside func(*pulumi.Context, *tidb.Operator) error
	// operator is that of the last run.
	operator *tidb.Operator
	files    string
}

func newSite(t *testing.T) *site {
	s := &site{Server: apiserver.Use(t), t: t}
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kinds := strings.Fields("Backup BackupSchedule DMCluster Restore TidbCluster TidbDashboard TidbInitializer TidbMonitor TidbNGMonitoring")
		switch version := r.URL.Path[1:]; version {
		case "cert-manager":
			define(w, "cert-manager.io", "v1", version, "Certificate", "Issuer")
		case "v1.6.0":
			define(w, "pingcap.com", "v1alpha1", version, kinds...)
		case "v1.6.5", "v1.6.6", "v1.6.7":
			define(w, "pingcap.com", "v1alpha1", version, append(kinds, "CompactBackup")...)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(files.Close)
	t.Cleanup(func() { s.undefine("") })
	s.files, s.args = files.URL, tidb.OperatorArgs{CRDs: files.URL + "/{version}", Kubeconfig: pulumi.String(s.Kubeconfig)}
	return s
}

func define(w http.ResponseWriter, group, version, release string, kinds ...string) {
	for _, kind := range kinds {
		_, _ = fmt.Fprintf(w, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[3]s, annotations: {release: %[5]s}}
spec:
  group: %[3]s
  scope: Namespaced
  names: {plural: %[1]ss, kind: %[2]s}
  versions: [{name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, strings.ToLower(kind), kind, group, version, release)
	}
}

// cluster declares all but the Operator.
func (s *site) cluster(ctx *pulumi.Context) (err error) {
	var opts []pulumi.ResourceOption
	if s.ownCluster {
		plane := &struct{ pulumi.ResourceState }{}
		if _, err := step.Component(ctx, "shoal:test:ControlPlane", "west", plane, &problem.List{}); err != nil {
			return err
		}
		opts = append(opts, pulumi.Parent(plane))
	}
	if s.args.Provider, err = kubernetes.NewProvider(ctx, "west/kubernetes", &kubernetes.ProviderArgs{}, opts...); err != nil {
		return err
	}
	return hooksAlone(ctx)
}

func hooksAlone(ctx *pulumi.Context) error {
	run, err := step.Begin(ctx)
	if err == nil {
		installed.Watch(run)
	}
	return err
}

func (s *site) program(ctx *pulumi.Context) (err error) {
	if err := s.cluster(ctx); err != nil {
		return err
	}
	if s.operator, err = tidb.NewOperator(ctx, "west", s.args, s.opts...); err != nil || s.beside == nil {
		return err
	}
	return s.beside(ctx, s.operator)
}

func (s *site) up() {
	s.t.Helper()
	require.NoError(s.t, s.Up(s.program))
	s.awaitServed(controller.Operator, func(missing []string) bool { return len(missing) <= 1 })
}

func (s *site) warnings() string { return strings.Join(s.Warnings, "\n") }

// deployment makes one with a chart's labels, and gives the YAML of those.
func (s *site) deployment(id, chart, release, image string, layers ...string) string {
	labels := fmt.Sprintf("{app.kubernetes.io/name: %s, app.kubernetes.io/instance: %s}", chart, release)
	s.Create("apps/v1", "Deployment", id, append([]string{fmt.Sprintf(`
metadata: {labels: %[1]s}
spec: {selector: {matchLabels: %[1]s}, template: {metadata: {labels: %[1]s}, spec: {containers: [{name: main, image: %[2]q}]}}}`, labels, image)}, layers...)...)
	return labels
}

// runs makes the usual release of a controller, with a ready pod.
func (s *site) runs(c controller.Controller, version string, layers ...string) apiserver.Object {
	image := "registry.example.com:5000/" + c.Chart + ":" + version
	labels := s.deployment(c.Namespace+"/"+c.Chart, c.Chart, c.Chart, image)
	pod := fmt.Sprintf("{metadata: {labels: %s}, spec: {containers: [{name: main, image: %q}]}}", labels, image)
	return s.Pod(c.Namespace+"/"+c.Chart+"-"+version, "node", append([]string{pod}, layers...)...)
}

func (s *site) defineCertificates() {
	definitions, err := manifest.FetchCRDs(s.t.Context(), s.files+"/cert-manager")
	require.NoError(s.t, err)
	require.NoError(s.t, manifest.ApplyCRDs(s.t.Context(), s.Custom, definitions, func(string) {}))
	s.awaitServed(controller.CertManager, func(missing []string) bool { return len(missing) == 0 })
}

func (s *site) awaitServed(c controller.Controller, done func(missing []string) bool) {
	require.Eventually(s.t, func() bool {
		missing, err := c.Undefined(context.Background(), s.Client)
		return err == nil && done(missing)
	}, apiserver.Patience, 20*time.Millisecond)
}

// undefine deletes the CRDs whose names begin so, and waits until they are no longer served.
func (s *site) undefine(prefix string) {
	ctx, api := context.Background(), s.Custom.Resource(crdResource)
	list, err := api.List(ctx, metav1.ListOptions{})
	require.NoError(s.t, err)
	var gone []string
	for _, one := range list.Items {
		if strings.HasPrefix(one.GetName(), prefix) {
			require.NoError(s.t, api.Delete(ctx, one.GetName(), metav1.DeleteOptions{}))
			gone = append(gone, one.GetName())
		}
	}
	for _, name := range gone {
		c := controller.Operator
		if strings.HasSuffix(name, ".cert-manager.io") {
			c = controller.CertManager
		}
		s.awaitServed(c, func(missing []string) bool {
			return strings.Contains(" "+strings.Join(missing, " "), " "+name) && s.defined(name) == ""
		})
	}
}

// defined is the release that a CRD came from, or empty.
func (s *site) defined(name string) string {
	found, err := s.Custom.Resource(crdResource).Get(context.Background(), name, metav1.GetOptions{})
	if err != nil {
		require.NoError(s.t, kubeapi.IgnoreGone(err))
		return ""
	}
	return found.GetAnnotations()["release"]
}
