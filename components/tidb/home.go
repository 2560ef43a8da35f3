package tidb

import (
	"context"
	"errors"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

const eraseTimeout = 15 * time.Minute

// Namespace gives the Kubernetes namespace of the database with this name.
func Namespace(name string) string { return tidbobject.NamespaceOf(name) }

func (c *TidbCluster) live() (tidblive.Database, error) {
	client, err := c.args.Operator.kube()
	return tidblive.Database{Client: client, Name: c.doc.Name}, err
}

// createHome declares the namespace and the credentials. Both outlive the component, so that
// declaring it again brings the database back.
func (c *TidbCluster) createHome(checked pulumi.Resource) ([]pulumi.Resource, error) {
	name, protect := c.name+"/volumes", pulumi.Protect(c.args.Protect)
	volumes, err := step.New(c.run, name, step.Work[string]{Input: c.doc.Namespace()}, pulumi.Parent(c), step.After(checked), protect)
	if err != nil {
		return nil, err
	}
	c.run.OnDelete(func(args *pulumi.ResourceHookArgs) error {
		if args.Name != name || args.Type != step.Type || !c.run.Destroying() {
			return nil
		}
		if c.run.DryRun() {
			c.run.Warnings(nil)("this erases the volumes of the database " + c.name + "; to keep them, remove it from the program instead")
			return nil
		}
		return c.erase(c.run.Context.Context())
	})
	c.home, err = kubeobject.New(c.run.Context, c.name+"/namespace", kubeobject.Args{Object: c.doc.NamespaceObject(), Kept: true}, pulumi.Parent(c), step.After(volumes))
	if err != nil {
		return nil, err
	}

	set, err := c.credentials(volumes, protect)
	if err != nil {
		return nil, err
	}
	c.RootPassword, c.GrafanaPassword = set.MapIndex(pulumi.String(tidbobject.RootPassword)), set.MapIndex(pulumi.String(tidbobject.GrafanaPassword))
	c.CACertificate = pulumi.Unsecret(set.MapIndex(pulumi.String(tidbobject.CACertificate))).(pulumi.StringOutput)
	hidden := kubeobject.HiddenData()
	all, err := c.declare("credentials", kubeobject.Args{Object: c.doc.Secret(c.doc.CredentialsSecret()), Late: kubeobject.SecretData(set), Kept: true}, hidden)
	if err != nil {
		return nil, err
	}
	rootOnly := pulumi.StringMap{tidbobject.RootPassword: c.RootPassword}.ToStringMapOutput()
	root, err := c.declare("root-password", kubeobject.Args{Object: c.doc.Secret(c.doc.RootSecret()), Late: kubeobject.SecretData(rootOnly)}, hidden)
	return []pulumi.Resource{all, root}, err
}

// credentials are made once, and then come from the state.
func (c *TidbCluster) credentials(after *pulumi.Stash, protect pulumi.ResourceOption) (pulumi.StringMapOutput, error) {
	name := c.name + "/secrets"
	last, err := step.LastInput[tidbobject.Credentials](c.run.State, name)
	if err != nil {
		return pulumi.StringMapOutput{}, err
	}
	text := pulumi.String(plain.JSON(last)).ToStringOutput()
	if last == nil {
		text = after.ID().ApplyTWithContext(c.run.Context.Context(), func(ctx context.Context, _ pulumi.ID) (string, error) {
			set, err := c.keptOrNewCredentials(ctx)
			return plain.JSON(set), err
		}).(pulumi.StringOutput)
	}
	saved, err := step.Secret(c.run, name, text, pulumi.Parent(c), protect)
	if err != nil {
		return pulumi.StringMapOutput{}, err
	}
	// Through the step, so that nothing uses a password before the state has it.
	set := pulumi.All(text, saved.ID()).ApplyT(func(values []any) (map[string]string, error) {
		return plain.Decode[map[string]string](values[0].(string))
	})
	return pulumi.ToSecret(set).(pulumi.StringMapOutput), nil
}

func (c *TidbCluster) keptOrNewCredentials(ctx context.Context) (tidbobject.Credentials, error) {
	if !c.run.DryRun() {
		database, err := c.live()
		if err != nil {
			return nil, err
		}
		if kept, err := database.KeptCredentials(ctx, c.doc.CredentialsSecret()); kept != nil || err != nil {
			return kept, err
		}
	}
	return tidbobject.NewCredentials(c.doc.Name)
}

// erase runs on destroy, once the cluster is gone and while the storage driver is still there.
func (c *TidbCluster) erase(ctx context.Context) error {
	database, err := c.live()
	if errors.Is(err, kubeapi.ErrNoCluster) {
		return nil
	} else if err != nil {
		return err
	}
	// A targeted destroy may leave the cluster itself.
	if exists, err := database.Exists(ctx); exists || err != nil {
		return err
	}
	return wait.Until(ctx, eraseTimeout, c.run.Progress(c), database.Erase)
}
