package program

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/testutil/golden"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func shipped(t *testing.T, path string) snapshot {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return deployText(t, content)
}

func deployText(t *testing.T, content []byte) snapshot {
	config, err := stackfile.Parse(content)
	require.NoError(t, err)
	first, err := deploy(nil, config)
	require.NoError(t, err)
	// A bucket's name in Cloud Storage is drawn once, and then comes from the state.
	drawn := snapshot{}
	for id := range first {
		if strings.HasSuffix(id.name, "/bucket-name") {
			drawn[id] = registered{outputs: resource.PropertyMap{"input": resource.NewProperty(`"drawn"`)}}
		}
	}
	resources, err := deploy(drawn, config)
	require.NoError(t, err)
	return resources
}

// listing has each resource's URN, then its inputs and the options that steer its life.
func (s snapshot) listing() string {
	var lines []string
	for _, one := range s {
		lines = append(lines, one.urn+"\n\t"+one.declared+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func TestShippedStacksAreDeclaredAsBefore(t *testing.T) {
	for _, path := range stacktest.Shipped(t, "../..") {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "Pulumi."), ".yaml")
		t.Run(name, func(t *testing.T) {
			golden.Equal(t, "testdata/"+name+".golden", shipped(t, path).listing(),
				"unless "+path+" changed, upgrading Shoal would update or replace these resources of a deployed stack")
		})
	}
}

func shuffleKeys(node *yaml.Node, random *rand.Rand) {
	if node.Kind == yaml.MappingNode {
		random.Shuffle(len(node.Content)/2, func(i, j int) {
			for offset := range 2 {
				node.Content[2*i+offset], node.Content[2*j+offset] = node.Content[2*j+offset], node.Content[2*i+offset]
			}
		})
	}
	for _, child := range node.Content {
		shuffleKeys(child, random)
	}
}

func TestTheOrderOfKeysChangesNoResource(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range stacktest.Shipped(t, "../..") {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		// Through plain values, as an alias cannot come before its anchor.
		var tree any
		var document yaml.Node
		require.NoError(t, errors.Join(yaml.Unmarshal(content, &tree), document.Encode(tree)))
		want := shipped(t, path).listing()
		for range 3 {
			shuffleKeys(&document, random)
			shuffled, err := yaml.Marshal(&document)
			require.NoError(t, err)
			require.Equal(t, want, deployText(t, shuffled).listing(), "%s", shuffled)
		}
	}
}
