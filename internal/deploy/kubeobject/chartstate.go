package kubeobject

import (
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
)

func releaseOutputs(state step.State, component, chart string) map[string]any {
	return state[releaseType][component+"/"+chart]
}

// ChartVersion is the version of a chart that a component last gave to Helm. It is empty if there is no such release.
func ChartVersion(state step.State, component, chart string) string {
	return step.TextAt(releaseOutputs(state, component, chart), "version")
}

// ChartValue is one of the values that a component last gave to Helm, or nil.
func ChartValue(state step.State, component, chart, key string) any {
	return plain.At(releaseOutputs(state, component, chart), "values", key)
}

// ChartBefore is the version that an edit to wanted starts from, for a key that stays as deployed when it is empty.
// recorded is the key's last value. It counts only if Helm has failed, since the state then has the version that failed.
func ChartBefore(state step.State, component, chart, recorded, wanted string) string {
	version := ChartVersion(state, component, chart)
	switch status := step.TextAt(releaseOutputs(state, component, chart), "status", "status"); {
	case wanted == "", version == "":
		return wanted
	case status != "" && status != "deployed":
		return recorded
	}
	return version
}
