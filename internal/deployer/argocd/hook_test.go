package argocd

import "testing"

func TestDeletePolicies(t *testing.T) {
	const own, helm = hookAnnotation + "-delete-policy: ", helmHookAnnotation + "-delete-policy: "
	for policy, want := range map[string]struct{ CreatedAnew, Transient bool }{
		own + "HookSucceeded":                       {true, true},
		own + "'HookFailed,BeforeHookCreation'":     {true, false},
		helm + "hook-succeeded":                     {true, true},
		helm + "hook-failed":                        {false, false},
		helm + "'hook-failed,before-hook-creation'": {true, false},
	} {
		got := folders.application(t, source).Sync.Policy(object(t, job, "shop", hookAnnotation+": SyncFail, "+policy))
		equal(t, policy, []any{got.Apply.Hook, got.Apply.Transient, got.Apply.SyncWave}, []any{want.CreatedAnew, want.Transient, phaseWaves})
	}
}

func TestHooks(t *testing.T) {
	type outcome struct {
		Hook, Test, Skip bool
		Wave             int
	}
	sync := folders.application(t, source).Sync
	for annotations, want := range map[string]outcome{
		waveAnnotation + ": '-2'":                         {Wave: -2},
		hookAnnotation + ": Sync":                         {Hook: true},
		hookAnnotation + ": Skip":                         {Skip: true},
		hookAnnotation + ": PostDelete":                   {Test: true},
		hookAnnotation + ": PostSync, helm.sh/hook: test": {Hook: true, Wave: phaseWaves},
		hookAnnotation + ": Sync, " + hookAnnotation + "-delete-policy: HookFailed": {},
		"helm.sh/hook: 'test, pre-upgrade', helm.sh/hook-weight: '3'":               {Hook: true, Wave: 3 - phaseWaves},
		"helm.sh/hook: test":         {Test: true},
		"helm.sh/hook: pre-rollback": {Test: true},
		"helm.sh/hook: crd-install":  {},
	} {
		policy := sync.Policy(object(t, job, "shop", annotations))
		equal(t, annotations, outcome{policy.Apply.Hook, policy.Apply.Test, policy.Apply.Skip != "", policy.Apply.SyncWave}, want)
	}
}
