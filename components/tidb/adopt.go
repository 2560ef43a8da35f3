package tidb

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/site/adoption"
	"github.com/shoal-iac/shoal/internal/tidb/takeover"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
	"github.com/shoal-iac/shoal/internal/tidb/tidbstate"
)

// planAdoption fills in what the spec of an adopted database leaves out, from the objects as they were found.
func (c *TidbCluster) planAdoption(ctx *pulumi.Context) error {
	if c.args.Spec.Adopt == nil || c.args.Operator == nil {
		return nil
	}
	run, err := step.Begin(ctx)
	if err != nil {
		return err
	}
	slot := takeover.SlotOf(run, c.name)
	if run.RunningWithMocks() { // They have no database to find.
		c.adoption = &takeover.Plan{}
	} else if c.adoption, err = takeover.Decide(run.Lifetime(), run.Within(clusterToken).State, takeover.Request{
		Component: c.name, At: tidbstate.PathOf(run, c.name), Stack: run.Names.Project + "/" + run.Names.Stack,
		Stated: slot.Stated, Spec: c.args.Spec, Placements: c.args.Placements, Connect: c.args.Operator.kube,
	}); err != nil {
		return err
	}
	if slot.Plan = c.adoption; c.unadopted() {
		return nil
	}
	filled := c.adoption.Spec.Portable()
	filled.KeepVolumes = c.doc.KeepVolumes
	c.doc.Cluster, c.doc.Placements, c.doc.Origin = filled, c.adoption.Placements, c.adoption.Origin
	suffix, port := c.doc.FoundService()
	c.InternalHost, c.Port = c.doc.ServiceHost(suffix), port
	if c.doc.HasFoundSchedule() && c.args.Store != nil && c.args.Store.Bucket != nil {
		found := c.doc.Origin.Spec.Backup.Bucket
		if given := step.ResolvedArg(ctx, c.args.Store.Bucket, found); given != "" && given != found {
			c.adoption.Refusals.Add(tidbstate.PathOf(run, c.name).Field("backup.bucket"), "the schedule that is taken over writes to %q; name that bucket", found)
		}
	}
	return nil
}

// unadopted reports whether the database is to be adopted, and cannot be.
func (c *TidbCluster) unadopted() bool { return c.adoption != nil && c.adoption.Origin == nil }

func (c *TidbCluster) validateAdoption(problems *problem.List) {
	switch adopts, given := c.doc.Adopt != nil, c.args.RootPassword != nil; {
	case adopts && !given:
		problems.Add("RootPassword", "is missing; an adopted database keeps its password, so pass that")
	case given && !adopts:
		problems.Add("RootPassword", "is only for an adopted database, as Shoal makes the password of any other; remove it")
	}
	if c.doc.Origin != nil {
		c.adoption.Check(c.doc, problems)
	}
}

// validateAdoptedExposure leaves the keys of the database's own load balancer to the plan.
func (c *TidbCluster) validateAdoptedExposure(problems *problem.List) {
	switch monitoring := c.doc.Monitoring; {
	case monitoring == nil || !monitoring.Expose:
	case c.args.LoadBalancer.None:
		problems.Add("monitoring.expose", "has no effect, as the platform has no load balancers; remove it")
	case len(c.doc.AllowedCIDRs) == 0 && c.args.LoadBalancer.DefaultRange == nil:
		problems.Add("monitoring.expose", "would admit everyone; give the site's load balancers a default range, or remove it")
	}
}

// bindRefusals makes each write to a resource fail, in previews too, if the live objects rule the adoption out.
func (c *TidbCluster) bindRefusals() (pulumi.ResourceOption, error) {
	refusals := &c.adoption.Refusals
	if refusals.Err() == nil {
		return pulumi.Composite(), nil
	}
	hook, err := c.run.RegisterResourceHook(c.name+"/check-adoption", func(*pulumi.ResourceHookArgs) error {
		return fmt.Errorf("the adoption is refused, and the database is as it was:\n%w", refusals.Err())
	}, &pulumi.ResourceHookOptions{OnDryRun: true})
	hooks := []*pulumi.ResourceHook{hook}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: hooks, BeforeUpdate: hooks}), err
}

// declareUnadopted declares only a TidbCluster whose creation is refused, and gives the outputs that it would have.
func (c *TidbCluster) declareUnadopted() error {
	refused, err := c.bindRefusals()
	if err != nil {
		return err
	}
	c.Cluster, err = kubeobject.New(c.run.Context, c.name+"/cluster", kubeobject.Args{Object: c.doc.BareCluster()},
		pulumi.Parent(c), pulumi.RetainOnDelete(true), refused)
	if err != nil {
		return err
	}
	once := func(value string) pulumi.StringOutput {
		return c.Cluster.ID().ApplyT(func(pulumi.ID) string { return value }).(pulumi.StringOutput)
	}
	c.Objects["cluster"], c.InternalHost, c.RootPassword = c.Cluster, c.doc.ServiceHost("tidb"), c.givenPassword()
	c.Host, c.Namespace = once(c.InternalHost), once(c.doc.Namespace())
	c.GrafanaPassword, c.CACertificate, c.GrafanaURL, c.DashboardURL = once(""), once(""), once(""), once("")
	return nil
}

