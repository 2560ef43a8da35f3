package tidb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/feedrules"
	"github.com/shoal-iac/shoal/internal/tidb/changefeed"
	"github.com/shoal-iac/shoal/internal/tidb/tidbstate"
)

const (
	// feedLookTimeout bounds a read, so that a TiCDC which hangs holds up no preview and no destroy.
	feedLookTimeout = 30 * time.Second
	// feedRemovalTimeout is short, as the database has been ready by then.
	feedRemovalTimeout = 3 * time.Minute
)

// feedClaim is the input of the step that makes a name the stack's. It is stored before TiCDC hears of the feed, so
// an update that is killed leaves no feed that looks like someone else's.
type feedClaim struct {
	// Login is a hash, as TiCDC does not give a password back.
	Login string `json:"login,omitempty"`
	// Revision counts the logins that were tried, so that going back to an earlier one is sent too.
	Revision int `json:"revision"`
	// Adopt says that the feed may be someone else's until its own step has landed.
	Adopt bool `json:"adopt,omitempty"`
}

// keepChangefeeds declares the steps of each feed. ready must include a restore, as TiCDC does not see restored rows.
// The steps are no children of the component, so that nothing comes to depend on them.
func (c *TidbCluster) keepChangefeeds(ready pulumi.Resource) (feeds []pulumi.Resource, _ error) {
	c.run.OnDelete(c.removeChangefeed)
	for _, name := range plain.Keys(c.doc.Changefeeds) {
		claim, revision, err := c.claimChangefeed(name, ready)
		if err != nil {
			return nil, err
		}
		feed, err := c.keepChangefeed(name, revision, step.After(ready, claim))
		if err != nil {
			return nil, err
		}
		feeds = append(feeds, feed)
	}
	return feeds, nil
}

func (c *TidbCluster) claimChangefeed(name string, ready pulumi.Resource) (_ pulumi.Resource, revision pulumi.IntOutput, _ error) {
	stepName, spec := c.name+tidbstate.FeedClaimStep+name, c.doc.Changefeeds[name]
	last, err := step.LastInput[feedClaim](c.run.WholeState(), stepName)
	if err != nil {
		return nil, revision, err
	}
	_, landed := c.past.Feeds[name]
	claimFor := func(login string) feedClaim {
		claim := feedClaim{Adopt: spec.Adopt}
		if landed && last != nil {
			claim.Adopt = last.Adopt
		}
		if spec.Credentials != "" {
			claim.Login = fmt.Sprintf("%x", sha256.Sum256([]byte(login)))
		}
		if last != nil {
			if claim.Revision = last.Revision; claim.Login != last.Login {
				claim.Revision++
			}
		}
		return claim
	}
	login := c.sinkLogin(name)
	input := login.ApplyT(func(login string) string { return plain.JSON(claimFor(login)) }).(pulumi.StringOutput)
	revision = pulumi.Unsecret(login.ApplyT(func(login string) int { return claimFor(login).Revision })).(pulumi.IntOutput)
	opts := []pulumi.ResourceOption{step.After(ready)}
	if spec.Credentials != "" {
		opts = append(opts, pulumi.AdditionalSecretOutputs([]string{"input", "output"}))
	}
	claim, err := step.NewLate(c.run, stepName, step.LateWork[feedClaim]{Input: input, Check: func(ctx context.Context, now feedClaim, old *feedClaim) error {
		if _, err := c.readLogin(ctx, name); err != nil || now.Adopt || old != nil && !old.Adopt {
			return err
		}
		return c.checkChangefeed(ctx, name, func(_ context.Context, _ *changefeed.Client, live *changefeed.Feed) error {
			if live != nil {
				return errors.New("TiCDC has a changefeed of this name that the stack does not know; choose another name, or set adopt: true to take it over")
			}
			return nil
		})
	}}, opts...)
	return claim, revision, err
}

// sinkLogin is empty, and no secret, for a feed without credentials.
func (c *TidbCluster) sinkLogin(feed string) pulumi.StringOutput {
	if name := c.doc.Changefeeds[feed].Credentials; name != "" {
		return pulumi.ToSecret(c.args.SinkCredentials[name].ToStringOutput()).(pulumi.StringOutput)
	}
	return pulumi.String("").ToStringOutput()
}

