package feedrules

import "github.com/shoal-iac/shoal/internal/base/plain"

// RoleFolder is the s3:// or gs:// folder that a changefeed writes to under a role which the platform must give TiCDC.
// It is empty for any other sink, and if the changefeed has credentials or the database's patch names a service account.
func RoleFolder(uri, credentials string, patch map[string]any) string {
	switch sink, _ := Parse(uri); { // Validation reports the error.
	case credentials != "" || plain.At(patch, "spec", "serviceAccount") != nil:
	case sink.Kind == S3:
		return "s3://" + sink.Folder()
	case sink.Kind == GCS && sink.Param("credentials-file") == "":
		return "gs://" + sink.Folder()
	}
	return ""
}
