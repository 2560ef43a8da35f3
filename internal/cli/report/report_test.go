package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/cli/report"
)

const urn = "urn:pulumi:prod::shoal::"

type object = map[string]any

func stepOn(op, types, name string) object {
	return object{"op": op, "urn": urn + types + "::" + name, "oldState": object{"custom": true, "inputs": object{"password": "in-a-property"}}}
}

func preview(steps []object, severity string, messages ...string) string {
	var said []object
	for _, message := range messages {
		said = append(said, object{"severity": severity, "message": message})
	}
	return `{"steps":` + plain.JSON(steps) + `,"diagnostics":` + plain.JSON(said) + `,"changeSummary":{}}`
}

func TestTheVerdictComesFirstThenTheGravestByPlace(t *testing.T) {
	text := report.FromPreview(preview([]object{
		stepOn("update", "shoal:aws:Vpc$aws:ec2/vpc:Vpc", "west/vpc"),
		stepOn("delete", "shoal:tidb:TidbCluster$kubernetes:pingcap.com/v1alpha1:TidbCluster", "west.reports/cluster"),
		stepOn("replace", "shoal:vsphere:NodePool$vsphere:index/virtualMachine:VirtualMachine", "dc1.workers/vm-0"),
		stepOn("same", "shoal:aws:Vpc$aws:ec2/subnet:Subnet", "west/subnet"),
	}, "info", "sites.west.tidbClusters.orders.version: rolling: pods restart in turn (8 pods)")).Markdown(nil)
	assert.Regexp(t, "(?s)^## `prod`: passes, and deletes or replaces something\n.*Site `dc1`\n.*replace.*vm-0.*database `orders`.*8 pods.*database `reports`.*delete.*<details>.*west/vpc", text)
	assert.NotContains(t, text, "west/subnet")
	assert.NotContains(t, text, "in-a-property")
}

func TestAnythingButAFinishedPreviewIsAFailure(t *testing.T) {
	whole := preview([]object{stepOn("update", "shoal:aws:Vpc$aws:ec2/vpc:Vpc", "west/vpc")}, "info")
	for _, output := range []string{"", "error: no stack named prod", whole[:len(whole)-30], preview(nil, "error", "the provider crashed"), whole + "\npanic: oops"} {
		found := report.FromPreview(output)
		assert.Equal(t, report.Failed, found.Outcome, output)
		assert.NotContains(t, found.Markdown(nil), "in-a-property")
	}
}

func TestAHugePreviewFitsAndKeepsItsDeletion(t *testing.T) {
	var steps []object
	var warnings []string
	for i := range 3000 {
		steps = append(steps, stepOn("update", "shoal:tidb:TidbCluster$kubernetes:core/v1:Service", fmt.Sprint("west.db", i, "/sql")))
		warnings = append(warnings, fmt.Sprint(i, strings.Repeat("*_", 900)))
	}
	steps = append(steps, stepOn("delete", "shoal:tidb:TidbCluster$kubernetes:core/v1:Service", "west.zzz/sql"))
	text := report.FromPreview(preview(steps, "warning", warnings...)).Markdown(nil)
	assert.Less(t, len(text), report.MostCharacters-1000)
	assert.Contains(t, text, "west.zzz/sql")
	assert.Contains(t, text, "of 3001 changes fit here")
}

func TestSecretsStayOutAndTextStaysText(t *testing.T) {
	secrets := report.Secrets([]string{"VSPHERE_PASSWORD=tr0ub4dor*3", "HOME=/home/runner"})
	for _, severity := range []string{"warning", "error"} {
		text := report.FromPreview(preview(nil, severity, "login tr0ub4dor*3 at https://me:hunter2@host with Bearer abcdefgh12345678 in /home/runner")).Markdown(secrets)
		assert.NotRegexp(t, "tr0ub4dor|hunter2|abcdefgh", text)
		assert.Contains(t, text, "/home/runner")
	}
	text := report.FromPreview(preview(nil, "warning", "tag </details>\n# [x](y) @everyone")).Markdown(nil)
	assert.Contains(t, text, "tag \\</details\\> `#` \\[x\\](y) `@everyone`\n")
}