func (c *TidbCluster) readLogin(ctx context.Context, feed string) (feedrules.Login, error) {
	text, known, err := step.Await[string](ctx, c.sinkLogin(feed))
	if !known || c.doc.Changefeeds[feed].Credentials == "" {
		return feedrules.Login{}, err
	}
	login, err := feedrules.ParseLogin(text)
	if err != nil {
		return login, fmt.Errorf("%s: the secret %w", c.feedPath(feed).Field("credentials"), err)
	}
	return login, nil
}

func (c *TidbCluster) keepChangefeed(name string, revision pulumi.IntOutput, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	stepName, wanted := c.name+tidbstate.FeedStep+name, c.wantedFeed(name)
	last, err := step.LastInput[tidbstate.Feed](c.run.WholeState(), stepName)
	if err != nil {
		return nil, err
	}
	wanted.Landed = last != nil
	input := pulumi.All(revision, kubeobject.UID(c.Cluster)).ApplyT(func(values []any) string {
		now := tidbstate.Feed{Spec: wanted.Changefeed, Revision: values[0].(int), UID: values[1].(string)}
		if last != nil {
			// An edit runs the step anyway, and sees to any drift.
			if now.Repairs = last.Repairs; plain.JSON(now) == plain.JSON(last) && c.feedHasDrifted(wanted) {
				now.Repairs++
			}
		}
		return plain.JSON(now)
	}).(pulumi.StringOutput)
	return step.NewLate(c.run, stepName, step.LateWork[tidbstate.Feed]{
		Input: input,
		Check: func(ctx context.Context, _ tidbstate.Feed, _ *tidbstate.Feed) error {
			if !c.run.DryRun() { // The edit judges each of its steps.
				return nil
			}
			return c.checkChangefeed(ctx, name, wanted.Preview)
		},
		Apply: func(ctx context.Context, now tidbstate.Feed, old *tidbstate.Feed) (err error) {
			edit := changefeed.Edit{Wanted: wanted}
			if edit.Login, err = c.readLogin(ctx, name); err != nil {
				return err
			}
			edit.NewLogin = wanted.Credentials != "" && (old == nil || old.Revision != now.Revision)
			return c.withTiCDC(ctx, name, c.readyTimeout(), edit.Advance)
		},
	}, opts...)
}

func (c *TidbCluster) wantedFeed(name string) changefeed.Wanted {
	owner := edits.PartName(c.name, problem.Path("changefeeds").Key(name))
	wanted := changefeed.Wanted{
		Name: name, Changefeed: c.doc.Changefeeds[name], HowToAllow: edits.HowToAllow(owner, change.Replace),
		MayEdit: edits.Permitted(c.run, owner, change.Replace), MayRestart: edits.Allowed(c.run, owner, change.Replace),
		Warn: func(warning string) { c.warnOnce(fmt.Sprintf("%s: %s", c.feedPath(name), warning)) },
	}
	if edits.Reviewed(c.run.Context) {
		wanted.HowToAllow = fmt.Sprintf("if you mean it, add {path: %s, action: replace} to shoal:allow", c.feedPath(name))
	}
	return wanted
}

func (c *TidbCluster) feedPath(name string) problem.Path {
	return tidbstate.PathOf(c.run, c.name).Field("changefeeds").Key(name)
}

// feedHasDrifted is false if TiCDC cannot be asked, so that an update which changes nothing still passes.
func (c *TidbCluster) feedHasDrifted(wanted changefeed.Wanted) bool {
	if c.run.RunningWithMocks() {
		return false
	}
	ctx, cancel := context.WithTimeout(c.run.Lifetime(), feedLookTimeout)
	defer cancel()
	_, live, err := c.lookAtFeed(ctx, wanted.Name)
	if err != nil {
		c.warnOnce(fmt.Sprintf("%s: could not check the running changefeed: %v", c.feedPath(wanted.Name), err))
		return false
	}
	drift := wanted.Drift(live)
	if len(drift) > 0 {
		c.warnOnce(fmt.Sprintf("%s: the running changefeed differs, which an update corrects: %s", c.feedPath(wanted.Name), strings.Join(drift, ", and ")))
	} else if !wanted.Paused && live.State != changefeed.Normal {
		c.warnOnce(fmt.Sprintf("%s: TiCDC has met an error, and is trying again; `shoal status` shows why", c.feedPath(wanted.Name)))
	}
	return len(drift) > 0
}

