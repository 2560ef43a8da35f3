package site

import (
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/feedrules"
)

// SinkLogin is the secret that a changefeed's credentials name. The feeds of a site may share one.
func SinkLogin(credentials string) Secret { return Secret{Suffix: "sink-" + credentials} }

// withSinkLogins adds the secrets of a database's changefeeds to a list.
func withSinkLogins(secrets []Secret, database tidbspec.Cluster) []Secret {
	for _, name := range plain.Keys(database.Changefeeds) {
		if credentials := database.Changefeeds[name].Credentials; credentials != "" && !slices.Contains(secrets, SinkLogin(credentials)) {
			secrets = append(secrets, SinkLogin(credentials))
		}
	}
	return secrets
}

// roleSchemes has the buckets for which a platform can give pods a role.
var roleSchemes = map[string]string{"eks": "s3://", "gke": "gs://"}

// validateSinks refuses a bucket that TiCDC would have no way into.
func (s Site) validateSinks(database string, problems *problem.List) {
	spec := s.TidbClusters[database]
	for _, name := range plain.Keys(spec.Changefeeds) {
		at, feed := s.DatabasePath(database).Field("changefeeds").Key(name), spec.Changefeeds[name]
		folder := feedrules.RoleFolder(feed.Sink, feed.Credentials, spec.Patch)
		switch own := roleSchemes[s.Platform.Facts().Key]; {
		case folder == "", own != "" && strings.HasPrefix(folder, own):
		case strings.HasPrefix(folder, "s3://"):
			problems.Add(at.Field("credentials"), "is missing, and only EKS can give TiCDC a role for S3; set it, or name a service account of your own in patch.spec.serviceAccount")
		default:
			problems.Add(at.Field("sink"), "is in Cloud Storage, for which only GKE can give TiCDC a role; mount a key with a patch and name it in the parameter credentials-file, or name a service account of your own in patch.spec.serviceAccount")
		}
	}
}
