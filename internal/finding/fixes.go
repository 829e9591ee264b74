package finding

import "strings"

// A Fix is a setting that would end a warning. config.Suggest fills in the entries of one of the rows below.
type Fix struct {
	// Key names a list of the configuration.
	Key string
	// Advice is a sentence, with {add} for what to add and where.
	Advice string
	// Entries are those to add, each as YAML on a line of its own. Without any, there is no fix.
	Entries string
}

// The settings that end a warning.
var (
	AsKustomize   = Fix{Key: "plugins", Advice: "If it only runs kustomize, {add}."}
	AsHelm        = Fix{Key: "plugins", Advice: "If it only runs helm, {add}."}
	AsDirectory   = Fix{Key: "plugins", Advice: "If it only prints the folder's manifests, {add}."}
	ListResults   = Fix{Key: "generators", Advice: "To check it, {add}, with what the service would give."}
	ListClusters  = Fix{Key: "clusters", Advice: "To see what each one gets, {add}, with their real names and labels."}
	ListRelease   = Fix{Key: "releases", Advice: "To have the chart rendered, {add}."}
	GuessRelease  = Fix{Key: "releases", Advice: "To say how the chart is installed, {add}, with its real name, namespace and valueFiles."}
	SomeRelease   = Fix{Key: "releases", Advice: "If they are the values of a published chart, {add}, with that chart and its repository."}
	ListFolders   = Fix{Key: "targets", Advice: "If something else applies them, {add}."}
	ListVariables = Fix{Key: "targets", Advice: "If only the cluster has them, {add}, with values that are not secret."}
	ListContexts  = Fix{Key: "targets", Advice: "To settle it, {add}, with the same context if they are one cluster."}
	ListVersion   = Fix{Key: "targets", Advice: "To have that checked, give --kube-version or {add}, with the cluster's version."}
	AcceptUnseen  = Fix{Key: "ignore", Advice: "No entry has that checked. To let such changes pass all the same, {add}."}
)

// Sentence returns the advice with the YAML in it, or "" if there is no fix.
func (f Fix) Sentence() string {
	if f.Entries == "" {
		return ""
	}
	return f.Say("add " + f.Key + ": [" + strings.ReplaceAll(f.Entries, "\n", ", ") + "] to .diffbot.yaml")
}

// Say returns the advice with other words for what to add.
func (f Fix) Say(add string) string { return strings.Replace(f.Advice, "{add}", add, 1) }

// With returns the warning with a fix, which may be none, at the end of its text.
func (w Warning) With(fix Fix) Warning {
	if fix.Entries != "" {
		w.Fix = fix
		w.Text = strings.TrimSuffix(w.Text, ".") + ". " + fix.Sentence()
	}
	return w
}

// A Gap is a part of a repository that diffbot cannot see, or only guesses, whatever a change does.
type Gap struct {
	// Subject names the part. Cause is a clause that says why, which several subjects may share.
	Subject, Cause string
	Fix            Fix
}