func (c *TidbCluster) connectToTiCDC(ctx context.Context) (*changefeed.Client, error) {
	kube, err := c.args.Operator.kube()
	if err != nil {
		return nil, err
	}
	return changefeed.Connect(ctx, kube.Config, c.doc.Namespace(), c.doc.Name)
}

func (c *TidbCluster) lookAtFeed(ctx context.Context, name string) (*changefeed.Client, *changefeed.Feed, error) {
	client, err := c.connectToTiCDC(ctx)
	if err != nil {
		return nil, nil, err
	}
	live, err := client.Get(ctx, name)
	return client, live, err
}

// checkChangefeed judges a running feed. An update waits until TiCDC answers, and a preview only warns if it does not.
func (c *TidbCluster) checkChangefeed(ctx context.Context, name string, judge func(context.Context, *changefeed.Client, *changefeed.Feed) error) error {
	if !c.run.DryRun() {
		return c.withTiCDC(ctx, name, c.readyTimeout(), func(ctx context.Context, client *changefeed.Client) error {
			live, err := client.Get(ctx, name)
			if err != nil {
				return err
			}
			if err := judge(ctx, client, live); err != nil {
				return wait.Permanent(err)
			}
			return nil
		})
	}
	ctx, cancel := context.WithTimeout(ctx, feedLookTimeout)
	defer cancel()
	switch client, live, err := c.lookAtFeed(ctx, name); {
	case errors.Is(err, kubeapi.ErrNoCluster), errors.Is(err, changefeed.ErrNoTiCDC): // The update makes it.
	case err != nil:
		c.warnOnce(fmt.Sprintf("%s: could not check the running changefeed: %v", c.feedPath(name), err))
	default:
		if err := judge(ctx, client, live); err != nil {
			return fmt.Errorf("%s: %w", c.feedPath(name), err)
		}
	}
	return nil
}

// withTiCDC repeats some work on a feed until it is nil.
func (c *TidbCluster) withTiCDC(ctx context.Context, feed string, timeout time.Duration, work func(context.Context, *changefeed.Client) error) error {
	err := wait.Until(ctx, timeout, c.run.Progress(c), func(ctx context.Context) error {
		client, err := c.connectToTiCDC(ctx)
		if err != nil {
			return err
		}
		return work(ctx, client)
	})
	if err != nil && !wait.IsPermanent(err) {
		err = fmt.Errorf("%w; the next `pulumi up` goes on from there", err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.feedPath(feed), err)
	}
	return nil
}

// removeChangefeed runs for a feed that has left a database which stays. The feeds of a database that is removed,
// released or destroyed are part of its data, and go or stay with that.
func (c *TidbCluster) removeChangefeed(args *pulumi.ResourceHookArgs) error {
	name, landed := strings.CutPrefix(args.Name, c.name+tidbstate.FeedStep)
	name, claimed := strings.CutPrefix(name, c.name+tidbstate.FeedClaimStep)
	if !landed && !claimed || args.Type != step.Type || c.run.DryRun() || c.run.Declares(args.Name) || c.run.Destroys(args) {
		return nil
	}
	// A claim goes after the feed's step, and so has work only for a feed that was made and never read back.
	if claimed {
		if claim, err := step.OldInput[feedClaim](args); err != nil || claim == nil || claim.Adopt {
			return err
		}
	}
	if _, err := c.connectToTiCDC(c.run.Lifetime()); errors.Is(err, changefeed.ErrNoTiCDC) {
		return nil
	}
	return c.withTiCDC(c.run.Lifetime(), name, min(feedRemovalTimeout, c.readyTimeout()), func(ctx context.Context, client *changefeed.Client) error {
		return client.Remove(ctx, name)
	})
}
