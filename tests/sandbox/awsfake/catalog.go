package awsfake

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The Kubernetes minors on offer.
const (
	oldestMinor  = 32
	defaultMinor = 36
	newestMinor  = 37
)

const releaseDate = "20060102"

// addonKind is an add-on on offer. Its versions are invented: v1.<Kubernetes minor + offset>.0-eksbuild.<n>.
type addonKind struct {
	offset int
	// needsNodes is set for Deployments, which stay degraded until there is a node.
	needsNodes bool
}

const (
	cniAddon = "vpc-cni"
	csiAddon = "aws-ebs-csi-driver"
)

var addonKinds = map[string]addonKind{
	cniAddon:                 {offset: -14},
	"kube-proxy":             {},
	"eks-pod-identity-agent": {offset: -31},
	"coredns":                {offset: -22, needsNodes: true},
	csiAddon:                 {offset: 20, needsNodes: true},
}

// catalog is what AWS has published so far.
type catalog struct {
	addonBuild int
	release    time.Time
}

func newCatalog() catalog {
	return catalog{addonBuild: 1, release: time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)}
}

func (e *EKS) published() catalog {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.catalog
}

// PublishAddons makes a newer build the default of every add-on.
func (e *EKS) PublishAddons() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.catalog.addonBuild++
}

// AddonVersions returns an add-on's default version for a Kubernetes version such as "1.35", and a
// newer one that is on offer too.
func (e *EKS) AddonVersions(addon, kubernetes string) (byDefault, newer string) {
	build := e.published().addonBuild
	return addonVersion(addon, minorOf(kubernetes), build), addonVersion(addon, minorOf(kubernetes), build+1)
}

// PublishRelease publishes a newer AMI for every Kubernetes version, and returns its name for one.
func (e *EKS) PublishRelease(kubernetes string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.catalog.release = e.catalog.release.AddDate(0, 0, 7)
	return e.catalog.latestRelease(kubernetes)
}

// minorOf returns 35 for "1.35", and 0 for what is not a version.
func minorOf(version string) int {
	text, ok := strings.CutPrefix(version, "1.")
	minor, err := strconv.Atoi(text)
	if !ok || err != nil {
		return 0
	}
	return minor
}

func checkVersion(version string) error {
	if minor := minorOf(version); minor < oldestMinor || minor > newestMinor {
		return invalid("unsupported Kubernetes version %s", version)
	}
	return nil
}

func (c catalog) latestRelease(kubernetes string) string {
	return kubernetes + ".0-" + c.release.Format(releaseDate)
}

var releasePattern = regexp.MustCompile(`^(1\.\d+)\.\d+-(\d{8})$`)

// checkRelease accepts any release of the right minor that is not dated after the latest.
func (c catalog) checkRelease(release, kubernetes string) error {
	match := releasePattern.FindStringSubmatch(release)
	if match == nil || match[1] != kubernetes || match[2] > c.release.Format(releaseDate) {
		return invalid("Requested release version %s is not valid for kubernetes version %s.", release, kubernetes)
	}
	return nil
}

func addonVersion(addon string, minor, build int) string {
	return fmt.Sprintf("v1.%d.0-eksbuild.%d", minor+addonKinds[addon].offset, build)
}

// addonVersions lists, newest first, what runs on a minor: its own builds and the last minor's.
func (c catalog) addonVersions(addon string, minor int) []string {
	var versions []string
	for _, m := range []int{minor, minor - 1} {
		for build := c.addonBuild + 1; build > 0; build-- {
			versions = append(versions, addonVersion(addon, m, build))
		}
	}
	return versions
}

func (c catalog) checkAddonVersion(addon, version, kubernetes string) error {
	if offered := c.addonVersions(addon, minorOf(kubernetes)); !slices.Contains(offered, version) {
		return invalid("Addon version specified is not supported: %s has %s", addon, strings.Join(offered, ", "))
	}
	return nil
}

func (e *EKS) describeAddonVersions(r *http.Request) (any, error) {
	type compatibility struct {
		ClusterVersion string `json:"clusterVersion"`
		Default        bool   `json:"defaultVersion"`
	}
	type version struct {
		Version         string          `json:"addonVersion"`
		Compatibilities []compatibility `json:"compatibilities"`
	}
	type info struct {
		Name     string    `json:"addonName"`
		Versions []version `json:"addonVersions"`
	}
	wanted, kubernetes := r.URL.Query().Get("addonName"), r.URL.Query().Get("kubernetesVersion")
	if err := checkVersion(kubernetes); err != nil {
		return nil, err
	}
	var addons []info
	published := e.published()
	for _, name := range keys(addonKinds) {
		if wanted != "" && wanted != name {
			continue
		}
		addon := info{Name: name}
		for _, v := range published.addonVersions(name, minorOf(kubernetes)) {
			byDefault := v == addonVersion(name, minorOf(kubernetes), published.addonBuild)
			addon.Versions = append(addon.Versions, version{v, []compatibility{{kubernetes, byDefault}}})
		}
		addons = append(addons, addon)
	}
	return reply{"addons": addons}, nil
}
