package argocd

import (
	"strings"
	"testing"
)

func TestIgnoreDifferences(t *testing.T) {
	env := repository{objects: configMap("argocd-cm", `resource.customizations.ignoreDifferences.batch_Job: 'jsonPointers: [/spec/suspend]',
		resource.customizations.ignoreDifferences.all: 'managedFieldsManagers: [scaler]'`)}
	app := env.application(t, source+`, ignoreDifferences: [
		{group: '*', kind: 'J*', name: a, jsonPointers: [/a~1b], jqPathExpressions: [.spec.x, '.. | numbers']},
		{group: batch, kind: Job, name: 'a*', jsonPointers: [/glob]},
		{kind: Job, jsonPointers: [/core]},
		{group: batch, kind: Job, namespace: other, jsonPointers: [/other]}]`)
	policy := app.Sync.Policy(object(t, job, "shop", ""))
	equal(t, "the fields", policy.Compare.IgnoreDifferences, []string{`["a/b"]`, "spec.x", "spec.suspend"})
	equal(t, "the managers", policy.Compare.ManagedFieldsManagers, []string{"scaler"})
	says(t, "the remark", strings.Join(app.Remarks, ""), ".. | numbers")
	says(t, "applying", policy.Compare.AppliesIgnored, "RespectIgnoreDifferences")
}

func TestIgnoreDifferencesUnderOneKey(t *testing.T) {
	env := repository{objects: configMap("argocd-cm", `resource.customizations: '{batch/Job: {ignoreDifferences: "jsonPointers: [/spec/a]"}}'`)}
	sync := env.application(t, source).Sync
	equal(t, "a Job", sync.Policy(object(t, job, "shop", "")).Compare.IgnoreDifferences, []string{"spec.a"})
	equal(t, "another kind", len(sync.Policy(object(t, claim, "shop", "")).Compare.IgnoreDifferences), 0)
}
