package tidb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
	"github.com/shoal-iac/shoal/internal/tidb/tidbsql"
)

const (
	// sqlPatience bounds a look at the database, so that one which is down holds up no preview and no destroy.
	sqlPatience = 30 * time.Second

	sqlDatabases = problem.Path("sql.databases")
)

// sqlInput is the input of the step that sends the statements. It holds no password.
type sqlInput struct {
	// Revision is the ledger's.
	Revision int          `json:"revision"`
	Spec     tidbspec.SQL `json:"spec"`
	// Accounts has the account that each user's applications are given.
	Accounts map[string]string `json:"accounts,omitempty"`
	// UID is the TidbCluster's. One that was made again may be empty.
	UID string `json:"uid,omitempty"`
	// Repairs counts the runs that found drift.
	Repairs int `json:"repairs,omitempty"`
}

// sqlKeeper keeps a database's `sql` in place.
type sqlKeeper struct {
	*TidbCluster
	// before and sent are from the state, and zero the first time.
	before, ledger tidbsql.Ledger
	sent           sqlInput
	// stored keeps the ledger, and applied sends it.
	stored, applied *pulumi.Stash
}

// keepSQL comes after any restore, as BR wants an empty database, and brings no accounts along.
func (c *TidbCluster) keepSQL(ready pulumi.Resource, feeds []pulumi.Resource) error {
	k, err := c.newSQLKeeper()
	if k == nil {
		return err
	}
	if err := k.store(); err != nil {
		return err
	}
	if err := k.send(ready, feeds); err != nil {
		return err
	}
	return k.publish()
}

// newSQLKeeper gives nil for a database that has never had sql. The steps outlast the key, because it is they that undo it.
func (c *TidbCluster) newSQLKeeper() (*sqlKeeper, error) {
	before, err := step.LastInput[tidbsql.Ledger](c.run.State, c.name+"/ledger")
	if err != nil || before == nil && c.doc.SQL == nil {
		return nil, err
	}
	sent, err := step.LastInput[sqlInput](c.run.State, c.name+"/sql")
	if err != nil {
		return nil, err
	}
	k := &sqlKeeper{TidbCluster: c, before: *cmp.Or(before, &tidbsql.Ledger{}), sent: *cmp.Or(sent, &sqlInput{})}
	k.ledger = k.before.Next(*cmp.Or(c.doc.SQL, &tidbspec.SQL{}), tidbsql.Progress{
		Landed: k.landed(k.before), Published: k.published(), Databases: k.sent.Spec.Databases,
	})
	return k, nil
}

func (k *sqlKeeper) landed(ledger tidbsql.Ledger) bool {
	return ledger.Revision > 0 && ledger.Revision == k.sent.Revision
}

// hasNewPassword reports whether this run has drawn the user's password, which another run would draw differently.
func (k *sqlKeeper) hasNewPassword(user string) bool {
	return k.ledger.Logins[user].Password() != k.before.Logins[user].Password()
}

// savesPlan reports whether the run may be saved as a plan, which must not hold the passwords that it has drawn.
func (c *TidbCluster) savesPlan() bool { return c.run.DryRun() && !c.run.RunningWithMocks() }

func (k *sqlKeeper) store() (err error) {
	text := pulumi.String(plain.JSON(k.ledger)).ToStringOutput()
	for user := range k.ledger.Logins {
		if k.savesPlan() && k.hasNewPassword(user) {
			text = step.Unknown()
		}
	}
	k.stored, err = step.Secret(k.run, k.name+"/ledger", text, pulumi.Parent(k.TidbCluster))
	return err
}

