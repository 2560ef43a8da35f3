package tidb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/shoal-iac/shoal/internal/deploy/installed"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/kube/manifest"
)

// repairMark and a count follow a resource's input once its CRDs have had to be applied again.
// The engine does nothing for an input that stays the same.
const repairMark = "#repair-"

func unrepaired(input string) string {
	base, _, _ := strings.Cut(input, repairMark)
	return base
}

func repaired(input string) string {
	base, count, _ := strings.Cut(input, repairMark)
	repairs, _ := strconv.Atoi(count) // Zero without a mark.
	return base + repairMark + strconv.Itoa(repairs+1)
}

// define declares the step that applies the operator's CRDs. Its input is their address.
func (o *Operator) define(address string, check operatorCheck, operator wanted) (pulumi.Resource, error) {
	name := o.name + "/crds"
	fetch := sync.OnceValues(func() ([]unstructured.Unstructured, error) { return manifest.FetchCRDs(o.run.Lifetime(), address) })
	work := step.Work[string]{
		Input: address,
		Check: func(context.Context, *string) error {
			if _, err := fetch(); err != nil {
				return fmt.Errorf("the operator's CRDs cannot be fetched; check its version, or name a mirror in shoal:sources: %w", err)
			}
			return check(operator)
		},
		Apply: func(ctx context.Context, _ *string) error {
			client, err := o.kube()
			if err != nil {
				return err
			}
			definitions, _ := fetch() // Check has seen it succeed.
			return manifest.ApplyCRDs(ctx, client.Custom, definitions, o.run.Progress(o))
		},
	}
	last, err := step.LastInput[string](o.run.State, name)
	if err != nil {
		return nil, err
	}
	if last != nil && unrepaired(*last) == address {
		work.Survey = func() string {
			return o.repair(*last, operator, func(crd string) bool {
				// Not every version has every kind. If the file cannot be fetched, Check says so.
				definitions, err := fetch()
				return err != nil || slices.ContainsFunc(definitions, func(one unstructured.Unstructured) bool { return one.GetName() == crd })
			})
		}
	}
	return step.New(o.run, name, work, pulumi.Parent(o))
}

// redefine gives the description of a release whose chart holds its CRDs.
func (o *Operator) redefine(one wanted) pulumi.StringInput {
	if !one.Deployed() {
		return nil
	}
	return pulumi.String(one.Description()).ToStringOutput().ApplyT(func(last string) string {
		return o.repair(last, one, func(string) bool { return true })
	}).(pulumi.StringOutput)
}

// repair gives the last input, and marks it if the cluster has lost a CRD that it should have.
func (o *Operator) repair(last string, one wanted, belongs func(crd string) bool) string {
	missing, err := o.undefined(one)
	if err != nil && !errors.Is(err, kubeapi.ErrNoCluster) {
		o.run.Warnings(o)(fmt.Sprintf("could not check the CRDs of %s: %v", one.Title, err))
	}
	if missing = slices.DeleteFunc(missing, func(crd string) bool { return !belongs(crd) }); len(missing) == 0 {
		return last
	}
	o.run.Warnings(o)(fmt.Sprintf("the CRDs of %s are applied again, because the cluster has lost %s", one.Title, strings.Join(missing, ", ")))
	return repaired(last)
}

func (o *Operator) undefined(one wanted) ([]string, error) {
	if o.run.RunningWithMocks() {
		return nil, kubeapi.ErrNoCluster
	}
	client, err := o.kube()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(o.run.Lifetime(), installed.Patience)
	defer cancel()
	return one.Undefined(ctx, client)
}
