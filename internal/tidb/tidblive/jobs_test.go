package tidblive_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/testutil/apiserver"
)

// verdict is what a wait makes of one answer: "done", "waits: ..." or "fails: ...".
func verdict(t *testing.T, answer error) string {
	asked := 0
	err := wait.Until(t.Context(), apiserver.Patience, func(string) {}, func(context.Context) error {
		if asked++; asked > 1 {
			return nil
		}
		return answer
	})
	switch {
	case err != nil:
		return "fails: " + err.Error()
	case asked > 1:
		return "waits: " + answer.Error()
	}
	return "done"
}

func TestRestored(t *testing.T) {
	w := newWorld(t)
	w.DefineLoosely("Restore")
	assert.Regexp(t, "^waits: .*not found", verdict(t, w.Restored(t.Context(), "first")))
	restore := w.Create(apiserver.TiDB, "Restore", w.namespace+"/first")
	for conditions, want := range map[string]string{
		`[]`:                                "^waits: the restore is running",
		`[{type: Running, status: "True"}]`: "^waits: the restore is running",
		`[{type: Failed, status: "False"}, {type: Complete, status: "True"}]`: "^done",
		`[{type: Failed, status: "True", message: no such backup}]`:           "^fails: the restore failed: no such backup; .* delete Restore " + w.namespace + "/first",
		`[{type: Invalid, status: "True", message: no bucket}]`:               "^fails: the restore failed: no bucket",
	} {
		restore.Patch("status: {conditions: " + conditions + "}")
		assert.Regexp(t, want, verdict(t, w.Restored(t.Context(), "first")), conditions)
	}
}

func TestLogging(t *testing.T) {
	w := newWorld(t)
	w.DefineLoosely("Backup")
	const failed = `{phase: Failed, conditions: [{type: Failed, status: "True", message: access denied}]}`
	w.Create(apiserver.TiDB, "Backup", w.namespace+"/daily-1", "{spec: {backupMode: snapshot}, status: "+failed+"}")
	w.Create(apiserver.TiDB, "Backup", w.namespace+"/daily-2", "{spec: {backupMode: snapshot}, status: {phase: Running}}")
	log := w.Create(apiserver.TiDB, "Backup", w.namespace+"/log", "spec: {backupMode: log}")
	for _, step := range []struct{ status, want string }{
		{"{phase: Scheduled}", "^waits: the log backup has not started"},
		{failed, "^fails: the log backup failed: access denied"},
		// The condition of the failed attempt is still there.
		{"{phase: Running}", "^done"},
	} {
		log.Patch("status: " + step.status)
		assert.Regexp(t, step.want, verdict(t, w.Logging(t.Context())), step.status)
	}
}
