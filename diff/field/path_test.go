package field

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"
)

func pod(t *testing.T) (fields map[string]any) {
	const text = `{metadata: {labels: {a.b/c: x, a.b/d: z}}, containers: [{name: web, image: one}, {name: "a,b", image: two}]}`
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

var selections = map[string]string{
	`metadata.labels["a.b/c"]`:     "[x]",
	`metadata.labels["*/d"]`:       "[z]",
	`containers[1].image`:          "[two]",
	`containers[*].image`:          "[one two]",
	`containers[name=w*].image`:    "[one]",
	`containers[name="a,b"].image`: "[two]",
	`containers.image`:             "[]",
	`metadata[0]`:                  "[]",
}

func TestAPathSelectsAndPrintsAsWritten(t *testing.T) {
	for text, want := range selections {
		path, err := Parse(text)
		if got := fmt.Sprint(path.Find(pod(t))); got != want || path.String() != text || err != nil {
			t.Errorf("%s prints as %s and finds %s: %v", text, path, got, err)
		}
	}
}

func TestRemoveLeavesNoEmptyParent(t *testing.T) {
	fields := pod(t)
	for _, text := range []string{"metadata.labels.*", "containers[name=web]"} {
		path, _ := Parse(text)
		path.Remove(fields)
	}
	if got := fmt.Sprint(fields); got != "map[containers:[map[image:two name:a,b]]]" {
		t.Errorf("got %s", got)
	}
}

func TestArgoNotations(t *testing.T) {
	if got := FromPointer("/spec/ports/0/a~1b").String(); got != `spec.ports[0]["a/b"]` {
		t.Errorf("got %s", got)
	}
	for expression, want := range map[string]string{
		`.webhooks[]?.clientConfig.caBundle`:                   "webhooks[*].clientConfig.caBundle",
		`.spec.containers[] | select(.name == "web") | .image`: "spec.containers[name=web].image",
		`.data."a.b"`:                    `data["a.b"]`,
		`.rules[] | select(.a > 1) | .b`: "",
	} {
		if path, err := FromJQ(expression); path.String() != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %s, %v", expression, path, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range selections {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if path, err := Parse(text); err == nil {
			if again, err := Parse(path.String()); err != nil || again.String() != path.String() {
				t.Errorf("%q prints as %s, which reads as %s, %v", text, path, again, err)
			}
		}
	})
}
