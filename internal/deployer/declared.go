package deployer

// A Plugin is an entry of the configuration that says which built-in format an Argo CD plugin amounts to.
type Plugin struct {
	// Name is empty for the sources that ask for a plugin without naming one.
	Name string `yaml:"name"`
	// As is kustomize, helm or directory.
	As string `yaml:"as"`
}

// A Generator is an entry of the configuration that says what an ApplicationSet's outside generator would give.
type Generator struct {
	Set        string           `yaml:"set"`
	Parameters []map[string]any `yaml:"parameters"`
}

// A Searcher is an [Environment] with a repository whose files can be searched, for settings that are no objects.
type Searcher interface {
	// Search returns the content of each YAML file that holds a text.
	Search(text string) [][]byte
}
