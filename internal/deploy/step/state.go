package step

import (
	"fmt"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Type is the type token of every step.
const Type = "pulumi:index:Stash"

// State holds the outputs of a stack's resources, by type and then by name.
type State map[string]map[string]map[string]any

// ReadState gives the whole stack as the last update left it, and registers nothing.
func ReadState(ctx *pulumi.Context) (State, error) {
	stored, err := programOf(ctx).snapshot()
	if err != nil {
		return nil, err
	}
	return stored.all, nil
}

// WholeState is ReadState for a hook, which may run after the program's context has ended.
func (r *Run) WholeState() State { return r.snapshot.all }

type storedResource struct {
	Type    string         `pulumi:"type"`
	Outputs map[string]any `pulumi:"outputs"`
}

// snapshot is the stack as the last update left it.
type snapshot struct {
	byURN     map[string]storedResource
	all       State
	byPackage sync.Map
}

func readSnapshot(ctx *pulumi.Context) (*snapshot, error) {
	var result struct {
		Resources map[string]storedResource `pulumi:"outputs"`
	}
	args := struct {
		StackName string `pulumi:"stackName"`
	}{strings.Join([]string{ctx.Organization(), ctx.Project(), ctx.Stack()}, "/")}
	// The raw form, because the plain one refuses a result with secrets in it.
	_, err := ctx.InvokePackageRaw("pulumi:pulumi:readStackResourceOutputs", args, &result, "")
	// Mocks that do not know this call stand for a stack that was never deployed.
	if err != nil && !ctx.RunningWithMocks() {
		return nil, fmt.Errorf("reading what is deployed: %w", err)
	}
	stored := &snapshot{byURN: result.Resources}
	stored.all = stored.under("")
	return stored, nil
}

// under is the components whose types begin with a prefix, and all that they hold.
func (s *snapshot) under(prefix string) State {
	if state, known := s.byPackage.Load(prefix); known {
		return state.(State)
	}
	state := State{}
	for urn, one := range s.byURN {
		if !strings.HasPrefix(ownerOf(resource.URN(urn)), prefix) {
			continue
		}
		if state[one.Type] == nil {
			state[one.Type] = map[string]map[string]any{}
		}
		state[one.Type][resource.URN(urn).Name()] = one.Outputs
	}
	s.byPackage.Store(prefix, state)
	return state
}

// ownerOf is the type of the innermost Shoal component that a resource is or lies in, or empty.
func ownerOf(urn resource.URN) string {
	owner := ""
	for token := range strings.SplitSeq(string(urn.QualifiedType()), resource.URNTypeDelimiter) {
		if strings.HasPrefix(token, "shoal:") {
			owner = token
		}
	}
	return owner
}

// packageOf gives shoal:aws: for shoal:aws:NodePool.
func packageOf(token string) string { return token[:strings.LastIndex(token, ":")+1] }

// LastInput is the input with which a step last succeeded, or nil.
func LastInput[T any](state State, name string) (*T, error) { return stored[T](state, name, "input") }

// FirstInput is the input with which a step was created, or nil.
func FirstInput[T any](state State, name string) (*T, error) { return stored[T](state, name, "output") }

func stored[T any](state State, name, property string) (*T, error) {
	outputs, exists := state[Type][name]
	if !exists {
		return nil, nil
	}
	text, _ := outputs[property].(string)
	return decode[T](name, text)
}

// OldInput is the input that a step had before the update that a hook is called for. It is nil for
// a new step, and for any other resource.
func OldInput[T any](args *pulumi.ResourceHookArgs) (*T, error) {
	if args.Type != Type || args.OldInputs == nil {
		return nil, nil
	}
	return decode[T](args.Name, Text(args.OldInputs, "input"))
}

func decode[T any](name, text string) (*T, error) {
	value, err := plain.Decode[T](text)
	if err != nil {
		return nil, fmt.Errorf("the state of %s cannot be read (%w); check that its secrets can be decrypted", name, err)
	}
	return &value, nil
}

// Text is a property that a hook was given, secret or not. It is empty if that is no text.
func Text(properties resource.PropertyMap, key resource.PropertyKey) string {
	value := properties[key]
	if value.IsSecret() {
		value = value.SecretValue().Element
	}
	if value.IsString() {
		return value.StringValue()
	}
	return ""
}