func (c *TidbCluster) givenPassword() pulumi.StringOutput {
	return pulumi.ToSecret(c.args.RootPassword.ToStringOutput()).(pulumi.StringOutput)
}

// keepFound declares the step that stores the objects as they were found, which every write must wait for.
func (c *TidbCluster) keepFound() ([]pulumi.Resource, error) {
	if c.adoption == nil {
		return nil, nil
	}
	for _, warning := range c.adoption.Refusals.Warnings {
		c.warnOnce(warning.String())
	}
	refused, err := c.bindRefusals()
	if err != nil {
		return nil, err
	}
	// A refusal changes the input, so that the hook runs.
	input := struct {
		takeover.Found
		Refused bool `json:"refused,omitempty"`
	}{c.adoption.Found, c.adoption.Refusals.Err() != nil}
	found, err := step.Secret(c.run, c.name+takeover.FoundSuffix, pulumi.String(plain.JSON(input)), pulumi.Parent(c), refused)
	return []pulumi.Resource{found}, err
}

// keepSaid stores which keys the spec has had, once Kubernetes has accepted it.
func (c *TidbCluster) keepSaid() error {
	if c.adoption == nil {
		return nil
	}
	_, err := step.Secret(c.run, c.name+takeover.SaidSuffix, pulumi.String(plain.JSON(c.adoption.Said)), pulumi.Parent(c), step.After(c.Cluster))
	return err
}

// settleAdopted takes the place of a namespace and credentials. It gives the Secret that monitoring of Shoal's own needs.
func (c *TidbCluster) settleAdopted(volumes *pulumi.Stash, protect pulumi.ResourceOption) (_ []pulumi.Resource, err error) {
	c.home, c.RootPassword = volumes, c.givenPassword()
	// Any other provider refuses to create what exists, from version 4.29 on.
	c.adopter, err = kubernetes.NewProvider(c.run.Context, c.name+"/kubernetes", &kubernetes.ProviderArgs{
		Kubeconfig: pulumi.ToSecret(c.args.Operator.args.Kubeconfig.ToStringOutput()).(pulumi.StringOutput), UpsertExistingObjects: pulumi.Bool(true),
		// Without it, a changed kubeconfig would replace the database.
		ClusterIdentifier: pulumi.String("adopted"),
	}, pulumi.Parent(c))
	if err != nil {
		return nil, err
	}
	set, err := c.credentials(volumes, protect)
	if err != nil {
		return nil, err
	}
	if c.doc.Monitoring == nil || c.doc.HasFoundMonitor() {
		c.GrafanaPassword = pulumi.ToSecret(pulumi.String("")).(pulumi.StringOutput)
		return nil, nil
	}
	c.GrafanaPassword = set.MapIndex(pulumi.String(tidbobject.GrafanaPassword))
	login := pulumi.StringMap{tidbobject.GrafanaUser: set.MapIndex(pulumi.String(tidbobject.GrafanaUser)), tidbobject.GrafanaPassword: c.GrafanaPassword}
	secret, err := c.declare("credentials", kubeobject.Args{
		Object: c.doc.Secret(c.doc.CredentialsSecret()), Late: kubeobject.SecretData(login.ToStringMapOutput()),
	}, kubeobject.HiddenData())
	return []pulumi.Resource{secret}, err
}

// asFound gives the arguments and the option for an object that may exist already. It hides what may be a secret.
func (c *TidbCluster) asFound(object map[string]any) (kubeobject.Args, pulumi.ResourceOption, error) {
	args := kubeobject.Args{Object: object}
	if c.adoption == nil {
		return args, pulumi.Composite(), nil
	}
	kind, name := step.TextAt(object, "kind"), step.TextAt(object, "metadata", "name")
	check, err := c.run.RegisterResourceHook(c.name+"/check-"+kind, c.warnOfHandEdits, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return args, nil, err
	}
	adopter := pulumi.Composite(pulumi.Provider(c.adopter), pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeUpdate: []*pulumi.ResourceHook{check}}))
	args.Late = map[string]pulumi.Input{}
	for _, keys := range adoption.SecretFields(object) {
		if strings.Contains(keys[len(keys)-1], ".") { // A late field's path is split at each dot.
			keys = keys[:len(keys)-1]
		}
		var value any
		_ = json.Unmarshal([]byte(plain.JSON(plain.At(object, keys...))), &value) // Pulumi would send a json.Number as text.
		args.Late[strings.Join(keys, ".")] = pulumi.ToSecret(pulumi.Any(value))
	}
	for path := range args.Late {
		if _, whole := args.Late[path[:strings.LastIndex(path, ".")]]; whole {
			delete(args.Late, path)
		}
	}
	if len(args.Late) == 0 {
		return args, adopter, nil
	}
	hook, err := c.run.RegisterResourceHook(c.name+"/hide-"+kind, func(*pulumi.ResourceHookArgs) error {
		database, err := c.live()
		if err != nil {
			return err
		}
		return database.DropLastApplied(c.run.Lifetime(), kind, name)
	}, nil)
	return args, pulumi.Composite(adopter, pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}})), err
}

