package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/rules/kubeletconfig"
)

// answer is what a kubelet says that it runs with. JSON matches its keys to ours, whatever their case.
type answer struct {
	KubeletConfig *nodespec.Kubelet
	err           error
}

// askKubelets leaves out the nodes that are not ready, which the count has already reported.
func (c cluster) askKubelets(ctx context.Context, nodes []node) map[string]*answer {
	ready := slices.DeleteFunc(slices.Clone(nodes), func(one node) bool { return !one.ready() })
	answers := map[string]*answer{}
	for i, given := range together(ready, func(one node) *answer {
		page, err := get[answer](ctx, c, "/api/v1/nodes/"+one.Metadata.Name+"/proxy/configz")
		if err == nil && page.KubeletConfig == nil {
			err = errors.New("its /configz has no settings")
		}
		return &answer{page.KubeletConfig, err}
	}) {
		answers[ready[i].Metadata.Name] = given
	}
	return answers
}

// spelled has the settings as text, by their keys. One that is left to the image is missing.
func spelled(k nodespec.Kubelet) map[string]string {
	texts := map[string]string{}
	for key, value := range plain.Tree(k) {
		texts[key] = fmt.Sprint(value)
	}
	// These are the same on every image, so they are compared even when they are unset.
	texts["cpuManagerPolicy"] = cmp.Or(k.CPUManagerPolicy, "none")
	texts["cpuCfsQuota"] = fmt.Sprint(k.CPUCFSQuota == nil || *k.CPUCFSQuota)
	texts["allowedUnsafeSysctls"] = joined(k.AllowedUnsafeSysctls)
	// A kubelet respells a duration.
	if period, err := time.ParseDuration(k.CPUCFSQuotaPeriod); err == nil {
		texts["cpuCfsQuotaPeriod"] = period.String()
	}
	return texts
}

// kubelets has a row for each setting that is declared or differs, or else one for the defaults.
func (p pool) kubelets(nodes []node, answers map[string]*answer) []Row {
	var rows []Row
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n node) bool {
		own := answers[n.Metadata.Name]
		if own != nil && own.err != nil && len(rows) == 0 {
			rows = append(rows, unknown(p.subject, "kubelet", fmt.Errorf("%s: %w", n.Metadata.Name, own.err)))
		}
		return own == nil || own.err != nil
	})
	if len(nodes) == 0 {
		return rows
	}
	wanted, unset := spelled(p.Kubelet), spelled(nodespec.Kubelet{})
	for _, key := range kubeletconfig.Keys[nodespec.Kubelet]() {
		declared := wanted[key.Name]
		row := p.each(nodes, "kubelet."+key.Name, declared, func(n node) (string, bool) {
			live := spelled(*answers[n.Metadata.Name].KubeletConfig)[key.Name]
			return cmp.Or(live, "unset"), live == declared
		})
		if declared != "" && (row.Result != Matches || declared != unset[key.Name]) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		rows = append(rows, compared(p.subject, "kubelet", "defaults", "defaults", true))
	}
	return rows
}
