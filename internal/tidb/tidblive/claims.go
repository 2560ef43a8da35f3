package tidblive

import (
	"context"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/kube/disks"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// Claims lists the database's claims that have a volume, by name.
func (d Database) Claims(ctx context.Context) ([]disks.Claim, error) {
	claims, err := d.Client.CoreV1().PersistentVolumeClaims(d.namespace()).List(ctx, metav1.ListOptions{})
	if err != nil || len(claims.Items) == 0 {
		return nil, err
	}
	volumes, err := d.Client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var all []disks.Claim
	for _, claim := range claims.Items {
		where, own := slotOf(d.Name, claim.Name, claim.Labels)
		bound := slices.IndexFunc(volumes.Items, func(one corev1.PersistentVolume) bool { return one.Name == claim.Spec.VolumeName })
		own = own && (where.volume == "" || ownsExtra(d.Name, claim.Name, claim.Labels, nil))
		if sorts(d.Name, claim) {
			where, own = slot{member: member{component: string(tidbspec.TiCDC)}}, true
		}
		if !own || bound < 0 || claim.DeletionTimestamp != nil {
			continue
		}
		one := disks.Claim{Name: claim.Name, Part: where.component, Slot: where.volume, Ordinal: where.ordinal, Volume: volumes.Items[bound]}
		one.Retired = isRetired(claim)
		if _, main := templates[where.component]; main && where.volume == "" {
			one.Slot = disks.Main
		}
		// The dashboard's volume is in monitoring's class, and has a size of its own.
		if where.component == tidbobject.MonitorComponent || where.component == "tidb-dashboard" {
			one.Part = string(tidbspec.Monitor)
		}
		all = append(all, one)
	}
	return all, nil
}

// sorts reports whether a claim comes and goes with a pod of a database's TiCDC.
func sorts(database string, claim corev1.PersistentVolumeClaim) bool {
	pod := metav1.GetControllerOf(&claim)
	if pod == nil || pod.Kind != "Pod" {
		return false
	}
	ordinal, own := strings.CutPrefix(pod.Name, database+"-ticdc-")
	_, err := strconv.Atoi(ordinal)
	return own && err == nil
}
