package gcpspec

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/openranges"
)

var (
	projectID      = regexp.MustCompile(`^[a-z][a-z0-9-]{4,28}[a-z0-9]$`)
	regionName     = regexp.MustCompile(`^[a-z]+-[a-z]+\d+$`)
	resourceName   = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`)
	serviceAccount = regexp.MustCompile(`^[a-z0-9-]+@[a-z0-9.-]+\.gserviceaccount\.com$`)
	minorVersion   = regexp.MustCompile(`^1\.[1-9]\d$`)
	timeOfDay      = regexp.MustCompile(`^([01]\d|2[0-3]):[0-5]\d$`)
	keyName        = regexp.MustCompile(`^projects/[a-z0-9-]+/locations/([a-z0-9-]+)/keyRings/[\w-]+/cryptoKeys/[\w-]+$`)
	// A counted repeat of these classes would take 10 ms to compile at each start, so isLabel counts.
	labelKey   = regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\pN_-]*$`)
	labelValue = regexp.MustCompile(`^[\p{Ll}\p{Lo}\pN_-]*$`)
	weekdays   = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
)

const (
	exampleAccount = "nodes@my-project.iam.gserviceaccount.com"
	// A wider network would have more service addresses than GKE allows, and a narrower one too few nodes.
	widestBits, narrowestBits = 12, 18
	// Google allows 64 labels, and GKE adds its own.
	mostLabels = 50
)

// Validate checks a defaulted site.
func (s Site) Validate(at problem.Path, problems *problem.List) {
	s.Project.Validate(at, problems)
	if s.Cluster != "" {
		s.validateExisting(at, problems)
		return
	}
	s.Vpc.Validate(at, s.Region, s.Zones, problems)
	s.ControlPlane.Validate(at, problems)
	if s.Vpc.Network == "" && len(s.API.PublicCIDRs) == 0 && len(s.API.PrivateCIDRs) > 0 {
		problems.Warn(at.Field("api"), "is private, in a network that Shoal creates, so the first update cannot reach it; connect that network to yours, or list your address in publicCidrs")
	}
}

// Validate checks a project.
func (p Project) Validate(at problem.Path, problems *problem.List) {
	problems.Require(at.Field("project"), p.ID, projectID, "a project's ID", "my-project")
	problems.Require(at.Field("region"), p.Region, regionName, "a Google Cloud region", "us-central1")
}

// Validate checks a defaulted network and its zones. It reports problems under at.vpc and at.zones.
func (v Vpc) Validate(at problem.Path, region string, zones []string, problems *problem.List) {
	if len(zones) == 0 {
		problems.Add(at.Field("zones"), "is missing; list three zones of the region, such as [%[1]s-a, %[1]s-b, %[1]s-c]", region)
	}
	validateZones(at.Field("zones"), region, zones, problems)
	v.warnOfBridgeRange(at.Field("vpc"), problems)
	if v.Network == "" {
		v.validateNew(at.Field("vpc"), problems)
	} else {
		v.validateExisting(at.Field("vpc"), problems)
	}
}

func validateZones(at problem.Path, region string, zones []string, problems *problem.List) {
	problems.Distinct(at, zones)
	for _, zone := range zones {
		letter, inRegion := strings.CutPrefix(zone, region+"-")
		if regionName.MatchString(region) && (!inRegion || len(letter) != 1 || letter[0] < 'a' || letter[0] > 'z') {
			problems.Add(at, "%q is not a zone of %s; write it like %q", zone, region, region+"-b")
		}
	}
}

func (v Vpc) validateNew(at problem.Path, problems *problem.List) {
	if prefix, ok := problems.CIDR(at.Field("cidr"), v.CIDR); ok && v.Ranges() == (Ranges{}) {
		problems.Add(at.Field("cidr"), "a /%d cannot be divided among nodes, pods and services; use /%d to /%d", prefix.Bits(), widestBits, narrowestBits)
	}
	for _, key := range plain.Keys(plain.Tree(v)) {
		if key != "cidr" {
			problems.Add(at.Field(key), "applies only to an existing network; set network too, or remove it")
		}
	}
}

func (v Vpc) validateExisting(at problem.Path, problems *problem.List) {
	if v.CIDR != "" {
		problems.Add(at.Field("cidr"), "has no effect on an existing network; remove it, or remove network")
	}
	problems.Require(at.Field("network"), v.Network, resourceName, "a network's name", "shared")
	problems.Require(at.Field("subnet"), v.Subnet, resourceName, "a subnet's name", "gke-nodes")
	problems.Require(at.Field("podRange"), v.PodRange, resourceName, "the name of a secondary range", "pods")
	problems.Require(at.Field("serviceRange"), v.ServiceRange, resourceName, "the name of a secondary range", "services")
	if v.PodRange != "" && v.PodRange == v.ServiceRange {
		problems.Add(at.Field("serviceRange"), "is the same as podRange; give Services a range of their own")
	}
	if prefix, err := netip.ParsePrefix(v.ControlPlaneCIDR); err != nil || prefix.Bits() != 28 {
		problems.Add(at.Field("controlPlaneCidr"), `must be a /28 that the network does not use; write it like "172.16.0.0/28"`)
	} else {
		problems.CIDR(at.Field("controlPlaneCidr"), v.ControlPlaneCIDR)
	}
}