// warnOfHandEdits names what an update would undo. The file may have no key for it, and so show no sign of it.
func (c *TidbCluster) warnOfHandEdits(args *pulumi.ResourceHookArgs) error {
	var fields []string
	database, err := c.live()
	if err == nil {
		fields, err = database.Overwritten(c.run.Lifetime(), treeOf(args.OldInputs), treeOf(args.OldOutputs), treeOf(args.NewInputs))
	}
	kind := step.Text(args.NewInputs, "kind")
	if err != nil {
		c.warnOnce(fmt.Sprintf("could not check whether someone has edited the %s: %v", kind, err))
	} else if len(fields) > 0 {
		c.warnOnce(fmt.Sprintf("this undoes an edit by hand of the %s, which may restart pods: %s; to keep that edit, write it in the file, or release the database and adopt it again",
			kind, strings.Join(fields, ", ")))
	}
	return nil
}

// takeOver declares a TidbMonitor or a BackupSchedule that was found.
func (c *TidbCluster) takeOver(child string, object map[string]any, after pulumi.Resource) (*Object, error) {
	args, adopter, err := c.asFound(object)
	if err != nil {
		return nil, err
	}
	return c.register(child, args, adopter, step.After(after))
}

func (c *TidbCluster) foundMonitorName() string {
	return step.TextAt(c.doc.Origin.Monitor, "metadata", "name")
}

// takeOverMonitor has a wait of its own, as the monitor's name need not be the database's.
func (c *TidbCluster) takeOverMonitor(cluster pulumi.Resource) ([]pulumi.Resource, error) {
	object := c.doc.FoundMonitor()
	monitor, err := c.takeOver("monitor", object, cluster)
	if err != nil {
		return nil, err
	}
	template := step.TextAt(object, "spec", "annotations", tidbobject.TemplateAnnotation)
	runs, err := c.awaitObject("monitor-ready", monitor, withUID(template), func(ctx context.Context, database tidblive.Database) error {
		database.Name, database.Instance = c.foundMonitorName(), ""
		return database.MonitorRuns(ctx, template)
	})
	return []pulumi.Resource{monitor, runs}, err
}

// readAccess gives the outputs of an adopted database, whose Services and certificates are not Shoal's.
func (c *TidbCluster) readAccess(ready pulumi.Resource) error {
	name := c.name + "/access"
	last, err := step.LastInput[tidblive.Access](c.run.State, name)
	if err != nil {
		return err
	}
	secret := ""
	if c.doc.TLS.Clients {
		secret = c.doc.Name + "-tidb-server-secret"
	} else if c.doc.TLS.Internal {
		secret = c.doc.Name + "-cluster-client-secret"
	}
	text := ready.(pulumi.CustomResource).ID().ApplyT(func(pulumi.ID) string {
		var access tidblive.Access
		database, err := c.live()
		if err == nil {
			access, err = database.Access(c.run.Lifetime(), secret)
		}
		if err != nil {
			c.warnOnce(fmt.Sprintf("could not read the database's address and authority, so the outputs stay as they were: %v", err))
			if last != nil {
				access = *last
			}
		}
		return plain.JSON(access)
	}).(pulumi.StringOutput)
	if _, err := step.NewLate(c.run, name, step.LateWork[tidblive.Access]{Input: text}, pulumi.Parent(c), step.After(ready)); err != nil {
		return err
	}
	field := func(pick func(tidblive.Access) string) pulumi.StringOutput {
		return text.ApplyT(func(text string) (string, error) {
			access, err := plain.Decode[tidblive.Access](text)
			return pick(access), err
		}).(pulumi.StringOutput)
	}
	c.Host = field(func(access tidblive.Access) string { return cmp.Or(access.Host, c.InternalHost) })
	c.CACertificate = field(func(access tidblive.Access) string { return access.Authority })
	return nil
}
