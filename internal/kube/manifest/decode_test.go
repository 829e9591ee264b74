package manifest

import (
	"fmt"
	"testing"
)

func TestReadGivesEachManifestItsOrigin(t *testing.T) {
	const text = `# About a.

{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
---
apiVersion: v1
kind: List
items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}]
`
	manifests, err := Read("a.yaml", []byte(text))
	if err != nil || len(manifests) != 2 {
		t.Fatalf("got %v, %v", manifests, err)
	}
	if manifests[0].Origin != (Origin{"a.yaml", 3}) || manifests[1].Origin != (Origin{"a.yaml", 6}) {
		t.Errorf("the origins are %v and %v", manifests[0].Origin, manifests[1].Origin)
	}
}

func TestLatin1IsReportedOnItsLine(t *testing.T) {
	_, err := Read("a.yaml", []byte("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: gr\xf6\xdfer\n"))
	if fmt.Sprint(err) != "line 6: invalid YAML: the text is not UTF-8" {
		t.Errorf("got %v", err)
	}
}

func TestAMisindentedLineIsReportedOnItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"---\na:\n  b:\n    c: 1\n\n   d: 2\n":         "line 6: invalid YAML: did not find expected key",
		"a:\n  b:\n    - c: 1\n    - d: 2\n    e: 3\n": "line 5: invalid YAML: did not find expected '-' indicator",
		"a:\n  b: 1\n   c: 2\n":                        "line 3: invalid YAML: mapping values are not allowed in this context",
	} {
		if _, err := Read("a.yaml", []byte(text)); fmt.Sprint(err) != want {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}
