package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/diffbot/diff"
)

const gadgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.gadgetry.example.org}
spec:
  group: gadgetry.example.org
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}}}
`

// Version 1.0.1 changes only the gadget's label, and 1.1.0 its size too.
const gadget = `apiVersion: gadgetry.example.org/v1
kind: Gadget
metadata:
  name: main
  labels: {helm.sh/chart: "{{ .Chart.Name }}-{{ .Chart.Version }}"}
spec:
  size: {{ (semver .Chart.Version).Minor }}
`

// operator is the chart with the CRD. It is named like the group, and sorts after the other charts.
const operator = "gadgetry-operator"

// crds measures the search for the CRD of an edited custom resource, among releases with a chart each.
func (b *bench) crds(ctx context.Context) error {
	const script = `for name in $(seq -f app-%04g 0 39) ` + operator + `; do helm create "$name"; done
		cp gadget.yaml app-0000/templates
		cp crd.yaml ` + operator + `/templates
		helm package ./*/ --version 1.0.0
		helm package app-0000 --version 1.0.1
		helm package app-0000 --version 1.1.0`
	server, err := b.serveCharts(ctx, "crds", map[string]string{"gadget.yaml": gadget, "crd.yaml": gadgetCRD}, script)
	if err != nil {
		return err
	}
	defer server.Close()

	var errs []error
	bump := func(count int, version string, withOperator bool) *command {
		var releases []release
		for i := range count {
			name := fmt.Sprintf("app-%04d", i)
			if withOperator && i == count-1 {
				name = operator
			}
			releases = append(releases, release{name, name, "1.0.0", 2})
		}
		edited := releases[0]
		edited.version = version
		name := fmt.Sprintf("crds-%d-%s-%t", count, version, withOperator)
		c, err := b.fluxRepository(ctx, name, server, releases, []release{edited}, []string{"Gadget/bench/main"})
		c.changes, c.byCPU = changesOfKind("Gadget"), true
		errs = append(errs, err)
		return c
	}
	found, foundAmongFew := bump(40, "1.1.0", true), bump(2, "1.1.0", true)
	found.verify, foundAmongFew.verify = usedSchema(true), usedSchema(true)
	missing, missingAmongFew := bump(40, "1.1.0", false), bump(2, "1.1.0", false)
	missing.verify, missingAmongFew.verify = usedSchema(false), usedSchema(false)
	missing.warm, missingAmongFew.warm = true, true
	labels, labelsAmongFew := bump(40, "1.0.1", false), bump(2, "1.0.1", false)
	labels.verify, labelsAmongFew.verify = hasOutcome(diff.OutcomeRoutine), hasOutcome(diff.OutcomeRoutine)
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := inTurn(ctx, b.runs, found, foundAmongFew, missing, missingAmongFew, labels, labelsAmongFew); err != nil {
		return err
	}
	const work = "CPU for one chart bumped among 40 that edits %s (%d charts downloaded)"
	row(fmt.Sprintf(work, "a custom resource, cold", found.downloads), found, "one among 2", foundAmongFew)
	row(fmt.Sprintf(work, "a custom resource whose CRD no chart has, warm", missing.downloads), missing, "one among 2", missingAmongFew)
	row(fmt.Sprintf(work, "only that resource's labels, cold", labels.downloads), labels, "one among 2", labelsAmongFew)
	return nil
}

// usedSchema verifies whether the gadget was checked against its CRD.
func usedSchema(want bool) func(diff.Report) error {
	return func(report diff.Report) error {
		for _, change := range allChanges(report) {
			unchecked := slices.ContainsFunc(change.Notes, func(note diff.Note) bool { return note.Code == "schema-unchecked" })
			if change.Kind == "Gadget" && unchecked == want {
				return fmt.Errorf("the gadget was checked against a schema: %t, want %t", !unchecked, want)
			}
		}
		return hasOutcome(diff.OutcomeChanges)(report)
	}
}
