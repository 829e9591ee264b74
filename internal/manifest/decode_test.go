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
