// Package buildtag knows the build tags that leave a platform and its SDKs out of a program.
package buildtag

import "slices"

// Tag is a build tag that leaves something out.
type Tag string

// The platforms' tags. OpenShift goes with vSphere, since its workers are VMs there.
const (
	NoAWS     Tag = "noaws"
	NoGCP     Tag = "nogcp"
	NoVSphere Tag = "novsphere"
)

// NoHelmSDK leaves out only the Go types of a Helm release, so every stack file can spare it.
const NoHelmSDK Tag = "nohelmsdk"

// All lists the platforms' tags.
func All() []Tag { return []Tag{NoAWS, NoGCP, NoVSphere} }

// Given has the tags of this build. Only tests may change it.
var Given []Tag

// IsGiven reports whether this build has the tag.
func (t Tag) IsGiven() bool { return slices.Contains(Given, t) }

// Packages gives the beginnings of the type tokens of the components that the tag leaves out.
func (t Tag) Packages() []string {
	return map[Tag][]string{NoAWS: {"shoal:aws:"}, NoGCP: {"shoal:gcp:"}, NoVSphere: {"shoal:vsphere:", "shoal:openshift:"}}[t]
}

// Remedy says what a build with the tag lacks, and how to get it back.
func (t Tag) Remedy() string {
	lacks := map[Tag]string{NoAWS: "AWS", NoGCP: "Google Cloud", NoVSphere: "vSphere and OpenShift"}[t]
	return "this program was built without " + lacks + "; drop the build tag " + string(t) + " from -tags, which is usually in GOFLAGS"
}
