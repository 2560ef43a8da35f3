package operator

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

// defaulted returns the cluster as the real operator would write it back: with its defaults, and
// as it comes out of a round trip through Go types. Raw is a copy that the caller may change.
func defaulted(tc *tidbCluster) (*tidbCluster, error) {
	raw := tc.Raw.DeepCopy()
	spec := table(raw.Object, "spec")
	normalize(spec)
	setDefault(spec, "imagePullPolicy", "IfNotPresent")
	setDefault(spec, "enablePVReclaim", false)
	setDefault(spec, "pvReclaimPolicy", "Retain")
	table(spec, "discovery")
	if !tc.Spec.TLSCluster.Enabled {
		delete(table(spec, "tlsCluster"), "enabled")
	}
	for _, name := range upgradeOrder {
		if tc.Spec.component(name) == nil {
			continue
		}
		if err := defaultComponent(name, table(spec, name)); err != nil {
			return nil, fmt.Errorf("spec.%s.config: %w", name, err)
		}
	}
	return control.Decode[clusterSpec, clusterStatus](raw)
}

func defaultComponent(name string, spec map[string]any) error {
	setDefault(spec, "baseImage", "pingcap/"+name)
	setDefault(spec, "replicas", int64(0))
	if name != ticdc && name != tiproxy {
		setDefault(spec, "maxFailoverCount", int64(3))
	}
	if name == pd || name == tikv {
		setDefault(spec, "spareVolReplaceReplicas", int64(1))
	}
	if name == tidb || name == tikv || name == tiflash {
		setDefault(table(spec, "scalePolicy"), "scaleInParallelism", int64(1))
		setDefault(table(spec, "scalePolicy"), "scaleOutParallelism", int64(1))
	}
	if name != tiflash {
		return reencode(spec, "config", name == tidb)
	}
	// TiFlash has two files.
	files, _ := spec["config"].(map[string]any)
	return errors.Join(reencode(files, "config", false), reencode(files, "proxy", false))
}

// reencode turns a configuration, given as TOML or as an object, into the encoder's own TOML.
func reencode(parent map[string]any, key string, limitLogBackups bool) error {
	config := map[string]any{}
	switch given := parent[key].(type) {
	case nil:
		return nil
	case string:
		if err := toml.Unmarshal([]byte(given), &config); err != nil {
			return err
		}
	case map[string]any:
		config = given
	default:
		return fmt.Errorf("%T is neither TOML nor an object", given)
	}
	if limitLogBackups {
		setDefault(table(table(config, "log"), "file"), "max-backups", int64(3))
	}
	var text strings.Builder
	err := toml.NewEncoder(&text).Encode(config)
	parent[key] = text.String()
	return err
}

// normalize drops empty strings and lists, and writes quantities in their canonical form.
func normalize(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			normalize(item)
		}
	case map[string]any:
		for key, field := range value {
			list, isList := field.([]any)
			switch {
			case key == "config" || key == "labels" || key == "annotations" || key == "nodeSelector":
			case key == "requests" || key == "limits":
				canonicalize(table(value, key))
			case field == "" || isList && len(list) == 0:
				delete(value, key)
			default:
				normalize(field)
			}
		}
	}
}

func canonicalize(quantities map[string]any) {
	for name, given := range quantities {
		if quantity, err := resource.ParseQuantity(fmt.Sprint(given)); err == nil {
			quantities[name] = quantity.String()
		}
	}
}

// table returns the object under a key, which it adds if need be.
func table(parent map[string]any, key string) map[string]any {
	child, ok := parent[key].(map[string]any)
	if !ok {
		child = map[string]any{}
		parent[key] = child
	}
	return child
}

func setDefault(object map[string]any, key string, value any) {
	if object[key] == nil {
		object[key] = value
	}
}

// configFiles returns the content of a defaulted component's ConfigMap, or nil if it gets none.
func configFiles(spec *componentSpec) map[string]string {
	var text string
	if json.Unmarshal(spec.Config, &text) == nil {
		return map[string]string{"config-file": text}
	}
	var files struct{ Config, Proxy string }
	if json.Unmarshal(spec.Config, &files) == nil {
		return map[string]string{"config_templ.toml": files.Config, "proxy_templ.toml": files.Proxy}
	}
	return nil
}

// maxReplicas reads from a defaulted PD spec how many copies of the data there are.
func maxReplicas(spec *componentSpec) int {
	var config struct {
		Replication struct {
			MaxReplicas int `toml:"max-replicas"`
		}
	}
	if spec == nil || toml.Unmarshal([]byte(configFiles(spec)["config-file"]), &config) != nil || config.Replication.MaxReplicas == 0 {
		return 3
	}
	return config.Replication.MaxReplicas
}