// Validate checks a defaulted control plane.
func (c ControlPlane) Validate(at problem.Path, problems *problem.List) {
	c.API.validate(at.Field("api"), problems)
	problems.OneOf(at.Field("releaseChannel"), c.ReleaseChannel, "rapid", "regular", "stable")
	c.validateAccount(at, problems)

	at, window := at.Field("maintenance"), c.Maintenance
	problems.Distinct(at.Field("days"), window.Days)
	for _, weekday := range window.Days {
		problems.OneOf(at.Field("days"), weekday, weekdays...)
	}
	problems.Match(at.Field("start"), window.Start, timeOfDay, "a time of day in UTC", "02:00")
	// GKE needs 48 hours in any 92 days, and one such window a week gives 52.
	problems.Between(at.Field("hours"), window.Hours, 4, 24)
	window.validateExclusions(at, problems)
}

func (c ControlPlane) validateAccount(at problem.Path, problems *problem.List) {
	problems.Match(at.Field("nodeServiceAccount"), c.NodeServiceAccount, serviceAccount, "a service account's address", exampleAccount)
	if c.NodeServiceAccount != "" && c.ReadArtifactRegistry != nil {
		problems.Add(at.Field("readArtifactRegistry"), "has no effect when nodeServiceAccount is set; remove it, and grant roles/artifactregistry.reader yourself")
	}
}

func (a API) validate(at problem.Path, problems *problem.List) {
	switch count := len(a.PublicCIDRs) + len(a.PrivateCIDRs); {
	case count == 0:
		problems.Add(at, "authorises no network, so Pulumi could not reach the Kubernetes API; list the deployer's addresses in publicCidrs or privateCidrs")
	case count > 100:
		problems.Add(at, "has %d ranges and GKE allows 100; merge some", count)
	}
	problems.Distinct(at.Field("publicCidrs"), a.PublicCIDRs)
	for i, cidr := range a.PublicCIDRs {
		at := at.Field("publicCidrs").Index(i)
		if prefix, ok := problems.CIDR(at, cidr); ok && prefix.Addr().IsPrivate() {
			problems.Add(at, "%q is a private range, which never reaches the public endpoint; move it to privateCidrs", cidr)
		}
	}
	openranges.Warn(at.Field("publicCidrs"), a.PublicCIDRs, "the Kubernetes API to the whole internet; list your own addresses", problems)
	problems.Distinct(at.Field("privateCidrs"), a.PrivateCIDRs)
	for i, cidr := range a.PrivateCIDRs {
		at := at.Field("privateCidrs").Index(i)
		if prefix, ok := problems.CIDR(at, cidr); ok && !prefix.Addr().IsPrivate() && !sharedSpace.Contains(prefix.Addr()) {
			problems.Add(at, "%q is a public range, and GKE has one list for both endpoints; move it to publicCidrs", cidr)
		}
	}
}

var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// ValidateVersion checks a kubernetesVersion, which on GKE is the oldest version that the control plane may run.
func ValidateVersion(at problem.Path, version string, problems *problem.List) {
	if strings.Count(version, ".") > 1 {
		problems.Add(at, `%q is a patch version, and the release channel chooses the patch; write the minor version alone, like "1.35"`, version)
		return
	}
	problems.Require(at, version, minorVersion, "a Kubernetes minor version", "1.35")
	// This floor stays where it is: a stack that was deployed must still open.
	if minorVersion.MatchString(version) && versions.Older(version, "1.33") {
		problems.Add(at, `no release channel offers %s; use "1.33" or later`, version)
	}
}

// ValidateKey checks the name of a Cloud KMS key for disks in the region.
func ValidateKey(at problem.Path, key, region string, problems *problem.List) {
	problems.Match(at, key, keyName, "a Cloud KMS key's name", "projects/my-project/locations/us-central1/keyRings/ring/cryptoKeys/key")
	if parts := keyName.FindStringSubmatch(key); parts != nil && parts[1] != region && parts[1] != "global" {
		problems.Add(at, "is in %s; use a key in the site's region, %s", parts[1], region)
	}
}

// Labels converts tags to resource labels, which must be in lower case.
func Labels(tags map[string]string) map[string]string {
	labels := map[string]string{}
	for key, value := range tags {
		labels[strings.ToLower(key)] = strings.ToLower(value)
	}
	return labels
}

// ValidateTags checks that tags can become resource labels.
func ValidateTags(at problem.Path, tags map[string]string, problems *problem.List) {
	if len(tags) > mostLabels {
		problems.Add(at, "has %d tags; keep to %d, which leaves room for the labels of GKE", len(tags), mostLabels)
	}
	spelled := map[string]string{}
	for _, key := range plain.Keys(tags) {
		at, label := at.Key(key), strings.ToLower(key)
		switch {
		case !isLabel(labelKey, label):
			problems.Add(at, `cannot be the key of a Google Cloud label; use a letter, then at most 62 letters, digits, "-" and "_"`)
		case strings.HasPrefix(label, "goog-"):
			problems.Add(at, `the prefix "goog-" is Google's own; choose another key`)
		case spelled[label] != "":
			problems.Add(at, "is the same label as %q, because Google Cloud labels are in lower case; remove one", spelled[label])
		case !isLabel(labelValue, strings.ToLower(tags[key])):
			problems.Add(at, `%q cannot be the value of a Google Cloud label; use at most 63 letters, digits, "-" and "_"`, tags[key])
		}
		spelled[label] = key
	}
}

func isLabel(form *regexp.Regexp, text string) bool {
	return form.MatchString(text) && utf8.RuneCountInString(text) <= 63
}

// ValidateManagedZone checks the name of a Cloud DNS zone.
func ValidateManagedZone(at problem.Path, zone string, problems *problem.List) {
	problems.Require(at, zone, resourceName, "the name of a Cloud DNS zone", "db-example-com")
}
