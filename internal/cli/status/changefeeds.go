package status

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/tidb/changefeed"
)

// checkChangefeeds asks the TiCDC of each database that declares a changefeed.
func checkChangefeeds(ctx context.Context, kubeconfig string, declared map[string]tidbspec.Cluster) []Row {
	return eachDatabase(declared, func(name string, spec tidbspec.Cluster) (rows []Row) {
		if len(spec.Changefeeds) == 0 {
			return rows
		}
		subject := "database " + name
		found, err := askTiCDC(ctx, kubeconfig, subject, homeOf(name, spec), spec.Changefeeds)
		switch rows = append(rows, found...); {
		case errors.Is(err, changefeed.ErrNoTiCDC):
			rows = append(rows, compared(subject, "changefeeds", "running", "no TiCDC", false))
		case err != nil:
			rows = append(rows, unknown(subject, "changefeeds", err))
		}
		return rows
	})
}

func askTiCDC(ctx context.Context, kubeconfig, subject string, at home, declared map[string]tidbspec.Changefeed) ([]Row, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	config, err := restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	client, err := changefeed.Connect(ctx, config, at.namespace, at.name)
	if err != nil {
		return nil, err
	}
	return feedRows(ctx, client, subject, declared, time.Now())
}

// feedRows has a row for each declared feed, and a note for each of someone else's.
func feedRows(ctx context.Context, client *changefeed.Client, subject string, declared map[string]tidbspec.Changefeed, now time.Time) ([]Row, error) {
	listed, err := client.List(ctx)
	if err != nil {
		return nil, err
	}
	summary := func(feed changefeed.Feed) string {
		return feed.Trouble() + ", lag " + max(0, now.Sub(feed.Reached())).Round(time.Second).String()
	}
	var rows []Row
	for _, name := range plain.Keys(declared) {
		wanted, state := changefeed.Wanted{Name: name, Changefeed: declared[name]}, changefeed.Normal
		if wanted.Paused {
			state = changefeed.Stopped
		}
		live, err := client.Get(ctx, name)
		if err != nil {
			return rows, err
		}
		i := slices.IndexFunc(listed, func(one changefeed.Feed) bool { return one.Name == name })
		if live == nil || i < 0 {
			rows = append(rows, compared(subject, "changefeeds."+name, string(state), "absent", false))
			continue
		}
		drift := wanted.SettingsDrift(live)
		words := strings.Join(append([]string{summary(listed[i])}, drift...), "; ")
		rows = append(rows, compared(subject, "changefeeds."+name, string(state), words, len(drift) == 0 && listed[i].State == state))
	}
	for _, feed := range listed {
		if _, own := declared[feed.Name]; !own {
			rows = append(rows, Row{Note, subject, "changefeeds." + feed.Name, "not declared", summary(feed)})
		}
	}
	return rows, nil
}
