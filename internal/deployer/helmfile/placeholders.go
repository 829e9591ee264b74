package helmfile

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
)

// scalarCauses are those of the markers that stand for one value. A command may as well print a map.
var scalarCauses = []string{"env", "requiredEnv", "fetchSecretValue", secretCause}

func holdsUnknown(text string) bool {
	return markerText.MatchString(text) || secretReference.MatchString(text)
}

// unknownStructure returns an error if a text has a marker that may stand for more than one value.
func unknownStructure(text string) error {
	for _, match := range markerText.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(scalarCauses, match[1]) {
			return unknownIn(match[0])
		}
	}
	return nil
}

// yamlLayer returns values in which a placeholder stands for each that is unknown, and notes those in the chart.
func yamlLayer(text string, chart *deployer.Chart) (deployer.Values, error) {
	if !holdsUnknown(text) {
		return deployer.Values{YAML: text}, nil
	}
	var top yaml.Node
	isOneDocument := !separator.MatchString(strings.TrimPrefix(strings.TrimSpace(text), "---"))
	parses := isOneDocument && yaml.Unmarshal([]byte(text), &top) == nil
	isMap := parses && len(top.Content) == 1 && top.Content[0].Kind == yaml.MappingNode
	if !isMap {
		return deployer.Values{}, cmp.Or(unknownIn(text), storedSecretIn(text))
	}
	if err := cmp.Or(unknownStructure(text), replaceUnknown(&top, "", chart)); err != nil {
		return deployer.Values{}, err
	}
	replaced, err := yaml.Marshal(&top)
	return deployer.Values{YAML: string(replaced)}, err
}

// replaceUnknown edits nodes, so that the other values stay as they are written. at names the keys above a node.
func replaceUnknown(node *yaml.Node, at string, chart *deployer.Chart) error {
	if node.Kind == yaml.ScalarNode && holdsUnknown(node.Value) {
		chart.Computed = append(chart.Computed, digest(at, node.Value))
		node.SetString(deployer.UnknownValue)
	}
	below := at
	for i, child := range node.Content {
		var err error
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; isKey {
			below, err = at+"."+child.Value, unknownIn(child.Value)
		} else {
			err = replaceUnknown(child, below, chart)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setFlag returns the argument of helm's --set, with a placeholder for a value that is unknown.
func setFlag(set parameter, chart *deployer.Chart) (string, error) {
	written := set.flag()
	if holdsUnknown(set.Value) {
		chart.Computed = append(chart.Computed, digest(written))
		set.Value = deployer.UnknownValue
	}
	return set.flag(), cmp.Or(unknownStructure(written), unknownIn(set.flag()), storedSecretIn(set.flag()))
}

// addPrepareHooks notes that a hook runs before helm does. It can write values files, and also a chart that is a folder.
func (rr releaseReader) addPrepareHooks(hooks []any, source deployer.Source) error {
	if len(hooks) == 0 {
		return nil
	}
	if source.From == (fetch.Ref{}) {
		return errors.New("one of its prepare hooks may write its chart, and diffbot never runs a hook")
	}
	text, err := yaml.Marshal(hooks)
	sum, _ := digestFiles(rr.files.fsys, string(text), pathsIn(path.Dir(rr.state.file), string(text)))
	source.Chart.Computed = append(source.Chart.Computed, digest(sum))
	source.Chart.MoreValues = cmp.Or(source.Chart.MoreValues, "any file that its prepare hook writes")
	return err
}

// takeUnknownInstalled removes the setting installed if only the environment tells it, and returns its marker.
func takeUnknownInstalled(own settings) string {
	installed := own.scalar("installed")
	if !markerText.MatchString(installed) || unknownStructure(installed) != nil {
		return ""
	}
	delete(own, "installed")
	return installed
}