func (k *sqlKeeper) send(ready pulumi.Resource, feeds []pulumi.Resource) error {
	preview, err := k.run.RegisterResourceHook(k.name+"/check-sql", func(*pulumi.ResourceHookArgs) error {
		if !k.run.DryRun() { // An update makes the same checks as it sends.
			return nil
		}
		return k.preview(k.run.Lifetime())
	}, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return err
	}
	input := pulumi.All(kubeobject.UID(k.Cluster), ready.(pulumi.CustomResource).ID()).ApplyT(func(values []any) string {
		now := sqlInput{k.ledger.Revision, k.ledger.Spec, k.ledger.Accounts(), values[0].(string), k.sent.Repairs}
		// An update with an edit sends all that is lacking anyway.
		if k.landed(k.before) && now.UID == k.sent.UID && (k.run.DryRun() || k.landed(k.ledger)) && k.drifted() {
			now.Repairs++
		}
		return plain.JSON(now)
	}).(pulumi.StringOutput)
	hooks := []*pulumi.ResourceHook{preview}
	k.applied, err = step.OnChange(k.run, k.name+"/sql", input, k.apply, pulumi.Parent(k.TidbCluster), step.After(ready, k.stored), k.run.Then(feeds...),
		pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: hooks, BeforeUpdate: hooks}))
	return err
}

func (k *sqlKeeper) goal(ledger tidbsql.Ledger, root []string) tidbsql.Goal {
	if k.landed(ledger) {
		ledger = ledger.Settled()
	}
	return tidbsql.Goal{Ledger: ledger, At: k.edit.At.Field("sql"), Owner: k.edit.Stack, Root: root}
}

// isIdle reports whether there is no need to connect. Until the goal has landed, a root with earlier passwords may be
// half way through a rotation.
func (k *sqlKeeper) isIdle(goal tidbsql.Goal) bool {
	return goal.Empty() && (len(goal.Root) <= 1 || k.landed(goal.Ledger))
}

func (k *sqlKeeper) cluster() (tidbsql.Cluster, error) {
	client, err := k.args.Operator.kube()
	if err != nil {
		return tidbsql.Cluster{}, err
	}
	return tidbsql.Cluster{Config: client.Config, Namespace: k.doc.Namespace(), Name: k.doc.Name}, nil
}

// look changes nothing. It gives nil if it could not look, and has then warned, unless there is no database yet.
func (k *sqlKeeper) look(ctx context.Context, ledger tidbsql.Ledger) *tidbsql.Plan {
	if k.run.RunningWithMocks() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, sqlPatience)
	defer cancel()
	plan, err := k.tryToLook(ctx, ledger)
	if err != nil && !errors.Is(err, kubeapi.ErrNoCluster) && (k.past.Met != nil || !apierrors.IsNotFound(err)) {
		k.warnOnce(fmt.Sprintf("%s: could not check the databases, accounts and variables: %v", k.edit.At.Field("sql"), k.explain(err)))
	}
	return plan
}

func (k *sqlKeeper) tryToLook(ctx context.Context, ledger tidbsql.Ledger) (*tidbsql.Plan, error) {
	root, err := k.lastRootPasswords(ctx)
	goal := k.goal(ledger, root)
	if err != nil || root == nil || k.isIdle(goal) {
		return nil, err
	}
	cluster, err := k.cluster()
	if err != nil {
		return nil, err
	}
	server, err := cluster.Reach(ctx)
	if err != nil {
		return nil, err
	}
	return server.Look(ctx, goal)
}

// drifted compares the database with what last landed, and warns of each difference.
func (k *sqlKeeper) drifted() bool {
	plan := k.look(k.run.Lifetime(), k.before)
	if plan == nil {
		return false
	}
	for _, gap := range plan.Gaps {
		k.warnOnce(fmt.Sprintf("%s: has been changed outside Shoal: %s; an update %s", gap.Path, gap.Found, gap.Fix))
	}
	for _, warning := range plan.Refusals.Warnings {
		k.warnOnce(warning.String())
	}
	k.warnOfEditedSecrets()
	return len(plan.Gaps)+len(plan.Refusals.Errors) > 0
}

