package tidbspec

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// firstStartSections are the parts of PD's file that it copies into etcd once, and then ignores.
var firstStartSections = []string{"replication", "replication-mode", "schedule", "pd-server", "label-property"}

// dataReplicas is the number of copies that PD keeps of each region.
func (c Cluster) dataReplicas() int {
	if copies, ok := wholeNumber(plain.At(c.PD.Config, "replication", "max-replicas")); ok {
		return copies
	}
	return 3
}

func wholeNumber(value any) (int, bool) {
	number, _ := value.(json.Number)
	whole, err := number.Int64()
	return int(whole), err == nil
}

func validateConfig(at problem.Path, role Role, config map[string]any, problems *problem.List) {
	validateKeys(at, config, problems)
	if value := plain.At(config, "replication", "max-replicas"); role == PD && value != nil {
		if copies, ok := wholeNumber(value); !ok || copies < 1 {
			problems.Add(at.Field("replication.max-replicas"), "is not a number of copies; use 1, 3 or 5, without quotes")
		}
	}
}

// validateKeys refuses "a.b: 1", which TOML would send as one quoted key that nothing reads.
func validateKeys(at problem.Path, table map[string]any, problems *problem.List) {
	for _, key := range plain.Keys(table) {
		if outer, inner, dotted := strings.Cut(key, "."); dotted {
			problems.Add(at.Key(key), "would be ignored, because the key has a dot in it; nest it, as %s: {%s: ...}", outer, inner)
		}
		if labels, ok := table[key].(map[string]any); ok && key == "labels" { // A label's name may have dots.
			for _, name := range plain.Keys(labels) {
				validateValue(at.Key(key).Key(name), labels[name], problems)
			}
			continue
		}
		validateValue(at.Key(key), table[key], problems)
	}
}

// validateValue refuses null, which TOML cannot say.
func validateValue(at problem.Path, value any, problems *problem.List) {
	switch value := value.(type) {
	case nil:
		problems.Add(at, "has no value; give it one, or remove it")
	case map[string]any:
		validateKeys(at, value, problems)
	case []any:
		for i, item := range value {
			validateValue(at.Index(i), item, problems)
		}
	}
}

// The keys that a patch may not set, with the stack file's key for each. The guards read the stack
// file, and a patch must not be a way round them.
var (
	ownedByCluster = map[string]string{
		"version": "version", "tlsCluster": "tls.internal", "nodeSelector": "nodes or pool",
		"tolerations": "nodes or pool", "statefulSetUpdateStrategy": "", "paused": "", "suspendAction": "", "pvReclaimPolicy": "", "enablePVReclaim": "", "configUpdateStrategy": "",
	}
	ownedByComponent = map[string]string{
		"replicas": "replicas", "version": "version", "image": "imageRegistry", "baseImage": "imageRegistry",
		"config": "config", "requests": "resources", "limits": "resources", "nodeSelector": "nodes or pool",
		"storageClassName": "storage", "storageClaims": "storage", "tlsClient": "tls.clients",
		"tolerations": "nodes or pool", "serviceAccount": "", "statefulSetUpdateStrategy": "",
		"storageVolumes": "", "dataSubDir": "", "suspendAction": "", "configUpdateStrategy": "", "initializer": "",
	}
)

func (c Cluster) validatePatch(at problem.Path, problems *problem.List) {
	for _, key := range plain.Keys(c.Patch) {
		section := patchSection(at, c.Patch, key, problems)
		switch key {
		case "spec":
			c.validateSpecPatch(at.Key(key), section, problems)
		case "metadata":
			for _, inner := range plain.Keys(section) {
				problems.OneOf(at.Key(key).Key(inner), inner, "labels", "annotations")
				patchSection(at.Key(key), section, inner, problems)
			}
		default:
			problems.Add(at.Key(key), "is not a part of a TidbCluster; put it under spec or metadata")
		}
	}
}

func (c Cluster) validateSpecPatch(at problem.Path, spec map[string]any, problems *problem.List) {
	refuseOwned(at, spec, ownedByCluster, problems)
	for _, key := range plain.Keys(spec) {
		if !slices.Contains([]Role{PD, TiKV, TiDB, TiFlash, TiCDC, TiProxy}, Role(key)) {
			continue
		}
		if _, declared := c.Part(Role(key)); !declared {
			problems.Add(at.Key(key), "patches a component that the cluster does not have; add %s to the cluster", key)
		}
		component := patchSection(at, spec, key, problems)
		refuseOwned(at.Key(key), component, ownedByComponent, problems)
		if _, patched := component["annotations"]; patched {
			patchSection(at.Key(key), component, "annotations", problems)
		}
	}
}

func patchSection(at problem.Path, parent map[string]any, key string, problems *problem.List) map[string]any {
	section, isMap := parent[key].(map[string]any)
	if !isMap {
		problems.Add(at.Key(key), "must be a map of keys to merge in")
	}
	return section
}

func refuseOwned(at problem.Path, patch map[string]any, owned map[string]string, problems *problem.List) {
	for _, key := range plain.Keys(patch) {
		switch instead, isOwned := owned[key]; {
		case isOwned && instead != "":
			problems.Add(at.Key(key), "has a key of its own; set %s on the cluster or component", instead)
		case isOwned:
			problems.Add(at.Key(key), "could lose data or keep edits from landing; remove it")
		}
	}
}
