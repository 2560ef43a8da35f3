package tidbobject

import (
	"fmt"

	"github.com/BurntSushi/toml"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
)

// OwnerAnnotation names the stack that made a namespace or a TidbCluster. Those of the first release lack it.
const OwnerAnnotation = "shoal/owner"

// Applied is a TidbCluster, read back from its tree.
type Applied struct {
	UID, Owner  string
	InternalTLS bool
	Parts       map[tidbspec.Role]AppliedPart
}

// AppliedPart is one component of it.
type AppliedPart struct {
	Size   nodespec.Quantity
	Class  string
	Config map[string]any
	// Stamped is false for a component that someone added by hand.
	Stamped bool
}

type appliedComponent struct {
	StorageClassName string `json:"storageClassName"`
	resources
	Annotations   map[string]string `json:"annotations"`
	StorageClaims []claim           `json:"storageClaims"`
	Config        any               `json:"config"`
}

// ReadBack reads a TidbCluster, whoever wrote it.
func ReadBack(cluster map[string]any) (*Applied, error) {
	object, err := plain.Convert[struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ TLSCluster toggle }
	}](cluster)
	if err != nil {
		return nil, fmt.Errorf("reading the TidbCluster: %w", err)
	}
	applied := &Applied{string(object.Metadata.UID), object.Metadata.Annotations[OwnerAnnotation], object.Spec.TLSCluster.Enabled, map[tidbspec.Role]AppliedPart{}}
	for _, role := range []tidbspec.Role{tidbspec.PD, tidbspec.TiKV, tidbspec.TiDB, tidbspec.TiFlash, tidbspec.TiCDC, tidbspec.TiProxy} {
		section, err := plain.Convert[*appliedComponent](plain.At(cluster, "spec", string(role)))
		if err != nil {
			return nil, fmt.Errorf("reading the TidbCluster's %s: %w", role, err)
		}
		if section != nil {
			applied.Parts[role] = section.part()
		}
	}
	return applied, nil
}

func (c appliedComponent) part() AppliedPart {
	volume := claim{c.resources, c.StorageClassName}
	if len(c.StorageClaims) > 0 {
		volume = c.StorageClaims[0]
	}
	part := AppliedPart{Class: volume.StorageClassName, Stamped: c.Annotations[TemplateAnnotation] != ""}
	if size := volume.Resources.Requests.Storage(); !size.IsZero() {
		part.Size = nodespec.Quantity(size.String())
	}
	switch config := c.Config.(type) {
	case string:
		_ = toml.Unmarshal([]byte(config), &part.Config) // The operator applies no file that it cannot parse.
	case map[string]any:
		part.Config = config
	}
	return part
}