func (k *sqlKeeper) preview(ctx context.Context) error {
	if err := k.refuseDrops(); err != nil {
		return err
	}
	plan := k.look(ctx, k.ledger)
	if plan == nil {
		return nil
	}
	if !k.landed(k.ledger) { // Otherwise all of it is drift, and has been shown.
		for _, gap := range plan.Gaps {
			k.run.Progress(k.TidbCluster)(fmt.Sprintf("%s: %s; this update %s", gap.Path, gap.Found, gap.Fix))
		}
	}
	return plan.Refusals.Err()
}

// refuseDrops asks again for what the guard has let through, since the update that had the allowance may have failed.
func (k *sqlKeeper) refuseDrops() error {
	var problems problem.List
	for _, name := range k.goal(k.ledger, nil).Retired.Databases {
		within := sqlDatabases.Key(name)
		if remedy := edits.HowToAllowDeletion(k.run, k.name, k.edit.At, within); remedy != "" {
			problems.Add(k.edit.At.Field(string(within)), "the database is dropped, with all its tables; list it again to keep it, or %s", remedy)
		}
	}
	return problems.Err()
}

// checkSecureTransport runs before the pods change. Without TLS, nobody could log in to turn the variable off.
func (c *TidbCluster) checkSecureTransport(problems *problem.List) error {
	sent, err := step.LastInput[sqlInput](c.run.State, c.name+"/sql")
	if sent != nil && !c.doc.TLS.Clients && tidbsql.RequiresTLS(sent.Spec) {
		problems.Add(c.edit.At.Field("tls.clients"), "turning it off would lock every client out, and Shoal too, because require_secure_transport is on; first take that out of sql.variables, in an update of its own")
	}
	return err
}

// allowanceOwner lets an allowance name one of sql.databases or changefeeds, and so allow nothing else.
func (c *TidbCluster) allowanceOwner(one change.Change) string {
	if one.Path.Within(sqlDatabases) || one.Path.Within("changefeeds") {
		return edits.PartName(c.name, one.Path)
	}
	return ""
}

func (k *sqlKeeper) apply(ctx context.Context) error {
	if err := k.refuseDrops(); err != nil {
		return err
	}
	ledger, err := storedIn[tidbsql.Ledger](ctx, k.stored)
	if err != nil {
		return err
	}
	root, stored, err := k.storedRootPasswords(ctx)
	if err != nil {
		return err
	}
	// A password that the state does not have would be lost.
	if !stored || ledger.Revision != k.ledger.Revision {
		return fmt.Errorf("this update has left out the steps %[1]s/ledger or %[1]s/secrets, which store the passwords; target those too", k.name)
	}
	goal := k.goal(ledger, root)
	if k.isIdle(goal) {
		return nil
	}
	cluster, err := k.cluster()
	if err != nil {
		return err
	}
	err = wait.Until(ctx, k.readyTimeout(), k.run.Progress(k.TidbCluster), func(ctx context.Context) error {
		server, err := cluster.Reach(ctx)
		if err == nil {
			err = server.Apply(ctx, goal)
		}
		if apierrors.IsForbidden(err) {
			return wait.Permanent(err)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the databases, accounts and variables of %s are not all in place, and the next `pulumi up` goes on from here:\n%w", k.doc.Name, k.explain(err))
	}
	return nil
}

// storedIn gives what a step holds now. That is its old input if a targeted update has left it out.
func storedIn[T any](ctx context.Context, stash *pulumi.Stash) (value T, err error) {
	text, known, err := step.Await[string](ctx, stash.Input)
	if !known {
		return value, err
	}
	return plain.Decode[T](text)
}

func (k *sqlKeeper) explain(err error) error {
	switch {
	case !errors.Is(err, tidbsql.ErrRootDenied):
		return err
	case k.adoption != nil:
		return fmt.Errorf("%w; give Shoal the one that root has now", err)
	}
	return fmt.Errorf("%w; with ALTER USER, give root the password under %q in the Secret %s/%s again, and use sql.rootRotation to change it",
		err, tidbobject.RootPassword, k.doc.Namespace(), k.doc.CredentialsSecret())
}
